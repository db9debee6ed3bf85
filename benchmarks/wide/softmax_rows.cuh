#pragma once

#include "parts/packs.cuh"
#include "parts/row_reduce.cuh"
#include "parts/table.cuh"

namespace bench::wide {

/// A row is held in registers, PACKS packs in each thread. `length` is a multiple of 4.
template <int BLOCK_SIZE, int ROWS, int WIDTH, int PACKS>
__global__ void __launch_bounds__(BLOCK_SIZE)
    softmax_rows(const float* __restrict__ in, float* __restrict__ out, index_t count, int length) {
  constexpr int lanes = BLOCK_SIZE / ROWS;
  const index_t row = tile_start(ROWS) + threadIdx.y;
  const auto first = static_cast<int>(threadIdx.x * WIDTH);
  in += min(row, count - 1) * length;
  pack<WIDTH> held[PACKS];
  float highest = -INFINITY;
#pragma unroll
  for (int k = 0; k < PACKS; ++k) {
    const int i = first + k * lanes * WIDTH;
    for (float& item : held[k].at) item = -INFINITY;
    if (i < length) held[k] = load<WIDTH>(in + i);
    for (const float item : held[k].at) highest = fmaxf(highest, item);
  }
  highest = row_reduce<lanes, ROWS>(highest, maximum{});
  float total = 0;
#pragma unroll
  for (pack<WIDTH>& items : held) {
    for (float& item : items.at) total += item = __expf(item - highest);
  }
  const float scale = 1 / row_reduce<lanes, ROWS>(total);
#pragma unroll
  for (int k = 0; k < PACKS; ++k) {
    const int i = first + k * lanes * WIDTH;
    for (float& item : held[k].at) item *= scale;
    if (row < count && i < length) store(out + row * length + i, held[k]);
  }
}

inline void set_up_softmax_rows(problem& p, size s) {
  const float* in = p.signed_floats(s.x * s.y, 3);
  auto* out = p.output<float>(s.x * s.y);
  p.expect_from(s.x, [=] __device__(index_t row, double* want) {
    double total = 0;
    for (index_t i = row * s.y; i < (row + 1) * s.y; ++i) total += want[i] = exp(double{in[i]});
    for (index_t i = row * s.y; i < (row + 1) * s.y; ++i) want[i] /= total;
  });
  p.tolerance = 1e-6;
  p.per_item = {5, 8};
  const auto kernel = make_kernel(
      blocks<64, 128, 256, 512>(), axis<1, 2, 4, 8>("rows"), axis<1, 2, 4>("width"),
      axis<1, 2, 4, 8>("packs"), [](auto block, auto together, auto width, auto packs) {
        constexpr int lanes = block / together;
        if constexpr (lanes * width * packs < 128 || lanes * width * packs > 4096) {
          return skip;
        } else {
          return candidate(softmax_rows<block, together, width, packs>, threads(lanes, together),
                           per_thread(width * packs), rows_per_block(together));
        }
      });
  const auto holds_row = [=](auto each) { return each.tile().x >= s.y; };
  p.launches(kernel, rows(s.x, s.y).where(holds_row, "a row must fit one tile"), in, out, s.x, s.y);
}

static const auto softmax_rows_entry = add_kernel(
    "softmax_rows", set_up_softmax_rows, {{1001, 100}, {2048, 1000}, {32'768, 256}, {80'000, 512}});

}  // namespace bench::wide
