#pragma once

#include "parts/table.cuh"

namespace bench::wide {

/// out = in × weightsᵀ. Both have rows of `depth` values, and `in` has `height` of them.
struct layer_operands {
  const float* in;
  const float* weights;
  float* out;
  unsigned width;
  unsigned height;
  unsigned depth;
};

template <int BLOCK_SIZE, int LINES, int STEP>
__device__ void stage_lines(float (&to)[STEP][LINES + 1], const float* from, unsigned first_line,
                            unsigned lines, unsigned k0, unsigned depth) {
#pragma unroll
  for (unsigned start = 0; start < LINES * STEP; start += BLOCK_SIZE) {
    const unsigned i = start + threadIdx.x;
    const unsigned line = first_line + i / STEP;
    const unsigned k = k0 + i % STEP;
    if (i < LINES * STEP)
      to[i % STEP][i / STEP] = line < lines && k < depth ? from[line * depth + k] : 0;
  }
}

/// A flat block computes HIGH × WIDE outputs, 16 threads across.
template <int BLOCK_SIZE, int WIDE, int HIGH, int STEP>
__global__ void __launch_bounds__(BLOCK_SIZE) dense_layer(layer_operands m) {
  constexpr unsigned down = BLOCK_SIZE / 16;
  constexpr unsigned lines = HIGH / down;
  constexpr unsigned columns = WIDE / 16;
  __shared__ float in[STEP][HIGH + 1];
  __shared__ float weights[STEP][WIDE + 1];
  const unsigned x = threadIdx.x % 16;
  const unsigned y = threadIdx.x / 16;
  float totals[lines * columns] = {};
  for (unsigned k0 = 0; k0 < m.depth; k0 += STEP) {
    stage_lines<BLOCK_SIZE, HIGH>(in, m.in, blockIdx.y * HIGH, m.height, k0, m.depth);
    stage_lines<BLOCK_SIZE, WIDE>(weights, m.weights, blockIdx.x * WIDE, m.width, k0, m.depth);
    __syncthreads();
#pragma unroll 4
    for (int k = 0; k < STEP; ++k) {
#pragma unroll
      for (unsigned cell = 0; cell < lines * columns; ++cell)
        totals[cell] += in[k][y + cell / columns * down] * weights[k][x + cell % columns * 16];
    }
    __syncthreads();
  }
#pragma unroll
  for (unsigned cell = 0; cell < lines * columns; ++cell) {
    const unsigned row = blockIdx.y * HIGH + y + cell / columns * down;
    const unsigned column = blockIdx.x * WIDE + x + cell % columns * 16;
    if (row < m.height && column < m.width) m.out[row * m.width + column] = totals[cell];
  }
}

/// Outputs, the batch, then inputs. The grid is a custom one, whose size includes the depth.
inline void set_up_dense_layer(problem& p, size s) {
  const layer_operands m{p.signed_floats(s.y * s.z), p.signed_floats(s.x * s.z),
                         p.output<float>(s.x * s.y), static_cast<unsigned>(s.x),
                         static_cast<unsigned>(s.y), static_cast<unsigned>(s.z)};
  p.expect([=] __device__(index_t i) {
    double total = 0;
    for (index_t k = 0; k < s.z; ++k)
      total += double{m.in[i / s.x * s.z + k]} * m.weights[i % s.x * s.z + k];
    return total;
  });
  p.tolerance = 1e-3;
  // An item of this size is one multiply-add.
  p.per_item = {2, 4 * (1.0 / m.width + 1.0 / m.height + 1.0 / m.depth)};
  const auto kernel = make_kernel(
      blocks<64, 128, 256>(), axis<32, 64, 128>("wide"), axis<16, 32, 64, 128>("high"),
      axis<16, 32>("step"), [](auto block, auto across, auto high, auto step) {
        if constexpr (across * high / block > 64) {
          return skip;
        } else {
          return candidate(dense_layer<block, across, high, step>, per_block(across, high));
        }
      });
  const work tiles{[=](auto choice) {
    return extent{(s.x - 1) / choice.tile().x + 1, (s.y - 1) / choice.tile().y + 1};
  }};
  p.launches(kernel, tiles.size(s.x, s.y, s.z), m);
}

static const auto dense_layer_entry =
    add_kernel("dense_layer", set_up_dense_layer,
               {{1001, 9, 1030}, {4096, 32, 1024}, {1280, 200, 1280}, {3000, 1500, 400}});

}  // namespace bench::wide
