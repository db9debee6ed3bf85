#pragma once

#include "parts/packs.cuh"
#include "parts/row_reduce.cuh"
#include "parts/sparse_matrix.cuh"
#include "parts/table.cuh"

namespace bench::wide {

/// LANES threads share a row.
template <int BLOCK_SIZE, int LANES, int UNROLL, bool STREAMING>
__global__ void __launch_bounds__(BLOCK_SIZE)
    sparse_times_vector(sparse_matrix m, const float* __restrict__ x, float* __restrict__ y) {
  const unsigned row = blockIdx.x * (BLOCK_SIZE / LANES) + threadIdx.y;
  const unsigned end = m.starts[min(row + 1, m.height)];
  float total = 0;
#pragma unroll UNROLL
  for (unsigned i = m.starts[min(row, m.height)] + threadIdx.x; i < end; i += LANES)
    total += read<STREAMING>(m.weights + i) * x[read<STREAMING>(m.columns + i)];
  total = lane_reduce<LANES>(total);
  if (threadIdx.x == 0 && row < m.height) y[row] = total;
}

/// Rows, then their mean length.
inline void set_up_sparse_times_vector(problem& p, size s) {
  const sparse_matrix m = random_sparse_matrix(p, s.x, s.y);
  const float* x = p.signed_floats(s.x);
  auto* y = p.output<float>(s.x);
  p.expect([=] __device__(index_t row) {
    double total = 0;
    for (unsigned i = m.starts[row]; i < m.starts[row + 1]; ++i)
      total += double{m.weights[i]} * x[m.columns[i]];
    return total;
  });
  p.per_item = {2, 8 + 12 / static_cast<double>(s.y)};
  const auto kernel = make_kernel(
      blocks<64, 128, 256, 512, 1024>(), axis<1, 2, 4, 8, 16, 32>("lanes"), axis<1, 4>("unroll"),
      axis<false, true>("streaming"), [](auto block, auto lanes, auto unroll, auto streaming) {
        return candidate(sparse_times_vector<block, lanes, unroll, streaming>,
                         threads(lanes, block / lanes), rows_per_block(block / lanes));
      });
  p.launches(kernel, rows(s.x, s.y), m, x, y);
}

static const auto sparse_times_vector_entry =
    add_kernel("sparse_times_vector", set_up_sparse_times_vector,
               {{5003, 21}, {10'000, 200}, {1'500'000, 6}, {600'000, 48}});

}  // namespace bench::wide
