#pragma once

#include "../kernels/block_sum.cuh"
#include "../kernels/expect_total.cuh"
#include "parts/packs.cuh"
#include "parts/table.cuh"

namespace bench::wide {

/// Each block adds its tile's part with one atomic. `n` is a multiple of 4.
template <int BLOCK_SIZE, int WIDTH, int PACKS>
__global__ void __launch_bounds__(BLOCK_SIZE)
    squared_error(const float* x, const float* y, float* total, index_t n) {
  constexpr index_t step = index_t{BLOCK_SIZE} * WIDTH;
  const index_t first = tile_start(step * PACKS) + index_t{threadIdx.x} * WIDTH;
  float partial = 0;
#pragma unroll
  for (int k = 0; k < PACKS; ++k) {
    if (first + k * step >= n) continue;
    const pack<WIDTH> a = load<WIDTH>(x + first + k * step);
    const pack<WIDTH> b = load<WIDTH>(y + first + k * step);
    for (int j = 0; j < WIDTH; ++j) partial += (a.at[j] - b.at[j]) * (a.at[j] - b.at[j]);
  }
  partial = block_reduce<BLOCK_SIZE>(partial);
  if (threadIdx.x == 0) atomicAdd(total, partial);
}

inline void set_up_squared_error(problem& p, size s) {
  const float* x = p.random_floats(s.x);
  const float* y = p.random_floats(s.x);
  auto* total = p.accumulator<float>(1);
  expect_total(p, s.x,
               [=] __device__(index_t i) { return (double{x[i]} - y[i]) * (double{x[i]} - y[i]); });
  p.tolerance = 1e-3;
  p.per_item = {3, 8};
  const auto kernel =
      make_kernel(blocks<64, 128, 256, 512, 1024>(), axis<1, 2, 4>("width"),
                  axis<1, 2, 4, 8>("packs"), [](auto block, auto width, auto packs) {
                    return candidate(squared_error<block, width, packs>, per_thread(width * packs));
                  });
  p.launches(kernel, elements(s.x), x, y, total, s.x);
}

static const auto squared_error_entry = add_kernel(
    "squared_error", set_up_squared_error, {{30'004}, {500'000}, {4'000'000}, {40'000'000}});

}  // namespace bench::wide
