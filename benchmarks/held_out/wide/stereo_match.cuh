#pragma once

#include "../../wide/parts/table.cuh"

namespace bench::wide {

constexpr int stereo_shifts = 32;
constexpr int stereo_window = 5;

/// Its edge values repeat beyond it.
struct grey_image {
  const unsigned char* pixels;
  int width;
  int height;

  __device__ int operator()(int x, int y) const {
    return pixels[max(0, min(y, height - 1)) * width + max(0, min(x, width - 1))];
  }
};

/// A copy of the part of an image that starts at (`left`, `top`).
template <int WIDTH, int HEIGHT>
struct grey_patch {
  unsigned char* pixels;
  int left;
  int top;

  __device__ void fill(const grey_image& image, int thread, int thread_count) const {
    for (int i = thread; i < WIDTH * HEIGHT; i += thread_count)
      pixels[i] = static_cast<unsigned char>(image(left + i % WIDTH, top + i / WIDTH));
  }
  __device__ int operator()(int x, int y) const { return pixels[(y - top) * WIDTH + x - left]; }
};

/// Finds the shift with the least sum of absolute differences, and the smallest among equals, for
/// ROWS pixels of a column. Their windows share the sums along rows.
template <int ROWS, class Left, class Right>
__device__ void match_column(const Left& left, const Right& right, int x, int top, int* best) {
  constexpr int radius = stereo_window / 2;
#pragma unroll 1
  for (int shift = 0; shift < stereo_shifts; ++shift) {
    int along[ROWS + 2 * radius] = {};
#pragma unroll
    for (int r = 0; r < ROWS + 2 * radius; ++r) {
      for (int i = x - radius; i <= x + radius; ++i)
        along[r] += abs(left(i, top + r - radius) - right(i - shift, top + r - radius));
    }
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
      int cost = 0;
      for (int j = 0; j < stereo_window; ++j) cost += along[r + j];
      const int ranked = cost * stereo_shifts + shift;
      best[r] = shift == 0 ? ranked : min(best[r], ranked);
    }
  }
}

template <int BLOCK_SIZE, int ACROSS, int ROWS, int DIRECT>
__global__ void __launch_bounds__(BLOCK_SIZE)
    stereo_match(grey_image left, grey_image right, unsigned* shifts) {
  constexpr int down = BLOCK_SIZE / ACROSS * ROWS;
  const auto tile_x = static_cast<int>(blockIdx.x * ACROSS);
  const auto tile_y = static_cast<int>(blockIdx.y * down);
  const int x = tile_x + static_cast<int>(threadIdx.x);
  const int top = tile_y + static_cast<int>(threadIdx.y * ROWS);
  int best[ROWS] = {};
  if constexpr (DIRECT) {
    match_column<ROWS>(left, right, x, top, best);
  } else {
    constexpr int radius = stereo_window / 2;
    constexpr int width = ACROSS + 2 * radius;
    constexpr int height = down + 2 * radius;
    __shared__ unsigned char left_pixels[width * height];
    __shared__ unsigned char right_pixels[(width + stereo_shifts) * height];
    const grey_patch<width, height> left_patch{left_pixels, tile_x - radius, tile_y - radius};
    const grey_patch<width + stereo_shifts, height> right_patch{
        right_pixels, tile_x - radius - stereo_shifts, tile_y - radius};
    const auto thread = static_cast<int>(threadIdx.y * ACROSS + threadIdx.x);
    left_patch.fill(left, thread, BLOCK_SIZE);
    right_patch.fill(right, thread, BLOCK_SIZE);
    __syncthreads();
    match_column<ROWS>(left_patch, right_patch, x, top, best);
  }
  for (int r = 0; r < ROWS; ++r) {
    if (x < left.width && top + r < left.height)
      shifts[(top + r) * left.width + x] = best[r] % stereo_shifts;
  }
}

inline void set_up_stereo_match(problem& p, size s) {
  const auto width = static_cast<int>(s.x);
  const auto height = static_cast<int>(s.y);
  const auto* right_pixels = p.input<unsigned char>(
      s.x * s.y, [] __device__(index_t i) { return static_cast<unsigned char>(hash(i)); });
  const grey_image right{right_pixels, width, height};
  const auto* left_pixels = p.input<unsigned char>(s.x * s.y, [=] __device__(index_t i) {
    const auto x = static_cast<int>(i % width);
    const auto y = static_cast<int>(i / width);
    return static_cast<unsigned char>(right(x - (x / 19 + y / 11) % stereo_shifts, y));
  });
  const grey_image left{left_pixels, width, height};
  auto* shifts = p.output<unsigned>(s.x * s.y);
  p.expect([=] __device__(index_t i) {
    int best = 0;
    match_column<1>(left, right, static_cast<int>(i % width), static_cast<int>(i / width), &best);
    return best % stereo_shifts;
  });
  // For each shift, a pixel needs one new row of its window, the sum of five rows, and a
  // comparison.
  p.per_item = {stereo_shifts * (3 * stereo_window + 4 + 3), 6};
  const auto kernel =
      make_kernel(blocks<64, 128, 256, 512>(), axis<64, 32, 16>("across"), axis<1, 3, 6>("rows"),
                  axis<1, 0>("direct"), [](auto block, auto across, auto walked, auto direct) {
                    return candidate(stereo_match<block, across, walked, direct>,
                                     threads(across, block / across), per_thread(1, walked));
                  });
  p.launches(kernel, elements(s.x, s.y), left, right, shifts);
}

static const auto stereo_match_entry = add_kernel(
    "stereo_match", set_up_stereo_match, {{157, 101}, {640, 360}, {1242, 750}, {6000, 4000}});

}  // namespace bench::wide
