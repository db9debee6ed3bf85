// Written by blockfit-bake. Give a table to make_kernel or make_family, before describe.
// clang-format off
#pragma once
#include <blockfit/baked.hpp>

namespace blockfit_baked {

// norm[int]: kept 1 candidate for 1 problem; worst loss 0.0%.
//   tuned on NVIDIA H100 80GB HBM3, sm_90, 132 SMs
// norm: no results for 1 of 2 members, each of which keeps its whole table.
struct norm_results {
  static constexpr int version = 1;
  static constexpr int members = 2;
  // member, block, tile
  static constexpr long long kept[][3] = {
      {1, 256, 2},  // 1 problem
  };
  // kept, architecture, work, sizes
  static constexpr blockfit::baked_choice choices[] = {
      {0, 90, "elements", 4096, 1, 1},
  };
};

constexpr blockfit::baked_table<norm_results> norm{};

// sample: kept 2 candidates for 2 problems; worst loss 0.0%.
//   tuned on NVIDIA H100 80GB HBM3, sm_90, 132 SMs
//   for the tables "sample<_, _, float>(float*)", "sample<_, _, int>(int*)", which share what is kept
struct sample_results {
  static constexpr int version = 1;
  static constexpr int members = 1;
  // member, block, tile
  static constexpr long long kept[][3] = {
      {0, 32, 1},  // 1 problem
      {0, 64, 2},  // 1 problem
  };
  // kept, architecture, work, sizes
  static constexpr blockfit::baked_choice choices[] = {
      {0, 90, "elements", 4096, 1, 1, "sample<_, _, float>(float*)"},
      {1, 90, "elements", 4096, 1, 1, "sample<_, _, int>(int*)"},
  };
};

constexpr blockfit::baked_table<sample_results> sample{};

// test::scale: kept 3 candidates for 1 problem; worst loss 0.0%.
//   tuned on NVIDIA H100 80GB HBM3, sm_90, 132 SMs
struct scale_results {
  static constexpr int version = 1;
  static constexpr int members = 1;
  // member, block, a:b
  static constexpr long long kept[][3] = {
      {0, 96, 1},  // 1 problem
      {0, 96, 2},  // needed
      {0, 256, 2},  // needed
  };
  // kept, architecture, work, sizes
  static constexpr blockfit::baked_choice choices[] = {
      {0, 90, "rows", 600, 1000, 1},
  };
};

constexpr blockfit::baked_table<scale_results> scale{};

}  // namespace blockfit_baked
