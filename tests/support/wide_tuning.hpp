#pragma once

#include <cstdlib>
#include <set>

#include "fake_tuning.hpp"

namespace test {

/// 120 candidates that the model cannot tell apart but by block size. Time grows with the steps
/// from 64:4:5, which is the table's 29th.
struct wide_tuning : tuning {
  wide_tuning(std::initializer_list<const char*> ids = {"h100-sxm"}) : tuning{ids} {
    duration_ns = ns_of;
  }

  static double ns_of(const launch_record& each) {
    const auto index = static_cast<int>(each.index);
    const auto steps = index / 30 + std::abs(index / 6 % 5 - 4) + std::abs(index % 6 - 4);
    return 1e5 * (1 + 0.1 * steps);
  }

  /// A kernel takes BLOCKFIT_TUNE when it is first declared, so a child needs other variants.
  template <int FIRST_VARIANT = 0>
  static scale_kernel declare() {
    using blockfit::values;
    return fake_kernel(
        blockfit::block_sizes<64, 128, 256, 512>, values<0, 1, 2, 3, 4>, values<1, 2, 3, 4, 5, 6>,
        [](auto block, auto a, auto b) { return scale<block, FIRST_VARIANT + 8 * a + b>; });
  }

  std::size_t candidates_launched() const {
    std::set<std::size_t> indices;
    for (const launch_record& each : launches) indices.insert(each.index);
    return indices.size();
  }

  scale_kernel wide_kernel = declare();
  scale_tuner wide = blockfit::tuner(wide_kernel);
};

}  // namespace test
