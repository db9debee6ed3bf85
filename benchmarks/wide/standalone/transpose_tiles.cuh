#pragma once

namespace bench::wide {

/// A block of BLOCK_X × BLOCK_Y threads turns one tile of TILE_X × TILE_Y.
template <int BLOCK_X, int BLOCK_Y, int TILE_X, int TILE_Y, int PADDING>
__global__ void __launch_bounds__(BLOCK_X* BLOCK_Y)
    transpose_tiles(const float* __restrict__ in, float* __restrict__ out, unsigned width,
                    unsigned height) {
  constexpr unsigned items = TILE_X * TILE_Y / (BLOCK_X * BLOCK_Y);
  __shared__ float tile[TILE_Y][TILE_X + PADDING];
  const unsigned left = blockIdx.x * TILE_X;
  const unsigned top = blockIdx.y * TILE_Y;
#pragma unroll 16
  for (unsigned k = 0; k < items; ++k) {
    const unsigned x = k % (TILE_X / BLOCK_X) * BLOCK_X + threadIdx.x;
    const unsigned y = k / (TILE_X / BLOCK_X) * BLOCK_Y + threadIdx.y;
    tile[y][x] = in[min(top + y, height - 1) * width + min(left + x, width - 1)];
  }
  __syncthreads();
#pragma unroll 16
  for (unsigned k = 0; k < items; ++k) {
    const unsigned y = k % (TILE_Y / BLOCK_X) * BLOCK_X + threadIdx.x;
    const unsigned x = k / (TILE_Y / BLOCK_X) * BLOCK_Y + threadIdx.y;
    if (left + x < width && top + y < height) out[(left + x) * height + top + y] = tile[y][x];
  }
}

}  // namespace bench::wide
