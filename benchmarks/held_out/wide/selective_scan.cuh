#pragma once

#include "../../wide/parts/table.cuh"

namespace bench::wide {

/// A state-space layer's inputs. Its sequences are laid out by batch, then step, then channel.
struct state_space_layer {
  static constexpr int states = 16;

  const float* signal;
  const float* intervals;
  const float* decays;   ///< for each channel and state
  const float* writing;  ///< for each batch, step and state
  const float* reading;  ///< likewise
  int channels;
  int steps;
};

/// Neighbouring threads share a channel, and each carries STATES of its states through time.
template <int BLOCK_SIZE, int STATES, int UNROLL>
__global__ void selective_scan(state_space_layer layer, float* __restrict__ out) {
  constexpr int lanes = state_space_layer::states / STATES;
  const auto wanted = static_cast<int>((blockIdx.x * BLOCK_SIZE + threadIdx.x) / lanes);
  const int channel = min(wanted, layer.channels - 1);
  const auto first = static_cast<int>(threadIdx.x % lanes * STATES);
  float rates[STATES];
  float state[STATES] = {};
  for (int k = 0; k < STATES; ++k)
    rates[k] = -fabsf(layer.decays[channel * state_space_layer::states + first + k]);
  const auto start = static_cast<int>(blockIdx.y) * layer.steps;
#pragma unroll UNROLL
  for (int step = start; step < start + layer.steps; ++step) {
    const int i = step * layer.channels + channel;
    const float interval = __ldg(layer.intervals + i);
    const float pushed = interval * __ldg(layer.signal + i);
    float total = 0;
#pragma unroll
    for (int k = 0; k < STATES; ++k) {
      const int j = step * state_space_layer::states + first + k;
      state[k] = __expf(interval * rates[k]) * state[k] + pushed * __ldg(layer.writing + j);
      total += state[k] * __ldg(layer.reading + j);
    }
    for (int offset = lanes / 2; offset > 0; offset /= 2)
      total += __shfl_xor_sync(~0U, total, offset);
    if (first == 0 && wanted == channel) out[i] = total;
  }
}

/// Channels, steps, then the batch.
inline void set_up_selective_scan(problem& p, size s) {
  constexpr int states = state_space_layer::states;
  const index_t n = s.x * s.y * s.z;
  const state_space_layer layer{p.signed_floats(n),
                                p.random_floats(n),
                                p.signed_floats(s.x * states, 4),
                                p.signed_floats(s.y * s.z * states),
                                p.signed_floats(s.y * s.z * states),
                                static_cast<int>(s.x),
                                static_cast<int>(s.y)};
  auto* out = p.output<float>(n);
  p.expect_from(s.x * s.z, [=] __device__(index_t sequence, double* want) {
    const index_t channel = sequence % s.x;
    const index_t start = sequence / s.x * s.y;
    for (int k = 0; k < states; ++k) {
      const double rate = -fabsf(layer.decays[channel * states + k]);
      double state = 0;
      for (index_t step = start; step < start + s.y; ++step) {
        const index_t i = step * s.x + channel;
        const double interval = layer.intervals[i];
        state = exp(interval * rate) * state +
                interval * layer.signal[i] * layer.writing[step * states + k];
        want[i] += state * layer.reading[step * states + k];
      }
    }
  });
  p.tolerance = 2e-3;
  // An item is one channel's whole sequence.
  const auto steps = static_cast<double>(s.y);
  p.per_item = {steps * (1 + 7 * states), steps * (12 + 8 * states / static_cast<double>(s.x)) +
                                              4 * states / static_cast<double>(s.z)};
  const auto kernel =
      make_kernel(blocks<32, 64, 128, 256, 512>(), axis<16, 8, 4, 2, 1>("states"),
                  axis<1, 2, 4>("unroll"), [](auto block, auto carried, auto unroll) {
                    return candidate(selective_scan<block, carried, unroll>,
                                     per_block(block * carried / state_space_layer::states));
                  });
  p.launches(kernel, elements(s.x, s.z), layer, out);
}

static const auto selective_scan_entry =
    add_kernel("selective_scan", set_up_selective_scan,
               {{203, 77, 3}, {1536, 512, 1}, {2048, 256, 12}, {5120, 96, 64}});

}  // namespace bench::wide
