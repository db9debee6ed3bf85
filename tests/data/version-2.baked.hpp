// Written by blockfit-bake. Give a table to make_kernel or make_family, before describe.
// clang-format off
#pragma once
#include <blockfit/baked.hpp>

namespace blockfit_baked {

// clear[float]: kept 2 candidates for 2 problems; worst loss 0.0%.
//   tuned on NVIDIA H100 80GB HBM3, sm_90, 132 SMs
// clear: no results for 1 of 2 members, each of which keeps its whole table.
struct clear_results {
  static constexpr int version = 2;
  // name, values
  static constexpr blockfit::baked_axis axes[] = {
      {"block", "64,256"},
      {"tile", "1,2"},
  };
  // place, cases
  static constexpr blockfit::baked_member members[] = {
      {0, "float"},
  };
  // member, then its value on each axis
  static constexpr long long kept[][3] = {
      {0, 64, 1},  // 1 problem
      {0, 256, 2},  // 1 problem
  };
  // name, architecture, SMs
  static constexpr blockfit::baked_gpu gpus[] = {
      {"NVIDIA H100 80GB HBM3", 90, 132},
  };
  // member, name, named(), signature
  static constexpr blockfit::baked_name tables[] = {
      {0, "", "", ""},
  };
  // table, GPU, work, the greatest x, y and z, kept, occupancy, perhaps dynamic bytes
  static constexpr blockfit::baked_region regions[] = {
      {0, 0, "elements", 131072, blockfit::any_size, blockfit::any_size, 0, 100},  // 64:1
      {0, 0, "elements", blockfit::any_size, blockfit::any_size, blockfit::any_size, 1, 100},  // 256:2
  };
};

constexpr blockfit::baked_table<clear_results> clear{};

}  // namespace blockfit_baked
