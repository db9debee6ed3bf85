#pragma once

#include "parts/table.cuh"
#include "parts/volume.cuh"

namespace bench::wide {

constexpr int wave_radius = 4;

/// Of the eighth-order second derivative.
__device__ inline float wave_weight(int distance) {
  const float weights[] = {-205.0F / 72, 1.6F, -0.2F, 8.0F / 315, -1.0F / 560};
  return weights[distance];
}

/// One step of the acoustic wave equation. A block walks through PLANES planes, with the present
/// one in shared memory and each thread's column in registers.
template <int BLOCK_SIZE, int ACROSS, int PLANES, int UNROLL>
__global__ void __launch_bounds__(BLOCK_SIZE)
    wave_3d(const float* __restrict__ now, const float* __restrict__ past, float* __restrict__ next,
            volume box) {
  constexpr int r = wave_radius;
  constexpr int down = BLOCK_SIZE / ACROSS;
  constexpr int pitch = ACROSS + 2 * r;
  __shared__ float plane[(down + 2 * r) * pitch];
  const auto column = static_cast<int>(threadIdx.x);
  const auto row = static_cast<int>(threadIdx.y);
  const auto left = static_cast<int>(blockIdx.x * ACROSS);
  const auto top = static_cast<int>(blockIdx.y * down);
  const auto front = static_cast<int>(blockIdx.z * PLANES);
  const int x = left + column;
  const int y = top + row;
  const float* centre = plane + (row + r) * pitch + column + r;
  float line[2 * r + 1];
#pragma unroll
  for (int k = 1; k <= 2 * r; ++k) line[k] = now[box.offset(x, y, front + k - r - 1)];
#pragma unroll UNROLL
  for (int z = front; z < min(front + PLANES, box.depth); ++z) {
    for (int k = 0; k < 2 * r; ++k) line[k] = line[k + 1];
    line[2 * r] = now[box.offset(x, y, z + r)];
    const float earlier = past[box.offset(x, y, z)];
    __syncthreads();
    for (int k = row * ACROSS + column; k < (down + 2 * r) * pitch; k += BLOCK_SIZE)
      plane[k] = now[box.offset(left + k % pitch - r, top + k / pitch - r, z)];
    __syncthreads();
    float curvature = 3 * wave_weight(0) * line[r];
#pragma unroll
    for (int d = 1; d <= r; ++d) {
      curvature += wave_weight(d) * (centre[-d] + centre[d] + centre[-d * pitch] +
                                     centre[d * pitch] + line[r - d] + line[r + d]);
    }
    if (x < box.width && y < box.height)
      next[box.offset(x, y, z)] = 2 * line[r] - earlier + 0.125F * curvature;
  }
}

inline void set_up_wave_3d(problem& p, size s) {
  const volume box = volume_of(s);
  const float* now = p.signed_floats(s.x * s.y * s.z);
  const float* past = p.signed_floats(s.x * s.y * s.z);
  auto* next = p.output<float>(s.x * s.y * s.z);
  p.expect([=] __device__(index_t i) {
    double curvature = 3.0 * wave_weight(0) * now[i];
    for (int d = 1; d <= wave_radius; ++d) curvature += wave_weight(d) * box.star_sum(now, i, d);
    return 2.0 * now[i] - past[i] + 0.125 * curvature;
  });
  p.tolerance = 1e-5;
  p.per_item = {33, 12};
  const auto kernel = make_kernel(
      blocks<128, 256, 512, 1024>(), axis<16, 32, 64>("across"), axis<2, 4, 8, 16, 32>("planes"),
      axis<1, 2>("unroll"), [](auto block, auto across, auto planes, auto unroll) {
        return candidate(wave_3d<block, across, planes, unroll>, threads(across, block / across),
                         per_thread(1, 1, planes));
      });
  p.launches(kernel, elements(s.x, s.y, s.z), now, past, next, box);
}

static const auto wave_3d_entry = add_kernel(
    "wave_3d", set_up_wave_3d, {{45, 41, 35}, {96, 96, 96}, {400, 300, 48}, {256, 256, 320}});

}  // namespace bench::wide
