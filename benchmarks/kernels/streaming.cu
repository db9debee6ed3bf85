#include "../suite/suite.cuh"

namespace bench {
using namespace blockfit;

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    saxpy(float a, const float* x, const float* y, float* out, index_t n) {
  const index_t i = global_index();
  if (i < n) out[i] = a * x[i] + y[i];
}

void set_up_saxpy(problem& p, size s) {
  const float* x = p.random_floats(s.x);
  const float* y = p.random_floats(s.x);
  auto* out = p.output<float>(s.x);
  p.expect([=] __device__(index_t i) { return 2.0 * x[i] + y[i]; });
  p.per_item = {2, 12};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return saxpy<block>; });
  p.launches(kernel, elements(s.x), 2.0F, x, y, out, s.x);
}

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) scale4(const float4* in, float4* out, index_t n) {
  const index_t i = global_index();
  if (i * 4 >= n) return;
  const float4 v = in[i];
  out[i] = {3 * v.x, 3 * v.y, 3 * v.z, 3 * v.w};
}

void set_up_scale4(problem& p, size s) {
  const float* in = p.random_floats(s.x);
  auto* out = p.output<float>(s.x);
  p.expect([=] __device__(index_t i) { return 3.0 * in[i]; });
  p.per_item = {1, 8};
  const auto kernel =
      make_kernel(all_blocks, [](auto block) { return candidate(scale4<block>, per_thread(4)); });
  p.launches(kernel, elements(s.x), reinterpret_cast<const float4*>(in),
             reinterpret_cast<float4*>(out), s.x);
}

template <int BLOCK_SIZE>
__global__ void triad(const float* a, const float* b, const float* c, float* out, index_t n) {
  for (index_t i = global_index(); i < n; i += grid_threads()) out[i] = a[i] + b[i] * c[i];
}

void set_up_triad(problem& p, size s) {
  const float* a = p.random_floats(s.x);
  const float* b = p.random_floats(s.x);
  const float* c = p.random_floats(s.x);
  auto* out = p.output<float>(s.x);
  p.expect([=] __device__(index_t i) { return a[i] + double{b[i]} * c[i]; });
  p.per_item = {2, 16};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return triad<block>; });
  p.launches(kernel, grid_stride(s.x), a, b, c, out, s.x);
}

template <class Real>
__device__ Real call_price(Real spot, Real strike, Real years) {
  const Real rate = Real(0.02);
  const Real spread = Real(0.3) * sqrt(years);
  const Real d1 = (log(spot / strike) + rate * years) / spread + spread / 2;
  return spot * normcdf(d1) - strike * exp(-rate * years) * normcdf(d1 - spread);
}

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    option_prices(const float* spot, const float* strike, const float* years, float* out,
                  index_t n) {
  const index_t i = global_index();
  if (i < n) out[i] = call_price(1 + spot[i], 1 + strike[i], 1 + years[i]);
}

void set_up_option_prices(problem& p, size s) {
  const float* spot = p.random_floats(s.x);
  const float* strike = p.random_floats(s.x);
  const float* years = p.random_floats(s.x);
  auto* out = p.output<float>(s.x);
  p.expect([=] __device__(index_t i) {
    return call_price(1.0 + spot[i], 1.0 + strike[i], 1.0 + years[i]);
  });
  p.per_item = {21, 16};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return option_prices<block>; });
  p.launches(kernel, elements(s.x), spot, strike, years, out, s.x);
}

__device__ inline float luminance(unsigned rgba) {
  return 0.299F * static_cast<float>(rgba & 255) + 0.587F * static_cast<float>(rgba >> 8 & 255) +
         0.114F * static_cast<float>(rgba >> 16 & 255);
}

template <int BLOCK_SIZE>
__global__ void grayscale(const unsigned* rgba, float* out, unsigned width, unsigned height) {
  const unsigned x = blockIdx.x * 32 + threadIdx.x;
  const unsigned y = blockIdx.y * (BLOCK_SIZE / 32) + threadIdx.y;
  if (x < width && y < height) out[y * width + x] = luminance(rgba[y * width + x]);
}

void set_up_grayscale(problem& p, size s) {
  const unsigned* rgba = p.random_integers(s.x * s.y);
  auto* out = p.output<float>(s.x * s.y);
  p.expect([=] __device__(index_t i) { return luminance(rgba[i]); });
  p.per_item = {10, 8};  // 5 of them unpack the channels
  const auto kernel = make_kernel(
      all_blocks, [](auto block) { return candidate(grayscale<block>, threads(32, block / 32)); });
  p.launches(kernel, elements(s.x, s.y), rgba, out, s.x, s.y);
}

template <class Real>
__device__ Real gelu_of(Real x) {
  return x / 2 * (1 + erf(x * Real(0.7071067811865476)));
}

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    gelu(const float* __restrict__ in, float* __restrict__ out, index_t n) {
  index_t i = tile_start(index_t{BLOCK_SIZE} * 4) + threadIdx.x;
#pragma unroll
  for (int item = 0; item < 4; ++item, i += BLOCK_SIZE) {
    if (i < n) out[i] = gelu_of(in[i]);
  }
}

void set_up_gelu(problem& p, size s) {
  const float* in = p.random_floats(s.x);
  auto* out = p.output<float>(s.x);
  p.expect([=] __device__(index_t i) { return gelu_of(double{in[i]}); });
  p.per_item = {5, 8};
  const auto kernel =
      make_kernel(all_blocks, [](auto block) { return candidate(gelu<block>, per_thread(4)); });
  p.launches(kernel, elements(s.x), in, out, s.x);
}

/// Each image of a batch gets a row of the grid.
template <int BLOCK_SIZE>
__global__ void add_bias(const float* in, const float* bias, float* out, index_t pixels) {
  const index_t i = global_index();
  if (i < pixels) out[blockIdx.y * pixels + i] = in[blockIdx.y * pixels + i] + bias[blockIdx.y];
}

void set_up_add_bias(problem& p, size s) {
  const float* in = p.random_floats(s.x * s.y);
  const float* bias = p.random_floats(s.y);
  auto* out = p.output<float>(s.x * s.y);
  p.expect([=] __device__(index_t i) { return in[i] + bias[i / s.x]; });
  const auto kernel = make_kernel(all_blocks, [](auto block) { return add_bias<block>; });
  const auto grid = [s](auto c) {
    return extent{(s.x + c.block_size() - 1) / c.block_size(), s.y};
  };
  p.launches(kernel, grid, in, bias, out, s.x);
}

benchmarks streaming() {
  return {{"saxpy", set_up_saxpy, array_sizes()},
          {"scale4", set_up_scale4, array_sizes()},
          {"triad", set_up_triad, array_sizes()},
          {"option_prices", set_up_option_prices, array_sizes()},
          {"grayscale", set_up_grayscale, image_sizes()},
          {"gelu", set_up_gelu, array_sizes()},
          {"add_bias", set_up_add_bias, {{784, 32}, {196, 4096}, {3136, 2048}, {50'176, 1024}}}};
}

}  // namespace bench
