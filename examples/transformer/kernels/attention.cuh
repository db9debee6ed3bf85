#pragma once

#include "../shape.hpp"
#include "lane_sum.cuh"
#include "pack.cuh"

/// One thread's part of one query, and of its running softmax. LANES threads share a query.
template <int LANES>
struct query_part {
  static constexpr int packs = head_size / 4 / LANES;
  static constexpr unsigned keys_per_step = 4;

  pack<4> query[packs];
  pack<4> total[packs] = {};
  float peak = -1e30F;
  float weight_sum = 0;

  __device__ static unsigned column(unsigned part) {
    return (part * LANES + threadIdx.x % LANES) * 4;
  }

  /// Takes in the next `keys_per_step` keys, of which this query may see the first `visible`.
  __device__ void attend(const float (*keys)[head_size], const float (*values)[head_size],
                         int visible) {
    float scores[keys_per_step];
    float new_peak = peak;
#pragma unroll
    for (unsigned k = 0; k < keys_per_step; ++k) {
      float dot = 0;
#pragma unroll
      for (unsigned part = 0; part < packs; ++part) {
        const pack<4> key = load<4>(&keys[k][column(part)]);
        for (int j = 0; j < 4; ++j) dot += query[part].at[j] * key.at[j];
      }
      dot = lane_sum<LANES>(dot) * rsqrtf(head_size);
      scores[k] = static_cast<int>(k) < visible ? dot : -1e30F;
      new_peak = fmaxf(new_peak, scores[k]);
    }
    scale(__expf(peak - new_peak));
    peak = new_peak;
#pragma unroll
    for (unsigned k = 0; k < keys_per_step; ++k) {
      const float weight = __expf(scores[k] - peak);
      weight_sum += weight;
#pragma unroll
      for (unsigned part = 0; part < packs; ++part) {
        const pack<4> value = load<4>(&values[k][column(part)]);
        for (int j = 0; j < 4; ++j) total[part].at[j] += weight * value.at[j];
      }
    }
  }

  __device__ void scale(float factor) {
    weight_sum *= factor;
#pragma unroll
    for (pack<4>& items : total) {
      for (float& item : items.at) item *= factor;
    }
  }
};

/// Causal attention for the head `blockIdx.y`. Each group of LANES threads takes QUERIES queries,
/// and the block stages KEYS keys at a time.
template <int BLOCK_SIZE, int LANES, int QUERIES, int KEYS>
__global__ void __launch_bounds__(BLOCK_SIZE)
    attention(const float* __restrict__ qkv, float* __restrict__ out, unsigned tokens) {
  using query = query_part<LANES>;
  constexpr unsigned tile = BLOCK_SIZE / LANES * QUERIES;
  __shared__ __align__(16) float keys[KEYS][head_size];
  __shared__ __align__(16) float values[KEYS][head_size];
  // The last queries see the most keys, so they start first.
  const unsigned block_start = (gridDim.x - 1 - blockIdx.x) * tile;
  const unsigned block_end = min(block_start + tile, tokens);
  const unsigned mine = block_start + threadIdx.x / LANES * QUERIES;
  const auto read = [&](unsigned token, unsigned column) {
    return load<4>(qkv + min(token, tokens - 1) * qkv_width + blockIdx.y * head_size + column);
  };

  query queries[QUERIES];
#pragma unroll
  for (unsigned q = 0; q < QUERIES; ++q) {
#pragma unroll
    for (unsigned part = 0; part < query::packs; ++part)
      queries[q].query[part] = read(mine + q, query::column(part));
  }

  for (unsigned first = 0; first < block_end; first += KEYS) {
#pragma unroll 4
    for (unsigned i = threadIdx.x * 4; i < KEYS * head_size; i += BLOCK_SIZE * 4) {
      const unsigned k = i / head_size;
      const unsigned column = i % head_size;
      store(&keys[k][column], read(first + k, model_width + column));
      store(&values[k][column], read(first + k, 2 * model_width + column));
    }
    __syncthreads();
    for (unsigned k = 0; k < KEYS && first + k < block_end; k += query::keys_per_step) {
#pragma unroll
      for (unsigned q = 0; q < QUERIES; ++q)
        queries[q].attend(keys + k, values + k, static_cast<int>(mine + q + 1 - first - k));
    }
    __syncthreads();
  }

#pragma unroll
  for (unsigned q = 0; q < QUERIES; ++q) {
    if (mine + q >= tokens) return;
    queries[q].scale(1 / queries[q].weight_sum);
    float* head = out + (mine + q) * model_width + blockIdx.y * head_size;
#pragma unroll
    for (unsigned part = 0; part < query::packs; ++part)
      store(head + query::column(part), queries[q].total[part]);
  }
}
