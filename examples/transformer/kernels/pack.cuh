#pragma once

/// 1, 2 or 4 floats that move in one instruction. Their address is aligned to that many.
template <int WIDTH>
struct alignas(WIDTH * sizeof(float)) pack {
  float at[WIDTH];
};

template <int WIDTH>
__device__ pack<WIDTH> load(const float* from) {
  return *reinterpret_cast<const pack<WIDTH>*>(from);
}

template <int WIDTH>
__device__ void store(float* to, const pack<WIDTH>& values) {
  *reinterpret_cast<pack<WIDTH>*>(to) = values;
}
