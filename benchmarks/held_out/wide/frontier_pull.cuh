#pragma once

#include "../../wide/parts/table.cuh"
#include "../parts/sampled_mean.cuh"
#include "../parts/skewed_graph.cuh"

namespace bench::wide {

enum class search_mark : unsigned char { unseen, frontier, done };

/// One bottom-up step of a breadth-first search. An unseen vertex's parent is its first neighbour
/// in the frontier; where there is none, it is the vertex itself. LANES threads share a vertex.
/// The grid has at most WAVES waves, and 0 sets no limit.
template <int BLOCK_SIZE, int LANES, int WAVES>
__global__ void frontier_pull(skewed_graph graph, const search_mark* marks, unsigned* parents) {
  const unsigned lane = threadIdx.x % LANES;
  const unsigned leader = threadIdx.x % 32 - lane;
  const unsigned team = (~0U >> (32 - LANES)) << leader;
  for (index_t v = global_index() / LANES; v < graph.vertex_count; v += grid_threads() / LANES) {
    auto parent = static_cast<unsigned>(v);
    const unsigned last = marks[v] == search_mark::unseen ? graph.starts[v + 1] : 0;
    for (unsigned first = graph.starts[v]; first < last; first += LANES) {
      const bool is_hit =
          first + lane < last && marks[graph.neighbours[first + lane]] == search_mark::frontier;
      auto hits = static_cast<unsigned>(is_hit);
      if constexpr (LANES > 1) hits = (__ballot_sync(team, is_hit) & team) >> leader;
      if (hits != 0) {
        parent = graph.neighbours[first + __ffs(static_cast<int>(hits)) - 1];
        break;
      }
    }
    if (lane == 0) parents[v] = parent;
    if constexpr (WAVES == 0) break;
  }
}

/// The first of the vertex's edges into the frontier, or the end of its edges.
__device__ inline unsigned edge_to_frontier(const skewed_graph& graph, const search_mark* marks,
                                            index_t v) {
  unsigned edge = graph.starts[v];
  while (edge < graph.starts[v + 1] && marks[graph.neighbours[edge]] != search_mark::frontier)
    ++edge;
  return edge;
}

inline void set_up_frontier_pull(problem& p, size s) {
  const skewed_graph graph = random_skewed_graph(p, s.x, s.x);
  const auto* marks = p.input<search_mark>(s.x, [=] __device__(index_t v) {
    const unsigned percent = hash(v + 2 * s.x) % 100;
    return percent < 4    ? search_mark::frontier
           : percent < 20 ? search_mark::done
                          : search_mark::unseen;
  });
  auto* parents = p.output<unsigned>(s.x);
  p.expect([=] __device__(index_t v) {
    const unsigned edge = edge_to_frontier(graph, marks, v);
    const bool is_found = marks[v] == search_mark::unseen && edge < graph.starts[v + 1];
    return is_found ? graph.neighbours[edge] : static_cast<unsigned>(v);
  });
  const double edges_read = sampled_mean(p, s.x, [=] __device__(index_t v) {
    if (marks[v] != search_mark::unseen) return 0U;
    return min(edge_to_frontier(graph, marks, v) + 1, graph.starts[v + 1]) - graph.starts[v];
  });
  p.per_item = {1 + 2 * edges_read, 9 + 4 * edges_read};
  const auto kernel =
      make_kernel(blocks<64, 128, 256, 512, 1024>(), axis<32, 8, 4, 2, 1>("lanes"),
                  axis<0, 1, 4>("waves"), [](auto block, auto lanes, auto waves) {
                    return candidate(frontier_pull<block, lanes, waves>, per_block(block / lanes));
                  });
  const work limited_grid{[n = s.x](auto shape) {
    const index_t covering = (n + shape.tile().x - 1) / shape.tile().x;
    const index_t limit = shape.value("waves") * shape.resident_blocks();
    return limit == 0 ? covering : std::min(covering, limit);
  }};
  p.launches(kernel, limited_grid.size(s.x), graph, marks, parents);
}

static const auto frontier_pull_entry = add_kernel("frontier_pull", set_up_frontier_pull,
                                                   {{3001}, {90'000}, {1'100'000}, {10'000'000}});

}  // namespace bench::wide
