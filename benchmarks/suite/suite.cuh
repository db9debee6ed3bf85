#pragma once

#include <string>
#include <vector>

#include "problem.cuh"

namespace bench {

/// A problem's dimensions; each kernel gives them their meaning.
struct size {
  index_t x;
  index_t y = 1;
  index_t z = 1;
};

/// Thrown by a set-up for a size that its kernel was not written for. A sweep passes over it.
struct unsuited_size {};

struct benchmark {
  std::string name;
  void (*set_up)(problem&, size);
  std::vector<size> sizes;
  bool held_out = false;
};

using benchmarks = std::vector<benchmark>;

// One for each file in kernels/.
benchmarks streaming();
benchmarks reductions();
benchmarks scans_and_sorts();
benchmarks histograms();
benchmarks stencils();
benchmarks matrices();
benchmarks row_kernels();
benchmarks lookups();
benchmarks compute();
benchmarks networks_and_records();
benchmarks science_and_imaging();
benchmarks tile_reductions();
benchmarks row_teams();
benchmarks operand_reuse();

/// Those of held_out/blocks_*.cu in `sweep_whole`, and none in `sweep`.
benchmarks held_out_block_size_suite();

constexpr auto all_blocks = blockfit::block_sizes<32, 64, 96, 128, 192, 256, 384, 512, 768, 1024>;

// From under one wave of an H100 to several times its 50 MB of L2.
inline std::vector<size> array_sizes() {
  return {{20'000}, {160'000}, {1'000'000}, {8'000'000}, {64'000'000}};
}
inline std::vector<size> image_sizes() {
  return {{160, 120}, {640, 480}, {1920, 1080}, {4096, 2160}, {8192, 6144}};
}
/// Rows, then their length.
inline std::vector<size> row_sizes() {
  return {{64, 16'384}, {256, 768}, {4096, 1024}, {65'536, 256}, {12'288, 4096}};
}

}  // namespace bench
