#pragma once

#include "../../wide/parts/table.cuh"

namespace bench::wide {

/// Codes of 10 bits with no gaps between them, and one spare word at the end.
struct packed_column {
  static constexpr int bits = 10;
  static constexpr int entries = 1 << bits;

  const unsigned* words;
  const float* dictionary;
  index_t length;
};

/// Decodes a column. A thread's ITEMS values are side by side if BLOCKED, or else a block apart.
template <int BLOCK_SIZE, int ITEMS, int BLOCKED, int CACHES>
__global__ void __launch_bounds__(BLOCK_SIZE)
    unpack_column(packed_column column, float* __restrict__ out) {
  const float* dictionary = column.dictionary;
  if constexpr (CACHES) {
    __shared__ float copy[packed_column::entries];
    for (unsigned i = threadIdx.x; i < packed_column::entries; i += BLOCK_SIZE)
      copy[i] = dictionary[i];
    __syncthreads();
    dictionary = copy;
  }
  constexpr int step = BLOCKED ? 1 : BLOCK_SIZE;
  const index_t first = tile_start(BLOCK_SIZE * ITEMS) + threadIdx.x * (BLOCKED ? ITEMS : 1);
  float decoded[ITEMS];
#pragma unroll
  for (int k = 0; k < ITEMS; ++k) {
    const index_t bit = min(first + k * step, column.length - 1) * packed_column::bits;
    const unsigned* pair = column.words + (bit >> 5);
    const unsigned code = __funnelshift_r(pair[0], pair[1], static_cast<unsigned>(bit));
    decoded[k] = dictionary[code % packed_column::entries];
  }
#pragma unroll
  for (int k = 0; k < ITEMS; ++k) {
    if (first + k * step < column.length) out[first + k * step] = decoded[k];
  }
}

inline void set_up_unpack_column(problem& p, size s) {
  const packed_column column{p.random_integers(s.x * packed_column::bits / 32 + 2),
                             p.signed_floats(packed_column::entries), s.x};
  auto* out = p.output<float>(s.x);
  p.expect([=] __device__(index_t i) {
    unsigned code = 0;
    for (int k = 0; k < packed_column::bits; ++k) {
      const index_t bit = i * packed_column::bits + k;
      code |= ((column.words[bit / 32] >> (bit % 32)) & 1) << k;
    }
    return column.dictionary[code];
  });
  p.per_item = {4, 4 + packed_column::bits / 8.0 + 4 * share_touched(packed_column::entries, s.x)};
  const auto kernel = make_kernel(
      blocks<64, 128, 256, 512, 1024>(), axis<1, 2, 4, 7, 16>("items"), axis<0, 1>("blocked"),
      axis<0, 1>("caches"), [](auto block, auto items, auto blocked, auto caches) {
        if constexpr (items == 1 && blocked == 1) {
          return skip;
        } else {
          return candidate(unpack_column<block, items, blocked, caches>, per_thread(items));
        }
      });
  p.launches(kernel, elements(s.x), column, out);
}

static const auto unpack_column_entry =
    add_kernel("unpack_column", set_up_unpack_column,
               {{20'011}, {122'880}, {1'048'576}, {7'000'000}, {60'000'000}});

}  // namespace bench::wide
