#pragma once

#include "parts/packs.cuh"
#include "parts/sparse_matrix.cuh"
#include "parts/table.cuh"

namespace bench::wide {

/// Sums each node's neighbours' features, as a graph network does. Threads stand ACROSS wide, and
/// each makes one pack of one row. `features` is a multiple of 4.
template <int BLOCK_SIZE, int ACROSS, int WIDTH, int UNROLL>
__global__ void __launch_bounds__(BLOCK_SIZE)
    sparse_times_dense(sparse_matrix m, const float* __restrict__ in, float* __restrict__ out,
                       unsigned features) {
  const unsigned feature = (blockIdx.x * ACROSS + threadIdx.x) * WIDTH;
  const unsigned row = blockIdx.y * (BLOCK_SIZE / ACROSS) + threadIdx.y;
  if (feature >= features || row >= m.height) return;
  const unsigned end = m.starts[row + 1];
  pack<WIDTH> totals = {};
#pragma unroll UNROLL
  for (unsigned i = m.starts[row]; i < end; ++i) {
    const pack<WIDTH> neighbour = load<WIDTH>(in + m.columns[i] * features + feature);
    for (int j = 0; j < WIDTH; ++j) totals.at[j] += m.weights[i] * neighbour.at[j];
  }
  store(out + row * features + feature, totals);
}

/// Features, rows, then the rows' mean length.
inline void set_up_sparse_times_dense(problem& p, size s) {
  if (s.x % 4 != 0) throw unsuited_size{};
  const sparse_matrix m = random_sparse_matrix(p, s.y, s.z);
  const float* in = p.signed_floats(s.x * s.y);
  auto* out = p.output<float>(s.x * s.y);
  p.expect([=] __device__(index_t place) {
    double total = 0;
    for (unsigned i = m.starts[place / s.x]; i < m.starts[place / s.x + 1]; ++i)
      total += double{m.weights[i]} * in[m.columns[i] * s.x + place % s.x];
    return total;
  });
  const auto neighbours = static_cast<double>(s.z);
  p.per_item = {2 * neighbours, 8 + (8 * neighbours + 4) / static_cast<double>(s.x)};
  const auto kernel =
      make_kernel(blocks<64, 128, 256, 512>(), axis<8, 16, 32>("across"), axis<1, 2, 4>("width"),
                  axis<1, 2, 4>("unroll"), [](auto block, auto across, auto width, auto unroll) {
                    return candidate(sparse_times_dense<block, across, width, unroll>,
                                     threads(across, block / across), per_thread(width));
                  });
  p.launches(kernel, elements(s.x, s.y), m, in, out, s.x);
}

static const auto sparse_times_dense_entry =
    add_kernel("sparse_times_dense", set_up_sparse_times_dense,
               {{44, 2707, 5}, {256, 4000, 16}, {32, 60'000, 30}, {128, 120'000, 14}});

}  // namespace bench::wide
