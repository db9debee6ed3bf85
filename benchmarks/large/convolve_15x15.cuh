#pragma once

namespace bench::large {

/// `in` is 14 wider and higher than `out`, which must hold at least one tile. The last tiles
/// overlap their neighbours, so nothing is out of bounds.
///
/// A thread's outputs are in adjacent rows, and in columns that are ADJACENT or BLOCK_X apart. The
/// block copies its input to shared memory if STAGED, and the filter too if STAGED_FILTER.
template <int BLOCK_X, int BLOCK_Y, int COLUMNS, int ROWS, int ADJACENT, int STAGED, int PADDING,
          int STAGED_FILTER, int UNROLL>
__global__ void __launch_bounds__(BLOCK_X* BLOCK_Y)
    convolve_15x15(const float* __restrict__ in, const float* __restrict__ filter,
                   float* __restrict__ out, unsigned width, unsigned height) {
  constexpr int side = 15;
  constexpr unsigned tile_x = BLOCK_X * COLUMNS;
  constexpr unsigned tile_y = BLOCK_Y * ROWS;
  constexpr unsigned span = tile_x + side - 1;
  constexpr unsigned lines = tile_y + side - 1;
  constexpr unsigned spacing = ADJACENT ? 1 : BLOCK_X;
  const unsigned left = min(blockIdx.x * tile_x, width - tile_x);
  const unsigned top = min(blockIdx.y * tile_y, height - tile_y);
  const unsigned thread = threadIdx.y * BLOCK_X + threadIdx.x;

  unsigned pitch = width + side - 1;
  const float* source = in + top * pitch + left;
  const float* weights = filter;
  if constexpr (STAGED) {
    __shared__ float tile[lines][span + PADDING];
#pragma unroll 4
    for (unsigned k = thread; k < lines * span; k += BLOCK_X * BLOCK_Y)
      tile[k / span][k % span] = source[k / span * pitch + k % span];
    source = tile[0];
    pitch = span + PADDING;
  }
  if constexpr (STAGED_FILTER) {
    __shared__ float copy[side * side];
    for (unsigned k = thread; k < side * side; k += BLOCK_X * BLOCK_Y) copy[k] = filter[k];
    weights = copy;
  }
  if constexpr (STAGED || STAGED_FILTER) __syncthreads();

  const unsigned x = threadIdx.x * (ADJACENT ? COLUMNS : 1);
  const unsigned y = threadIdx.y * ROWS;
  float totals[ROWS][COLUMNS] = {};
#pragma unroll UNROLL
  for (int dx = 0; dx < side; ++dx) {
#pragma unroll
    for (int line = 0; line < ROWS + side - 1; ++line) {
      const float* first = source + (y + line) * pitch + x + dx;
#pragma unroll
      for (int k = 0; k < ROWS * COLUMNS; ++k) {
        const int dy = line - k / COLUMNS;
        if (dy >= 0 && dy < side)
          totals[k / COLUMNS][k % COLUMNS] +=
              weights[dy * side + dx] * first[k % COLUMNS * spacing];
      }
    }
  }
  float* corner = out + (top + y) * width + left + x;
#pragma unroll
  for (int k = 0; k < ROWS * COLUMNS; ++k)
    corner[k / COLUMNS * width + k % COLUMNS * spacing] = totals[k / COLUMNS][k % COLUMNS];
}

}  // namespace bench::large
