#pragma once

namespace bench {

struct add {
  __device__ float operator()(float a, float b) const { return a + b; }
};
struct maximum {
  __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

template <class Combine = add>
__device__ float warp_reduce(float value, Combine combine = {}) {
  for (int offset = 16; offset > 0; offset /= 2) {
    value = combine(value, __shfl_xor_sync(~0U, value, offset));
  }
  return value;
}

/// Gives every thread the result. `identity` is what `combine` ignores.
template <int BLOCK_SIZE, class Combine = add>
__device__ float block_reduce(float value, Combine combine = {}, float identity = 0) {
  __shared__ float partial[BLOCK_SIZE / 32];
  const unsigned lane = threadIdx.x % 32;
  value = warp_reduce(value, combine);
  __syncthreads();
  if (lane == 0) partial[threadIdx.x / 32] = value;
  __syncthreads();
  return warp_reduce(lane < BLOCK_SIZE / 32 ? partial[lane] : identity, combine);
}

}  // namespace bench
