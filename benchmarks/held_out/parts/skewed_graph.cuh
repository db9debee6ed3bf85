#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "../../suite/problem.cuh"

namespace bench {

/// Directed, in compressed rows. Each vertex's neighbours are distinct and in rising order.
struct skewed_graph {
  const unsigned* starts;
  const unsigned* neighbours;
  unsigned vertex_count;
  unsigned edge_count;

  double mean_degree() const { return static_cast<double>(edge_count) / vertex_count; }
};

/// Degrees follow a power law from 3 to 512. A vertex's neighbours lie among the `reach` vertices
/// around it. Both arguments are at least 512.
inline skewed_graph random_skewed_graph(problem& p, index_t vertices, index_t reach) {
  std::vector<unsigned> sums(static_cast<std::size_t>(vertices) + 1);
  for (std::size_t v = 1; v < sums.size(); ++v) {
    const float degree = 3 * std::pow(1 - unit_hash(v), -0.7F);
    sums[v] = sums[v - 1] + static_cast<unsigned>(std::min(degree, 512.0F));
  }
  const auto zero = [] __device__(index_t) { return 0U; };
  auto* starts = p.input<unsigned>(vertices + 1, zero);
  check(cudaMemcpy(starts, sums.data(), sums.size() * sizeof(unsigned), cudaMemcpyHostToDevice));
  auto* neighbours = p.input<unsigned>(sums.back(), zero);
  const index_t window = std::min(reach, vertices);
  for_each(vertices, [=] __device__(index_t v) {
    const index_t lowest = max(index_t{0}, min(v - window / 2, vertices - window));
    const index_t gap = window / (starts[v + 1] - starts[v]);
    for (index_t edge = starts[v]; edge < starts[v + 1]; ++edge)
      neighbours[edge] =
          static_cast<unsigned>(lowest + (edge - starts[v]) * gap + hash(edge) % gap);
  });
  return {starts, neighbours, static_cast<unsigned>(vertices), sums.back()};
}

}  // namespace bench
