#include "../suite/suite.cuh"

// Kernels bound by arithmetic, divergence or registers. Where the mathematics is one function,
// the reference calls it too, and so checks the indexing and the launch.
namespace bench {
using namespace blockfit;

__device__ inline float potential(float4 at, float4 body) {
  const float dx = at.x - body.x;
  const float dy = at.y - body.y;
  const float dz = at.z - body.z;
  return body.w * rsqrtf(dx * dx + dy * dy + dz * dz + 0.01F);
}

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    n_body(const float4* targets, index_t n, const float4* bodies, unsigned body_count,
           float* out) {
  __shared__ float4 tile[BLOCK_SIZE];
  const index_t i = global_index();
  const float4 at = i < n ? targets[i] : float4{};
  float total = 0;
  for (unsigned first = 0; first < body_count; first += BLOCK_SIZE) {
    tile[threadIdx.x] = first + threadIdx.x < body_count ? bodies[first + threadIdx.x] : float4{};
    __syncthreads();
#pragma unroll 8
    for (int k = 0; k < BLOCK_SIZE; ++k) total += potential(at, tile[k]);
    __syncthreads();
  }
  if (i < n) out[i] = total;
}

void set_up_n_body(problem& p, size s) {
  if (s.x < s.y) throw unsuited_size{};
  const auto* bodies = reinterpret_cast<const float4*>(p.random_floats(s.x * 4));
  auto* out = p.output<float>(s.x);
  p.expect([=] __device__(index_t i) {
    double total = 0;
    for (index_t k = 0; k < s.y; ++k) total += potential(bodies[i], bodies[k]);
    return total;
  });
  p.per_item = {12 * static_cast<double>(s.y), 20};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return n_body<block>; });
  p.launches(kernel, elements(s.x), bodies, s.x, bodies, s.y, out);
}

/// Rounds each step explicitly, so that every compilation escapes at the same count.
__device__ inline unsigned escape_count(index_t x, index_t y, size s) {
  const float re = fmaf(static_cast<float>(x), 3.0F / static_cast<float>(s.x), -2.0F);
  const float im = fmaf(static_cast<float>(y), 2.4F / static_cast<float>(s.y), -1.2F);
  float a = 0;
  float b = 0;
  unsigned count = 0;
  for (; count < 256 && fmaf(a, a, __fmul_rn(b, b)) < 4; ++count) {
    const float next = fmaf(a, a, fmaf(-b, b, re));
    b = fmaf(2 * a, b, im);
    a = next;
  }
  return count;
}

template <int BLOCK_SIZE>
__global__ void mandelbrot(unsigned* out, size s) {
  const index_t x = global_index();
  const index_t y = index_t{blockIdx.y} * blockDim.y + threadIdx.y;
  if (x < s.x && y < s.y) out[y * s.x + x] = escape_count(x, y, s);
}

void set_up_mandelbrot(problem& p, size s) {
  auto* out = p.output<unsigned>(s.x * s.y);
  p.expect([=] __device__(index_t i) { return escape_count(i % s.x, i / s.x, s); });
  p.per_item = {10 * 59, 4};  // 59 steps on average
  const auto kernel = make_kernel(
      all_blocks, [](auto block) { return candidate(mandelbrot<block>, threads(16, block / 16)); });
  p.launches(kernel, elements(s.x, s.y), out, s);
}

/// One thread an item, for the kernels below.
template <int BLOCK_SIZE, class Compute, class Result>
__global__ void __launch_bounds__(BLOCK_SIZE) map_items(const float* in, Result* out, index_t n) {
  const index_t i = global_index();
  if (i < n) out[i] = Compute{}(in, i, n);
}

template <class Compute, class Result = float>
void set_up_map(problem& p, size s) {
  const float* in = p.random_floats(s.x);
  auto* out = p.output<Result>(s.x);
  p.expect([=] __device__(index_t i) { return Compute{}(in, i, s.x); });
  p.per_item = {Compute::flops, 8};
  const auto kernel =
      make_kernel(all_blocks, [](auto block) { return map_items<block, Compute, Result>; });
  p.launches(kernel, elements(s.x), in, out, s.x);
}

struct collatz_steps {
  static constexpr double flops = 131 * (2 + 4.0 / 3);  // 131 steps, of which a third are odd

  __device__ unsigned operator()(const float* in, index_t i, index_t /*n*/) const {
    unsigned steps = 0;
    for (auto x = static_cast<std::uint64_t>(in[i] * 1e6F) + 1; x != 1; ++steps) {
      x = x % 2 == 0 ? x / 2 : 3 * x + 1;
    }
    return steps;
  }
};

/// A ring of coupled cells, all held in registers: it spills under a tight launch bound.
template <int CELLS, int STEPS>
struct coupled_ring {
  static constexpr double flops = CELLS * (3 + 4 * STEPS);

  __device__ float operator()(const float* in, index_t i, index_t /*n*/) const {
    float cells[CELLS];
#pragma unroll
    for (int k = 0; k < CELLS; ++k) cells[k] = in[i] * static_cast<float>(k + 1) / CELLS;
#pragma unroll 1
    for (int step = 0; step < STEPS; ++step) {
#pragma unroll
      for (int k = 0; k < CELLS; ++k) {
        cells[k] += 0.01F * (cells[(k + 1) % CELLS] - cells[k] * cells[(k + 7) % CELLS]);
      }
    }
    float total = 0;
#pragma unroll
    for (int k = 0; k < CELLS; ++k) total += cells[k];
    return total;
  }
};

/// Powers of an 8 × 8 matrix made from the item.
struct matrix_power {
  static constexpr double flops = 64 * (3 + 2 * 12);

  __device__ float operator()(const float* in, index_t i, index_t /*n*/) const {
    float matrix[64];
    float vector[8];
#pragma unroll
    for (int k = 0; k < 64; ++k) matrix[k] = __sinf(in[i] + static_cast<float>(k)) / 8;
    for (float& entry : vector) entry = 1;
#pragma unroll 1
    for (int step = 0; step < 12; ++step) {
      float next[8] = {in[i]};
#pragma unroll
      for (int k = 0; k < 64; ++k) next[k / 8] += matrix[k] * vector[k % 8];
#pragma unroll
      for (int k = 0; k < 8; ++k) vector[k] = next[k];
    }
    return vector[0] + vector[7];
  }
};

/// Sorts in an indexed array, which is local memory at every block size.
struct window_median {
  static constexpr double flops = 64;  // comparisons, on average

  __device__ float operator()(const float* in, index_t i, index_t n) const {
    float sorted[15];
#pragma unroll 1
    for (int k = 0; k < 15; ++k) {
      const float value = in[min(i + k, n - 1)];
      int place = k;
      for (; place > 0 && sorted[place - 1] > value; --place) sorted[place] = sorted[place - 1];
      sorted[place] = value;
    }
    return sorted[7];
  }
};

__device__ inline bool lands_in_circle(index_t sample) {
  const std::uint64_t x = hash(2 * sample + 1) >> 17;
  const std::uint64_t y = hash(2 * sample + 2) >> 17;
  return x * x + y * y < 1U << 30;
}

template <int BLOCK_SIZE>
__global__ void monte_carlo(unsigned* hits, index_t samples) {
  unsigned mine = 0;
  for (index_t i = global_index(); i < samples; i += grid_threads())
    mine += lands_in_circle(i) ? 1 : 0;
  for (int offset = 16; offset > 0; offset /= 2) mine += __shfl_down_sync(~0U, mine, offset);
  if (threadIdx.x % 32 == 0) atomicAdd(hits, mine);
}

void set_up_monte_carlo(problem& p, size s) {
  auto* hits = p.accumulator<unsigned>(1);
  p.expect_from(s.x, [] __device__(index_t i, double* want) {
    if (lands_in_circle(i)) atomicAdd(want, 1.0);
  });
  p.per_item = {25, 0};  // two hashes, and the test
  const auto kernel = make_kernel(all_blocks, [](auto block) { return monte_carlo<block>; });
  p.launches(kernel, grid_stride(s.x), hits, s.x);
}

benchmarks compute() {
  const std::vector<size> items = {{10'000}, {70'000}, {400'000}, {3'000'000}, {20'000'000}};
  return {{"n_body",
           set_up_n_body,
           {{3072, 3072}, {24'576, 24'576}, {200'000, 6144}, {1'000'000, 3072}}},
          {"mandelbrot", set_up_mandelbrot, image_sizes()},
          {"collatz_steps", set_up_map<collatz_steps, unsigned>, items},
          {"coupled_ring_72", set_up_map<coupled_ring<72, 6>>, items},
          {"coupled_ring_150", set_up_map<coupled_ring<150, 3>>, items},
          {"matrix_power", set_up_map<matrix_power>, items},
          {"window_median", set_up_map<window_median>, items},
          {"monte_carlo", set_up_monte_carlo, array_sizes()}};
}

}  // namespace bench
