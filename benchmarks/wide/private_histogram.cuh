#pragma once

#include "parts/table.cuh"

namespace bench::wide {

constexpr unsigned private_bins = 512;

/// A block keeps COPIES histograms. The keys are uniform, so further copies spare few collisions,
/// and cost their clearing and adding up.
template <int BLOCK_SIZE, int COPIES, int ITEMS>
__global__ void __launch_bounds__(BLOCK_SIZE)
    private_histogram(const unsigned* keys, unsigned* counts, index_t n) {
  __shared__ unsigned bins[COPIES * private_bins];
  for (unsigned i = threadIdx.x; i < COPIES * private_bins; i += BLOCK_SIZE) bins[i] = 0;
  __syncthreads();
  unsigned* own = bins + threadIdx.x % COPIES * private_bins;
  for (index_t first = tile_start(index_t{BLOCK_SIZE} * ITEMS) + threadIdx.x; first < n;
       first += grid_threads() * ITEMS) {
    unsigned loaded[ITEMS];
    for (index_t k = 0; k < ITEMS; ++k)
      loaded[k] = first + k * BLOCK_SIZE < n ? keys[first + k * BLOCK_SIZE] : private_bins;
    for (const unsigned key : loaded) {
      if (key < private_bins) atomicAdd(own + key, 1);
    }
  }
  __syncthreads();
  for (unsigned bin = threadIdx.x; bin < private_bins; bin += BLOCK_SIZE) {
    unsigned count = 0;
    for (unsigned copy = 0; copy < COPIES; ++copy) count += bins[copy * private_bins + bin];
    atomicAdd(counts + bin, count);
  }
}

inline void set_up_private_histogram(problem& p, size s) {
  const unsigned* keys = p.random_integers(s.x, private_bins);
  auto* counts = p.accumulator<unsigned>(private_bins);
  p.expect_from(s.x, [=] __device__(index_t i, double* want) { atomicAdd(want + keys[i], 1.0); });
  p.per_item = {2, 4};
  const auto kernel =
      make_kernel(blocks<128, 256, 512, 1024>(), axis<1, 2, 4, 16>("copies"),
                  axis<1, 2, 4, 8>("items"), [](auto block, auto copies, auto items) {
                    return candidate(private_histogram<block, copies, items>, per_thread(items));
                  });
  p.launches(kernel, grid_stride(s.x), keys, counts, s.x);
}

static const auto private_histogram_entry =
    add_kernel("private_histogram", set_up_private_histogram,
               {{60'001}, {1'000'000}, {6'000'000}, {48'000'000}});

}  // namespace bench::wide
