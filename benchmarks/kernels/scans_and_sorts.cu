#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>

#include "../suite/suite.cuh"

// Each kernel here works within its tile, as the first pass of a whole-array algorithm does.
namespace bench {
using namespace blockfit;

void expect_tile_scans(problem& p, const unsigned* in, index_t n) {
  p.expect_tiles(n, false, [=] __device__(index_t, index_t first, index_t last, double* want) {
    double total = 0;
    for (index_t i = first; i < last; ++i) want[i] = total += in[i];
  });
}

/// Keys are below 256, so counting them sorts them.
void expect_sorted_tiles(problem& p, const unsigned* keys, index_t n) {
  p.expect_tiles(n, false, [=] __device__(index_t, index_t first, index_t last, double* want) {
    int counts[256] = {};
    for (index_t i = first; i < last; ++i) ++counts[keys[i]];
    for (int key = 0; key < 256; ++key) {
      for (int copy = 0; copy < counts[key]; ++copy) want[first++] = key;
    }
  });
}

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    doubling_scan(const unsigned* in, unsigned* out, index_t n) {
  __shared__ unsigned buffers[2][BLOCK_SIZE];
  const index_t i = global_index();
  unsigned total = i < n ? in[i] : 0;
  int side = 0;
  for (unsigned reach = 1; reach < BLOCK_SIZE; reach *= 2, side ^= 1) {
    buffers[side][threadIdx.x] = total;
    __syncthreads();
    if (threadIdx.x >= reach) total += buffers[side][threadIdx.x - reach];
  }
  if (i < n) out[i] = total;
}

void set_up_doubling_scan(problem& p, size s) {
  const unsigned* in = p.random_integers(s.x, 1000);
  auto* out = p.output<unsigned>(s.x);
  expect_tile_scans(p, in, s.x);
  p.per_item = {1, 8};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return doubling_scan<block>; });
  p.launches(kernel, elements(s.x), in, out, s.x);
}

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) cub_scan(const uint4* in, uint4* out, index_t n) {
  using scan = cub::BlockScan<unsigned, BLOCK_SIZE>;
  __shared__ typename scan::TempStorage scratch;
  const index_t i = global_index();
  const uint4 v = i * 4 < n ? in[i] : uint4{};
  unsigned items[] = {v.x, v.y, v.z, v.w};
  scan{scratch}.InclusiveSum(items, items);
  if (i * 4 < n) out[i] = {items[0], items[1], items[2], items[3]};
}

void set_up_cub_scan(problem& p, size s) {
  const unsigned* in = p.random_integers(s.x, 1000);
  auto* out = p.output<unsigned>(s.x);
  expect_tile_scans(p, in, s.x);
  p.per_item = {1, 8};
  const auto kernel =
      make_kernel(all_blocks, [](auto block) { return candidate(cub_scan<block>, per_thread(4)); });
  p.launches(kernel, elements(s.x), reinterpret_cast<const uint4*>(in),
             reinterpret_cast<uint4*>(out), s.x);
}

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    bitonic_sort(const unsigned* in, unsigned* out, index_t n) {
  __shared__ unsigned keys[BLOCK_SIZE];
  const index_t i = global_index();
  const unsigned me = threadIdx.x;
  keys[me] = i < n ? in[i] : ~0U;
  for (unsigned run = 2; run <= BLOCK_SIZE; run *= 2) {
    for (unsigned gap = run / 2; gap > 0; gap /= 2) {
      __syncthreads();
      const unsigned other = me ^ gap;
      if (other > me && (keys[me] > keys[other]) == ((me & run) == 0)) {
        const unsigned mine = keys[me];
        keys[me] = keys[other];
        keys[other] = mine;
      }
    }
  }
  __syncthreads();
  if (i < n) out[i] = keys[me];
}

void set_up_bitonic_sort(problem& p, size s) {
  const unsigned* in = p.random_integers(s.x, 256);
  auto* out = p.output<unsigned>(s.x);
  expect_sorted_tiles(p, in, s.x);
  p.per_item = {5, 8};  // the comparisons that sort the smallest tile
  const auto kernel = make_kernel(block_sizes<32, 64, 128, 256, 512, 1024>,
                                  [](auto block) { return bitonic_sort<block>; });
  p.launches(kernel, elements(s.x), in, out, s.x);
}

template <int BLOCK_SIZE>
using radix_sorter = cub::BlockRadixSort<unsigned, BLOCK_SIZE, 8>;

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    radix_sort(const unsigned* in, unsigned* out, index_t n) {
  auto& scratch = shared<typename radix_sorter<BLOCK_SIZE>::TempStorage>();
  const index_t first = tile_start(index_t{BLOCK_SIZE} * 8) + threadIdx.x;
  unsigned keys[8];
  for (index_t k = 0; k < 8; ++k) {
    keys[k] = first + k * BLOCK_SIZE < n ? in[first + k * BLOCK_SIZE] : ~0U;
  }
  radix_sorter<BLOCK_SIZE>{scratch}.SortBlockedToStriped(keys);
  for (index_t k = 0; k < 8; ++k) {
    if (first + k * BLOCK_SIZE < n) out[first + k * BLOCK_SIZE] = keys[k];
  }
}

void set_up_radix_sort(problem& p, size s) {
  const unsigned* in = p.random_integers(s.x, 256);
  auto* out = p.output<unsigned>(s.x);
  expect_sorted_tiles(p, in, s.x);
  p.per_item = {8, 8};  // the comparisons that sort the smallest tile
  const auto kernel = make_kernel(all_blocks, [](auto block) {
    return candidate(radix_sort<block>, per_thread(8),
                     storage<typename radix_sorter<block>::TempStorage>);
  });
  p.launches(kernel, elements(s.x), in, out, s.x);
}

constexpr int haar_items = 32;
constexpr int haar_levels = 5;

template <int BLOCK_SIZE>
struct haar_tile {
  float samples[BLOCK_SIZE * haar_items];
};

/// In-place lifting; its tile is 128 KB at 1024 threads.
template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) haar_wavelet(const float* in, float* out, index_t n) {
  constexpr unsigned tile = BLOCK_SIZE * haar_items;
  float* samples = shared<haar_tile<BLOCK_SIZE>>().samples;
  const index_t first = tile_start(tile);
  for (unsigned k = threadIdx.x; k < tile; k += BLOCK_SIZE) {
    samples[k] = first + k < n ? in[first + k] : 0;
  }
  for (unsigned gap = 1; gap < 1U << haar_levels; gap *= 2) {
    __syncthreads();
    for (unsigned k = threadIdx.x * 2 * gap; k < tile; k += BLOCK_SIZE * 2 * gap) {
      samples[k + gap] -= samples[k];
      samples[k] += samples[k + gap] / 2;
    }
  }
  __syncthreads();
  for (unsigned k = threadIdx.x; k < tile && first + k < n; k += BLOCK_SIZE) {
    out[first + k] = samples[k];
  }
}

void set_up_haar_wavelet(problem& p, size s) {
  const float* in = p.random_floats(s.x);
  auto* out = p.output<float>(s.x);
  p.expect([=] __device__(index_t i) {
    const bool is_mean = i % haar_items == 0;
    const index_t span = is_mean ? haar_items : i & -i;
    double total = 0;
    for (index_t k = 0; k < span; ++k) total += in[i + k] - (is_mean ? 0 : in[i - span + k]);
    return total / static_cast<double>(span);
  });
  p.per_item = {3 * (1 - 1.0 / haar_items), 8};
  const auto kernel = make_kernel(all_blocks, [](auto block) {
    return candidate(haar_wavelet<block>, per_thread(haar_items), storage<haar_tile<block>>);
  });
  p.launches(kernel, elements(s.x), in, out, s.x);
}

benchmarks scans_and_sorts() {
  return {{"doubling_scan", set_up_doubling_scan, array_sizes()},
          {"cub_scan", set_up_cub_scan, array_sizes()},
          {"bitonic_sort", set_up_bitonic_sort, array_sizes()},
          {"radix_sort", set_up_radix_sort, array_sizes()},
          {"haar_wavelet", set_up_haar_wavelet, array_sizes()}};
}

}  // namespace bench
