#pragma once

#include "parts/packs.cuh"
#include "parts/table.cuh"

namespace bench::wide {

/// One explicit step of diffusion, with insulated edges. A thread walks down ROWS rows of one pack,
/// and keeps three of them in registers. `width` is a multiple of 4.
template <int BLOCK_SIZE, int ACROSS, int WIDTH, int ROWS>
__global__ void __launch_bounds__(BLOCK_SIZE)
    heat_2d(const float* __restrict__ in, float* __restrict__ out, int width, int height) {
  const auto x = static_cast<int>((blockIdx.x * ACROSS + threadIdx.x) * WIDTH);
  const auto top = static_cast<int>((blockIdx.y * (BLOCK_SIZE / ACROSS) + threadIdx.y) * ROWS);
  if (x >= width || top >= height) return;
  pack<WIDTH> above = load<WIDTH>(in + max(top - 1, 0) * width + x);
  pack<WIDTH> here = load<WIDTH>(in + top * width + x);
#pragma unroll
  for (int k = 0; k < ROWS; ++k) {
    const int y = min(top + k, height - 1);
    const pack<WIDTH> below = load<WIDTH>(in + min(y + 1, height - 1) * width + x);
    float line[WIDTH + 2];
    line[0] = in[y * width + max(x - 1, 0)];
    line[WIDTH + 1] = in[y * width + min(x + WIDTH, width - 1)];
    for (int j = 0; j < WIDTH; ++j) line[j + 1] = here.at[j];
    pack<WIDTH> next;
    for (int j = 0; j < WIDTH; ++j)
      next.at[j] = 0.5F * here.at[j] + 0.125F * (line[j] + line[j + 2] + above.at[j] + below.at[j]);
    if (top + k < height) store(out + y * width + x, next);
    above = here;
    here = below;
  }
}

inline void set_up_heat_2d(problem& p, size s) {
  const float* in = p.random_floats(s.x * s.y);
  auto* out = p.output<float>(s.x * s.y);
  p.expect([=] __device__(index_t i) {
    const index_t x = i % s.x;
    const index_t y = i / s.x;
    return 0.5 * in[i] + 0.125 * (double{in[x > 0 ? i - 1 : i]} + in[x + 1 < s.x ? i + 1 : i] +
                                  in[y > 0 ? i - s.x : i] + in[y + 1 < s.y ? i + s.x : i]);
  });
  p.per_item = {6, 8};
  const auto kernel = make_kernel(
      blocks<64, 128, 256, 512, 1024>(), axis<8, 16, 32, 64, 128>("across"), axis<1, 2, 4>("width"),
      axis<1, 2, 4, 8>("rows"), [](auto block, auto across, auto width, auto walked) {
        if constexpr (across > block) {
          return skip;
        } else {
          return candidate(heat_2d<block, across, width, walked>, threads(across, block / across),
                           per_thread(width, walked));
        }
      });
  p.launches(kernel, elements(s.x, s.y), in, out, s.x, s.y);
}

static const auto heat_2d_entry =
    add_kernel("heat_2d", set_up_heat_2d, {{404, 301}, {1920, 1080}, {600, 16'000}, {8192, 4096}});

}  // namespace bench::wide
