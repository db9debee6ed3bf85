#pragma once

#include "parts/table.cuh"

namespace bench::wide {

constexpr int probe_atoms = 8;
constexpr int site_atoms = 160;

/// The energy of a small molecule at each of many offsets from a site. What depends on a pair of
/// atoms alone is worked out once for a thread's POSES offsets.
template <int BLOCK_SIZE, int POSES, int UNROLL>
__global__ void __launch_bounds__(BLOCK_SIZE)
    probe_energy(const float4* __restrict__ probe, const float4* __restrict__ site,
                 const float4* __restrict__ offsets, float* out, index_t n) {
  const index_t first = tile_start(index_t{BLOCK_SIZE} * POSES) + threadIdx.x;
  float4 own[POSES];
  float energies[POSES] = {};
#pragma unroll
  for (index_t k = 0; k < POSES; ++k) own[k] = offsets[min(first + k * BLOCK_SIZE, n - 1)];
#pragma unroll 1
  for (int i = 0; i < probe_atoms; ++i) {
    const float4 a = probe[i];
#pragma unroll UNROLL
    for (int j = 0; j < site_atoms; ++j) {
      const float4 b = site[j];
      const float radius = sqrtf(a.w * b.w);
      const float strength = expf(-fabsf(a.w - b.w)) / (1 + a.w + b.w);
#pragma unroll
      for (int k = 0; k < POSES; ++k) {
        const float dx = a.x - b.x + own[k].x;
        const float dy = a.y - b.y + own[k].y;
        const float dz = a.z - b.z + own[k].z;
        const float gap = __fsqrt_rn(dx * dx + dy * dy + dz * dz) - radius;
        energies[k] += strength * (gap < 0 ? 1 - gap : __fdividef(1, 1 + gap * gap));
      }
    }
  }
#pragma unroll
  for (index_t k = 0; k < POSES; ++k) {
    if (first + k * BLOCK_SIZE < n) out[first + k * BLOCK_SIZE] = energies[k];
  }
}

inline void set_up_probe_energy(problem& p, size s) {
  const auto atoms = [&](index_t count) {
    return reinterpret_cast<const float4*>(p.random_floats(4 * count));
  };
  const float4* probe = atoms(probe_atoms);
  const float4* site = atoms(site_atoms);
  const float4* offsets = atoms(s.x);
  auto* out = p.output<float>(s.x);
  p.expect([=] __device__(index_t pose) {
    double energy = 0;
    for (int pair = 0; pair < probe_atoms * site_atoms; ++pair) {
      const float4 a = probe[pair / site_atoms];
      const float4 b = site[pair % site_atoms];
      const float4 by = offsets[pose];
      const double gap =
          norm3d(double{a.x} - b.x + by.x, double{a.y} - b.y + by.y, double{a.z} - b.z + by.z) -
          sqrt(double{a.w} * b.w);
      energy += exp(-fabs(double{a.w} - b.w)) / (1.0 + a.w + b.w) *
                (gap < 0 ? 1 - gap : 1 / (1 + gap * gap));
    }
    return energy;
  });
  p.tolerance = 1e-3;
  p.per_item = {26 * probe_atoms * site_atoms, 20};
  const auto kernel =
      make_kernel(blocks<32, 64, 128, 256, 512>(), axis<1, 2, 4, 8, 16>("poses"),
                  axis<1, 4>("unroll"), [](auto block, auto poses, auto unroll) {
                    return candidate(probe_energy<block, poses, unroll>, per_thread(poses));
                  });
  p.launches(kernel, elements(s.x), probe, site, offsets, out, s.x);
}

static const auto probe_energy_entry =
    add_kernel("probe_energy", set_up_probe_energy, {{9001}, {65'536}, {200'000}, {600'000}});

}  // namespace bench::wide
