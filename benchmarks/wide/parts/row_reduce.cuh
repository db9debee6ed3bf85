#pragma once

#include "../../kernels/block_sum.cuh"

namespace bench::wide {

/// Gives the result to each of LANES neighbours in a warp.
template <int LANES, class Combine = add>
__device__ float lane_reduce(float value, Combine combine = {}) {
#pragma unroll
  for (int offset = LANES / 2; offset > 0; offset /= 2)
    value = combine(value, __shfl_xor_sync(~0U, value, offset));
  return value;
}

/// The same for each row of a block of LANES × ROWS threads. Call it once for each `Combine`.
template <int LANES, int ROWS, class Combine = add>
__device__ float row_reduce(float value, Combine combine = {}) {
  if constexpr (LANES <= 32) {
    return lane_reduce<LANES>(value, combine);
  } else {
    constexpr int warps = LANES / 32;
    __shared__ float partial[ROWS][warps];
    value = lane_reduce<32>(value, combine);
    if (threadIdx.x % 32 == 0) partial[threadIdx.y][threadIdx.x / 32] = value;
    __syncthreads();
    return lane_reduce<warps>(partial[threadIdx.y][threadIdx.x % warps], combine);
  }
}

}  // namespace bench::wide
