#pragma once

/// The sum over each run of LANES threads, in all of them. The whole warp must call it.
template <int LANES>
__device__ float lane_sum(float value) {
#pragma unroll
  for (int distance = LANES / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync(~0U, value, distance);
  return value;
}
