#pragma once

#include "../../wide/parts/table.cuh"

namespace bench::wide {

/// Weights of 4 bits, offset by 8, with one scale for each group of a row.
struct int4_matrix {
  static constexpr int group = 128;

  const unsigned* words;
  const float* scales;
  int height;
  int length;  ///< a multiple of `group`
};

template <int WORDS>
struct alignas(4 * WORDS) int4_chunk {
  unsigned words[WORDS];
};

template <int WORDS>
__device__ float int4_dot(int4_chunk<WORDS> chunk, const float* inputs) {
  float total = 0;
#pragma unroll
  for (int k = 0; k < 8 * WORDS; ++k)
    total += (static_cast<float>((chunk.words[k / 8] >> (k % 8 * 4)) & 15) - 8) * inputs[k];
  return total;
}

/// Every thread works on all ROWS rows of its block, so that they share its loads of the vector.
template <int BLOCK_SIZE, int ROWS, int LOAD_BYTES>
__global__ void __launch_bounds__(BLOCK_SIZE)
    int4_gemv(int4_matrix matrix, const float4* __restrict__ vector, float* __restrict__ out) {
  constexpr int span = 2 * LOAD_BYTES;
  const auto* chunks = reinterpret_cast<const int4_chunk<LOAD_BYTES / 4>*>(matrix.words);
  const auto top = static_cast<int>(blockIdx.x * ROWS);
  float totals[ROWS] = {};
  for (unsigned k = threadIdx.x * span; k < static_cast<unsigned>(matrix.length);
       k += BLOCK_SIZE * span) {
    float inputs[span];
#pragma unroll
    for (int j = 0; j < span; j += 4) {
      const float4 four = vector[(k + j) / 4];
      inputs[j] = four.x;
      inputs[j + 1] = four.y;
      inputs[j + 2] = four.z;
      inputs[j + 3] = four.w;
    }
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
      const unsigned weight = min(top + r, matrix.height - 1) * matrix.length + k;
      totals[r] +=
          matrix.scales[weight / int4_matrix::group] * int4_dot(chunks[weight / span], inputs);
    }
  }
  __shared__ float of_warps[BLOCK_SIZE / 32][ROWS];
#pragma unroll
  for (int r = 0; r < ROWS; ++r) {
    for (int offset = 16; offset > 0; offset /= 2)
      totals[r] += __shfl_down_sync(~0U, totals[r], offset);
    if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32][r] = totals[r];
  }
  __syncthreads();
  const auto r = static_cast<int>(threadIdx.x);
  if (r >= ROWS || top + r >= matrix.height) return;
  float total = 0;
  for (const auto& of_warp : of_warps) total += of_warp[r];
  out[top + r] = total;
}

inline void set_up_int4_gemv(problem& p, size s) {
  if (s.y % int4_matrix::group != 0) throw unsuited_size{};
  const int4_matrix matrix{p.random_integers(s.x * s.y / 8),
                           p.signed_floats(s.x * s.y / int4_matrix::group, 0.01F),
                           static_cast<int>(s.x), static_cast<int>(s.y)};
  const float* vector = p.signed_floats(s.y);
  auto* out = p.output<float>(s.x);
  p.expect([=] __device__(index_t row) {
    double total = 0;
    for (index_t k = 0; k < s.y; ++k) {
      const index_t i = row * s.y + k;
      const double level = (matrix.words[i / 8] >> (i % 8 * 4)) & 15;
      total += (level - 8) * matrix.scales[i / int4_matrix::group] * vector[k];
    }
    return total;
  });
  p.per_item = {5, 0.5 + 4.0 / int4_matrix::group + 4 / static_cast<double>(s.x) +
                       4 / static_cast<double>(s.y)};
  const auto kernel =
      make_kernel(blocks<32, 64, 128, 256, 512>(), axis<1, 2, 4, 8>("rows"),
                  axis<16, 8, 4>("load_bytes"), [](auto block, auto together, auto bytes) {
                    return candidate(int4_gemv<block, together, bytes>,
                                     per_thread(2 * bytes * together), rows_per_block(together));
                  });
  p.launches(kernel, rows(s.x, s.y), matrix, reinterpret_cast<const float4*>(vector), out);
}

static const auto int4_gemv_entry =
    add_kernel("int4_gemv", set_up_int4_gemv,
               {{203, 1408}, {4096, 4096}, {4096, 14'336}, {150'000, 896}, {28'672, 16'384}});

}  // namespace bench::wide
