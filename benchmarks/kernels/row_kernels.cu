#include "../suite/suite.cuh"
#include "block_sum.cuh"

namespace bench {
using namespace blockfit;

struct row_moments {
  double mean;
  double mean_square;
  double sum_of_exponentials;
};

/// Output `i` must be `value(in[i], moments of its row)`.
template <class Value>
void expect_rows(problem& p, const float* in, size s, Value value) {
  p.expect_from(s.x, [=] __device__(index_t row, double* want) {
    row_moments moments{};
    for (index_t i = row * s.y; i < (row + 1) * s.y; ++i) {
      moments.mean += in[i] / static_cast<double>(s.y);
      moments.mean_square += in[i] * (in[i] / static_cast<double>(s.y));
      moments.sum_of_exponentials += exp(double{in[i]});
    }
    for (index_t i = row * s.y; i < (row + 1) * s.y; ++i) want[i] = value(in[i], moments);
  });
}

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    softmax(const float* in, float* out, unsigned length) {
  in += tile_start(length);
  out += tile_start(length);
  float most = -INFINITY;
  for (unsigned k = threadIdx.x; k < length; k += BLOCK_SIZE) most = fmaxf(most, in[k]);
  most = block_reduce<BLOCK_SIZE>(most, maximum{}, -INFINITY);
  float total = 0;
  for (unsigned k = threadIdx.x; k < length; k += BLOCK_SIZE) total += expf(in[k] - most);
  const float scale = 1 / block_reduce<BLOCK_SIZE>(total);
  for (unsigned k = threadIdx.x; k < length; k += BLOCK_SIZE) out[k] = expf(in[k] - most) * scale;
}

void set_up_softmax(problem& p, size s) {
  const float* in = p.random_floats(s.x * s.y);
  auto* out = p.output<float>(s.x * s.y);
  p.tolerance = 1e-7;
  expect_rows(p, in, s, [] __device__(double x, row_moments row) {
    return exp(x) / row.sum_of_exponentials;
  });
  p.per_item = {5, 8};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return softmax<block>; });
  p.launches(kernel, rows(s.x, s.y), in, out, s.y);
}

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    layer_norm(const float* in, float* out, unsigned length) {
  in += tile_start(length);
  out += tile_start(length);
  float total = 0;
  float squares = 0;
  for (unsigned k = threadIdx.x; k < length; k += BLOCK_SIZE) {
    total += in[k];
    squares += in[k] * in[k];
  }
  const float mean = block_reduce<BLOCK_SIZE>(total) / static_cast<float>(length);
  const float scale =
      rsqrtf(block_reduce<BLOCK_SIZE>(squares) / static_cast<float>(length) - mean * mean);
  for (unsigned k = threadIdx.x; k < length; k += BLOCK_SIZE) out[k] = (in[k] - mean) * scale;
}

void set_up_layer_norm(problem& p, size s) {
  const float* in = p.random_floats(s.x * s.y);
  auto* out = p.output<float>(s.x * s.y);
  expect_rows(p, in, s, [] __device__(double x, row_moments row) {
    return (x - row.mean) / sqrt(row.mean_square - row.mean * row.mean);
  });
  p.per_item = {5, 8};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return layer_norm<block>; });
  p.launches(kernel, rows(s.x, s.y), in, out, s.y);
}

/// Keeps the row in shared memory between its two passes.
template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    cached_rms_norm(const float* in, float* out, unsigned length) {
  auto* row = dynamic_shared<float>();
  float squares = 0;
  for (unsigned k = threadIdx.x; k < length; k += BLOCK_SIZE) {
    row[k] = in[tile_start(length) + k];
    squares += row[k] * row[k];
  }
  const float scale = rsqrtf(block_reduce<BLOCK_SIZE>(squares) / static_cast<float>(length));
  for (unsigned k = threadIdx.x; k < length; k += BLOCK_SIZE)
    out[tile_start(length) + k] = row[k] * scale;
}

void set_up_cached_rms_norm(problem& p, size s) {
  const float* in = p.random_floats(s.x * s.y);
  auto* out = p.output<float>(s.x * s.y);
  expect_rows(p, in, s,
              [] __device__(double x, row_moments row) { return x / sqrt(row.mean_square); });
  p.per_item = {3, 8};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return cached_rms_norm<block>; });
  p.launches(kernel, rows(s.x, s.y).dynamic_shared(s.y * 4), in, out, s.y);
}

constexpr int top_count = 8;

/// The largest distinct values of each row, one pass for each.
template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) top_k(const float* in, float* out, unsigned length) {
  in += tile_start(length);
  float below = INFINITY;
  for (int rank = 0; rank < top_count; ++rank) {
    float most = -1;
    for (unsigned k = threadIdx.x; k < length; k += BLOCK_SIZE) {
      if (in[k] < below) most = fmaxf(most, in[k]);
    }
    below = block_reduce<BLOCK_SIZE>(most, maximum{}, -1);
    if (threadIdx.x == 0) out[tile_start(top_count) + rank] = below;
  }
}

void set_up_top_k(problem& p, size s) {
  const float* in = p.random_floats(s.x * s.y);
  auto* out = p.output<float>(s.x * top_count);
  p.tolerance = 0;
  p.expect_from(s.x, [=] __device__(index_t row, double* want) {
    double* best = want + row * top_count;
    for (index_t i = row * s.y; i < (row + 1) * s.y; ++i) {
      double value = in[i];
      for (int rank = 0; rank < top_count && value != best[rank]; ++rank) {
        const double lower = fmin(value, best[rank]);
        best[rank] = fmax(value, best[rank]);
        value = lower;
      }
    }
  });
  p.per_item = {2 * top_count, 4 + 4 * top_count / static_cast<double>(s.y)};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return top_k<block>; });
  p.launches(kernel, rows(s.x, s.y), in, out, s.y);
}

struct sparse_product {
  const unsigned* row_starts;
  const unsigned* columns;
  const float* entries;
  const float* x;
  float* y;
  index_t height;

  __device__ float row_part(index_t row, unsigned first, unsigned step) const {
    float total = 0;
    for (unsigned k = row_starts[row] + first; k < row_starts[row + 1]; k += step) {
      total += entries[k] * x[columns[k]];
    }
    return total;
  }
};

constexpr unsigned sparse_width = 1U << 16;

/// `s.x` rows of uneven length, `s.y` on average.
sparse_product random_sparse_product(problem& p, size s) {
  const auto length = static_cast<unsigned>(s.y);
  const unsigned* starts = p.input<unsigned>(s.x + 1, [=] __device__(index_t row) {
    return static_cast<unsigned>(row) * length + hash(row) % length;
  });
  const index_t entries = (s.x + 1) * s.y;
  const sparse_product m{starts,
                         p.random_integers(entries, sparse_width),
                         p.random_floats(entries),
                         p.random_floats(sparse_width),
                         p.output<float>(s.x),
                         s.x};
  p.expect([=] __device__(index_t row) { return m.row_part(row, 0, 1); });
  return m;
}

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) sparse_long_rows(sparse_product m) {
  const float total = block_reduce<BLOCK_SIZE>(m.row_part(blockIdx.x, threadIdx.x, BLOCK_SIZE));
  if (threadIdx.x == 0) m.y[blockIdx.x] = total;
}

void set_up_sparse_long_rows(problem& p, size s) {
  p.per_item = {2, 8 + 8 / static_cast<double>(s.y) + 4 * share_touched(sparse_width, s.x * s.y)};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return sparse_long_rows<block>; });
  p.launches(kernel, rows(s.x, s.y), random_sparse_product(p, s));
}

template <int BLOCK_SIZE>
__global__ void sparse_short_rows(sparse_product m) {
  const index_t row = global_index();
  if (row < m.height) m.y[row] = m.row_part(row, 0, 1);
}

void set_up_sparse_short_rows(problem& p, size s) {
  p.per_item = {2 * static_cast<double>(s.y),
                8 + static_cast<double>(s.y) * (8 + 4 * share_touched(sparse_width, s.x * s.y))};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return sparse_short_rows<block>; });
  p.launches(kernel, elements(s.x), random_sparse_product(p, s));
}

template <int BLOCK_SIZE>
__global__ void embedding(const float* table, const unsigned* tokens, float* out, unsigned length) {
  const float* row = table + index_t{tokens[blockIdx.x]} * length;
  for (unsigned k = threadIdx.x; k < length; k += BLOCK_SIZE) out[tile_start(length) + k] = row[k];
}

void set_up_embedding(problem& p, size s) {
  constexpr unsigned vocabulary = 8192;
  const float* table = p.random_floats(vocabulary * s.y);
  const unsigned* tokens = p.random_integers(s.x, vocabulary);
  auto* out = p.output<float>(s.x * s.y);
  p.expect([=] __device__(index_t i) { return table[tokens[i / s.y] * s.y + i % s.y]; });
  p.per_item = {0, 4 + 4 / static_cast<double>(s.y) + 4 * share_touched(vocabulary, s.x)};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return embedding<block>; });
  p.launches(kernel, rows(s.x, s.y), table, tokens, out, s.y);
}

benchmarks row_kernels() {
  const std::vector<size> other_rows = {
      {16, 32'000}, {1024, 2048}, {32'768, 96}, {20'000, 512}, {6000, 8192}};
  return {{"softmax", set_up_softmax, row_sizes()},
          {"layer_norm", set_up_layer_norm, other_rows},
          {"cached_rms_norm", set_up_cached_rms_norm, row_sizes()},
          {"top_k", set_up_top_k, other_rows},
          {"sparse_long_rows", set_up_sparse_long_rows, row_sizes()},
          {"sparse_short_rows",
           set_up_sparse_short_rows,
           {{10'000, 8}, {120'000, 16}, {1'000'000, 6}, {4'000'000, 8}}},
          {"embedding", set_up_embedding, other_rows}};
}

}  // namespace bench
