#pragma once

#include "parts/packs.cuh"
#include "parts/row_reduce.cuh"
#include "parts/table.cuh"

namespace bench::wide {

/// LANES threads take ROWS rows at once, and load the vector once for all of them. `width` is a
/// multiple of 4.
template <int BLOCK_SIZE, int LANES, int ROWS, int WIDTH>
__global__ void __launch_bounds__(BLOCK_SIZE)
    team_matvec(const float* __restrict__ matrix, const float* __restrict__ x, float* y,
                index_t height, unsigned width) {
  const index_t top = global_index() / LANES * ROWS;
  float totals[ROWS] = {};
  for (unsigned i = threadIdx.x % LANES * WIDTH; i < width; i += LANES * WIDTH) {
    const pack<WIDTH> right = load<WIDTH>(x + i);
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
      const pack<WIDTH> left = load<WIDTH>(matrix + min(top + r, height - 1) * width + i);
      for (int j = 0; j < WIDTH; ++j) totals[r] += left.at[j] * right.at[j];
    }
  }
#pragma unroll
  for (int r = 0; r < ROWS; ++r) {
    const float total = lane_reduce<LANES>(totals[r]);
    if (threadIdx.x % LANES == 0 && top + r < height) y[top + r] = total;
  }
}

/// Rows, then their length.
inline void set_up_team_matvec(problem& p, size s) {
  const float* matrix = p.signed_floats(s.x * s.y);
  const float* x = p.signed_floats(s.y);
  auto* y = p.output<float>(s.x);
  p.expect([=] __device__(index_t row) {
    double total = 0;
    for (index_t i = 0; i < s.y; ++i) total += double{matrix[row * s.y + i]} * x[i];
    return total;
  });
  p.tolerance = 1e-3;
  p.per_item = {2, 4};
  const auto kernel =
      make_kernel(blocks<32, 64, 128, 256, 512>(), axis<8, 16, 32>("lanes"), axis<1, 2, 4>("rows"),
                  axis<1, 4>("width"), [](auto block, auto lanes, auto each, auto width) {
                    return candidate(team_matvec<block, lanes, each, width>, per_thread(width),
                                     rows_per_block(block / lanes * each));
                  });
  p.launches(kernel, rows(s.x, s.y), matrix, x, y, s.x, s.y);
}

static const auto team_matvec_entry = add_kernel(
    "team_matvec", set_up_team_matvec, {{1001, 516}, {3000, 3000}, {200'000, 96}, {11'000, 5120}});

}  // namespace bench::wide
