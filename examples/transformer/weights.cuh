#pragma once

#include <cmath>
#include <vector>

#include "../support.hpp"
#include "launches.hpp"

using floats = example::device_array<float>;

static __global__ void fill_randomly(float* out, unsigned count, float mean, float deviation,
                                     unsigned seed) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned bits = i + seed * 0x9E3779B9U;
  for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 16) * 0x45D9F3BU;
  const float uniform = static_cast<float>(bits) * 0x1p-31F - 1;
  if (i < count) out[i] = mean + deviation * sqrtf(3) * uniform;
}

/// Each call gives other values, and each run the same ones.
inline floats random_array(unsigned count, float mean, float deviation) {
  static unsigned seed = 0;
  floats values{count};
  fill_randomly<<<blocks_for(count, 256), 256>>>(values.data(), count, mean, deviation, ++seed);
  return values;
}

/// Scaled so that a product keeps its input's variance.
struct matrix {
  unsigned depth;
  unsigned width;
  floats values = random_array(depth * width, 0, 1 / std::sqrt(static_cast<float>(depth)));
};

struct layer {
  floats attention_norm = random_array(model_width, 1, 0.1F);
  matrix qkv{model_width, qkv_width};
  matrix mix{model_width, model_width};
  floats hidden_norm = random_array(model_width, 1, 0.1F);
  matrix up{model_width, 2 * hidden_width};
  matrix down{hidden_width, model_width};
};

/// The cosines and sines of the rotary embedding.
inline floats rotary_turns(unsigned tokens) {
  std::vector<float> turns;
  for (unsigned token = 0; token < tokens; ++token) {
    for (unsigned i = 0; i < head_size; i += 2) {
      const double angle = token * std::pow(1e-4, static_cast<double>(i) / head_size);
      turns.push_back(static_cast<float>(std::cos(angle)));
      turns.push_back(static_cast<float>(std::sin(angle)));
    }
  }
  return floats{turns};
}
