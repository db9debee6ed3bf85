#pragma once

#include <blockfit/family.hpp>

#ifndef LIBRARY_MARK
#define LIBRARY_MARK 1
#endif

template <int BLOCK_SIZE, int MARK>
__global__ void add_mark(int* total) {
  if (blockfit::global_index() == 0) atomicAdd(total, MARK);
}

/// One name in every file and library that includes this.
inline const auto marker = blockfit::make_kernel(
    blockfit::block_sizes<64, 256>, [](auto block) { return add_mark<block, LIBRARY_MARK>; });

inline const auto markers =
    blockfit::make_family(blockfit::types<int, char>, blockfit::block_sizes<64>,
                          [](auto, auto block) { return add_mark<block, LIBRARY_MARK>; });

/// It needs the opt-in, which fails if it is made on one file's copy of the kernel and launched on
/// another's.
inline blockfit::work large_work() { return blockfit::elements(1).dynamic_shared(60'000); }
