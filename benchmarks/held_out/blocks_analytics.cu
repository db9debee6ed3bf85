#include "block_kernels.cuh"
#include "parts/sampled_mean.cuh"
#include "parts/skewed_graph.cuh"

namespace bench {
using namespace blockfit;

/// A warp takes a vertex, and searches its neighbours for each neighbour of a neighbour.
template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) triangle_count(skewed_graph graph, unsigned* counts) {
  const unsigned vertex = blockIdx.x * (BLOCK_SIZE / 32) + threadIdx.x / 32;
  if (vertex >= graph.vertex_count) return;
  const unsigned lane = threadIdx.x % 32;
  const unsigned first = graph.starts[vertex];
  const unsigned last = graph.starts[vertex + 1];
  unsigned found = 0;
  for (unsigned edge = first; edge < last; ++edge) {
    const unsigned second = graph.neighbours[edge];
    for (unsigned k = graph.starts[second] + lane; k < graph.starts[second + 1]; k += 32) {
      const unsigned third = graph.neighbours[k];
      unsigned low = first;
      for (unsigned length = last - first; length > 1; length -= length / 2) {
        if (graph.neighbours[low + length / 2] <= third) low += length / 2;
      }
      if (graph.neighbours[low] == third) ++found;
    }
  }
  for (int offset = 16; offset > 0; offset /= 2) found += __shfl_down_sync(~0U, found, offset);
  if (lane == 0) counts[vertex] = found;
}

__device__ inline unsigned common_neighbours(const skewed_graph& graph, index_t a, index_t b) {
  unsigned count = 0;
  unsigned i = graph.starts[a];
  unsigned j = graph.starts[b];
  while (i < graph.starts[a + 1] && j < graph.starts[b + 1]) {
    const unsigned of_a = graph.neighbours[i];
    const unsigned of_b = graph.neighbours[j];
    if (of_a == of_b) ++count;
    if (of_a <= of_b) ++i;
    if (of_b <= of_a) ++j;
  }
  return count;
}

void set_up_triangle_count(problem& p, size s) {
  const skewed_graph graph = random_skewed_graph(p, s.x, 2048);
  auto* counts = p.output<unsigned>(s.x);
  p.expect([=] __device__(index_t v) {
    unsigned found = 0;
    for (unsigned edge = graph.starts[v]; edge < graph.starts[v + 1]; ++edge)
      found += common_neighbours(graph, v, graph.neighbours[edge]);
    return found;
  });
  const double steps_per_neighbour = sampled_mean(p, s.x, [=] __device__(index_t v) {
    const double degree = graph.starts[v + 1] - graph.starts[v];
    return degree * (1 + ceil(log2(degree)));
  });
  p.per_item = {3 * steps_per_neighbour * graph.mean_degree(), 8 + 4 * graph.mean_degree()};
  const auto kernel = make_kernel(all_blocks, [](auto block) {
    return candidate(triangle_count<block>, per_block(block / 32));
  });
  const work warp_per_vertex{[n = s.x](auto shape) {
    const index_t warps = shape.block_size() / 32;
    return (n + warps - 1) / warps;
  }};
  p.launches(kernel, warp_per_vertex.size(s.x), graph, counts);
}

/// Each vertex shares its damped rank among its neighbours.
template <int BLOCK_SIZE>
__global__ void pagerank_push(skewed_graph graph, const float* ranks, float* next) {
  for (index_t v = global_index(); v < graph.vertex_count; v += grid_threads()) {
    const unsigned first = graph.starts[v];
    const unsigned last = graph.starts[v + 1];
    const float share = 0.85F * ranks[v] / static_cast<float>(last - first);
    for (unsigned edge = first; edge < last; ++edge)
      atomicAdd(&next[graph.neighbours[edge]], share);
  }
}

void set_up_pagerank_push(problem& p, size s) {
  const skewed_graph graph = random_skewed_graph(p, s.x, 500'000);
  const float* ranks = p.random_floats(s.x);
  auto* next = p.accumulator<float>(s.x);
  p.expect_from(s.x, [=] __device__(index_t v, double* want) {
    const double share = 0.85 * ranks[v] / (graph.starts[v + 1] - graph.starts[v]);
    for (unsigned edge = graph.starts[v]; edge < graph.starts[v + 1]; ++edge)
      atomicAdd(&want[graph.neighbours[edge]], share);
  });
  p.per_item = {2 + graph.mean_degree(), 12 + 4 * graph.mean_degree()};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return pagerank_push<block>; });
  p.launches(kernel, grid_stride(s.x), graph, ranks, next);
}

struct order_lines {
  const unsigned* days;
  const unsigned* discounts;
  const unsigned* quantities;
  const unsigned* prices;

  /// What the discount cost, for small orders of one year, and 0 for the other lines.
  __device__ unsigned forgone(index_t line) const {
    const unsigned day = days[line];
    const unsigned discount = discounts[line];
    const unsigned quantity = quantities[line];
    const unsigned price = prices[line];
    const bool matches =
        day >= 730 && day < 1095 && discount >= 5 && discount <= 7 && quantity < 24;
    return matches ? price * discount : 0;
  }
};

template <int BLOCK_SIZE>
__global__ void filtered_revenue(order_lines lines, unsigned* revenue, index_t n) {
  __shared__ unsigned block_total;
  if (threadIdx.x == 0) block_total = 0;
  __syncthreads();
  unsigned total = 0;
  for (index_t i = global_index(); i < n; i += grid_threads()) total += lines.forgone(i);
  for (int offset = 16; offset > 0; offset /= 2) total += __shfl_down_sync(~0U, total, offset);
  if (threadIdx.x % 32 == 0) atomicAdd(&block_total, total);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(revenue, block_total);
}

void set_up_filtered_revenue(problem& p, size s) {
  // Prices are low enough that the total of 200 million lines fits 32 bits.
  const order_lines lines{p.random_integers(s.x, 2555), p.random_integers(s.x, 11),
                          p.random_integers(s.x, 50), p.random_integers(s.x, 300)};
  auto* revenue = p.accumulator<unsigned>(1);
  p.expect_from(s.x, [=] __device__(index_t i, double* want) {
    if (const unsigned amount = lines.forgone(i)) atomicAdd(want, static_cast<double>(amount));
  });
  p.per_item = {7, 16};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return filtered_revenue<block>; });
  p.launches(kernel, grid_stride(s.x), lines, revenue, s.x);
}

/// Base `k` of pair `i` is at `k * count + i`.
struct read_pairs {
  const unsigned char* reads;
  const unsigned char* targets;
  index_t count;
  int length;
};

constexpr int longest_read = 100;

/// The best local alignment's score. The table's one row has its cells `stride` apart.
__device__ inline int best_alignment(const read_pairs& pairs, index_t pair, short* row,
                                     int stride) {
  for (int j = 0; j < pairs.length; ++j) row[j * stride] = 0;
  int best = 0;
  for (int i = 0; i < pairs.length; ++i) {
    const unsigned char base = pairs.targets[i * pairs.count + pair];
    int diagonal = 0;
    int left = 0;
    for (int j = 0; j < pairs.length; ++j) {
      const int above = row[j * stride];
      const int aligned = diagonal + (pairs.reads[j * pairs.count + pair] == base ? 2 : -3);
      left = max(max(aligned, 0), max(above, left) - 4);
      row[j * stride] = static_cast<short>(left);
      best = max(best, left);
      diagonal = above;
    }
  }
  return best;
}

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) smith_waterman(read_pairs pairs, unsigned* scores) {
  const index_t pair = global_index();
  if (pair < pairs.count)
    scores[pair] = best_alignment(pairs, pair, dynamic_shared<short>() + threadIdx.x, BLOCK_SIZE);
}

/// Pairs, then their length.
void set_up_smith_waterman(problem& p, size s) {
  if (s.y > longest_read) throw unsuited_size{};
  const auto* targets = p.input<unsigned char>(
      s.x * s.y, [] __device__(index_t i) { return static_cast<unsigned char>(hash(i) % 4); });
  const auto* reads = p.input<unsigned char>(s.x * s.y, [=] __device__(index_t i) {
    return static_cast<unsigned char>(hash(i) / 4 % 10 == 0 ? targets[i] ^ 1 : targets[i]);
  });
  const read_pairs pairs{reads, targets, s.x, static_cast<int>(s.y)};
  auto* scores = p.output<unsigned>(s.x);
  p.expect([=] __device__(index_t i) {
    short row[longest_read];
    return best_alignment(pairs, i, row, 1);
  });
  const auto length = static_cast<double>(s.y);
  p.per_item = {7 * length * length, 2 * length + 4};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return smith_waterman<block>; });
  p.launches(kernel, elements(s.x).dynamic_shared(0, 2 * s.y), pairs, scores);
}

benchmarks held_out_analytics() {
  return {{"triangle_count", set_up_triangle_count, {{1009}, {20'000}, {300'000}, {4'000'000}}},
          {"pagerank_push", set_up_pagerank_push, {{15'013}, {280'000}, {1'600'000}, {9'000'000}}},
          {"filtered_revenue",
           set_up_filtered_revenue,
           {{60'175}, {600'000}, {2'000'000}, {6'000'000}, {60'000'000}}},
          {"smith_waterman",
           set_up_smith_waterman,
           {{3001, 36}, {50'000, 100}, {400'000, 64}, {3'000'000, 32}}}};
}

}  // namespace bench
