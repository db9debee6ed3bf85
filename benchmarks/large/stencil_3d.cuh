#pragma once

namespace bench::large {

constexpr int stencil_radius = 4;

/// Of the eighth-order Laplacian, for the six points at that distance, or for the centre.
__device__ constexpr float stencil_weight(int distance) {
  constexpr float weights[] = {-205.0F / 24, 8.0F / 5, -1.0F / 5, 8.0F / 315, -1.0F / 560};
  return weights[distance];
}

/// The Laplacian at one point, from its plane and from the values that surround it along z.
__device__ inline float laplacian(const float* centre, int pitch, const float* along_z) {
  float total = stencil_weight(0) * along_z[0];
#pragma unroll
  for (int d = 1; d <= stencil_radius; ++d) {
    total += stencil_weight(d) * (centre[-d] + centre[d] + centre[-d * pitch] + centre[d * pitch] +
                                  along_z[-d] + along_z[d]);
  }
  return total;
}

/// A 25-point stencil. `in` is 8 larger than `out` in each dimension, and the block's tile must
/// divide `out`.
///
/// A thread walks COLUMNS × ROWS points through PLANES planes, with their neighbours along z in
/// registers. The block keeps the plane in shared memory unless BUFFERS is 0, and a second buffer
/// saves a barrier. STREAMING stores ask the cache not to keep the output.
template <int BLOCK_X, int BLOCK_Y, int COLUMNS, int ROWS, int PLANES, int BUFFERS, int UNROLL,
          int MIN_BLOCKS, int STREAMING>
__global__ void __launch_bounds__(BLOCK_X* BLOCK_Y, MIN_BLOCKS)
    stencil_3d(const float* __restrict__ in, float* __restrict__ out, int width, int height) {
  constexpr int halo = 2 * stencil_radius;
  constexpr int points = COLUMNS * ROWS;
  constexpr int span = BLOCK_X * COLUMNS + halo;
  constexpr int tile_floats = span * (BLOCK_Y * ROWS + halo);
  const int pitch = width + halo;
  const int plane_floats = pitch * (height + halo);
  const int left = static_cast<int>(blockIdx.x) * BLOCK_X * COLUMNS;
  const int top = static_cast<int>(blockIdx.y) * BLOCK_Y * ROWS;
  const int front = static_cast<int>(blockIdx.z) * PLANES;
  const auto offset = [x = static_cast<int>(threadIdx.x), y = static_cast<int>(threadIdx.y)](
                          int point, int row_floats) {
    return (y * ROWS + point / COLUMNS) * row_floats + x + point % COLUMNS * BLOCK_X;
  };
  const auto inner_offset = [&](int point, int row_floats) {
    return offset(point, row_floats) + stencil_radius * (row_floats + 1);
  };
  in += (front + stencil_radius) * plane_floats + top * pitch + left;
  out += (front * height + top) * width + left;

  float along_z[points][halo + 1];
#pragma unroll
  for (int k = 0; k < points * halo; ++k) {
    along_z[k / halo][k % halo + 1] =
        in[(k % halo - stencil_radius) * plane_floats + inner_offset(k / halo, pitch)];
  }
#pragma unroll UNROLL
  for (int z = 0; z < PLANES; ++z, in += plane_floats, out += width * height) {
#pragma unroll
    for (int point = 0; point < points; ++point) {
#pragma unroll
      for (int k = 0; k < halo; ++k) along_z[point][k] = along_z[point][k + 1];
      along_z[point][halo] = in[stencil_radius * plane_floats + inner_offset(point, pitch)];
    }
    const float* plane = in;
    const int row_floats = BUFFERS > 0 ? span : pitch;
    if constexpr (BUFFERS > 0) {
      __shared__ float tiles[BUFFERS][tile_floats];
      if constexpr (BUFFERS == 1) __syncthreads();
#pragma unroll 4
      for (unsigned k = threadIdx.y * BLOCK_X + threadIdx.x; k < tile_floats;
           k += BLOCK_X * BLOCK_Y)
        tiles[z % BUFFERS][k] = in[k / span * pitch + k % span];
      __syncthreads();
      plane = tiles[z % BUFFERS];
    }
#pragma unroll
    for (int point = 0; point < points; ++point) {
      const float result = laplacian(plane + inner_offset(point, row_floats), row_floats,
                                     along_z[point] + stencil_radius);
      float* const place = out + offset(point, width);
      if constexpr (STREAMING) {
        // This is __stcs, which Clang lacks.
        asm("st.global.cs.f32 [%0], %1;" ::"l"(place), "f"(result) : "memory");
      } else {
        *place = result;
      }
    }
  }
}

}  // namespace bench::large
