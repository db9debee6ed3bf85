#pragma once

#include <cub/block/block_load.cuh>
#include <cub/block/block_scan.cuh>

#include "parts/table.cuh"

namespace bench::wide {

/// Moves each row's positive values to its front, in order, and zeroes the rest. STAGED gathers a
/// tile's values in shared memory, so that they are written contiguously.
template <int BLOCK_SIZE, int ITEMS, cub::BlockScanAlgorithm ALGORITHM, bool STAGED>
__global__ void __launch_bounds__(BLOCK_SIZE) row_compact(const float* in, float* out, int length) {
  using loader = cub::BlockLoad<float, BLOCK_SIZE, ITEMS, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using scanner = cub::BlockScan<int, BLOCK_SIZE, ALGORITHM>;
  __shared__ union {
    typename loader::TempStorage load;
    typename scanner::TempStorage scan;
    float kept[BLOCK_SIZE * ITEMS];
  } scratch;
  const auto me = static_cast<int>(threadIdx.x);
  in += tile_start(length);
  out += tile_start(length);
  int written = 0;
  for (int start = 0; start < length; start += BLOCK_SIZE * ITEMS) {
    float items[ITEMS];
    loader{scratch.load}.Load(in + start, items, length - start, 0.0F);
    __syncthreads();
    int place = 0;
    int tile_count = 0;
    for (const float item : items) place += static_cast<int>(item > 0);
    scanner{scratch.scan}.ExclusiveSum(place, place, tile_count);
    __syncthreads();
    float* kept = STAGED ? scratch.kept : out + written;
    for (const float item : items) {
      if (item > 0) kept[place++] = item;
    }
    if constexpr (STAGED) {
      __syncthreads();
      for (int i = me; i < tile_count; i += BLOCK_SIZE) out[written + i] = kept[i];
      __syncthreads();
    }
    written += tile_count;
  }
  for (int i = written + me; i < length; i += BLOCK_SIZE) out[i] = 0;
}

inline void set_up_row_compact(problem& p, size s) {
  const float* in = p.signed_floats(s.x * s.y);
  auto* out = p.output<float>(s.x * s.y);
  p.expect_from(s.x, [=] __device__(index_t row, double* want) {
    index_t place = row * s.y;
    for (index_t i = row * s.y; i < (row + 1) * s.y; ++i) {
      if (in[i] > 0) want[place++] = in[i];
    }
  });
  p.tolerance = 0;
  p.per_item = {2, 8};
  const auto kernel = make_kernel(
      blocks<64, 128, 256, 512>(), axis<1, 3, 4, 7, 11, 16>("items"),
      axis<cub::BLOCK_SCAN_RAKING, cub::BLOCK_SCAN_WARP_SCANS>("algorithm"),
      axis<false, true>("staged"), [](auto block, auto items, auto algorithm, auto staged) {
        return candidate(row_compact<block, items, algorithm, staged>, per_thread(items));
      });
  p.launches(kernel, rows(s.x, s.y), in, out, s.y);
}

static const auto row_compact_entry = add_kernel(
    "row_compact", set_up_row_compact, {{150, 1201}, {128, 20'000}, {12'000, 700}, {5000, 8192}});

}  // namespace bench::wide
