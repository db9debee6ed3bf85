#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <cstdint>

// 64-bit thread indices. `blockIdx.x * blockDim.x` is 32-bit arithmetic, and wraps at 2^32 items.
//
//     for (auto i = blockfit::global_index(); i < n; i += blockfit::grid_threads()) out[i] = 0;
#ifdef __CUDACC__
namespace blockfit {

/// This thread's index among all the grid's threads, along x.
__device__ __forceinline__ std::int64_t global_index() {
  return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

/// The grid's threads along x: the step of a grid-stride loop.
__device__ __forceinline__ std::int64_t grid_threads() {
  return std::int64_t{gridDim.x} * blockDim.x;
}

/// The first item of this block's tile, along x.
__device__ __forceinline__ std::int64_t tile_start(std::int64_t items_per_block) {
  return blockIdx.x * items_per_block;
}

}  // namespace blockfit
#endif

#include <blockfit/detail/support/restore_macros.inc>
