#pragma once

#include "parts/packs.cuh"
#include "parts/table.cuh"

namespace bench::wide {

/// out = a x + b y. A thread loads UNROLL packs of each before it stores any.
template <int BLOCK_SIZE, int WIDTH, int UNROLL, bool STREAMING>
__global__ void __launch_bounds__(BLOCK_SIZE)
    axpby(float a, const float* x, float b, const float* y, float* out, index_t n) {
  constexpr index_t step = BLOCK_SIZE * WIDTH;
  constexpr index_t tile = step * UNROLL;
  index_t start = tile_start(tile);
  for (; start + tile <= n; start += gridDim.x * tile) {
    const index_t first = start + threadIdx.x * WIDTH;
    pack<WIDTH> xs[UNROLL];
    pack<WIDTH> ys[UNROLL];
#pragma unroll
    for (int k = 0; k < UNROLL; ++k) {
      xs[k] = load<WIDTH, STREAMING>(x + first + k * step);
      ys[k] = load<WIDTH, STREAMING>(y + first + k * step);
    }
#pragma unroll
    for (int k = 0; k < UNROLL; ++k) {
      for (int j = 0; j < WIDTH; ++j) xs[k].at[j] = a * xs[k].at[j] + b * ys[k].at[j];
      store(out + first + k * step, xs[k]);
    }
  }
  for (index_t i = start + threadIdx.x; i < n; i += BLOCK_SIZE) out[i] = a * x[i] + b * y[i];
}

inline void set_up_axpby(problem& p, size s) {
  const float* x = p.signed_floats(s.x);
  const float* y = p.signed_floats(s.x);
  auto* out = p.output<float>(s.x);
  p.expect([=] __device__(index_t i) { return 2.0 * x[i] + 3.0 * y[i]; });
  p.per_item = {3, 12};
  const auto kernel = make_kernel(
      blocks<64, 128, 256, 384, 512, 1024>(), axis<1, 2, 4>("width"), axis<1, 2, 4, 8>("unroll"),
      axis<false, true>("streaming"), [](auto block, auto width, auto unroll, auto streaming) {
        return candidate(axpby<block, width, unroll, streaming>, per_thread(width * unroll));
      });
  p.launches(kernel, grid_stride(s.x), 2, x, 3, y, out, s.x);
}

static const auto axpby_entry =
    add_kernel("axpby", set_up_axpby, {{100'003}, {1'500'000}, {8'000'000}, {40'000'000}});

}  // namespace bench::wide
