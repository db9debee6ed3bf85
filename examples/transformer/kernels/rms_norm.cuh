#pragma once

#include "lane_sum.cuh"
#include "pack.cuh"

/// Divides each row by its root mean square, and weights it. A block takes ROWS rows, with at least
/// a warp for each. `length` is a multiple of 4.
template <int BLOCK_SIZE, int ROWS, int WIDTH>
__global__ void __launch_bounds__(BLOCK_SIZE)
    rms_norm(const float* __restrict__ in, const float* __restrict__ weights,
             float* __restrict__ out, unsigned count, unsigned length) {
  constexpr int lanes = BLOCK_SIZE / ROWS;
  __shared__ float warp_sums[ROWS][lanes / 32];
  const unsigned lane = threadIdx.x % lanes;
  const unsigned row_in_block = threadIdx.x / lanes;
  const unsigned row = blockIdx.x * ROWS + row_in_block;
  const unsigned end = row < count ? length : 0;

  float squares = 0;
  for (unsigned i = lane * WIDTH; i < end; i += lanes * WIDTH) {
    const pack<WIDTH> items = load<WIDTH>(in + row * length + i);
    for (const float item : items.at) squares += item * item;
  }
  squares = lane_sum<32>(squares);
  if constexpr (lanes > 32) {
    if (lane % 32 == 0) warp_sums[row_in_block][lane / 32] = squares;
    __syncthreads();
    squares = 0;
    for (const float sum : warp_sums[row_in_block]) squares += sum;
  }

  const float scale = rsqrtf(squares / static_cast<float>(length) + 1e-6F);
  for (unsigned i = lane * WIDTH; i < end; i += lanes * WIDTH) {
    pack<WIDTH> items = load<WIDTH>(in + row * length + i);
    const pack<WIDTH> factors = load<WIDTH>(weights + i);
    for (int j = 0; j < WIDTH; ++j) items.at[j] *= scale * factors.at[j];
    store(out + row * length + i, items);
  }
}
