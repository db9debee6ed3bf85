#include "../suite/suite.cuh"

// Heavy kernels in which a thread uses each operand that it loads for several items.
namespace bench {
using namespace blockfit;

constexpr int charge_count = 512;
constexpr int potential_points = 4;

/// The potential of point charges on a plane. A thread's points share their distance in y and z.
template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    coulomb_plane(const float4* __restrict__ charges, float* out, unsigned width, unsigned height) {
  const unsigned left = blockIdx.x * 32 * potential_points + threadIdx.x;
  const unsigned y = blockIdx.y * (BLOCK_SIZE / 32) + threadIdx.y;
  if (y >= height) return;
  float sums[potential_points] = {};
  for (int c = 0; c < charge_count; ++c) {
    const float4 charge = charges[c];
    const float dy = static_cast<float>(y) / 1024 - charge.y;
    const float rest = dy * dy + charge.z + 0.1F;
#pragma unroll
    for (unsigned k = 0; k < potential_points; ++k) {
      const float dx = static_cast<float>(left + 32 * k) / 1024 - charge.x;
      sums[k] += charge.w * rsqrtf(dx * dx + rest);
    }
  }
  for (unsigned k = 0; k < potential_points; ++k) {
    if (left + 32 * k < width) out[y * width + left + 32 * k] = sums[k];
  }
}

void set_up_coulomb_plane(problem& p, size s) {
  const auto* charges = reinterpret_cast<const float4*>(p.random_floats(index_t{4} * charge_count));
  auto* out = p.output<float>(s.x * s.y);
  p.expect([=] __device__(index_t i) {
    const index_t line = i / s.x;
    double sum = 0;
    for (int c = 0; c < charge_count; ++c) {
      const double dx = static_cast<double>(i % s.x) / 1024 - charges[c].x;
      const double dy = static_cast<double>(line) / 1024 - charges[c].y;
      sum += charges[c].w / sqrt(dx * dx + dy * dy + charges[c].z + 0.1);
    }
    return sum;
  });
  p.per_item = {7 * charge_count, 4};
  const auto kernel = make_kernel(all_blocks, [](auto block) {
    return candidate(coulomb_plane<block>, threads(32, block / 32), per_thread(potential_points));
  });
  p.launches(kernel, elements(s.x, s.y), charges, out, s.x, s.y);
}

constexpr unsigned known_descriptors = 1024;
constexpr int queries_per_thread = 2;

__device__ inline unsigned differing_bits(const uint4& a, const uint4& b) {
  return static_cast<unsigned>(__popc(a.x ^ b.x) + __popc(a.y ^ b.y) + __popc(a.z ^ b.z) +
                               __popc(a.w ^ b.w));
}

/// The least Hamming distance from each query to a descriptor. A block stages one for each thread.
template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    match_descriptors(const uint4* known, const uint4* queries, unsigned* out, index_t n) {
  __shared__ uint4 staged[BLOCK_SIZE];
  const index_t first = global_index() * queries_per_thread;
  uint4 own[queries_per_thread];
  unsigned least[queries_per_thread];
  for (int k = 0; k < queries_per_thread; ++k) {
    own[k] = queries[min(first + k, n - 1)];
    least[k] = ~0U;
  }
  for (unsigned start = 0; start < known_descriptors; start += BLOCK_SIZE) {
    const unsigned count = min(known_descriptors - start, unsigned{BLOCK_SIZE});
    if (threadIdx.x < count) staged[threadIdx.x] = known[start + threadIdx.x];
    __syncthreads();
    for (unsigned i = 0; i < count; ++i) {
      for (int k = 0; k < queries_per_thread; ++k)
        least[k] = min(least[k], differing_bits(own[k], staged[i]));
    }
    __syncthreads();
  }
  for (int k = 0; k < queries_per_thread; ++k) {
    if (first + k < n) out[first + k] = least[k];
  }
}

void set_up_match_descriptors(problem& p, size s) {
  const auto* known =
      reinterpret_cast<const uint4*>(p.random_integers(index_t{4} * known_descriptors));
  const auto* queries = reinterpret_cast<const uint4*>(p.random_integers(4 * s.x));
  auto* out = p.output<unsigned>(s.x);
  p.expect([=] __device__(index_t i) {
    unsigned least = ~0U;
    for (unsigned k = 0; k < known_descriptors; ++k)
      least = min(least, differing_bits(queries[i], known[k]));
    return least;
  });
  p.per_item = {12 * known_descriptors, 20};
  const auto kernel = make_kernel(all_blocks, [](auto block) {
    return candidate(match_descriptors<block>, per_thread(queries_per_thread));
  });
  p.launches(kernel, elements(s.x), known, queries, out, s.x);
}

benchmarks operand_reuse() {
  return {
      {"coulomb_plane", set_up_coulomb_plane, {{150, 101}, {384, 384}, {1000, 750}, {2048, 1536}}},
      {"match_descriptors", set_up_match_descriptors, {{5001}, {40'000}, {200'000}, {900'000}}}};
}

}  // namespace bench
