#pragma once

#include <cuda_fp16.h>
#include <mma.h>

#include "parts/table.cuh"

namespace bench::wide {

namespace wmma = nvcuda::wmma;

/// C = A × Bᵀ, with `depth` halves in each row of both. `width` and `depth` are multiples of 8.
struct half_operands {
  const __half* a;
  const __half* b;
  float* c;
  unsigned width;
  unsigned height;
  unsigned depth;
};

/// Warps stand two wide, and each computes ROWS × COLUMNS fragments of 16 × 16.
template <int BLOCK_SIZE, int ROWS, int COLUMNS, int K_TILE, int PADDING>
union alignas(32) tensor_tiles {
  static constexpr int wide = 2 * COLUMNS * 16;
  static constexpr int high = BLOCK_SIZE / 64 * ROWS * 16;

  __half lines[high + wide][K_TILE + PADDING];  ///< of A, then of B
  float edges[BLOCK_SIZE / 32][16 * 16];
};

template <int BLOCK_SIZE, int LINES, int K_TILE, int PITCH>
__device__ void stage_halves(__half (*tile)[PITCH], const __half* matrix, unsigned first,
                             unsigned line_count, unsigned k0, unsigned depth) {
#pragma unroll 4
  for (unsigned i = threadIdx.x * 8; i < LINES * K_TILE; i += BLOCK_SIZE * 8) {
    const unsigned line = first + i / K_TILE;
    const unsigned k = k0 + i % K_TILE;
    *reinterpret_cast<uint4*>(&tile[i / K_TILE][i % K_TILE]) =
        line < line_count && k < depth ? *reinterpret_cast<const uint4*>(matrix + line * depth + k)
                                       : uint4{};
  }
}

using total_fragment = wmma::fragment<wmma::accumulator, 16, 16, 16, float>;

/// A fragment that crosses the matrix's edge goes through `edge`, the warp's own shared memory.
__device__ inline void store_fragment(const total_fragment& total, const half_operands& m,
                                      unsigned top, unsigned left, float* edge) {
  if (top + 16 <= m.height && left + 16 <= m.width) {
    wmma::store_matrix_sync(m.c + top * m.width + left, total, m.width, wmma::mem_row_major);
    return;
  }
  wmma::store_matrix_sync(edge, total, 16, wmma::mem_row_major);
  __syncwarp();
#pragma unroll 1
  for (unsigned i = threadIdx.x % 32; i < 16 * 16; i += 32) {
    if (top + i / 16 < m.height && left + i % 16 < m.width)
      m.c[(top + i / 16) * m.width + left + i % 16] = edge[i];
  }
  __syncwarp();
}

template <int BLOCK_SIZE, int ROWS, int COLUMNS, int K_TILE, int PADDING>
__global__ void __launch_bounds__(BLOCK_SIZE) tensor_gemm(half_operands m) {
  using layout = tensor_tiles<BLOCK_SIZE, ROWS, COLUMNS, K_TILE, PADDING>;
  auto& tiles = shared<layout>();
  auto* a_tile = tiles.lines;
  auto* b_tile = tiles.lines + layout::high;
  const unsigned top = blockIdx.y * layout::high;
  const unsigned left = blockIdx.x * layout::wide;
  const unsigned warp = threadIdx.x / 32;
  const unsigned warp_top = warp / 2 * ROWS * 16;
  const unsigned warp_left = warp % 2 * COLUMNS * 16;
  total_fragment totals[ROWS * COLUMNS];
#pragma unroll
  for (total_fragment& total : totals) wmma::fill_fragment(total, 0.0F);
  for (unsigned k0 = 0; k0 < m.depth; k0 += K_TILE) {
    stage_halves<BLOCK_SIZE, layout::high, K_TILE>(a_tile, m.a, top, m.height, k0, m.depth);
    stage_halves<BLOCK_SIZE, layout::wide, K_TILE>(b_tile, m.b, left, m.width, k0, m.depth);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < K_TILE; k += 16) {
      wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::row_major> a[ROWS];
      wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, wmma::col_major> b[COLUMNS];
#pragma unroll
      for (int i = 0; i < ROWS; ++i)
        wmma::load_matrix_sync(a[i], &a_tile[warp_top + i * 16][k], K_TILE + PADDING);
#pragma unroll
      for (int i = 0; i < COLUMNS; ++i)
        wmma::load_matrix_sync(b[i], &b_tile[warp_left + i * 16][k], K_TILE + PADDING);
#pragma unroll
      for (int i = 0; i < ROWS * COLUMNS; ++i)
        wmma::mma_sync(totals[i], a[i / COLUMNS], b[i % COLUMNS], totals[i]);
    }
    __syncthreads();
  }
#pragma unroll
  for (unsigned i = 0; i < ROWS * COLUMNS; ++i) {
    store_fragment(totals[i], m, top + warp_top + i / COLUMNS * 16,
                   left + warp_left + i % COLUMNS * 16, tiles.edges[warp]);
  }
}

inline const __half* random_halves(problem& p, index_t count) {
  const float* floats = p.signed_floats(count);
  return p.input<__half>(count, [=] __device__(index_t i) { return __float2half(floats[i]); });
}

inline void set_up_tensor_gemm(problem& p, size s) {
  const half_operands m{random_halves(p, s.y * s.z), random_halves(p, s.x * s.z),
                        p.output<float>(s.x * s.y),  static_cast<unsigned>(s.x),
                        static_cast<unsigned>(s.y),  static_cast<unsigned>(s.z)};
  p.expect([=] __device__(index_t i) {
    const __half* a = m.a + i / s.x * s.z;
    const __half* b = m.b + i % s.x * s.z;
    double total = 0;
    for (index_t k = 0; k < s.z; ++k) total += double{__half2float(a[k])} * __half2float(b[k]);
    return total;
  });
  const double depth = m.depth;
  p.tolerance = 2e-3;  // tensor cores truncate as they add
  p.per_item = {2 * depth, 4 + 2 * (depth / m.width + depth / m.height)};
  const auto kernel =
      make_kernel(blocks<64, 128, 256>(), axis<1, 2, 4>("rows"), axis<1, 2, 4>("columns"),
                  axis<16, 32, 64>("k_tile"), axis<0, 8>("padding"),
                  [](auto block, auto lines, auto columns, auto k_tile, auto padding) {
                    using layout = tensor_tiles<block, lines, columns, k_tile, padding>;
                    return candidate(tensor_gemm<block, lines, columns, k_tile, padding>,
                                     per_block(layout::wide, layout::high), storage<layout>);
                  });
  p.launches(kernel, elements(s.x, s.y), m);
}

static const auto tensor_gemm_entry = add_kernel(
    "tensor_gemm", set_up_tensor_gemm,
    {{264, 203, 136}, {1024, 1024, 512}, {8192, 128, 2048}, {3072, 3072, 1024}, {2560, 24, 2560}});

}  // namespace bench::wide
