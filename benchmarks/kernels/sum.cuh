#pragma once

#include "../suite/suite.cuh"
#include "block_sum.cuh"

namespace bench {

/// Adds `quads` × 4 floats into `*total`.
template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) sum(const float4* in, float* total, index_t quads) {
  float partial = 0;
#pragma unroll 4
  for (index_t i = blockfit::global_index(); i < quads; i += blockfit::grid_threads()) {
    const float4 v = in[i];
    partial += (v.x + v.y) + (v.z + v.w);
  }
  partial = block_reduce<BLOCK_SIZE>(partial);
  if (threadIdx.x == 0) atomicAdd(total, partial);
}

static const auto sum_kernel =
    blockfit::make_kernel(all_blocks, [](auto block) { return sum<block>; });

}  // namespace bench
