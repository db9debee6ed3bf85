#pragma once

#include "parts/packs.cuh"
#include "parts/table.cuh"

namespace bench::wide {

struct adam_arrays {
  const float* weights;
  const float* gradients;
  const float* means;
  const float* variances;
  float* out;  ///< the new weights, then means, then variances
  index_t n;   ///< a multiple of 4
};

template <class Real>
__device__ void adam_update(Real& weight, Real gradient, Real& mean, Real& variance) {
  mean += Real{0.125F} * (gradient - mean);
  variance += Real{0.0625F} * (gradient * gradient - variance);
  weight -= Real{0.01F} * mean * rsqrt(variance + Real{1e-4F});
}

/// One step of the Adam optimiser.
template <int BLOCK_SIZE, int WIDTH, int PACKS, bool STREAMING>
__global__ void __launch_bounds__(BLOCK_SIZE) adam_step(adam_arrays arrays) {
  constexpr index_t step = BLOCK_SIZE * WIDTH;
  const index_t first = tile_start(step * PACKS) + threadIdx.x * WIDTH;
  pack<WIDTH> weights[PACKS], gradients[PACKS], means[PACKS], variances[PACKS];
#pragma unroll
  for (int k = 0; k < PACKS; ++k) {
    const index_t i = min(first + k * step, arrays.n - WIDTH);
    weights[k] = load<WIDTH, STREAMING>(arrays.weights + i);
    gradients[k] = load<WIDTH, STREAMING>(arrays.gradients + i);
    means[k] = load<WIDTH, STREAMING>(arrays.means + i);
    variances[k] = load<WIDTH, STREAMING>(arrays.variances + i);
  }
#pragma unroll
  for (int k = 0; k < PACKS; ++k) {
    const index_t i = first + k * step;
    if (i >= arrays.n) return;
    for (int j = 0; j < WIDTH; ++j)
      adam_update(weights[k].at[j], gradients[k].at[j], means[k].at[j], variances[k].at[j]);
    store(arrays.out + i, weights[k]);
    store(arrays.out + arrays.n + i, means[k]);
    store(arrays.out + 2 * arrays.n + i, variances[k]);
  }
}

inline void set_up_adam_step(problem& p, size s) {
  const adam_arrays arrays{p.signed_floats(s.x), p.signed_floats(s.x),     p.signed_floats(s.x),
                           p.random_floats(s.x), p.output<float>(3 * s.x), s.x};
  p.expect([=] __device__(index_t place) {
    const index_t i = place % s.x;
    double state[] = {arrays.weights[i], arrays.means[i], arrays.variances[i]};
    adam_update<double>(state[0], arrays.gradients[i], state[1], state[2]);
    return state[place / s.x];
  });
  p.per_item = {12, 28};
  const auto kernel = make_kernel(
      blocks<64, 128, 256, 512, 1024>(), axis<1, 2, 4>("width"), axis<1, 2, 4>("packs"),
      axis<false, true>("streaming"), [](auto block, auto width, auto packs, auto streaming) {
        return candidate(adam_step<block, width, packs, streaming>, per_thread(width * packs));
      });
  p.launches(kernel, elements(s.x), arrays);
}

static const auto adam_step_entry =
    add_kernel("adam_step", set_up_adam_step, {{50'004}, {600'000}, {4'000'000}, {16'000'000}});

}  // namespace bench::wide
