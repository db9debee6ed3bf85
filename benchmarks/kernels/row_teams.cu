#include "../suite/suite.cuh"
#include "block_sum.cuh"

// Kernels in which a warp, or a part of one, takes a row.
namespace bench {
using namespace blockfit;

/// A matrix of bytes, each row with its own scale, times a vector.
__global__ void byte_matvec(const signed char* matrix, const float* scales, const float* x,
                            float* y, index_t height, int width) {
  const index_t row = global_index() / 32;
  if (row >= height) return;
  const signed char* weights = matrix + row * width;
  float total = 0;
  for (int i = static_cast<int>(threadIdx.x % 32); i < width; i += 32)
    total += static_cast<float>(weights[i]) * x[i];
  total = warp_reduce(total);
  if (threadIdx.x % 32 == 0) y[row] = total * scales[row];
}

void set_up_byte_matvec(problem& p, size s) {
  const auto* matrix = p.input<signed char>(s.x * s.y, [] __device__(index_t i) {
    return static_cast<signed char>(static_cast<int>(hash(i) % 15) - 7);
  });
  const float* scales = p.signed_floats(s.x, 0.1F);
  const float* x = p.signed_floats(s.y);
  auto* y = p.output<float>(s.x);
  p.expect([=] __device__(index_t row) {
    double total = 0;
    for (index_t i = 0; i < s.y; ++i) total += double{x[i]} * matrix[row * s.y + i];
    return total * scales[row];
  });
  p.tolerance = 1e-3;
  p.per_item = {2, 1};
  const auto kernel = make_kernel(
      all_blocks, [](auto block) { return candidate(byte_matvec, rows_per_block(block / 32)); });
  p.launches(kernel, rows(s.x, s.y), matrix, scales, x, y, s.x, s.y);
}

/// Scales each row to length 1, reading it twice.
template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    unit_rows(const float* in, float* out, index_t height, unsigned width) {
  const index_t row = index_t{blockIdx.x} * (BLOCK_SIZE / 32) + threadIdx.y;
  if (row >= height) return;
  in += row * width;
  out += row * width;
  float squares = 0;
  for (unsigned i = threadIdx.x; i < width; i += 32) squares += in[i] * in[i];
  const float scale = rsqrtf(warp_reduce(squares));
  for (unsigned i = threadIdx.x; i < width; i += 32) out[i] = in[i] * scale;
}

void set_up_unit_rows(problem& p, size s) {
  const float* in = p.signed_floats(s.x * s.y);
  auto* out = p.output<float>(s.x * s.y);
  p.expect_from(s.x, [=] __device__(index_t row, double* want) {
    double squares = 0;
    for (index_t i = row * s.y; i < (row + 1) * s.y; ++i) squares += double{in[i]} * in[i];
    for (index_t i = row * s.y; i < (row + 1) * s.y; ++i) want[i] = in[i] / sqrt(squares);
  });
  p.per_item = {3, 8};
  const auto kernel = make_kernel(all_blocks, [](auto block) {
    return candidate(unit_rows<block>, threads(32, block / 32), rows_per_block(block / 32));
  });
  p.launches(kernel, rows(s.x, s.y), in, out, s.x, s.y);
}

constexpr int bag_lanes = 16;
constexpr int bag_width = 4 * bag_lanes;
constexpr unsigned most_bag_entries = 40;
constexpr unsigned bag_table_rows = 200'000;

/// Half a warp adds up the rows of a table that one bag names. Bags differ in length.
__global__ void embedding_bags(const float4* table, const unsigned* entries,
                               const unsigned* lengths, float4* out, index_t bags) {
  const index_t bag = global_index() / bag_lanes;
  const unsigned lane = threadIdx.x % bag_lanes;
  if (bag >= bags) return;
  float4 sum{};
  for (unsigned k = 0; k < lengths[bag]; ++k) {
    const float4 part = table[entries[bag * most_bag_entries + k] * bag_lanes + lane];
    sum = {sum.x + part.x, sum.y + part.y, sum.z + part.z, sum.w + part.w};
  }
  out[bag * bag_lanes + lane] = sum;
}

void set_up_embedding_bags(problem& p, size s) {
  const float* table = p.signed_floats(index_t{bag_table_rows} * bag_width);
  const unsigned* entries = p.random_integers(s.x * most_bag_entries, bag_table_rows);
  const unsigned* lengths = p.random_integers(s.x, most_bag_entries + 1);
  auto* out = p.output<float>(s.x * bag_width);
  p.expect([=] __device__(index_t i) {
    const index_t bag = i / bag_width;
    double sum = 0;
    for (unsigned k = 0; k < lengths[bag]; ++k)
      sum += table[index_t{entries[bag * most_bag_entries + k]} * bag_width + i % bag_width];
    return sum;
  });
  constexpr index_t mean_entries = most_bag_entries / 2;
  const double touched = share_touched(bag_table_rows, s.x * mean_entries);
  p.per_item = {mean_entries * bag_width,
                4 * (bag_width + mean_entries * (1 + touched * bag_width))};
  const auto kernel = make_kernel(all_blocks, [](auto block) {
    return candidate(embedding_bags, per_block(block / bag_lanes));
  });
  p.launches(kernel, elements(s.x), reinterpret_cast<const float4*>(table), entries, lengths,
             reinterpret_cast<float4*>(out), s.x);
}

benchmarks row_teams() {
  return {{"byte_matvec",
           set_up_byte_matvec,
           {{301, 1000}, {2048, 2048}, {6000, 8192}, {32'000, 3072}, {400'000, 128}}},
          {"unit_rows", set_up_unit_rows, row_sizes()},
          {"embedding_bags", set_up_embedding_bags, {{501}, {4096}, {30'000}, {400'000}}}};
}

}  // namespace bench
