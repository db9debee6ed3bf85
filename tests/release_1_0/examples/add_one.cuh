#pragma once

#include <blockfit/blockfit.hpp>

/// It works in place, so a launch that ran twice would show.
template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) add_one(float* data, std::int64_t n) {
  const std::int64_t i = blockfit::global_index();
  if (i < n) data[i] += 1;
}

static const auto kernel = blockfit::make_kernel(blockfit::block_sizes<32, 64, 128, 256, 512, 1024>,
                                                 [](auto block) { return add_one<block>; });
