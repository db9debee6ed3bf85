#pragma once

#include "parts/row_reduce.cuh"
#include "parts/table.cuh"

namespace bench::wide {

/// The squared distance from a query to each listed vector. LANES threads take one of the list,
/// and the work counts the list alone, so the vectors' length is hidden from the model.
template <int BLOCK_SIZE, int LANES, int UNROLL>
__global__ void __launch_bounds__(BLOCK_SIZE)
    candidate_distances(const float* __restrict__ vectors, const float* __restrict__ query,
                        const unsigned* list, float* out, index_t count, unsigned length) {
  const index_t place = global_index() / LANES;
  const float* vector = vectors + index_t{list[min(place, count - 1)]} * length;
  float total = 0;
#pragma unroll UNROLL
  for (unsigned i = threadIdx.x % LANES; i < length; i += LANES)
    total += (vector[i] - query[i]) * (vector[i] - query[i]);
  total = lane_reduce<LANES>(total);
  if (threadIdx.x % LANES == 0 && place < count) out[place] = total;
}

/// The list's length, then a vector's.
inline void set_up_candidate_distances(problem& p, size s) {
  const index_t stored = 2 * s.x;
  const float* vectors = p.signed_floats(stored * s.y);
  const float* query = p.signed_floats(s.y);
  const unsigned* list = p.random_integers(s.x, static_cast<unsigned>(stored));
  auto* out = p.output<float>(s.x);
  p.expect([=] __device__(index_t place) {
    double total = 0;
    for (index_t i = 0; i < s.y; ++i) {
      const double gap = double{vectors[list[place] * s.y + i]} - query[i];
      total += gap * gap;
    }
    return total;
  });
  const auto length = static_cast<double>(s.y);
  p.per_item = {3 * length, 8 + 4 * length * share_touched(stored, s.x)};
  const auto kernel = make_kernel(
      blocks<64, 128, 256, 512, 1024>(), axis<2, 4, 8, 16, 32>("lanes"), axis<1, 4, 16>("unroll"),
      [](auto block, auto lanes, auto unroll) {
        return candidate(candidate_distances<block, lanes, unroll>, per_block(block / lanes));
      });
  p.launches(kernel, elements(s.x), vectors, query, list, out, s.x, s.y);
}

static const auto candidate_distances_entry =
    add_kernel("candidate_distances", set_up_candidate_distances,
               {{2003, 100}, {16'000, 768}, {100'000, 128}, {800'000, 96}});

}  // namespace bench::wide
