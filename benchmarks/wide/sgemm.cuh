#pragma once

#include "parts/packs.cuh"
#include "parts/table.cuh"

namespace bench::wide {

/// C = A × B, with `height` × `depth` in A. `width` and `depth` are multiples of 4.
struct sgemm_operands {
  const float* a;
  const float* b;
  float* c;
  unsigned width;
  unsigned height;
  unsigned depth;
};

template <int WIDE, int HIGH, int K_TILE>
struct alignas(16) sgemm_tiles {
  float a[K_TILE][HIGH + 4];  ///< transposed
  float b[K_TILE][WIDE];

  template <int BLOCK_SIZE>
  __device__ void fill(const sgemm_operands& m, unsigned me, unsigned k0) {
    for (unsigned i = me * 4; i < HIGH * K_TILE; i += BLOCK_SIZE * 4) {
      const unsigned row = blockIdx.y * HIGH + i / K_TILE;
      const unsigned k = k0 + i % K_TILE;
      const pack<4> four =
          row < m.height && k < m.depth ? load<4>(m.a + row * m.depth + k) : pack<4>{};
      for (int j = 0; j < 4; ++j) a[i % K_TILE + j][i / K_TILE] = four.at[j];
    }
    for (unsigned i = me * 4; i < K_TILE * WIDE; i += BLOCK_SIZE * 4) {
      const unsigned column = blockIdx.x * WIDE + i % WIDE;
      const unsigned k = k0 + i / WIDE;
      store(&b[i / WIDE][i % WIDE],
            column < m.width && k < m.depth ? load<4>(m.b + k * m.width + column) : pack<4>{});
    }
  }
};

/// Threads stand ACROSS wide, and each computes ROWS × COLUMNS outputs.
template <int BLOCK_SIZE, int ACROSS, int ROWS, int COLUMNS, int K_TILE>
__global__ void __launch_bounds__(BLOCK_SIZE) sgemm(sgemm_operands m) {
  constexpr int high = BLOCK_SIZE / ACROSS * ROWS;
  constexpr int run = COLUMNS < 4 ? COLUMNS : 4;
  constexpr int runs = COLUMNS / run;
  __shared__ sgemm_tiles<ACROSS * COLUMNS, high, K_TILE> tiles;
  pack<run> totals[ROWS * runs] = {};
  for (unsigned k0 = 0; k0 < m.depth; k0 += K_TILE) {
    tiles.template fill<BLOCK_SIZE>(m, threadIdx.y * ACROSS + threadIdx.x, k0);
    __syncthreads();
#pragma unroll 4
    for (int k = 0; k < K_TILE; ++k) {
      const float* a = &tiles.a[k][threadIdx.y * ROWS];
      const float* b = &tiles.b[k][threadIdx.x * run];
#pragma unroll
      for (int cell = 0; cell < ROWS * runs; ++cell) {
        const pack<run> right = load<run>(b + cell % runs * ACROSS * run);
        for (int j = 0; j < run; ++j) totals[cell].at[j] += a[cell / runs] * right.at[j];
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (unsigned cell = 0; cell < ROWS * runs; ++cell) {
    const unsigned row = blockIdx.y * high + threadIdx.y * ROWS + cell / runs;
    const unsigned column = ((blockIdx.x * runs + cell % runs) * ACROSS + threadIdx.x) * run;
    if (row < m.height && column < m.width) store(m.c + row * m.width + column, totals[cell]);
  }
}

inline void set_up_sgemm(problem& p, size s) {
  const sgemm_operands m{p.signed_floats(s.y * s.z), p.signed_floats(s.z * s.x),
                         p.output<float>(s.x * s.y), static_cast<unsigned>(s.x),
                         static_cast<unsigned>(s.y), static_cast<unsigned>(s.z)};
  p.expect([=] __device__(index_t i) {
    double total = 0;
    for (index_t k = 0; k < s.z; ++k)
      total += double{m.a[i / s.x * s.z + k]} * m.b[k * s.x + i % s.x];
    return total;
  });
  const double depth = m.depth;
  p.tolerance = 5e-4;
  p.per_item = {2 * depth, 4 * (1 + depth / m.width + depth / m.height)};
  const auto kernel = make_kernel(
      blocks<64, 128, 256, 512>(), axis<8, 16, 32>("across"), axis<2, 4, 8>("rows"),
      axis<2, 4, 8>("columns"), axis<8, 16, 32>("k_tile"),
      [](auto block, auto across, auto lines, auto columns, auto k_tile) {
        constexpr int high = block / across * lines;
        if constexpr (high < 16 || high > 256 ||
                      sizeof(sgemm_tiles<across * columns, high, k_tile>) > most_static_bytes) {
          return skip;
        } else {
          return candidate(sgemm<block, across, lines, columns, k_tile>,
                           threads(across, block / across), per_thread(columns, lines));
        }
      });
  p.launches(kernel, elements(s.x, s.y), m);
}

static const auto sgemm_entry = add_kernel("sgemm", set_up_sgemm,
                                           {{204, 171, 68},
                                            {512, 512, 256},
                                            {4096, 200, 512},
                                            {2048, 2048, 512},
                                            {1536, 24, 1536},
                                            {5120, 8, 1024}});

}  // namespace bench::wide
