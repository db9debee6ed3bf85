#pragma once

namespace bench::wide {

/// `in` is 6 wider and higher than `out`. A thread's outputs lie BLOCK_X apart, in adjacent rows.
template <int BLOCK_X, int BLOCK_Y, int COLUMNS, int ROWS>
__global__ void __launch_bounds__(BLOCK_X* BLOCK_Y)
    convolve_7x7(const float* __restrict__ in, const float* __restrict__ filter,
                 float* __restrict__ out, unsigned width, unsigned height) {
  constexpr unsigned pitch = BLOCK_X * COLUMNS + 6;
  constexpr unsigned lines = BLOCK_Y * ROWS + 6;
  __shared__ float tile[lines * pitch];
  const unsigned left = blockIdx.x * BLOCK_X * COLUMNS;
  const unsigned top = blockIdx.y * BLOCK_Y * ROWS;
#pragma unroll 4
  for (unsigned k = threadIdx.y * BLOCK_X + threadIdx.x; k < lines * pitch; k += BLOCK_X * BLOCK_Y)
    tile[k] = in[min(top + k / pitch, height + 5) * (width + 6) + min(left + k % pitch, width + 5)];
  __syncthreads();

  const float* corner = tile + threadIdx.y * ROWS * pitch + threadIdx.x;
  float totals[ROWS * COLUMNS] = {};
#pragma unroll 1
  for (int dx = 0; dx < 7; ++dx) {
#pragma unroll
    for (int dy = 0; dy < 7; ++dy) {
      const float weight = filter[dy * 7 + dx];
#pragma unroll
      for (int k = 0; k < ROWS * COLUMNS; ++k)
        totals[k] += weight * (corner + dx)[(k / COLUMNS + dy) * pitch + k % COLUMNS * BLOCK_X];
    }
  }
#pragma unroll
  for (unsigned k = 0; k < ROWS * COLUMNS; ++k) {
    const unsigned x = left + threadIdx.x + k % COLUMNS * BLOCK_X;
    const unsigned y = top + threadIdx.y * ROWS + k / COLUMNS;
    if (x < width && y < height) out[y * width + x] = totals[k];
  }
}

}  // namespace bench::wide
