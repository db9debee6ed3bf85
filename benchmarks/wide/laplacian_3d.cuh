#pragma once

#include "parts/table.cuh"
#include "parts/volume.cuh"

namespace bench::wide {

/// The seven-point Laplacian. A thread walks through PLANES planes, and keeps three in registers.
template <int BLOCK_SIZE, int ACROSS, int PLANES, int UNROLL>
__global__ void __launch_bounds__(BLOCK_SIZE)
    laplacian_3d(const float* __restrict__ in, float* __restrict__ out, volume box) {
  const auto x = static_cast<int>(blockIdx.x * ACROSS + threadIdx.x);
  const auto y = static_cast<int>(blockIdx.y * (BLOCK_SIZE / ACROSS) + threadIdx.y);
  const auto front = static_cast<int>(blockIdx.z * PLANES);
  if (x >= box.width || y >= box.height) return;
  float before = in[box.offset(x, y, front - 1)];
  float here = in[box.offset(x, y, front)];
#pragma unroll UNROLL
  for (int k = 0; k < PLANES; ++k) {
    const int z = front + k;
    const float after = in[box.offset(x, y, z + 1)];
    const float sides = in[box.offset(x - 1, y, z)] + in[box.offset(x + 1, y, z)] +
                        in[box.offset(x, y - 1, z)] + in[box.offset(x, y + 1, z)];
    if (z < box.depth) out[box.offset(x, y, z)] = sides + before + after - 6 * here;
    before = here;
    here = after;
  }
}

inline void set_up_laplacian_3d(problem& p, size s) {
  const volume box = volume_of(s);
  const float* in = p.random_floats(s.x * s.y * s.z);
  auto* out = p.output<float>(s.x * s.y * s.z);
  p.expect([=] __device__(index_t i) { return box.star_sum(in, i, 1) - 6.0 * in[i]; });
  p.per_item = {7, 8};
  const auto kernel = make_kernel(
      blocks<64, 128, 256, 512>(), axis<16, 32, 64>("across"), axis<1, 2, 4, 8, 16, 32>("planes"),
      axis<1, 4>("unroll"), [](auto block, auto across, auto planes, auto unroll) {
        if constexpr (unroll > planes) {
          return skip;
        } else {
          return candidate(laplacian_3d<block, across, planes, unroll>,
                           threads(across, block / across), per_thread(1, 1, planes));
        }
      });
  p.launches(kernel, elements(s.x, s.y, s.z), in, out, box);
}

static const auto laplacian_3d_entry =
    add_kernel("laplacian_3d", set_up_laplacian_3d,
               {{51, 45, 37}, {128, 128, 128}, {500, 500, 40}, {320, 320, 384}});

}  // namespace bench::wide
