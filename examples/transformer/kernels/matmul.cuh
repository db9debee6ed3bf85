#pragma once

#include "../shape.hpp"
#include "pack.cuh"

/// One block's share of a matrix, on its way from global to shared memory.
template <int BLOCK_SIZE, int HEIGHT, int WIDTH>
struct tile_in_registers {
  static constexpr unsigned size = HEIGHT * WIDTH;
  static constexpr unsigned step = BLOCK_SIZE * 4;
  pack<4> packs[(size + step - 1) / step];

  /// Calls `visit(pack, row, column)` for each of this thread's packs.
  template <class Visit>
  __device__ void for_each(Visit visit) {
#pragma unroll
    for (unsigned first = 0; first < size; first += step) {
      const unsigned i = first + threadIdx.x * 4;
      if (size % step == 0 || i < size) visit(packs[first / step], i / WIDTH, i % WIDTH);
    }
  }

  /// What lies outside the matrix is read as 0.
  __device__ void fetch(const float* matrix, unsigned height, unsigned width, unsigned top,
                        unsigned left) {
    for_each([&](pack<4>& items, unsigned row, unsigned column) {
      const bool is_inside = top + row < height && left + column < width;
      items = is_inside ? load<4>(matrix + (top + row) * width + left + column) : pack<4>{};
    });
  }
};

template <int HEIGHT, int WIDTH, int K_TILE>
struct alignas(16) matmul_tiles {
  float a[K_TILE][HEIGHT + 4];  ///< transposed
  float b[K_TILE][WIDTH];
};

/// The threads stand ACROSS to a line, and each computes ROWS × COLUMNS outputs. The next tiles are
/// fetched while these are multiplied.
template <int BLOCK_SIZE, int ACROSS, int ROWS, int COLUMNS, int K_TILE>
__global__ void __launch_bounds__(BLOCK_SIZE) matmul(product m) {
  constexpr int height = BLOCK_SIZE / ACROSS * ROWS;
  constexpr int width = ACROSS * COLUMNS;
  constexpr int packs = COLUMNS / 4;
  __shared__ matmul_tiles<height, width, K_TILE> tiles;
  const unsigned top = blockIdx.y * height;
  const unsigned left = blockIdx.x * width;
  const unsigned my_row = threadIdx.x / ACROSS * ROWS;
  const unsigned my_column = threadIdx.x % ACROSS * 4;

  tile_in_registers<BLOCK_SIZE, height, K_TILE> next_a;
  tile_in_registers<BLOCK_SIZE, K_TILE, width> next_b;
  next_a.fetch(m.a, m.height, m.depth, top, 0);
  next_b.fetch(m.b, m.depth, m.width, 0, left);

  pack<4> totals[ROWS * packs] = {};
  for (unsigned end = K_TILE; end <= m.depth; end += K_TILE) {
    next_a.for_each([&](const pack<4>& items, unsigned row, unsigned k) {
      for (int j = 0; j < 4; ++j) tiles.a[k + static_cast<unsigned>(j)][row] = items.at[j];
    });
    next_b.for_each([&](const pack<4>& items, unsigned k, unsigned column) {
      store(&tiles.b[k][column], items);
    });
    __syncthreads();
    next_a.fetch(m.a, m.height, m.depth, top, end);
    next_b.fetch(m.b, m.depth, m.width, end, left);
#pragma unroll 8
    for (int k = 0; k < K_TILE; ++k) {
#pragma unroll
      for (int cell = 0; cell < ROWS * packs; ++cell) {
        const float a = tiles.a[k][my_row + static_cast<unsigned>(cell / packs)];
        const pack<4> b =
            load<4>(&tiles.b[k][my_column + static_cast<unsigned>(cell % packs * ACROSS * 4)]);
        for (int j = 0; j < 4; ++j) totals[cell].at[j] += a * b.at[j];
      }
    }
    __syncthreads();
  }

#pragma unroll
  for (unsigned cell = 0; cell < ROWS * packs; ++cell) {
    const unsigned row = top + my_row + cell / packs;
    const unsigned column = left + my_column + cell % packs * ACROSS * 4;
    if (row < m.height && column < m.width) store(m.c + row * m.width + column, totals[cell]);
  }
}
