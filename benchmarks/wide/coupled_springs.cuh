#pragma once

#include "parts/table.cuh"

namespace bench::wide {

constexpr int spring_masses = 20;
constexpr int spring_steps = 24;

/// Steps a ring of masses, which starts at rest, and returns a weighted sum of their places.
template <class Real, int UNROLL>
__device__ Real ring_after_steps(const float* places, index_t stride) {
  Real x[spring_masses];
  Real v[spring_masses] = {};
#pragma unroll
  for (int i = 0; i < spring_masses; ++i) x[i] = places[i * stride];
#pragma unroll UNROLL
  for (int step = 0; step < spring_steps; ++step) {
#pragma unroll
    for (int i = 0; i < spring_masses; ++i) {
      const Real pull =
          x[(i + 1) % spring_masses] + x[(i + spring_masses - 1) % spring_masses] - 2 * x[i];
      v[i] += (pull - x[i] * x[i] * x[i]) / 32;
    }
#pragma unroll
    for (int i = 0; i < spring_masses; ++i) x[i] += v[i] / 32;
  }
  Real sum = 0;
#pragma unroll
  for (int i = 0; i < spring_masses; ++i) sum += x[i] / static_cast<Real>(1 << i % 4);
  return sum;
}

/// A thread for each ring. Asking for many resident threads takes its registers away, and
/// unrolling all the steps outgrows the instruction cache.
template <int BLOCK_SIZE, int RESIDENT_THREADS, int UNROLL>
__global__ void __launch_bounds__(BLOCK_SIZE, RESIDENT_THREADS / BLOCK_SIZE)
    coupled_springs(const float* places, float* out, index_t n) {
  const index_t i = global_index();
  if (i < n) out[i] = ring_after_steps<float, UNROLL>(places + i, n);
}

inline void set_up_coupled_springs(problem& p, size s) {
  const float* places = p.signed_floats(s.x * spring_masses);
  auto* out = p.output<float>(s.x);
  p.expect([=] __device__(index_t i) { return ring_after_steps<double, 1>(places + i, s.x); });
  p.per_item = {11 * spring_masses * spring_steps, 4 * (spring_masses + 1)};
  const auto kernel =
      make_kernel(blocks<64, 128, 256, 512>(), axis<512, 1024, 1536, 2048>("resident"),
                  axis<1, 4, 24>("unroll"), [](auto block, auto resident, auto unroll) {
                    return coupled_springs<block, resident, unroll>;
                  });
  p.launches(kernel, elements(s.x), places, out, s.x);
}

static const auto coupled_springs_entry = add_kernel("coupled_springs", set_up_coupled_springs,
                                                     {{6001}, {60'000}, {400'000}, {2'000'000}});

}  // namespace bench::wide
