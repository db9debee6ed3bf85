#include "../suite/suite.cuh"
#include "block_sum.cuh"

namespace bench {
using namespace blockfit;

/// A 32 × 32 tile a block, whatever its size.
template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    transpose(const float* in, float* out, unsigned width, unsigned height) {
  __shared__ float tile[32][33];
  const unsigned left = blockIdx.x * 32;
  const unsigned top = blockIdx.y * 32;
  const unsigned lane = threadIdx.x;
  for (unsigned k = threadIdx.y; k < 32; k += BLOCK_SIZE / 32) {
    if (left + lane < width && top + k < height)
      tile[k][lane] = in[(top + k) * width + left + lane];
  }
  __syncthreads();
  for (unsigned k = threadIdx.y; k < 32; k += BLOCK_SIZE / 32) {
    if (top + lane < height && left + k < width)
      out[(left + k) * height + top + lane] = tile[lane][k];
  }
}

void set_up_transpose(problem& p, size s) {
  const float* in = p.random_floats(s.x * s.y);
  auto* out = p.output<float>(s.x * s.y);
  p.expect([=] __device__(index_t i) { return in[i % s.y * s.x + i / s.y]; });
  p.per_item = {0, 8};
  const auto kernel = make_kernel(all_blocks, [](auto block) {
    return candidate(transpose<block>, threads(32, block / 32), per_block(32, 32));
  });
  p.launches(kernel, elements(s.x, s.y), in, out, s.x, s.y);
}

/// C = A × B, with `height` × `depth` in A and `depth` × `width` in B. `depth` is a multiple of 32.
struct product {
  const float* a;
  const float* b;
  float* c;
  unsigned width;
  unsigned height;
  unsigned depth;
};

product random_product(problem& p, size s) {
  const float* a = p.random_floats(s.y * s.z);
  const float* b = p.random_floats(s.z * s.x);
  auto* c = p.output<float>(s.x * s.y);
  p.expect([=] __device__(index_t i) {
    double total = 0;
    for (index_t k = 0; k < s.z; ++k) total += a[i / s.x * s.z + k] * b[k * s.x + i % s.x];
    return total;
  });
  return {
      a, b, c, static_cast<unsigned>(s.x), static_cast<unsigned>(s.y), static_cast<unsigned>(s.z)};
}

/// Threads stand ACROSS wide, and each computes EACH × EACH outputs.
template <int BLOCK_SIZE, int ACROSS, int EACH, int STEP>
__global__ void __launch_bounds__(BLOCK_SIZE) gemm(product m) {
  constexpr unsigned wide = ACROSS * EACH;
  constexpr unsigned high = BLOCK_SIZE / ACROSS * EACH;
  __shared__ float a_tile[high][STEP + 1];
  __shared__ float b_tile[STEP][wide];
  const unsigned me = threadIdx.y * ACROSS + threadIdx.x;
  const unsigned left = blockIdx.x * wide;
  const unsigned top = blockIdx.y * high;
  float totals[EACH][EACH] = {};
  for (unsigned k0 = 0; k0 < m.depth; k0 += STEP) {
    for (unsigned k = me; k < high * STEP; k += BLOCK_SIZE) {
      const unsigned row = top + k / STEP;
      a_tile[k / STEP][k % STEP] = row < m.height ? m.a[row * m.depth + k0 + k % STEP] : 0;
    }
    for (unsigned k = me; k < STEP * wide; k += BLOCK_SIZE) {
      const unsigned column = left + k % wide;
      b_tile[k / wide][k % wide] = column < m.width ? m.b[(k0 + k / wide) * m.width + column] : 0;
    }
    __syncthreads();
    for (unsigned k = 0; k < STEP; ++k) {
#pragma unroll
      for (unsigned cell = 0; cell < EACH * EACH; ++cell) {
        totals[cell / EACH][cell % EACH] += a_tile[threadIdx.y * EACH + cell / EACH][k] *
                                            b_tile[k][threadIdx.x + cell % EACH * ACROSS];
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (unsigned cell = 0; cell < EACH * EACH; ++cell) {
    const unsigned row = top + threadIdx.y * EACH + cell / EACH;
    const unsigned column = left + threadIdx.x + cell % EACH * ACROSS;
    if (row < m.height && column < m.width) {
      m.c[row * m.width + column] = totals[cell / EACH][cell % EACH];
    }
  }
}

template <int ACROSS, int EACH, int STEP>
void set_up_gemm(problem& p, size s) {
  if (s.z % STEP != 0) throw unsuited_size{};
  const auto depth = static_cast<double>(s.z);
  p.per_item = {2 * depth,
                4 * (1 + depth / static_cast<double>(s.x) + depth / static_cast<double>(s.y))};
  const auto kernel = make_kernel(all_blocks, [](auto block) {
    return candidate(gemm<block, ACROSS, EACH, STEP>, threads(ACROSS, block / ACROSS),
                     per_thread(EACH, EACH));
  });
  p.launches(kernel, elements(s.x, s.y), random_product(p, s));
}

/// A row a warp.
template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    gemv(const float* matrix, const float* x, float* y, index_t height, index_t width) {
  const index_t row = global_index() / 32;
  if (row >= height) return;
  float total = 0;
  for (index_t k = threadIdx.x % 32; k < width; k += 32) total += matrix[row * width + k] * x[k];
  total = warp_reduce(total);
  if (threadIdx.x % 32 == 0) y[row] = total;
}

void set_up_gemv(problem& p, size s) {
  const float* matrix = p.random_floats(s.x * s.y);
  const float* x = p.random_floats(s.y);
  auto* y = p.output<float>(s.x);
  p.expect_from(s.x * s.y, [=] __device__(index_t i, double* want) {
    atomicAdd(&want[i / s.y], double{matrix[i]} * x[i % s.y]);
  });
  const auto width = static_cast<double>(s.y);
  p.per_item = {2 * width, 4 * (width + 1 + width / static_cast<double>(s.x))};
  const auto kernel = make_kernel(
      all_blocks, [](auto block) { return candidate(gemv<block>, per_block(block / 32)); });
  p.launches(kernel, elements(s.x), matrix, x, y, s.x, s.y);
}

benchmarks matrices() {
  const std::vector<size> products = {
      {192, 192, 192}, {512, 512, 512}, {1200, 1200, 1024}, {2048, 2048, 512}, {8192, 6144, 64}};
  return {{"transpose", set_up_transpose, image_sizes()},
          {"gemm_1x1", set_up_gemm<32, 1, 32>, products},
          {"gemm_4x4", set_up_gemm<16, 4, 16>, products},
          {"gemm_8x8", set_up_gemm<16, 8, 8>, products},
          {"gemv", set_up_gemv, {{512, 512}, {4096, 1024}, {200'000, 128}, {16'384, 4096}}}};
}

}  // namespace bench
