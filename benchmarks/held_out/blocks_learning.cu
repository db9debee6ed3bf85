#include "block_kernels.cuh"

namespace bench {
using namespace blockfit;

constexpr int rotary_pairs = 64;  // in one head
constexpr unsigned rotary_positions = 4096;

/// Turns each head's pairs (j, j + 64) by the angles of the token's position. A block takes a
/// token.
template <int BLOCK_SIZE>
__global__ void rotary_embedding(const float* __restrict__ in,
                                 const unsigned* __restrict__ positions,
                                 const float2* __restrict__ turns, float* __restrict__ out,
                                 int pairs) {
  const index_t token = blockIdx.x;
  const float2* turn = turns + positions[token] * rotary_pairs;
  for (auto i = static_cast<int>(threadIdx.x); i < pairs; i += BLOCK_SIZE) {
    const int head = i / rotary_pairs;
    const int j = i % rotary_pairs;
    const index_t first = (token * pairs + head * rotary_pairs) * 2 + j;
    const float a = in[first];
    const float b = in[first + rotary_pairs];
    out[first] = a * turn[j].x - b * turn[j].y;
    out[first + rotary_pairs] = b * turn[j].x + a * turn[j].y;
  }
}

/// Tokens, then heads.
void set_up_rotary_embedding(problem& p, size s) {
  const index_t pairs = s.y * rotary_pairs;
  const float* in = p.signed_floats(s.x * pairs * 2);
  const unsigned* positions = p.random_integers(s.x, rotary_positions);
  const float2* turns = p.input<float2>(rotary_positions * rotary_pairs, [] __device__(index_t i) {
    const index_t position = i / rotary_pairs;
    const double angle = static_cast<double>(position) *
                         pow(1e4, -static_cast<double>(i % rotary_pairs) / rotary_pairs);
    return float2{static_cast<float>(cos(angle)), static_cast<float>(sin(angle))};
  });
  auto* out = p.output<float>(s.x * pairs * 2);
  p.expect([=] __device__(index_t i) {
    const float2 turn = turns[positions[i / (pairs * 2)] * rotary_pairs + i % rotary_pairs];
    const double sign = (i & rotary_pairs) == 0 ? -1 : 1;
    return double{in[i]} * turn.x + sign * in[i ^ rotary_pairs] * turn.y;
  });
  // An item is a pair.
  p.per_item = {6, 16 + 8 * share_touched(rotary_positions, s.x) / static_cast<double>(s.y)};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return rotary_embedding<block>; });
  p.launches(kernel, rows(s.x, pairs), in, positions, turns, out, pairs);
}

constexpr int feature_width = 152;
constexpr int feature_height = 100;
constexpr int pooled_side = 7;

/// It lies inside its image, at least one value from the right and bottom edges.
struct region_of_interest {
  int image;
  float left;
  float top;
  float width;
  float height;
};

/// The mean of a bin's bilinear samples, which are at most one value apart.
template <class Real>
__device__ Real pool_bin(const float* features, const region_of_interest* regions, int channels,
                         int index) {
  const int bin_x = index % pooled_side;
  const int bin_y = index / pooled_side % pooled_side;
  const int channel = index / (pooled_side * pooled_side) % channels;
  const region_of_interest region = regions[index / (pooled_side * pooled_side) / channels];
  const float* plane =
      features + (region.image * channels + channel) * feature_width * feature_height;
  const float bin_width = region.width / pooled_side;
  const float bin_height = region.height / pooled_side;
  const auto across = static_cast<int>(ceilf(bin_width));
  const auto down = static_cast<int>(ceilf(bin_height));
  Real total = 0;
  for (int j = 0; j < down; ++j) {
    const Real y = region.top + bin_height * (Real(bin_y) + (Real(j) + 0.5F) / Real(down));
    for (int i = 0; i < across; ++i) {
      const Real x = region.left + bin_width * (Real(bin_x) + (Real(i) + 0.5F) / Real(across));
      const float* corner = plane + static_cast<int>(y) * feature_width + static_cast<int>(x);
      const Real right = x - Real(static_cast<int>(x));
      const Real below = y - Real(static_cast<int>(y));
      total += (1 - below) * ((1 - right) * corner[0] + right * corner[1]) +
               below * ((1 - right) * corner[feature_width] + right * corner[feature_width + 1]);
    }
  }
  return total / Real(across * down);
}

template <int BLOCK_SIZE>
__global__ void roi_align(const float* features, const region_of_interest* regions, int channels,
                          float* out, int n) {
  for (index_t i = global_index(); i < n; i += grid_threads())
    out[i] = pool_bin<float>(features, regions, channels, static_cast<int>(i));
}

/// Regions, channels, then images.
void set_up_roi_align(problem& p, size s) {
  const index_t feature_count = s.z * s.y * feature_width * feature_height;
  const index_t n = s.x * s.y * pooled_side * pooled_side;
  const auto channels = static_cast<int>(s.y);
  const float* features = p.random_floats(feature_count);
  const auto* regions = p.input<region_of_interest>(s.x, [=] __device__(index_t i) {
    const float width = 4 + 24 * unit_hash(4 * i + 1);
    const float height = 4 + 24 * unit_hash(4 * i + 2);
    return region_of_interest{static_cast<int>(i * s.z / s.x),
                              (feature_width - 2 - width) * unit_hash(4 * i + 3),
                              (feature_height - 2 - height) * unit_hash(4 * i + 4), width, height};
  });
  auto* out = p.output<float>(n);
  p.expect([=] __device__(index_t i) {
    return pool_bin<double>(features, regions, channels, static_cast<int>(i));
  });
  p.tolerance = 1e-3;
  // On average a bin has 2.75 samples each way, and a region covers 17 values each way.
  constexpr double covered = 17.0 * 17 / (pooled_side * pooled_side);
  p.per_item = {2.75 * 2.75 * 19,
                4 + 4 * covered * share_touched(feature_count, s.x * s.y * 17 * 17)};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return roi_align<block>; });
  p.launches(kernel, grid_stride(n), features, regions, channels, out, n);
}

/// Lays each value's 3 × 3 neighbourhood out as nine planes, with zeros beyond the edges.
template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    unfold_patches(const float* image, float* columns, int width, int height, int n) {
  const auto index = static_cast<int>(blockIdx.x * BLOCK_SIZE + threadIdx.x);
  if (index >= n) return;
  const int x = index % width;
  const int y = index / width % height;
  const int channel = index / width / height;
  float* to = columns + (index_t{channel} * 9 * height + y) * width + x;
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx) {
      const bool is_inside = y + dy >= 0 && y + dy < height && x + dx >= 0 && x + dx < width;
      *to = is_inside ? image[index + dy * width + dx] : 0;
      to += width * height;
    }
  }
}

/// Width, height, then channels.
void set_up_unfold_patches(problem& p, size s) {
  const index_t area = s.x * s.y;
  const float* image = p.signed_floats(area * s.z);
  auto* columns = p.output<float>(area * s.z * 9);
  p.expect([=] __device__(index_t i) {
    const index_t plane = i / area;
    const index_t x = i % s.x + plane % 3 - 1;
    const index_t y = i % area / s.x + plane % 9 / 3 - 1;
    return x < 0 || x >= s.x || y < 0 || y >= s.y ? 0.0F : image[plane / 9 * area + y * s.x + x];
  });
  p.per_item = {0, 40};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return unfold_patches<block>; });
  p.launches(kernel, elements(area * s.z), image, columns, s.x, s.y, area * s.z);
}

benchmarks held_out_learning() {
  return {
      {"rotary_embedding",
       set_up_rotary_embedding,
       {{37, 7}, {256, 40}, {2048, 32}, {30'000, 4}, {12'000, 32}}},
      {"roi_align", set_up_roi_align, {{13, 19, 1}, {100, 64, 1}, {512, 256, 2}, {2000, 256, 16}}},
      {"unfold_patches",
       set_up_unfold_patches,
       {{27, 27, 23}, {14, 14, 512}, {56, 56, 128}, {224, 224, 64}, {500, 375, 48}}}};
}

}  // namespace bench
