#pragma once

namespace bench::large {

/// Adjacent floats that one instruction loads or stores.
template <int COUNT>
struct alignas(COUNT * sizeof(float)) pack {
  float items[COUNT];
};

template <int COUNT>
__device__ pack<COUNT>& pack_at(float* address) {  // NOLINT(readability-non-const-parameter)
  return *reinterpret_cast<pack<COUNT>*>(address);
}

/// A thread's share of a WIDTH × HEIGHT tile, on its way from global to shared memory.
template <int WIDTH, int HEIGHT, int THREADS, int VECTOR>
struct tile_share {
  static constexpr int count = WIDTH * HEIGHT / (THREADS * VECTOR);
  pack<VECTOR> packs[count];

  static __device__ unsigned place(int k) {
    return (k * THREADS + threadIdx.y * blockDim.x + threadIdx.x) * VECTOR;
  }

  __device__ void load(const float* corner, unsigned pitch) {
#pragma unroll
    for (int k = 0; k < count; ++k) {
      const float* address = corner + (place(k) / WIDTH * pitch + place(k) % WIDTH);
      packs[k] = *reinterpret_cast<const pack<VECTOR>*>(address);
    }
  }

  __device__ void store(float* tile) const {
#pragma unroll
    for (int k = 0; k < count; ++k) pack_at<VECTOR>(tile + place(k)) = packs[k];
  }

  __device__ void store_transposed(float* tile, unsigned pitch) const {
#pragma unroll
    for (int k = 0; k < count * VECTOR; ++k) {
      const unsigned first = place(k / VECTOR);
      tile[(first % WIDTH + k % VECTOR) * pitch + first / WIDTH] =
          packs[k / VECTOR].items[k % VECTOR];
    }
  }
};

/// A thread's COUNT items of a tile's row or column. They lie in runs of up to four, and the runs
/// of the THREADS threads take turns.
template <int COUNT, int THREADS>
struct strip {
  static constexpr int run = COUNT < 4 ? COUNT : 4;
  pack<run> runs[COUNT / run];

  static __device__ unsigned place(int k, unsigned thread) {
    return (k / run * THREADS + thread) * run + k % run;
  }

  __device__ float& operator[](int k) { return runs[k / run].items[k % run]; }

  __device__ void load(float* line, unsigned thread) {
#pragma unroll
    for (int k = 0; k < COUNT; k += run) runs[k / run] = pack_at<run>(line + place(k, thread));
  }

  __device__ void store(float* line, unsigned thread) const {
#pragma unroll
    for (int k = 0; k < COUNT; k += run) pack_at<run>(line + place(k, thread)) = runs[k / run];
  }
};

/// c = a b, in row-major order. The block's tile must divide c, and DEPTH must divide `depth`.
/// A thread sums COLUMNS × ROWS of c. With two STAGES, it loads the next tiles meanwhile.
template <int BLOCK_X, int BLOCK_Y, int COLUMNS, int ROWS, int DEPTH, int VECTOR, int PADDING,
          int STAGES, int UNROLL>
__global__ void __launch_bounds__(BLOCK_X* BLOCK_Y)
    gemm(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c,
         unsigned width, unsigned depth) {
  constexpr int tile_x = BLOCK_X * COLUMNS;
  constexpr int tile_y = BLOCK_Y * ROWS;
  constexpr int a_pitch = tile_y + PADDING;
  alignas(16) __shared__ float a_tiles[STAGES][DEPTH * a_pitch];
  alignas(16) __shared__ float b_tiles[STAGES][DEPTH * tile_x];
  tile_share<DEPTH, tile_y, BLOCK_X * BLOCK_Y, VECTOR> a_share;
  tile_share<tile_x, DEPTH, BLOCK_X * BLOCK_Y, VECTOR> b_share;
  const auto load = [&](unsigned start) {
    a_share.load(a + blockIdx.y * tile_y * depth + start, depth);
    b_share.load(b + start * width + blockIdx.x * tile_x, width);
  };

  strip<COLUMNS, BLOCK_X> totals[ROWS] = {};
  strip<COLUMNS, BLOCK_X> b_row;
  strip<ROWS, BLOCK_Y> a_column;
  if constexpr (STAGES == 2) load(0);
#pragma unroll 1
  for (unsigned start = 0; start < depth; start += DEPTH) {
    const unsigned stage = start / DEPTH % STAGES;
    if constexpr (STAGES == 1) {
      load(start);
      __syncthreads();
    }
    a_share.store_transposed(a_tiles[stage], a_pitch);
    b_share.store(b_tiles[stage]);
    __syncthreads();
    if (STAGES == 2 && start + DEPTH < depth) load(start + DEPTH);
#pragma unroll UNROLL
    for (int step = 0; step < DEPTH; ++step) {
      a_column.load(a_tiles[stage] + step * a_pitch, threadIdx.y);
      b_row.load(b_tiles[stage] + step * tile_x, threadIdx.x);
#pragma unroll
      for (int k = 0; k < ROWS * COLUMNS; ++k)
        totals[k / COLUMNS][k % COLUMNS] += a_column[k / COLUMNS] * b_row[k % COLUMNS];
    }
  }
#pragma unroll
  for (int row = 0; row < ROWS; ++row) {
    const unsigned y = blockIdx.y * tile_y + a_column.place(row, threadIdx.y);
    totals[row].store(c + y * width + blockIdx.x * tile_x, threadIdx.x);
  }
}

}  // namespace bench::large
