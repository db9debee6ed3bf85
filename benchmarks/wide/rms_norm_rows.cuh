#pragma once

#include "parts/packs.cuh"
#include "parts/row_reduce.cuh"
#include "parts/table.cuh"

namespace bench::wide {

/// Divides each row by its root mean square, and weights it. `length` is a multiple of 4.
template <int BLOCK_SIZE, int ROWS, int WIDTH, int UNROLL>
__global__ void __launch_bounds__(BLOCK_SIZE)
    rms_norm_rows(const float* __restrict__ in, const float* __restrict__ weights,
                  float* __restrict__ out, index_t count, int length) {
  constexpr int lanes = BLOCK_SIZE / ROWS;
  const index_t row = tile_start(ROWS) + threadIdx.y;
  const auto first = static_cast<int>(threadIdx.x * WIDTH);
  in += min(row, count - 1) * length;
  float squares = 0;
#pragma unroll UNROLL
  for (int i = first; i < length; i += lanes * WIDTH) {
    const pack<WIDTH> items = load<WIDTH>(in + i);
    for (const float item : items.at) squares += item * item;
  }
  const float scale = rsqrtf(row_reduce<lanes, ROWS>(squares) / static_cast<float>(length) + 1e-6F);
  if (row >= count) return;
#pragma unroll UNROLL
  for (int i = first; i < length; i += lanes * WIDTH) {
    pack<WIDTH> items = load<WIDTH>(in + i);
    const pack<WIDTH> factors = load<WIDTH>(weights + i);
    for (int j = 0; j < WIDTH; ++j) items.at[j] *= scale * factors.at[j];
    store(out + row * length + i, items);
  }
}

inline void set_up_rms_norm_rows(problem& p, size s) {
  const float* in = p.signed_floats(s.x * s.y);
  const float* weights = p.signed_floats(s.y);
  auto* out = p.output<float>(s.x * s.y);
  p.expect_from(s.x, [=] __device__(index_t row, double* want) {
    const float* items = in + row * s.y;
    double squares = 0;
    for (index_t i = 0; i < s.y; ++i) squares += double{items[i]} * items[i];
    const double scale = rsqrt(squares / static_cast<double>(s.y) + 1e-6);
    for (index_t i = 0; i < s.y; ++i) want[row * s.y + i] = items[i] * scale * weights[i];
  });
  p.per_item = {4, 8};
  const auto kernel = make_kernel(
      blocks<64, 128, 256, 512, 1024>(), axis<1, 2, 4, 8, 16>("rows"), axis<1, 2, 4>("width"),
      axis<1, 4>("unroll"), [](auto block, auto together, auto width, auto unroll) {
        if constexpr (block / together < 8) {
          return skip;
        } else {
          return candidate(rms_norm_rows<block, together, width, unroll>,
                           threads(block / together, together), per_thread(width),
                           rows_per_block(together));
        }
      });
  p.launches(kernel, rows(s.x, s.y), in, weights, out, s.x, s.y);
}

static const auto rms_norm_rows_entry =
    add_kernel("rms_norm_rows", set_up_rms_norm_rows,
               {{203, 772}, {256, 8192}, {80'000, 128}, {10'000, 4096}});

}  // namespace bench::wide
