#pragma once

#include <cub/block/block_reduce.cuh>

#include "parts/packs.cuh"
#include "parts/table.cuh"

namespace bench::wide {

/// Adds the dot product of each pair of vectors into its total. `n` is a multiple of 4.
template <int BLOCK_SIZE, int WIDTH, int UNROLL, cub::BlockReduceAlgorithm ALGORITHM>
__global__ void __launch_bounds__(BLOCK_SIZE)
    batched_dot(const float* x, const float* y, float* totals, index_t n) {
  using reducer = cub::BlockReduce<float, BLOCK_SIZE, ALGORITHM>;
  __shared__ typename reducer::TempStorage scratch;
  constexpr index_t step = BLOCK_SIZE * WIDTH;
  x += blockIdx.y * n;
  y += blockIdx.y * n;
  float partial = 0;
  for (index_t first = tile_start(step * UNROLL) + threadIdx.x * WIDTH; first < n;
       first += gridDim.x * step * UNROLL) {
    pack<WIDTH> xs[UNROLL] = {};
    pack<WIDTH> ys[UNROLL] = {};
#pragma unroll
    for (int k = 0; k < UNROLL; ++k) {
      if (first + k * step >= n) continue;
      xs[k] = load<WIDTH>(x + first + k * step);
      ys[k] = load<WIDTH>(y + first + k * step);
    }
#pragma unroll
    for (int k = 0; k < UNROLL * WIDTH; ++k)
      partial += xs[k / WIDTH].at[k % WIDTH] * ys[k / WIDTH].at[k % WIDTH];
  }
  partial = reducer{scratch}.Sum(partial);
  if (threadIdx.x == 0) atomicAdd(totals + blockIdx.y, partial);
}

/// The vectors' length, then their number.
inline void set_up_batched_dot(problem& p, size s) {
  const float* x = p.random_floats(s.x * s.y);
  const float* y = p.random_floats(s.x * s.y);
  auto* totals = p.accumulator<float>(s.y);
  constexpr index_t shares = 4096;
  p.expect_from(shares * s.y, [=] __device__(index_t share, double* want) {
    const index_t first = share / shares * s.x;
    double total = 0;
    for (index_t i = share % shares; i < s.x; i += shares)
      total += double{x[first + i]} * y[first + i];
    atomicAdd(&want[share / shares], total);
  });
  p.tolerance = 2e-5;
  p.per_item = {2, 8};
  const auto kernel = make_kernel(
      blocks<64, 128, 256, 512, 1024>(), axis<1, 2, 4>("width"), axis<1, 2, 4>("unroll"),
      axis<cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, cub::BLOCK_REDUCE_RAKING,
           cub::BLOCK_REDUCE_WARP_REDUCTIONS>("algorithm"),
      [](auto block, auto width, auto unroll, auto algorithm) {
        return candidate(batched_dot<block, width, unroll, algorithm>, per_thread(width * unroll));
      });
  p.launches(kernel, grid_stride(s.x).batches(s.y), x, y, totals, s.x);
}

static const auto batched_dot_entry =
    add_kernel("batched_dot", set_up_batched_dot,
               {{10'004, 7}, {2'000'000, 1}, {100'000, 96}, {6'000'000, 8}});

}  // namespace bench::wide
