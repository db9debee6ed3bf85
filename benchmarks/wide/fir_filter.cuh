#pragma once

#include "parts/table.cuh"

namespace bench::wide {

constexpr int fir_taps = 128;

/// `in` has `fir_taps` more samples than `out`. A thread makes OUTPUTS adjacent ones, and holds in
/// registers the samples that STEP taps need.
template <int BLOCK_SIZE, int OUTPUTS, int STEP>
__global__ void __launch_bounds__(BLOCK_SIZE)
    fir_filter(const float* __restrict__ in, const float* __restrict__ taps,
               float* __restrict__ out, index_t n) {
  constexpr unsigned tile = BLOCK_SIZE * OUTPUTS;
  __shared__ float samples[tile + fir_taps];
  __shared__ float weights[fir_taps];
  const index_t first = tile_start(tile);
  for (unsigned k = threadIdx.x; k < tile + fir_taps; k += BLOCK_SIZE)
    samples[k] = in[min(first + k, n + fir_taps - 1)];
  for (unsigned k = threadIdx.x; k < fir_taps; k += BLOCK_SIZE) weights[k] = taps[k];
  __syncthreads();

  float* mine = samples + threadIdx.x * OUTPUTS;
  float totals[OUTPUTS] = {};
#pragma unroll 1
  for (int tap = 0; tap < fir_taps; tap += STEP) {
    float window[OUTPUTS + STEP - 1];
#pragma unroll
    for (int k = 0; k < OUTPUTS + STEP - 1; ++k) window[k] = mine[tap + k];
#pragma unroll
    for (int k = 0; k < STEP; ++k) {
      for (int j = 0; j < OUTPUTS; ++j) totals[j] += weights[tap + k] * window[k + j];
    }
  }
  __syncthreads();
  for (int j = 0; j < OUTPUTS; ++j) mine[j] = totals[j];
  __syncthreads();
  for (unsigned k = threadIdx.x; k < tile && first + k < n; k += BLOCK_SIZE)
    out[first + k] = samples[k];
}

inline void set_up_fir_filter(problem& p, size s) {
  const float* in = p.signed_floats(s.x + fir_taps);
  const float* taps = p.signed_floats(fir_taps);
  auto* out = p.output<float>(s.x);
  p.expect([=] __device__(index_t i) {
    double total = 0;
    for (int k = 0; k < fir_taps; ++k) total += double{taps[k]} * in[i + k];
    return total;
  });
  p.per_item = {2 * fir_taps, 8};
  const auto kernel =
      make_kernel(blocks<32, 64, 128, 256, 512>(), axis<1, 2, 3, 5, 8, 11>("outputs"),
                  axis<4, 8, 16, 32>("tap_step"), [](auto block, auto outputs, auto step) {
                    return candidate(fir_filter<block, outputs, step>, per_thread(outputs));
                  });
  p.launches(kernel, elements(s.x), in, taps, out, s.x);
}

static const auto fir_filter_entry =
    add_kernel("fir_filter", set_up_fir_filter, {{48'001}, {700'000}, {4'000'000}, {20'000'000}});

}  // namespace bench::wide
