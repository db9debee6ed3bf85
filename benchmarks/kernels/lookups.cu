#include "../suite/suite.cuh"

namespace bench {
using namespace blockfit;

constexpr unsigned table_entries = 2048;

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    shared_lookup(const float* table, const unsigned* keys, float* out, index_t n) {
  __shared__ float copy[table_entries];
  for (unsigned k = threadIdx.x; k < table_entries; k += BLOCK_SIZE) copy[k] = table[k];
  __syncthreads();
  index_t i = tile_start(index_t{BLOCK_SIZE} * 4) + threadIdx.x;
  for (int item = 0; item < 4 && i < n; ++item, i += BLOCK_SIZE) out[i] = copy[keys[i]];
}

template <int BLOCK_SIZE>
__global__ void gather(const float* table, const unsigned* keys, float* out, index_t n) {
  const index_t i = global_index();
  if (i < n) out[i] = table[keys[i]];
}

using lookup_kernel = kernel_handle<const float*, const unsigned*, float*, index_t>;

void set_up_lookup(problem& p, const lookup_kernel& kernel, index_t n, index_t entries) {
  const float* table = p.random_floats(entries);
  const unsigned* keys = p.random_integers(n, static_cast<unsigned>(entries));
  auto* out = p.output<float>(n);
  p.expect([=] __device__(index_t i) { return table[keys[i]]; });
  p.per_item = {0, 8 + 4 * share_touched(entries, n)};
  p.launches(kernel, elements(n), table, keys, out, n);
}

void set_up_shared_lookup(problem& p, size s) {
  const auto kernel = make_kernel(
      all_blocks, [](auto block) { return candidate(shared_lookup<block>, per_thread(4)); });
  set_up_lookup(p, kernel, s.x, table_entries);
}

void set_up_gather(problem& p, size s) {
  set_up_lookup(p, make_kernel(all_blocks, [](auto block) { return gather<block>; }), s.x, s.x);
}

template <int BLOCK_SIZE>
__global__ void binary_search(const unsigned* sorted, unsigned count, const unsigned* keys,
                              unsigned* places, index_t n) {
  const index_t i = global_index();
  if (i >= n) return;
  unsigned low = 0;
  for (unsigned high = count; low < high;) {
    const unsigned middle = (low + high) / 2;
    if (sorted[middle] < keys[i]) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  places[i] = low;
}

void set_up_binary_search(problem& p, size s) {
  constexpr unsigned count = 1'000'000;
  const unsigned* sorted =
      p.input<unsigned>(count, [] __device__(index_t i) { return static_cast<unsigned>(3 * i); });
  const unsigned* keys = p.random_integers(s.x, 3 * count);
  auto* places = p.output<unsigned>(s.x);
  p.expect([=] __device__(index_t i) { return (keys[i] + 2) / 3; });
  // 20 steps of an add, a halving and a comparison. The searches read at most the whole table.
  p.per_item = {20 * 3, 8 + 4 * fmin(20, count / static_cast<double>(s.x))};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return binary_search<block>; });
  p.launches(kernel, elements(s.x), sorted, count, keys, places, s.x);
}

__device__ inline float nearest_distance(float4 point, const float4* centres, unsigned count) {
  float nearest = INFINITY;
  for (unsigned k = 0; k < count; ++k) {
    const float4 d{point.x - centres[k].x, point.y - centres[k].y, point.z - centres[k].z,
                   point.w - centres[k].w};
    nearest = fminf(nearest, d.x * d.x + d.y * d.y + d.z * d.z + d.w * d.w);
  }
  return nearest;
}

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    nearest_centre(const float4* points, const float4* centres, unsigned count, float* out,
                   index_t n) {
  auto* copy = dynamic_shared<float4>();
  for (unsigned k = threadIdx.x; k < count; k += BLOCK_SIZE) copy[k] = centres[k];
  __syncthreads();
  const index_t i = global_index();
  if (i < n) out[i] = nearest_distance(points[i], copy, count);
}

void set_up_nearest_centre(problem& p, size s) {
  const auto* points = reinterpret_cast<const float4*>(p.random_floats(s.x * 4));
  const auto* centres = reinterpret_cast<const float4*>(p.random_floats(s.y * 4));
  const auto count = static_cast<unsigned>(s.y);
  auto* out = p.output<float>(s.x);
  p.expect([=] __device__(index_t i) { return nearest_distance(points[i], centres, count); });
  p.per_item = {12 * static_cast<double>(s.y),
                20 + 16 * static_cast<double>(s.y) / static_cast<double>(s.x)};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return nearest_centre<block>; });
  p.launches(kernel, elements(s.x).dynamic_shared(count * sizeof(float4)), points, centres, count,
             out, s.x);
}

benchmarks lookups() {
  return {{"shared_lookup", set_up_shared_lookup, array_sizes()},
          {"gather", set_up_gather, array_sizes()},
          {"binary_search", set_up_binary_search, {{20'000}, {160'000}, {2'000'000}, {24'000'000}}},
          {"nearest_centre",
           set_up_nearest_centre,
           {{12'000, 256}, {200'000, 1024}, {2'000'000, 64}, {12'000'000, 128}}}};
}

}  // namespace bench
