#pragma once

#include "../kernels/expect_total.cuh"
#include "parts/table.cuh"

namespace bench::wide {

/// A thread takes ITEMS keys that lie side by side, so many of them spoil the coalescing. With
/// TREE the block adds up in shared memory alone, which is slower than by warps.
template <int BLOCK_SIZE, int ITEMS, bool TREE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    count_in_range(const unsigned* keys, unsigned low, unsigned high, unsigned* total, index_t n) {
  __shared__ unsigned counts[TREE ? BLOCK_SIZE : BLOCK_SIZE / 32];
  const index_t first = global_index() * ITEMS;
  unsigned count = 0;
#pragma unroll
  for (index_t i = first; i < first + ITEMS; ++i) {
    if (i < n && keys[i] - low < high - low) ++count;
  }
  if constexpr (TREE) {
    counts[threadIdx.x] = count;
    for (unsigned half = BLOCK_SIZE / 2; half > 0; half /= 2) {
      __syncthreads();
      if (threadIdx.x < half) counts[threadIdx.x] += counts[threadIdx.x + half];
    }
    if (threadIdx.x == 0) atomicAdd(total, counts[0]);
  } else {
    for (int gap = 16; gap > 0; gap /= 2) count += __shfl_xor_sync(~0U, count, gap);
    if (threadIdx.x % 32 == 0) counts[threadIdx.x / 32] = count;
    __syncthreads();
    if (threadIdx.x != 0) return;
    for (int warp = 1; warp < BLOCK_SIZE / 32; ++warp) count += counts[warp];
    atomicAdd(total, count);
  }
}

inline void set_up_count_in_range(problem& p, size s) {
  const unsigned* keys = p.random_integers(s.x, 1000);
  auto* total = p.accumulator<unsigned>(1);
  expect_total(p, s.x,
               [=] __device__(index_t i) { return keys[i] >= 200 && keys[i] < 700 ? 1 : 0; });
  p.per_item = {3, 4};
  const auto kernel =
      make_kernel(blocks<64, 128, 256, 512, 1024>(), axis<1, 2, 4, 8, 16, 32>("items"),
                  axis<false, true>("tree"), [](auto block, auto items, auto tree) {
                    return candidate(count_in_range<block, items, tree>, per_thread(items));
                  });
  p.launches(kernel, elements(s.x), keys, 200, 700, total, s.x);
}

static const auto count_in_range_entry = add_kernel(
    "count_in_range", set_up_count_in_range, {{50'003}, {1'000'000}, {8'000'000}, {50'000'000}});

}  // namespace bench::wide
