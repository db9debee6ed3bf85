#pragma once

#include <blockfit/model/extent.hpp>
#include <string>

namespace blockfit {

/// What blockfit needs to know of a GPU.
struct device_limits {
  std::string name;
  int architecture = 0;  ///< 90 for compute capability 9.0
  int sm_count = 0;
  int threads_per_sm = 0;
  int blocks_per_sm = 0;
  int registers_per_sm = 0;
  int shared_bytes_per_sm = 0;
  int shared_bytes_per_block = 0;  ///< static and dynamic together, after the opt-in
  int reserved_shared_bytes = 0;   ///< added to each block by the driver; outside the limit above
};

namespace detail {

// The same on every GPU that CUDA 12 and 13 support.
constexpr int warp_size = 32;
constexpr int max_block_threads = 1024;
constexpr int max_block_registers = 65536;
constexpr int default_block_shared_bytes = 48 * 1024;
constexpr extent max_block_shape{1024, 1024, 64};
constexpr extent max_grid_shape{2147483647, 65535, 65535};

/// The most blocks in a cluster; 0 on a GPU without clusters. Above 8 is not portable.
constexpr int max_cluster_blocks(int architecture) {
  if (architecture < 90) return 0;
  return architecture < 110 ? 16 : 8;
}

constexpr int portable_cluster_blocks = 8;

/// Whether a cubin's shared-memory section, and so cuobjdump, counts the reserved bytes.
constexpr bool section_counts_reserved_bytes(int architecture) { return architecture >= 90; }

}  // namespace detail
}  // namespace blockfit
