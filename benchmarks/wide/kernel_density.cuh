#pragma once

#include "parts/table.cuh"

namespace bench::wide {

constexpr int density_samples = 2048;

/// A Cauchy kernel's density at each point. The samples pass through shared memory, STAGED at a
/// time, and each serves a thread's POINTS points. Staging many only costs occupancy.
template <int BLOCK_SIZE, int POINTS, int STAGED>
__global__ void __launch_bounds__(BLOCK_SIZE)
    kernel_density(const float4* samples, const float2* points, float* out, index_t n) {
  __shared__ float4 staged[STAGED];
  const index_t first = global_index() * POINTS;
  float2 own[POINTS];
  float sums[POINTS] = {};
  for (int k = 0; k < POINTS; ++k) own[k] = points[min(first + k, n - 1)];
  for (unsigned start = 0; start < density_samples; start += STAGED) {
    for (unsigned i = threadIdx.x; i < STAGED; i += BLOCK_SIZE) staged[i] = samples[start + i];
    __syncthreads();
#pragma unroll 4
    for (int i = 0; i < STAGED; ++i) {
      const float4 sample = staged[i];
      for (int k = 0; k < POINTS; ++k) {
        const float dx = own[k].x - sample.x;
        const float dy = own[k].y - sample.y;
        sums[k] += __fdividef(sample.w, 1 + sample.z * (dx * dx + dy * dy));
      }
    }
    __syncthreads();
  }
  for (int k = 0; k < POINTS; ++k) {
    if (first + k < n) out[first + k] = sums[k];
  }
}

inline void set_up_kernel_density(problem& p, size s) {
  const auto* samples =
      reinterpret_cast<const float4*>(p.random_floats(index_t{4} * density_samples));
  const auto* points = reinterpret_cast<const float2*>(p.random_floats(2 * s.x));
  auto* out = p.output<float>(s.x);
  p.expect([=] __device__(index_t i) {
    double sum = 0;
    for (int k = 0; k < density_samples; ++k) {
      const double dx = double{points[i].x} - samples[k].x;
      const double dy = double{points[i].y} - samples[k].y;
      sum += samples[k].w / (1 + samples[k].z * (dx * dx + dy * dy));
    }
    return sum;
  });
  p.tolerance = 1e-3;
  p.per_item = {9 * density_samples, 12};
  const auto kernel =
      make_kernel(blocks<64, 128, 256, 512>(), axis<1, 2, 4, 8>("points"),
                  axis<128, 512, 2048>("staged"), [](auto block, auto each, auto staged) {
                    return candidate(kernel_density<block, each, staged>, per_thread(each));
                  });
  p.launches(kernel, elements(s.x), samples, points, out, s.x);
}

static const auto kernel_density_entry =
    add_kernel("kernel_density", set_up_kernel_density, {{7003}, {50'000}, {250'000}, {1'000'000}});

}  // namespace bench::wide
