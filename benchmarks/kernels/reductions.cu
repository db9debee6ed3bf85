#include <cub/block/block_reduce.cuh>

#include "../suite/suite.cuh"
#include "block_sum.cuh"
#include "sum.cuh"

namespace bench {
using namespace blockfit;

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) tree_sum(const float* in, float* sums, index_t n) {
  __shared__ float tree[BLOCK_SIZE];
  const index_t i = global_index();
  tree[threadIdx.x] = i < n ? in[i] : 0;
#pragma unroll
  for (unsigned half = 512; half > 0; half /= 2) {
    if (half >= BLOCK_SIZE) continue;
    __syncthreads();
    if (threadIdx.x < half && threadIdx.x + half < BLOCK_SIZE) {
      tree[threadIdx.x] += tree[threadIdx.x + half];
    }
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = tree[0];
}

void set_up_tree_sum(problem& p, size s) {
  const float* in = p.random_floats(s.x);
  auto* sums = p.output<float>(s.x / 32 + 1);
  p.expect_tiles(s.x, true, [=] __device__(index_t t, index_t first, index_t last, double* want) {
    want[t] = 0;
    for (index_t i = first; i < last; ++i) want[t] += in[i];
  });
  p.per_item = {1, 4};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return tree_sum<block>; });
  p.launches(kernel, elements(s.x), in, sums, s.x);
}

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    shuffle_dot(const float* a, const float* b, float* total, index_t n) {
  float partial = 0;
  for (index_t i = global_index(); i < n; i += grid_threads()) partial += a[i] * b[i];
  partial = block_reduce<BLOCK_SIZE>(partial);
  if (threadIdx.x == 0) atomicAdd(total, partial);
}

void set_up_shuffle_dot(problem& p, size s) {
  const float* a = p.random_floats(s.x);
  const float* b = p.random_floats(s.x);
  auto* total = p.accumulator<float>(1);
  p.expect_from(s.x,
                [=] __device__(index_t i, double* want) { atomicAdd(want, double{a[i]} * b[i]); });
  p.per_item = {2, 8};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return shuffle_dot<block>; });
  p.launches(kernel, grid_stride(s.x), a, b, total, s.x);
}

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) cub_max(const float* in, float* maxima, index_t n) {
  using reduce = cub::BlockReduce<float, BLOCK_SIZE>;
  __shared__ typename reduce::TempStorage scratch;
  float items[8];
  index_t i = tile_start(index_t{BLOCK_SIZE} * 8) + threadIdx.x;
  for (float& item : items) {
    item = i < n ? in[i] : 0;
    i += BLOCK_SIZE;
  }
  const float most = reduce{scratch}.Reduce(items, maximum{});
  if (threadIdx.x == 0) maxima[blockIdx.x] = most;
}

void set_up_cub_max(problem& p, size s) {
  const float* in = p.random_floats(s.x);
  auto* maxima = p.output<float>(s.x / 256 + 1);
  p.tolerance = 0;
  p.expect_tiles(s.x, true, [=] __device__(index_t t, index_t first, index_t last, double* want) {
    want[t] = 0;
    for (index_t i = first; i < last; ++i) want[t] = fmax(want[t], double{in[i]});
  });
  p.per_item = {1, 4};
  const auto kernel =
      make_kernel(all_blocks, [](auto block) { return candidate(cub_max<block>, per_thread(8)); });
  p.launches(kernel, elements(s.x), in, maxima, s.x);
}

void set_up_sum(problem& p, size s) {
  const float* in = p.random_floats(s.x);
  auto* total = p.accumulator<float>(1);
  p.expect_from(s.x, [=] __device__(index_t i, double* want) { atomicAdd(want, double{in[i]}); });
  p.per_item = {4, 16};  // an item is four floats
  p.launches(sum_kernel, grid_stride(s.x / 4), reinterpret_cast<const float4*>(in), total, s.x / 4);
}

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    count_above(const float* in, float threshold, unsigned* total, index_t n) {
  const index_t i = global_index();
  const int count = __syncthreads_count(i < n && in[i] > threshold ? 1 : 0);
  if (threadIdx.x == 0) atomicAdd(total, static_cast<unsigned>(count));
}

void set_up_count_above(problem& p, size s) {
  const float* in = p.random_floats(s.x);
  auto* total = p.accumulator<unsigned>(1);
  p.expect_from(s.x, [=] __device__(index_t i, double* want) {
    if (in[i] > 0.75F) atomicAdd(want, 1.0);
  });
  p.per_item = {2, 4};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return count_above<block>; });
  p.launches(kernel, elements(s.x), in, 0.75F, total, s.x);
}

template <int BLOCK_SIZE>
__global__ void column_sums(const float* matrix, float* sums, index_t columns, index_t height) {
  const index_t column = global_index();
  if (column >= columns) return;
  float total = 0;
  for (index_t row = 0; row < height; ++row) total += matrix[row * columns + column];
  sums[column] = total;
}

void set_up_column_sums(problem& p, size s) {
  const float* matrix = p.random_floats(s.x * s.y);
  auto* sums = p.output<float>(s.x);
  p.expect_from(s.x * s.y, [=] __device__(index_t i, double* want) {
    atomicAdd(&want[i % s.x], double{matrix[i]});
  });
  const auto height = static_cast<double>(s.y);
  p.per_item = {height, 4 * height + 4};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return column_sums<block>; });
  p.launches(kernel, elements(s.x), matrix, sums, s.x, s.y);
}

benchmarks reductions() {
  return {{"tree_sum", set_up_tree_sum, array_sizes()},
          {"shuffle_dot", set_up_shuffle_dot, array_sizes()},
          {"cub_max", set_up_cub_max, array_sizes()},
          {"sum", set_up_sum, array_sizes()},
          {"count_above", set_up_count_above, array_sizes()},
          {"column_sums",
           set_up_column_sums,
           {{4096, 256}, {50'000, 128}, {400'000, 64}, {2'000'000, 32}}}};
}

}  // namespace bench
