#pragma once

#include "../shape.hpp"
#include "pack.cuh"

/// Calls `visit` with the first index of each of this thread's PACKS packs of WIDTH items.
template <int BLOCK_SIZE, int WIDTH, int PACKS, class Visit>
__device__ void for_each_pack(unsigned count, Visit visit) {
#pragma unroll
  for (unsigned k = 0; k < PACKS; ++k) {
    const unsigned i = ((blockIdx.x * PACKS + k) * BLOCK_SIZE + threadIdx.x) * WIDTH;
    if (i < count) visit(i);
  }
}

/// Turns each pair of a query's or key's items. `turns` has a cosine and a sine for each token and
/// each pair of a head. `count` is the number of items in all queries and keys.
template <int BLOCK_SIZE, int WIDTH, int PACKS>
__global__ void __launch_bounds__(BLOCK_SIZE)
    rotary(float* __restrict__ qkv, const float* __restrict__ turns, unsigned count) {
  for_each_pack<BLOCK_SIZE, WIDTH, PACKS>(count, [&](unsigned i) {
    const unsigned token = i / (2 * model_width);
    float* place = qkv + token * qkv_width + i % (2 * model_width);
    const pack<WIDTH> turn = load<WIDTH>(turns + token * head_size + i % head_size);
    const pack<WIDTH> in = load<WIDTH>(place);
    pack<WIDTH> out;
    for (int j = 0; j < WIDTH; j += 2) {
      out.at[j] = in.at[j] * turn.at[j] - in.at[j + 1] * turn.at[j + 1];
      out.at[j + 1] = in.at[j] * turn.at[j + 1] + in.at[j + 1] * turn.at[j];
    }
    store(place, out);
  });
}

/// A row of `in` holds a token's gates, then the values that they scale. `count` is that of `out`.
template <int BLOCK_SIZE, int WIDTH, int PACKS>
__global__ void __launch_bounds__(BLOCK_SIZE)
    swiglu(const float* __restrict__ in, float* __restrict__ out, unsigned count) {
  for_each_pack<BLOCK_SIZE, WIDTH, PACKS>(count, [&](unsigned i) {
    const float* place = in + i / hidden_width * 2 * hidden_width + i % hidden_width;
    const pack<WIDTH> gates = load<WIDTH>(place);
    pack<WIDTH> items = load<WIDTH>(place + hidden_width);
    for (int j = 0; j < WIDTH; ++j) items.at[j] *= gates.at[j] / (1 + __expf(-gates.at[j]));
    store(out + i, items);
  });
}

template <int BLOCK_SIZE, int WIDTH, int PACKS>
__global__ void __launch_bounds__(BLOCK_SIZE)
    residual(float* __restrict__ state, const float* __restrict__ update, unsigned count) {
  for_each_pack<BLOCK_SIZE, WIDTH, PACKS>(count, [&](unsigned i) {
    pack<WIDTH> items = load<WIDTH>(state + i);
    const pack<WIDTH> changes = load<WIDTH>(update + i);
    for (int j = 0; j < WIDTH; ++j) items.at[j] += changes.at[j];
    store(state + i, items);
  });
}
