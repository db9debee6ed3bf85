#pragma once

#include "parts/table.cuh"

namespace bench::wide {

constexpr int distance_k_tile = 16;

struct point_set {
  const float* coordinates;
  unsigned count;
};

/// Copies a slice of the coordinates of POINTS points, with zeros beyond the set.
template <int BLOCK_SIZE, int POINTS, int PITCH>
__device__ void stage_points(float (&tile)[POINTS][PITCH], point_set set, unsigned first,
                             unsigned k0, unsigned dimensions) {
  for (unsigned i = threadIdx.y * blockDim.x + threadIdx.x; i < POINTS * distance_k_tile;
       i += BLOCK_SIZE) {
    const unsigned point = first + i / distance_k_tile;
    const unsigned k = k0 + i % distance_k_tile;
    tile[i / distance_k_tile][i % distance_k_tile] =
        point < set.count && k < dimensions ? set.coordinates[point * dimensions + k] : 0;
  }
}

/// The Manhattan distance from each query to each target.
template <int BLOCK_SIZE, int ACROSS, int ROWS, int COLUMNS, int PADDING>
__global__ void __launch_bounds__(BLOCK_SIZE)
    pairwise_distances(point_set targets, point_set queries, unsigned dimensions, float* out) {
  constexpr int wide = ACROSS * COLUMNS;
  constexpr int high = BLOCK_SIZE / ACROSS * ROWS;
  __shared__ float target_tile[wide][distance_k_tile + PADDING];
  __shared__ float query_tile[high][distance_k_tile + PADDING];
  float totals[ROWS * COLUMNS] = {};
  for (unsigned k0 = 0; k0 < dimensions; k0 += distance_k_tile) {
    stage_points<BLOCK_SIZE>(target_tile, targets, blockIdx.x * wide, k0, dimensions);
    stage_points<BLOCK_SIZE>(query_tile, queries, blockIdx.y * high, k0, dimensions);
    __syncthreads();
#pragma unroll 4
    for (int k = 0; k < distance_k_tile; ++k) {
#pragma unroll
      for (int cell = 0; cell < ROWS * COLUMNS; ++cell) {
        totals[cell] += fabsf(query_tile[threadIdx.y * ROWS + cell / COLUMNS][k] -
                              target_tile[threadIdx.x + cell % COLUMNS * ACROSS][k]);
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (unsigned cell = 0; cell < ROWS * COLUMNS; ++cell) {
    const unsigned query = blockIdx.y * high + threadIdx.y * ROWS + cell / COLUMNS;
    const unsigned target = blockIdx.x * wide + threadIdx.x + cell % COLUMNS * ACROSS;
    if (query < queries.count && target < targets.count)
      out[query * targets.count + target] = totals[cell];
  }
}

/// Targets, queries, then dimensions.
inline void set_up_pairwise_distances(problem& p, size s) {
  const point_set targets{p.random_floats(s.x * s.z), static_cast<unsigned>(s.x)};
  const point_set queries{p.random_floats(s.y * s.z), static_cast<unsigned>(s.y)};
  auto* out = p.output<float>(s.x * s.y);
  p.expect([=] __device__(index_t i) {
    double total = 0;
    for (index_t k = 0; k < s.z; ++k) {
      total += fabs(double{queries.coordinates[i / s.x * s.z + k]} -
                    targets.coordinates[i % s.x * s.z + k]);
    }
    return total;
  });
  const auto dimensions = static_cast<double>(s.z);
  p.per_item = {2 * dimensions, 4 * (1 + dimensions / targets.count + dimensions / queries.count)};
  const auto kernel =
      make_kernel(blocks<64, 128, 256, 512>(), axis<16, 32>("across"), axis<1, 2, 4, 8>("rows"),
                  axis<1, 2, 4, 8>("columns"), axis<0, 1>("padding"),
                  [](auto block, auto across, auto lines, auto columns, auto padding) {
                    return candidate(pairwise_distances<block, across, lines, columns, padding>,
                                     threads(across, block / across), per_thread(columns, lines));
                  });
  p.launches(kernel, elements(s.x, s.y), targets, queries, s.z, out);
}

static const auto pairwise_distances_entry =
    add_kernel("pairwise_distances", set_up_pairwise_distances,
               {{251, 131, 27}, {700, 700, 96}, {20'000, 100, 128}, {4096, 4096, 64}});

}  // namespace bench::wide
