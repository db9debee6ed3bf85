#include "../suite/suite.cuh"
#include "block_sum.cuh"

// Layers of neural networks, and work on database records.
namespace bench {
using namespace blockfit;

constexpr float drop_rate = 0.1F;

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    dropout_residual(const float2* __restrict__ in, const float2* __restrict__ residual,
                     float2* __restrict__ out, std::uint64_t seed, index_t n) {
  const index_t pair = global_index();
  if (pair * 2 >= n) return;
  const auto dropped = [&](float value, index_t i) {
    return unit_hash(seed + i) < drop_rate ? 0 : value * (1 / (1 - drop_rate));
  };
  const float2 x = in[pair];
  const float2 skip = residual[pair];
  out[pair] = {skip.x + dropped(x.x, pair * 2), skip.y + dropped(x.y, pair * 2 + 1)};
}

void set_up_dropout_residual(problem& p, size s) {
  constexpr std::uint64_t seed = 2024;
  const float* in = p.signed_floats(s.x);
  const float* residual = p.signed_floats(s.x);
  auto* out = p.output<float>(s.x);
  p.expect([=] __device__(index_t i) {
    return residual[i] + (unit_hash(seed + i) < drop_rate ? 0 : in[i] / (1.0 - drop_rate));
  });
  p.per_item = {13, 12};  // 10 operations make the random number
  const auto kernel = make_kernel(
      all_blocks, [](auto block) { return candidate(dropout_residual<block>, per_thread(2)); });
  p.launches(kernel, elements(s.x), reinterpret_cast<const float2*>(in),
             reinterpret_cast<const float2*>(residual), reinterpret_cast<float2*>(out), seed, s.x);
}

/// Each row of `in` holds `length` gates, then `length` values.
template <int BLOCK_SIZE>
__global__ void swiglu(const float* __restrict__ in, float* __restrict__ out, unsigned length) {
  const float* gates = in + 2 * tile_start(length);
  out += tile_start(length);
  for (unsigned k = threadIdx.x; k < length; k += BLOCK_SIZE) {
    out[k] = gates[k] / (1 + expf(-gates[k])) * gates[length + k];
  }
}

void set_up_swiglu(problem& p, size s) {
  const float* in = p.signed_floats(s.x * s.y * 2, 4);
  auto* out = p.output<float>(s.x * s.y);
  p.expect([=] __device__(index_t i) {
    const index_t at = i / s.y * 2 * s.y + i % s.y;
    const double gate = in[at];
    return gate / (1 + exp(-gate)) * in[at + s.y];
  });
  p.per_item = {4, 12};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return swiglu<block>; });
  p.launches(kernel, rows(s.x, s.y), in, out, s.y);
}

/// One pass: each thread rescales its sum whenever its maximum grows.
template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    cross_entropy(const float* logits, const unsigned* labels, float* losses, unsigned classes) {
  logits += tile_start(classes);
  float most = -INFINITY;
  float total = 0;
  for (unsigned k = threadIdx.x; k < classes; k += BLOCK_SIZE) {
    const float next = fmaxf(most, logits[k]);
    total = total * __expf(most - next) + __expf(logits[k] - next);
    most = next;
  }
  const float row_most = block_reduce<BLOCK_SIZE>(most, maximum{}, -INFINITY);
  total = block_reduce<BLOCK_SIZE>(total * __expf(most - row_most));
  if (threadIdx.x == 0) losses[blockIdx.x] = row_most + logf(total) - logits[labels[blockIdx.x]];
}

void set_up_cross_entropy(problem& p, size s) {
  const float* logits = p.signed_floats(s.x * s.y, 6);
  const unsigned* labels = p.random_integers(s.x, static_cast<unsigned>(s.y));
  auto* losses = p.output<float>(s.x);
  p.expect([=] __device__(index_t row) {
    double total = 0;
    for (index_t k = 0; k < s.y; ++k) total += exp(double{logits[row * s.y + k]});
    return log(total) - logits[row * s.y + labels[row]];
  });
  p.per_item = {4, 4 + 8 / static_cast<double>(s.y)};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return cross_entropy<block>; });
  p.launches(kernel, rows(s.x, s.y), logits, labels, losses, s.y);
}

/// To 8 bits, with a scale for each row.
template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    quantize_rows(const float* __restrict__ in, std::int8_t* __restrict__ out,
                  float* __restrict__ scales, unsigned length) {
  in += tile_start(length);
  out += tile_start(length);
  float most = 0;
  for (unsigned k = threadIdx.x; k < length; k += BLOCK_SIZE) most = fmaxf(most, fabsf(in[k]));
  const float scale = 127 / block_reduce<BLOCK_SIZE>(most, maximum{});
  if (threadIdx.x == 0) scales[blockIdx.x] = scale;
  for (unsigned k = threadIdx.x; k < length; k += BLOCK_SIZE) {
    out[k] = static_cast<std::int8_t>(__float2int_rn(in[k] * scale));
  }
}

/// The output is checked as words: the bytes of every row, then the scales.
void set_up_quantize_rows(problem& p, size s) {
  const index_t words = s.x * s.y / 4;
  const float* in = p.signed_floats(s.x * s.y, 3);
  auto* out = p.output<unsigned>(words + s.x);
  p.expect_from(s.x, [=] __device__(index_t row, double* want) {
    float most = 0;
    for (index_t i = row * s.y; i < (row + 1) * s.y; ++i) most = fmaxf(most, fabsf(in[i]));
    const float scale = 127 / most;
    want[words + row] = __float_as_uint(scale);
    for (index_t i = row * s.y; i < (row + 1) * s.y; ++i) {
      want[i / 4] += (static_cast<unsigned>(__float2int_rn(in[i] * scale)) & 255) << (i % 4 * 8);
    }
  });
  p.per_item = {3, 5 + 4 / static_cast<double>(s.y)};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return quantize_rows<block>; });
  p.launches(kernel, rows(s.x, s.y), in, reinterpret_cast<std::int8_t*>(out),
             reinterpret_cast<float*>(out + words), s.y);
}

/// Windows of 3 × 3 at a stride of 2, so the planes of `in` are twice as wide and as high.
template <int BLOCK_SIZE>
__global__ void max_pool(const float* __restrict__ in, float* __restrict__ out, int width,
                         int height) {
  const auto x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const auto y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  if (x >= width || y >= height) return;
  const index_t plane_start = index_t{blockIdx.z} * width * height;
  in += 4 * plane_start;
  float most = -INFINITY;
  for (int row = max(2 * y - 1, 0); row <= 2 * y + 1; ++row) {
    for (int column = max(2 * x - 1, 0); column <= 2 * x + 1; ++column) {
      most = fmaxf(most, in[row * 2 * width + column]);
    }
  }
  out[plane_start + y * width + x] = most;
}

void set_up_max_pool(problem& p, size s) {
  const float* in = p.signed_floats(4 * s.x * s.y * s.z);
  auto* out = p.output<float>(s.x * s.y * s.z);
  p.tolerance = 0;
  p.expect([=] __device__(index_t i) {
    const index_t centre = i / s.x * 4 * s.x + i % s.x * 2;
    float most = -INFINITY;
    for (index_t k = 0; k < 9; ++k) {
      const bool is_outside = (k % 3 == 0 && i % s.x == 0) || (k < 3 && i / s.x % s.y == 0);
      if (!is_outside) most = fmaxf(most, in[centre + (k / 3 - 1) * 2 * s.x + k % 3 - 1]);
    }
    return most;
  });
  p.per_item = {8, 20};
  const auto kernel = make_kernel(
      all_blocks, [](auto block) { return candidate(max_pool<block>, threads(16, block / 16)); });
  p.launches(kernel, elements(s.x, s.y, s.z), in, out, s.x, s.y);
}

constexpr unsigned no_match = ~0U - 1;

/// Probes linearly. A slot holds a key and its value, and the key of an empty one is ~0.
template <int BLOCK_SIZE>
__global__ void hash_join(const uint2* __restrict__ slots, unsigned mask,
                          const unsigned* __restrict__ keys, unsigned* __restrict__ values,
                          index_t n) {
  for (index_t i = global_index(); i < n; i += grid_threads()) {
    const unsigned key = keys[i];
    unsigned place = hash(key) & mask;
    uint2 slot = slots[place];
    while (slot.x != key && slot.x != ~0U) {
      place = (place + 1) & mask;
      slot = slots[place];
    }
    values[i] = slot.x == key ? slot.y : no_match;
  }
}

/// `s.x` probes, of which half match, into a half-full table of `s.y` slots, a power of two.
void set_up_hash_join(problem& p, size s) {
  const auto mask = static_cast<unsigned>(s.y - 1);
  auto* slots = p.input<uint2>(s.y, [] __device__(index_t) { return uint2{~0U, 0}; });
  for_each(s.y / 2, [=] __device__(index_t i) {
    const auto key = static_cast<unsigned>(2 * i);
    unsigned place = hash(key) & mask;
    while (atomicCAS(&slots[place].x, ~0U, key) != ~0U) place = (place + 1) & mask;
    slots[place].y = key / 2;
  });
  const unsigned* keys = p.random_integers(s.x, mask + 1);
  auto* values = p.output<unsigned>(s.x);
  p.expect([=] __device__(index_t i) { return keys[i] % 2 == 0 ? keys[i] / 2 : no_match; });
  // A hash and two probes on average.
  p.per_item = {14, 8 + 2 * 8 * share_touched(s.y, 2 * s.x)};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return hash_join<block>; });
  p.launches(kernel, grid_stride(s.x), slots, mask, keys, values, s.x);
}

/// A record a thread, a byte at a time. Each record is `groups` × 16 bytes.
template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    crc32_records(const unsigned* table, const uint4* records, unsigned groups, unsigned* out,
                  index_t n) {
  __shared__ unsigned remainders[256];
  for (unsigned k = threadIdx.x; k < 256; k += BLOCK_SIZE) remainders[k] = table[k];
  __syncthreads();
  const index_t i = global_index();
  if (i >= n) return;
  unsigned crc = ~0U;
  for (unsigned k = 0; k < groups; ++k) {
    const uint4 group = records[i * groups + k];
    const unsigned words[] = {group.x, group.y, group.z, group.w};
    for (const unsigned word : words) {
      crc ^= word;
      for (int byte = 0; byte < 4; ++byte) crc = remainders[crc & 255] ^ (crc >> 8);
    }
  }
  out[i] = ~crc;
}

__device__ inline unsigned shift_out_byte(unsigned crc) {
  for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ (crc % 2 * 0xEDB88320);
  return crc;
}

/// `s.x` records of `s.y` bytes.
void set_up_crc32_records(problem& p, size s) {
  if (s.y % 16 != 0) throw unsuited_size{};
  const unsigned* table = p.input<unsigned>(
      256, [] __device__(index_t i) { return shift_out_byte(static_cast<unsigned>(i)); });
  const unsigned* words = p.random_integers(s.x * s.y / 4);
  auto* out = p.output<unsigned>(s.x);
  p.expect([=] __device__(index_t i) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(words) + i * s.y;
    unsigned crc = ~0U;
    for (index_t k = 0; k < s.y; ++k) crc = shift_out_byte(crc ^ bytes[k]);
    return ~crc;
  });
  const auto length = static_cast<double>(s.y);
  p.per_item = {3.25 * length, length + 4};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return crc32_records<block>; });
  p.launches(kernel, elements(s.x), table, reinterpret_cast<const uint4*>(words), s.y / 16, out,
             s.x);
}

benchmarks networks_and_records() {
  return {{"dropout_residual",
           set_up_dropout_residual,
           {{24'576}, {393'216}, {3'145'728}, {12'582'912}, {50'331'648}}},
          {"swiglu",
           set_up_swiglu,
           {{8, 11'008}, {512, 1408}, {1024, 2816}, {16'384, 768}, {2048, 14'336}}},
          {"cross_entropy",
           set_up_cross_entropy,
           {{256, 1000}, {32, 50'257}, {8192, 1000}, {100'000, 150}, {2048, 32'000}}},
          {"quantize_rows",
           set_up_quantize_rows,
           {{16, 4096}, {512, 1280}, {2048, 3072}, {131'072, 128}, {10'000, 5120}}},
          {"max_pool",
           set_up_max_pool,
           {{28, 28, 32}, {56, 56, 64}, {13, 13, 8192}, {320, 180, 64}, {56, 56, 4096}}},
          {"hash_join",
           set_up_hash_join,
           {{30'000, 1 << 12},
            {600'000, 1 << 16},
            {6'000'000, 1 << 20},
            {60'000'000, 1 << 18},
            {15'000'000, 1 << 24}}},
          {"crc32_records",
           set_up_crc32_records,
           {{8000, 64}, {120'000, 48}, {40'000, 512}, {1'000'000, 128}, {4'000'000, 64}}}};
}

}  // namespace bench
