#pragma once

#include "parts/packs.cuh"
#include "parts/row_reduce.cuh"
#include "parts/table.cuh"

namespace bench::wide {

constexpr int head_size = 64;
constexpr float attention_scale = 0.125F;

/// Each array holds heads × `length` × `head_size`.
struct attention_arrays {
  const float* queries;
  const float* keys;
  const float* contents;
  float* out;
  unsigned length;
};

/// One lane's share of a query: every LANES-th pack of it and of its output so far.
template <int LANES>
struct query_share {
  static constexpr int packs = head_size / 4 / LANES;

  pack<4> query[packs];
  pack<4> output[packs] = {};
  float highest = -INFINITY;
  float total_weight = 0;

  __device__ float score(const float* key) const {
    float partial = 0;
#pragma unroll
    for (int k = 0; k < packs; ++k) {
      const pack<4> part = load<4>(key + k * LANES * 4);
      for (int j = 0; j < 4; ++j) partial += query[k].at[j] * part.at[j];
    }
    return lane_reduce<LANES>(partial) * attention_scale;
  }

  __device__ void rescale(float factor) {
    total_weight *= factor;
#pragma unroll
    for (int k = 0; k < packs * 4; ++k) output[k / 4].at[k % 4] *= factor;
  }

  /// Takes in STEP keys, of which the first `valid` count, with one rescaling.
  template <int STEP>
  __device__ void attend(const float* keys, const float* contents, unsigned valid) {
    float scores[STEP];
    const float earlier = highest;
#pragma unroll
    for (unsigned i = 0; i < STEP; ++i) {
      const float found = score(keys + i * head_size);
      scores[i] = i < valid ? found : -INFINITY;
      highest = fmaxf(highest, scores[i]);
    }
    rescale(__expf(earlier - highest));
#pragma unroll
    for (int i = 0; i < STEP; ++i) {
      const float weight = __expf(scores[i] - highest);
      total_weight += weight;
#pragma unroll
      for (int k = 0; k < packs; ++k) {
        const pack<4> part = load<4>(contents + i * head_size + k * LANES * 4);
        for (int j = 0; j < 4; ++j) output[k].at[j] += weight * part.at[j];
      }
    }
  }
};

/// Self-attention with a running softmax. LANES threads share a query, and the keys pass through
/// shared memory KEY_TILE at a time.
template <int BLOCK_SIZE, int LANES, int KEY_TILE, int STEP>
__global__ void __launch_bounds__(BLOCK_SIZE) attention(attention_arrays arrays) {
  alignas(16) __shared__ float keys[KEY_TILE * head_size];
  alignas(16) __shared__ float contents[KEY_TILE * head_size];
  const unsigned length = arrays.length;
  const unsigned head = blockIdx.y * length * head_size;
  const unsigned query = (blockIdx.x * BLOCK_SIZE + threadIdx.x) / LANES;
  const unsigned lane_start = threadIdx.x % LANES * 4;
  const unsigned mine = head + min(query, length - 1) * head_size + lane_start;
  query_share<LANES> share;
#pragma unroll
  for (int k = 0; k < share.packs; ++k)
    share.query[k] = load<4>(arrays.queries + mine + k * LANES * 4);
  for (unsigned first = 0; first < length; first += KEY_TILE) {
    for (unsigned i = threadIdx.x * 4; i < KEY_TILE * head_size; i += BLOCK_SIZE * 4) {
      const unsigned source = head + min(first * head_size + i, length * head_size - 4);
      store(keys + i, load<4>(arrays.keys + source));
      store(contents + i, load<4>(arrays.contents + source));
    }
    __syncthreads();
    const unsigned valid = min(length - first, unsigned{KEY_TILE});
#pragma unroll 1
    for (unsigned key = 0; key < valid; key += STEP) {
      const unsigned start = key * head_size + lane_start;
      share.template attend<STEP>(keys + start, contents + start, valid - key);
    }
    __syncthreads();
  }
  if (query >= length) return;
  share.rescale(1 / share.total_weight);
#pragma unroll
  for (int k = 0; k < share.packs; ++k) store(arrays.out + mine + k * LANES * 4, share.output[k]);
}

/// The sequence's length, then the heads.
inline void set_up_attention(problem& p, size s) {
  const index_t count = s.x * s.y * head_size;
  const attention_arrays arrays{p.signed_floats(count, 2), p.signed_floats(count, 2),
                                p.signed_floats(count), p.output<float>(count),
                                static_cast<unsigned>(s.x)};
  p.expect_from(s.x * s.y, [=] __device__(index_t query, double* want) {
    double output[head_size] = {};
    double total_weight = 0;
    for (index_t key = query / s.x * s.x; key < (query / s.x + 1) * s.x; ++key) {
      double score = 0;
      for (int k = 0; k < head_size; ++k)
        score += double{arrays.queries[query * head_size + k]} * arrays.keys[key * head_size + k];
      const double weight = exp(score * attention_scale);
      total_weight += weight;
      for (int k = 0; k < head_size; ++k)
        output[k] += weight * arrays.contents[key * head_size + k];
    }
    for (int k = 0; k < head_size; ++k) want[query * head_size + k] = output[k] / total_weight;
  });
  p.per_item = {(4.0 * head_size + 4) * arrays.length, 4 * 4 * head_size};
  const auto kernel = make_kernel(
      blocks<64, 128, 256>(), axis<2, 4, 8, 16>("lanes"), axis<16, 32, 64>("key_tile"),
      axis<1, 2, 4>("key_step"), [](auto block, auto lanes, auto key_tile, auto step) {
        return candidate(attention<block, lanes, key_tile, step>, per_block(block / lanes));
      });
  p.launches(kernel, elements(s.x, s.y), arrays);
}

static const auto attention_entry =
    add_kernel("attention", set_up_attention, {{37, 12}, {197, 12}, {128, 192}, {768, 16}});

}  // namespace bench::wide
