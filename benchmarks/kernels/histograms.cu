#include "../suite/suite.cuh"
#include "byte_histogram.cuh"

namespace bench {
using namespace blockfit;

void set_up_byte_histogram(problem& p, size s) {
  const unsigned* words = p.random_integers(s.x);
  auto* bins = p.accumulator<unsigned>(256);
  p.expect_from(s.x * 4, [=] __device__(index_t i, double* want) {
    atomicAdd(&want[reinterpret_cast<const unsigned char*>(words)[i]], 1.0);
  });
  p.per_item = {16, 16};  // an item is 16 bytes
  p.launches(byte_histogram_kernel, grid_stride(s.x / 4), reinterpret_cast<const uint4*>(words),
             bins, s.x / 4);
}

struct binned {
  const unsigned* keys;
  unsigned* bins;
};

binned random_keys(problem& p, index_t n, unsigned bin_count) {
  const unsigned* keys = p.random_integers(n, bin_count);
  auto* bins = p.accumulator<unsigned>(bin_count);
  p.expect_from(n, [=] __device__(index_t i, double* want) { atomicAdd(&want[keys[i]], 1.0); });
  return {keys, bins};
}

/// Counts `keys[first]`, and every `step`-th key up to `last`, in shared memory, then adds to
/// `bins`.
template <int BLOCK_SIZE>
__device__ void count_privately(unsigned* counts, unsigned bin_count, binned data, index_t first,
                                index_t last, index_t step) {
  for (unsigned bin = threadIdx.x; bin < bin_count; bin += BLOCK_SIZE) counts[bin] = 0;
  __syncthreads();
  for (index_t i = first; i < last; i += step) atomicAdd(&counts[data.keys[i]], 1);
  __syncthreads();
  for (unsigned bin = threadIdx.x; bin < bin_count; bin += BLOCK_SIZE) {
    if (counts[bin] != 0) atomicAdd(&data.bins[bin], counts[bin]);
  }
}

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) tiled_histogram(binned data, index_t n) {
  __shared__ unsigned counts[2048];
  constexpr index_t tile = index_t{BLOCK_SIZE} * 16;
  const index_t first = tile_start(tile);
  count_privately<BLOCK_SIZE>(counts, 2048, data, first + threadIdx.x, min(first + tile, n),
                              BLOCK_SIZE);
}

void set_up_tiled_histogram(problem& p, size s) {
  p.per_item = {1, 4 + 4 * 2048 / static_cast<double>(s.x)};
  const auto kernel = make_kernel(
      all_blocks, [](auto block) { return candidate(tiled_histogram<block>, per_thread(16)); });
  p.launches(kernel, elements(s.x), random_keys(p, s.x, 2048), s.x);
}

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    wide_histogram(binned data, unsigned bin_count, index_t n) {
  count_privately<BLOCK_SIZE>(dynamic_shared<unsigned>(), bin_count, data, global_index(), n,
                              grid_threads());
}

void set_up_wide_histogram(problem& p, size s) {
  p.per_item = {1, 4 + 4 * static_cast<double>(s.y) / static_cast<double>(s.x)};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return wide_histogram<block>; });
  p.launches(kernel, grid_stride(s.x).dynamic_shared(s.y * 4),
             random_keys(p, s.x, static_cast<unsigned>(s.y)), s.y, s.x);
}

template <int BLOCK_SIZE>
__global__ void global_histogram(binned data, index_t n) {
  const index_t i = global_index();
  if (i < n) atomicAdd(&data.bins[data.keys[i]], 1);
}

void set_up_global_histogram(problem& p, size s) {
  p.per_item = {1, 4 + 4 * share_touched(1U << 18, s.x)};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return global_histogram<block>; });
  p.launches(kernel, elements(s.x), random_keys(p, s.x, 1U << 18), s.x);
}

benchmarks histograms() {
  return {{"byte_histogram", set_up_byte_histogram, array_sizes()},
          {"tiled_histogram", set_up_tiled_histogram, array_sizes()},
          {"wide_histogram",
           set_up_wide_histogram,
           {{50'000, 1024},
            {1'000'000, 16'384},
            {8'000'000, 4096},
            {64'000'000, 16'384},
            {64'000'000, 40'000}}},
          {"global_histogram", set_up_global_histogram, array_sizes()}};
}

}  // namespace bench
