#pragma once

#include "attention.cuh"

/// Attention for the newest token of the sequence `blockIdx.y`, in the head `blockIdx.x`. It first
/// adds that token's key and value to the cache, at `*position`. Groups of LANES threads divide the
/// keys among them, and their partial softmaxes are merged at the end.
template <int BLOCK_SIZE, int LANES>
__global__ void __launch_bounds__(BLOCK_SIZE)
    cached_attention(const float* __restrict__ qkv, sequence_cache* caches,
                     const unsigned* __restrict__ position, float* __restrict__ out) {
  using query = query_part<LANES>;
  constexpr unsigned groups = BLOCK_SIZE / LANES;
  static_assert(BLOCK_SIZE >= head_size && context_length % query::keys_per_step == 0);
  __shared__ __align__(16) float totals[groups][head_size];
  __shared__ float peaks[groups];
  __shared__ float weight_sums[groups];
  const unsigned group = threadIdx.x / LANES;
  const unsigned newest = *position;
  const float* token = qkv + blockIdx.y * qkv_width + blockIdx.x * head_size;
  auto& keys = caches[blockIdx.y].keys[blockIdx.x];
  auto& values = caches[blockIdx.y].values[blockIdx.x];

  if (threadIdx.x < head_size) {
    keys[newest][threadIdx.x] = token[model_width + threadIdx.x];
    values[newest][threadIdx.x] = token[2 * model_width + threadIdx.x];
  }
  query mine;
#pragma unroll
  for (unsigned part = 0; part < query::packs; ++part)
    mine.query[part] = load<4>(token + query::column(part));
  __syncthreads();

  // All groups run equally often, because the lanes' sums need whole warps.
  for (unsigned first = 0; first <= newest; first += groups * query::keys_per_step) {
    const unsigned k = first + group * query::keys_per_step;
    const unsigned row = min(k, context_length - query::keys_per_step);
    mine.attend(keys + row, values + row, static_cast<int>(newest + 1 - k));
  }
#pragma unroll
  for (unsigned part = 0; part < query::packs; ++part)
    store(&totals[group][query::column(part)], mine.total[part]);
  if (threadIdx.x % LANES == 0) {
    peaks[group] = mine.peak;
    weight_sums[group] = mine.weight_sum;
  }
  __syncthreads();

  if (threadIdx.x >= head_size) return;
  float peak = peaks[0];
  for (const float each : peaks) peak = fmaxf(peak, each);
  float total = 0;
  float weight_sum = 0;
  for (unsigned each = 0; each < groups; ++each) {
    const float factor = __expf(peaks[each] - peak);
    total += factor * totals[each][threadIdx.x];
    weight_sum += factor * weight_sums[each];
  }
  out[blockIdx.y * model_width + blockIdx.x * head_size + threadIdx.x] = total / weight_sum;
}
