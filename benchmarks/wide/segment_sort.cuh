#pragma once

#include <cub/block/block_radix_sort.cuh>

#include "parts/table.cuh"

namespace bench::wide {

template <int BLOCK_SIZE, int ITEMS, int RADIX_BITS, bool MEMOIZE>
using segment_sorter =
    cub::BlockRadixSort<unsigned, BLOCK_SIZE, ITEMS, cub::NullType, RADIX_BITS, MEMOIZE>;

/// Sorts each row, which fits one tile.
template <int BLOCK_SIZE, int ITEMS, int RADIX_BITS, bool MEMOIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    segment_sort(const unsigned* in, unsigned* out, unsigned length) {
  using sorter = segment_sorter<BLOCK_SIZE, ITEMS, RADIX_BITS, MEMOIZE>;
  in += tile_start(length);
  out += tile_start(length);
  unsigned keys[ITEMS];
#pragma unroll
  for (unsigned k = 0; k < ITEMS; ++k) {
    const unsigned i = k * BLOCK_SIZE + threadIdx.x;
    keys[k] = i < length ? in[i] : ~0U;
  }
  sorter{shared<typename sorter::TempStorage>()}.SortBlockedToStriped(keys);
#pragma unroll
  for (unsigned k = 0; k < ITEMS; ++k) {
    const unsigned i = k * BLOCK_SIZE + threadIdx.x;
    if (i < length) out[i] = keys[k];
  }
}

inline void set_up_segment_sort(problem& p, size s) {
  const unsigned* in = p.random_integers(s.x * s.y);
  auto* out = p.output<unsigned>(s.x * s.y);
  p.expect_from(s.x * s.y, [=] __device__(index_t i, double* want) {
    const index_t first = i / s.y * s.y;
    index_t place = first;
    for (index_t k = first; k < first + s.y; ++k)
      place += static_cast<index_t>(in[k] < in[i] || (in[k] == in[i] && k < i));
    want[place] = in[i];
  });
  p.per_item = {std::log2(static_cast<double>(s.y)), 8};
  const auto kernel = make_kernel(
      blocks<32, 64, 128, 256, 512>(), axis<2, 4, 8, 16>("items"), axis<4, 5, 6>("radix_bits"),
      axis<false, true>("memoize"), [](auto block, auto items, auto bits, auto memoize) {
        if constexpr (block * items < 256 || block * items > 2048) {
          return skip;
        } else {
          using sorter = segment_sorter<block, items, bits, memoize>;
          return candidate(segment_sort<block, items, bits, memoize>, per_thread(items),
                           storage<typename sorter::TempStorage>);
        }
      });
  const auto holds_row = [=](auto each) { return each.tile().x >= s.y; };
  p.launches(kernel, rows(s.x, s.y).where(holds_row, "a row must fit one tile"), in, out, s.y);
}

static const auto segment_sort_entry = add_kernel(
    "segment_sort", set_up_segment_sort, {{100, 201}, {400, 1000}, {4000, 250}, {8000, 512}});

}  // namespace bench::wide
