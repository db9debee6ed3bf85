#pragma once

#include "../suite/suite.cuh"

namespace bench {

/// Adds the counts of `groups` × 16 bytes to 256 bins.
template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    byte_histogram(const uint4* in, unsigned* bins, index_t groups) {
  __shared__ unsigned counts[256];
  for (unsigned bin = threadIdx.x; bin < 256; bin += BLOCK_SIZE) counts[bin] = 0;
  __syncthreads();
  for (index_t i = blockfit::global_index(); i < groups; i += blockfit::grid_threads()) {
    const uint4 group = in[i];
    const unsigned words[] = {group.x, group.y, group.z, group.w};
    for (const unsigned word : words) {
      for (int shift = 0; shift < 32; shift += 8) atomicAdd(&counts[(word >> shift) & 255], 1);
    }
  }
  __syncthreads();
  for (unsigned bin = threadIdx.x; bin < 256; bin += BLOCK_SIZE) atomicAdd(&bins[bin], counts[bin]);
}

static const auto byte_histogram_kernel =
    blockfit::make_kernel(all_blocks, [](auto block) { return byte_histogram<block>; });

}  // namespace bench
