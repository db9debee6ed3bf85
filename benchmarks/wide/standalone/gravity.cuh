#pragma once

namespace bench::wide {

/// A body is its position, and then its mass.
__device__ inline void add_pull(float3& total, float4 on, float4 from) {
  const float3 apart{from.x - on.x, from.y - on.y, from.z - on.z};
  const float inverse = rsqrtf(0.01F + apart.x * apart.x + apart.y * apart.y + apart.z * apart.z);
  const float strength = from.w * inverse * inverse * inverse;
  total.x += strength * apart.x;
  total.y += strength * apart.y;
  total.z += strength * apart.z;
}

/// Every body's acceleration by all others. A thread takes BODIES of them, and the block's BLOCK_Y
/// rows of threads divide the others among themselves.
template <int BLOCK_X, int BLOCK_Y, int BODIES, int UNROLL>
__global__ void __launch_bounds__(BLOCK_X* BLOCK_Y)
    gravity(const float4* __restrict__ bodies, float3* __restrict__ out, unsigned n) {
  __shared__ float4 tile[BLOCK_Y][BLOCK_X];
  const unsigned first = blockIdx.x * BLOCK_X * BODIES + threadIdx.x;
  float4 mine[BODIES];
  float3 totals[BODIES] = {};
  for (int k = 0; k < BODIES; ++k) mine[k] = bodies[min(first + k * BLOCK_X, n - 1)];
  for (unsigned start = 0; start < n; start += BLOCK_X * BLOCK_Y) {
    const unsigned other = start + threadIdx.y * BLOCK_X + threadIdx.x;
    tile[threadIdx.y][threadIdx.x] = other < n ? bodies[other] : float4{};
    __syncthreads();
#pragma unroll UNROLL
    for (int i = 0; i < BLOCK_X; ++i) {
      for (int k = 0; k < BODIES; ++k) add_pull(totals[k], mine[k], tile[threadIdx.y][i]);
    }
    __syncthreads();
  }
#pragma unroll
  for (int k = 0; k < BODIES; ++k) {
    tile[threadIdx.y][threadIdx.x] = {totals[k].x, totals[k].y, totals[k].z, 0};
    __syncthreads();
    if (threadIdx.y == 0 && first + k * BLOCK_X < n) {
      for (int row = 1; row < BLOCK_Y; ++row) {
        const float4 part = tile[row][threadIdx.x];
        totals[k] = {totals[k].x + part.x, totals[k].y + part.y, totals[k].z + part.z};
      }
      out[first + k * BLOCK_X] = totals[k];
    }
    __syncthreads();
  }
}

}  // namespace bench::wide
