#pragma once

#include <blockfit/blockfit.hpp>

// Kernels with known resources, for the tests that read them live, offline and from files.
namespace sample {

/// 40 + 8 × BLOCK_SIZE shared bytes.
template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) linear(double* out) {
  __shared__ double tile[BLOCK_SIZE + 5];
  tile[threadIdx.x + 5] = out[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = tile[BLOCK_SIZE + 4 - threadIdx.x];
}

/// 4,000 local bytes at every size.
template <int BLOCK_SIZE>
__global__ void indexed_array(int* out) {
  int table[1000];
  for (int k = 0; k < 1000; ++k) table[k] = out[k];
  out[threadIdx.x] = table[out[0] % 1000] + BLOCK_SIZE;
}

constexpr int ring_cells = 150;

/// Holds all its cells in registers, where it may. The result is a whole number at any size.
__host__ __device__ inline unsigned ring_sum(unsigned seed) {
  unsigned cells[ring_cells];
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
  for (unsigned k = 0; k < ring_cells; ++k) cells[k] = seed * (k + 1);
  for (unsigned step = 0; step < 2 + seed % 2; ++step) {
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
    for (int k = 0; k < ring_cells; ++k)
      cells[k] += cells[(k + 1) % ring_cells] * cells[(k + 7) % ring_cells];
  }
  return cells[0] + cells[ring_cells - 1];
}

/// About 160 registers, and no launch bound.
template <int BLOCK_SIZE>
__global__ void many_registers(unsigned* out, unsigned n) {
  const unsigned i = blockIdx.x * BLOCK_SIZE + threadIdx.x;
  if (i < n) out[i] = ring_sum(i);
}

/// The same under a bound, where it spills.
template <int BLOCK_SIZE, int MIN_BLOCKS>
__global__ void __launch_bounds__(BLOCK_SIZE, MIN_BLOCKS) bounded(unsigned* out, unsigned n) {
  const unsigned i = blockIdx.x * BLOCK_SIZE + threadIdx.x;
  if (i < n) out[i] = ring_sum(i);
}

/// The calculator assumes one barrier, and this has sixteen.
template <int BLOCK_SIZE>
__global__ void named_barriers(int* out) {
  asm volatile("bar.sync 15;");
  out[threadIdx.x] = BLOCK_SIZE;
}

}  // namespace sample
