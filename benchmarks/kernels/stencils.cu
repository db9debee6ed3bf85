#include "../suite/suite.cuh"

// Values outside the array or the image count as zero.
namespace bench {
using namespace blockfit;

__device__ inline float sample(const float* in, index_t i, index_t n) {
  return i >= 0 && i < n ? in[i] : 0;
}

struct image {
  const float* pixels;
  int width;
  int height;

  __device__ float at(int x, int y) const {
    return x >= 0 && x < width && y >= 0 && y < height ? pixels[y * width + x] : 0;
  }
};

image random_image(problem& p, size s) {
  return {p.random_floats(s.x * s.y), static_cast<int>(s.x), static_cast<int>(s.y)};
}

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) box_1d(const float* in, float* out, index_t n) {
  __shared__ float window[BLOCK_SIZE + 8];
  const index_t i = global_index();
  window[threadIdx.x] = sample(in, i - 4, n);
  if (threadIdx.x < 8) window[BLOCK_SIZE + threadIdx.x] = sample(in, i + BLOCK_SIZE - 4, n);
  __syncthreads();
  float total = 0;
  for (unsigned k = 0; k < 9; ++k) total += window[threadIdx.x + k];
  if (i < n) out[i] = total;
}

void set_up_box_1d(problem& p, size s) {
  const float* in = p.random_floats(s.x);
  auto* out = p.output<float>(s.x);
  p.expect([=] __device__(index_t i) {
    double total = 0;
    for (index_t k = -4; k <= 4; ++k) total += sample(in, i + k, s.x);
    return total;
  });
  p.per_item = {8, 8};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return box_1d<block>; });
  p.launches(kernel, elements(s.x), in, out, s.x);
}

constexpr int fir_taps = 128;

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    fir_filter(const float* in, const float* taps, float* out, index_t n) {
  __shared__ float weights[fir_taps];
  __shared__ float window[BLOCK_SIZE + fir_taps];
  const index_t first = tile_start(BLOCK_SIZE);
  for (unsigned k = threadIdx.x; k < fir_taps; k += BLOCK_SIZE) weights[k] = taps[k];
  for (unsigned k = threadIdx.x; k < BLOCK_SIZE + fir_taps; k += BLOCK_SIZE) {
    window[k] = sample(in, first + k, n);
  }
  __syncthreads();
  float total = 0;
#pragma unroll 16
  for (unsigned k = 0; k < fir_taps; ++k) total += weights[k] * window[threadIdx.x + k];
  if (first + threadIdx.x < n) out[first + threadIdx.x] = total;
}

void set_up_fir_filter(problem& p, size s) {
  const float* in = p.random_floats(s.x);
  const float* taps = p.random_floats(fir_taps);
  auto* out = p.output<float>(s.x);
  p.expect([=] __device__(index_t i) {
    double total = 0;
    for (index_t k = 0; k < fir_taps; ++k) total += taps[k] * sample(in, i + k, s.x);
    return total;
  });
  p.per_item = {2 * fir_taps, 8};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return fir_filter<block>; });
  p.launches(kernel, elements(s.x), in, taps, out, s.x);
}

__device__ inline float neighbour_mean(image in, int x, int y) {
  return (in.at(x - 1, y) + in.at(x + 1, y) + in.at(x, y - 1) + in.at(x, y + 1)) / 4;
}

template <int BLOCK_SIZE>
__global__ void jacobi_2d(image in, float* out) {
  const auto x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const auto y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  if (x < in.width && y < in.height) out[y * in.width + x] = neighbour_mean(in, x, y);
}

void set_up_jacobi_2d(problem& p, size s) {
  const image in = random_image(p, s);
  auto* out = p.output<float>(s.x * s.y);
  p.expect([=] __device__(index_t i) {
    return neighbour_mean(in, static_cast<int>(i % s.x), static_cast<int>(i / s.x));
  });
  p.per_item = {4, 8};
  const auto kernel = make_kernel(
      all_blocks, [](auto block) { return candidate(jacobi_2d<block>, threads(32, block / 32)); });
  p.launches(kernel, elements(s.x, s.y), in, out);
}

__host__ __device__ constexpr float filter_weight(int dx, int dy) {
  return 1.0F / static_cast<float>(1 + dx * dx + dy * dy);
}

template <int BLOCK_SIZE, int RADIUS>
__global__ void __launch_bounds__(BLOCK_SIZE) convolve_2d(image in, float* out) {
  constexpr int wide = 32 + 2 * RADIUS;
  constexpr int high = BLOCK_SIZE / 32 + 2 * RADIUS;
  __shared__ float tile[high][wide];
  const auto left = static_cast<int>(blockIdx.x * 32);
  const auto top = static_cast<int>(blockIdx.y * (BLOCK_SIZE / 32));
  const auto tx = static_cast<int>(threadIdx.x);
  const auto ty = static_cast<int>(threadIdx.y);
  for (int k = ty * 32 + tx; k < wide * high; k += BLOCK_SIZE) {
    tile[k / wide][k % wide] = in.at(left + k % wide - RADIUS, top + k / wide - RADIUS);
  }
  __syncthreads();
  float total = 0;
#pragma unroll
  for (int dy = -RADIUS; dy <= RADIUS; ++dy) {
#pragma unroll
    for (int dx = -RADIUS; dx <= RADIUS; ++dx) {
      total += filter_weight(dx, dy) * tile[ty + RADIUS + dy][tx + RADIUS + dx];
    }
  }
  if (left + tx < in.width && top + ty < in.height) out[(top + ty) * in.width + left + tx] = total;
}

void set_up_convolve_2d(problem& p, size s) {
  const image in = random_image(p, s);
  auto* out = p.output<float>(s.x * s.y);
  p.expect([=] __device__(index_t i) {
    double total = 0;
    for (int k = 0; k < 49; ++k) {
      const int dx = k % 7 - 3;
      const int dy = k / 7 - 3;
      total += filter_weight(dx, dy) *
               in.at(static_cast<int>(i % s.x) + dx, static_cast<int>(i / s.x) + dy);
    }
    return total;
  });
  p.per_item = {98, 8};
  const auto kernel = make_kernel(all_blocks, [](auto block) {
    return candidate(convolve_2d<block, 3>, threads(32, block / 32));
  });
  p.launches(kernel, elements(s.x, s.y), in, out);
}

__device__ inline float laplacian(const float* in, index_t i, index_t side) {
  const index_t n = side * side * side;
  return sample(in, i - 1, n) + sample(in, i + 1, n) + sample(in, i - side, n) +
         sample(in, i + side, n) + sample(in, i - side * side, n) + sample(in, i + side * side, n) -
         6 * in[i];
}

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) heat_3d(const float* in, float* out, index_t side) {
  const index_t x = global_index();
  const index_t y = index_t{blockIdx.y} * blockDim.y + threadIdx.y;
  const index_t z = index_t{blockIdx.z} * blockDim.z + threadIdx.z;
  const index_t i = (z * side + y) * side + x;
  if (x < side && y < side && z < side) out[i] = in[i] + 0.1F * laplacian(in, i, side);
}

void set_up_heat_3d(problem& p, size s) {
  const float* in = p.random_floats(s.x * s.x * s.x);
  auto* out = p.output<float>(s.x * s.x * s.x);
  p.expect([=] __device__(index_t i) { return in[i] + 0.1 * laplacian(in, i, s.x); });
  p.per_item = {9, 8};
  const auto kernel = make_kernel(all_blocks, [](auto block) {
    constexpr int deep = block >= 256 ? 4 : 1;
    return candidate(heat_3d<block>, threads(32, block / 32 / deep, deep));
  });
  p.launches(kernel, elements(s.x, s.x, s.x), in, out, s.x);
}

benchmarks stencils() {
  return {{"box_1d", set_up_box_1d, array_sizes()},
          {"fir_filter", set_up_fir_filter, array_sizes()},
          {"jacobi_2d", set_up_jacobi_2d, image_sizes()},
          {"convolve_2d", set_up_convolve_2d, image_sizes()},
          {"heat_3d", set_up_heat_3d, {{32}, {64}, {160}, {384}}}};
}

}  // namespace bench
