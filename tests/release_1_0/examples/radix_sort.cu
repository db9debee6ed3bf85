// Sorts each row with cub::BlockRadixSort, over two axes: threads, and keys a thread.
#include <algorithm>
#include <blockfit/blockfit.hpp>
#include <cub/block/block_radix_sort.cuh>

#include "support.hpp"

template <int BLOCK_SIZE, int KEYS>
using sorter = cub::BlockRadixSort<float, BLOCK_SIZE, KEYS>;

template <int BLOCK_SIZE, int KEYS>
using scratch = typename sorter<BLOCK_SIZE, KEYS>::TempStorage;

template <int BLOCK_SIZE, int KEYS>
__global__ void __launch_bounds__(BLOCK_SIZE) sort_rows(float* rows, unsigned length) {
  float* row = rows + blockfit::tile_start(length);
  float keys[KEYS];
  for (unsigned k = 0, at = threadIdx.x; k < KEYS; ++k, at += BLOCK_SIZE) {
    keys[k] = at < length ? row[at] : INFINITY;
  }
  sorter<BLOCK_SIZE, KEYS>{blockfit::shared<scratch<BLOCK_SIZE, KEYS>>()}.SortBlockedToStriped(
      keys);
  for (unsigned k = 0, at = threadIdx.x; k < KEYS && at < length; ++k, at += BLOCK_SIZE) {
    row[at] = keys[k];
  }
}

// [axes]
static const auto kernel = blockfit::make_kernel(
    blockfit::block_sizes<64, 256, 1024>, blockfit::values<4, 16>, [](auto block, auto keys) {
      if constexpr (block == 1024 && keys == 4) {
        return blockfit::skip;  // 256 threads of 16 keys cover as much
      } else {
        return blockfit::candidate(sort_rows<block, keys>, blockfit::per_thread(keys),
                                   blockfit::storage<scratch<block, keys>>);
      }
    });

blockfit::work sorting(std::size_t count, unsigned length) {
  return blockfit::rows(count, length)
      .where([=](auto candidate) { return candidate.tile().x >= length; },
             "a row must fit one tile");
}
// [end]

int main() {
  return example::run_on_gpu([] {
    constexpr std::size_t count = 200;
    for (const unsigned length : {200U, 1000U, 4000U}) {
      const std::vector<float> input = example::random_floats(count * length);
      std::vector<float> expected = input;
      for (auto row = expected.begin(); row != expected.end(); row += length)
        std::sort(row, row + length);
      const example::device_array<float> rows{input};
      const auto plan = kernel.plan(sorting(count, length));
      plan.launch(nullptr, rows.data(), length);
      example::expect_near(rows.read(), expected, 0);
      std::printf("Rows of %4u by %s: sorted.\n", length, plan.candidate().label().c_str());
    }
  });
}
