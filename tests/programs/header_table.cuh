#pragma once

#include <blockfit/blockfit.hpp>

#ifndef PARTS
#define PARTS 1
#endif

/// Private, so that each file has a kernel of its own as well as a table. Their resources differ
/// too.
template <int BLOCK_SIZE>
static __global__ void partial_sums(int* per_block) {
  __shared__ volatile int parts[PARTS];
  if (threadIdx.x == 0) per_block[blockIdx.x] = parts[PARTS - 1] = 1;
}

static const auto summing = blockfit::make_kernel(blockfit::block_sizes<64, 128, 256, 512>,
                                                  [](auto block) { return partial_sums<block>; });

std::size_t blocks_planned_in_another_file(std::int64_t n);
