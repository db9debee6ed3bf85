#include <cub/block/block_reduce.cuh>

#include "../suite/suite.cuh"
#include "block_sum.cuh"
#include "expect_total.cuh"

// Reductions over `elements`: a thread takes several items, and a block ends with one atomic.
namespace bench {
using namespace blockfit;

constexpr int squares_per_thread = 8;

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    sum_of_squares(const float* in, float* total, index_t n) {
  const index_t first = index_t{blockIdx.x} * BLOCK_SIZE * squares_per_thread + threadIdx.x;
  float partial = 0;
#pragma unroll
  for (index_t k = 0; k < squares_per_thread; ++k) {
    const float value = first + k * BLOCK_SIZE < n ? in[first + k * BLOCK_SIZE] : 0;
    partial += value * value;
  }
  partial = block_reduce<BLOCK_SIZE>(partial);
  if (threadIdx.x == 0) atomicAdd(total, partial);
}

void set_up_sum_of_squares(problem& p, size s) {
  const float* in = p.random_floats(s.x);
  auto* total = p.accumulator<float>(1);
  expect_total(p, s.x, [=] __device__(index_t i) { return double{in[i]} * in[i]; });
  p.tolerance = 1e-3;
  p.per_item = {2, 4};
  const auto kernel = make_kernel(all_blocks, [](auto block) {
    return candidate(sum_of_squares<block>, per_thread(squares_per_thread));
  });
  p.launches(kernel, elements(s.x), in, total, s.x);
}

/// `n` is a multiple of 4.
template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    count_set_bits(const uint4* words, unsigned* total, index_t n) {
  using reducer = cub::BlockReduce<int, BLOCK_SIZE>;
  __shared__ typename reducer::TempStorage scratch;
  const index_t i = global_index();
  const uint4 four = 4 * i < n ? words[i] : uint4{};
  const int bits =
      reducer{scratch}.Sum(__popc(four.x) + __popc(four.y) + __popc(four.z) + __popc(four.w));
  if (threadIdx.x == 0) atomicAdd(total, static_cast<unsigned>(bits));
}

void set_up_count_set_bits(problem& p, size s) {
  const unsigned* words = p.random_integers(s.x, 1U << 16);
  auto* total = p.accumulator<unsigned>(1);
  expect_total(p, s.x, [=] __device__(index_t i) { return __popc(words[i]); });
  p.per_item = {2, 4};
  const auto kernel = make_kernel(
      all_blocks, [](auto block) { return candidate(count_set_bits<block>, per_thread(4)); });
  p.launches(kernel, elements(s.x), reinterpret_cast<const uint4*>(words), total, s.x);
}

constexpr int error_lines = 4;

/// Adds up the absolute differences of two images, and the squares of the blocks' sums.
__global__ void image_error(const float* a, const float* b, double* squares, float* total,
                            index_t width, index_t height) {
  extern __shared__ float errors[];
  const index_t x = global_index();
  const index_t top = index_t{blockIdx.y} * error_lines;
  float partial = 0;
  for (index_t y = top; y < top + error_lines; ++y) {
    if (x < width && y < height) partial += fabsf(a[y * width + x] - b[y * width + x]);
  }
  errors[threadIdx.x] = partial;
  for (unsigned count = blockDim.x; count > 1; count = (count + 1) / 2) {
    __syncthreads();
    if (threadIdx.x < count / 2) errors[threadIdx.x] += errors[threadIdx.x + (count + 1) / 2];
  }
  if (threadIdx.x != 0) return;
  atomicAdd(total, errors[0]);
  atomicAdd(squares, double{errors[0]} * errors[0]);
}

void set_up_image_error(problem& p, size s) {
  const float* a = p.random_floats(s.x * s.y);
  const float* b = p.random_floats(s.x * s.y);
  auto* squares = p.input<double>(1, [] __device__(index_t) { return 0.0; });
  auto* total = p.accumulator<float>(1);
  expect_total(p, s.x * s.y, [=] __device__(index_t i) { return fabs(double{a[i]} - b[i]); });
  p.tolerance = 1e-3;
  p.per_item = {3, 8};
  const auto kernel = make_kernel(all_blocks, [](auto block) {
    return candidate(image_error, per_thread(1, error_lines), dynamic_bytes(block * 4));
  });
  p.launches(kernel, elements(s.x, s.y), a, b, squares, total, s.x, s.y);
}

benchmarks tile_reductions() {
  return {{"sum_of_squares", set_up_sum_of_squares, array_sizes()},
          {"count_set_bits", set_up_count_set_bits, array_sizes()},
          {"image_error", set_up_image_error, image_sizes()}};
}

}  // namespace bench
