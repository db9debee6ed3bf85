// Written by blockfit-bake. Give a table to make_kernel or make_family, before describe.
// clang-format off
#pragma once
#include <blockfit/baked.hpp>

namespace blockfit_baked {

// attention: kept 3 candidates for 3 problems; worst loss 0.0%.
//   tuned on NVIDIA H100 80GB HBM3, sm_90, 132 SMs
struct attention_results {
  static constexpr int version = 2;
  // name, values
  static constexpr blockfit::baked_axis axes[] = {
      {"block", ""},
      {"lanes", ""},
      {"queries", ""},
      {"keys", ""},
  };
  // place, cases
  static constexpr blockfit::baked_member members[] = {
      {0, ""},
  };
  // member, then its value on each axis
  static constexpr long long kept[][5] = {
      {0, 64, 2, 1, 64},  // 1 problem
      {0, 64, 8, 2, 64},  // 1 problem
      {0, 128, 16, 1, 64},  // 1 problem
  };
  // name, architecture, SMs
  static constexpr blockfit::baked_gpu gpus[] = {
      {"NVIDIA H100 80GB HBM3", 90, 132},
  };
  // member, name, named(), signature
  static constexpr blockfit::baked_name tables[] = {
      {0, "", "", ""},
  };
  // table, GPU, work, the greatest x, y and z, kept, occupancy
  static constexpr blockfit::baked_region regions[] = {
      {0, 0, "elements", 160, blockfit::any_size, blockfit::any_size, 2, 0},  // 128:16:1:64
      {0, 0, "elements", 640, blockfit::any_size, blockfit::any_size, 1, 0},  // 64:8:2:64
      {0, 0, "elements", blockfit::any_size, blockfit::any_size, blockfit::any_size, 0, 0},  // 64:2:1:64
  };
};

constexpr blockfit::baked_table<attention_results> attention{};

// matmul: kept 6 candidates for 12 problems; worst loss 0.0%.
//   tuned on NVIDIA H100 80GB HBM3, sm_90, 132 SMs
struct matmul_results {
  static constexpr int version = 2;
  // name, values
  static constexpr blockfit::baked_axis axes[] = {
      {"block", ""},
      {"across", ""},
      {"rows", ""},
      {"columns", ""},
      {"k_tile", ""},
  };
  // place, cases
  static constexpr blockfit::baked_member members[] = {
      {0, ""},
  };
  // member, then its value on each axis
  static constexpr long long kept[][6] = {
      {0, 128, 16, 4, 4, 32},  // 3 problems
      {0, 128, 16, 8, 4, 16},  // 3 problems
      {0, 128, 8, 2, 4, 32},  // 2 problems
      {0, 256, 32, 8, 4, 32},  // 2 problems
      {0, 128, 16, 4, 4, 16},  // 1 problem
      {0, 128, 32, 8, 4, 32},  // 1 problem
  };
  // name, architecture, SMs
  static constexpr blockfit::baked_gpu gpus[] = {
      {"NVIDIA H100 80GB HBM3", 90, 132},
  };
  // member, name, named(), signature
  static constexpr blockfit::baked_name tables[] = {
      {0, "", "", ""},
  };
  // table, GPU, work, the greatest x, y and z, kept, occupancy
  static constexpr blockfit::baked_region regions[] = {
      {0, 0, "custom", 1536, 80, blockfit::any_size, 2, 0},  // 128:8:2:4:32
      {0, 0, "custom", 3072, 80, blockfit::any_size, 0, 0},  // 128:16:4:4:32
      {0, 0, "custom", blockfit::any_size, 80, blockfit::any_size, 5, 0},  // 128:32:8:4:32
      {0, 0, "custom", 2048, 128, blockfit::any_size, 2, 0},  // 128:8:2:4:32
      {0, 0, "custom", 2048, 512, blockfit::any_size, 0, 0},  // 128:16:4:4:32
      {0, 0, "custom", 2560, 512, blockfit::any_size, 4, 0},  // 128:16:4:4:16
      {0, 0, "custom", 3072, 512, blockfit::any_size, 0, 0},  // 128:16:4:4:32
      {0, 0, "custom", blockfit::any_size, 256, blockfit::any_size, 0, 0},  // 128:16:4:4:32
      {0, 0, "custom", blockfit::any_size, 512, blockfit::any_size, 1, 0},  // 128:16:8:4:16
      {0, 0, "custom", 1024, blockfit::any_size, blockfit::any_size, 3, 0},  // 256:32:8:4:32
      {0, 0, "custom", blockfit::any_size, blockfit::any_size, blockfit::any_size, 1, 0},  // 128:16:8:4:16
  };
};

constexpr blockfit::baked_table<matmul_results> matmul{};

// residual: kept 3 candidates for 3 problems; worst loss 0.0%.
//   tuned on NVIDIA H100 80GB HBM3, sm_90, 132 SMs
struct residual_results {
  static constexpr int version = 2;
  // name, values
  static constexpr blockfit::baked_axis axes[] = {
      {"block", ""},
      {"width", ""},
      {"packs", ""},
  };
  // place, cases
  static constexpr blockfit::baked_member members[] = {
      {0, ""},
  };
  // member, then its value on each axis
  static constexpr long long kept[][4] = {
      {0, 256, 2, 1},  // 1 problem
      {0, 512, 4, 1},  // 1 problem
      {0, 1024, 4, 1},  // 1 problem
  };
  // name, architecture, SMs
  static constexpr blockfit::baked_gpu gpus[] = {
      {"NVIDIA H100 80GB HBM3", 90, 132},
  };
  // member, name, named(), signature
  static constexpr blockfit::baked_name tables[] = {
      {0, "", "", ""},
  };
  // table, GPU, work, the greatest x, y and z, kept, occupancy
  static constexpr blockfit::baked_region regions[] = {
      {0, 0, "elements", 98304, blockfit::any_size, blockfit::any_size, 1, 0},  // 512:4:1
      {0, 0, "elements", 524288, blockfit::any_size, blockfit::any_size, 0, 0},  // 256:2:1
      {0, 0, "elements", blockfit::any_size, blockfit::any_size, blockfit::any_size, 2, 0},  // 1024:4:1
  };
};

constexpr blockfit::baked_table<residual_results> residual{};

// rms_norm: kept 3 candidates for 3 problems; worst loss 0.0%.
//   tuned on NVIDIA H100 80GB HBM3, sm_90, 132 SMs
struct rms_norm_results {
  static constexpr int version = 2;
  // name, values
  static constexpr blockfit::baked_axis axes[] = {
      {"block", ""},
      {"rows", ""},
      {"width", ""},
  };
  // place, cases
  static constexpr blockfit::baked_member members[] = {
      {0, ""},
  };
  // member, then its value on each axis
  static constexpr long long kept[][4] = {
      {0, 256, 1, 4},  // 1 problem
      {0, 256, 2, 4},  // 1 problem
      {0, 512, 1, 4},  // 1 problem
  };
  // name, architecture, SMs
  static constexpr blockfit::baked_gpu gpus[] = {
      {"NVIDIA H100 80GB HBM3", 90, 132},
  };
  // member, name, named(), signature
  static constexpr blockfit::baked_name tables[] = {
      {0, "", "", ""},
  };
  // table, GPU, work, the greatest x, y and z, kept, occupancy
  static constexpr blockfit::baked_region regions[] = {
      {0, 0, "rows", 256, blockfit::any_size, blockfit::any_size, 0, 0},  // 256:1:4
      {0, 0, "rows", 384, blockfit::any_size, blockfit::any_size, 2, 0},  // 512:1:4
      {0, 0, "rows", 640, blockfit::any_size, blockfit::any_size, 0, 0},  // 256:1:4
      {0, 0, "rows", blockfit::any_size, blockfit::any_size, blockfit::any_size, 1, 0},  // 256:2:4
  };
};

constexpr blockfit::baked_table<rms_norm_results> rms_norm{};

// rotary: kept 3 candidates for 3 problems; worst loss 0.0%.
//   tuned on NVIDIA H100 80GB HBM3, sm_90, 132 SMs
struct rotary_results {
  static constexpr int version = 2;
  // name, values
  static constexpr blockfit::baked_axis axes[] = {
      {"block", ""},
      {"width", ""},
      {"packs", ""},
  };
  // place, cases
  static constexpr blockfit::baked_member members[] = {
      {0, ""},
  };
  // member, then its value on each axis
  static constexpr long long kept[][4] = {
      {0, 256, 2, 1},  // 1 problem
      {0, 512, 2, 1},  // 1 problem
      {0, 1024, 4, 2},  // 1 problem
  };
  // name, architecture, SMs
  static constexpr blockfit::baked_gpu gpus[] = {
      {"NVIDIA H100 80GB HBM3", 90, 132},
  };
  // member, name, named(), signature
  static constexpr blockfit::baked_name tables[] = {
      {0, "", "", ""},
  };
  // table, GPU, work, the greatest x, y and z, kept, occupancy
  static constexpr blockfit::baked_region regions[] = {
      {0, 0, "elements", 262144, blockfit::any_size, blockfit::any_size, 0, 0},  // 256:2:1
      {0, 0, "elements", 786432, blockfit::any_size, blockfit::any_size, 1, 0},  // 512:2:1
      {0, 0, "elements", blockfit::any_size, blockfit::any_size, blockfit::any_size, 2, 0},  // 1024:4:2
  };
};

constexpr blockfit::baked_table<rotary_results> rotary{};

// swiglu: kept 2 candidates for 3 problems; worst loss 0.7%.
//   tuned on NVIDIA H100 80GB HBM3, sm_90, 132 SMs
struct swiglu_results {
  static constexpr int version = 2;
  // name, values
  static constexpr blockfit::baked_axis axes[] = {
      {"block", ""},
      {"width", ""},
      {"packs", ""},
  };
  // place, cases
  static constexpr blockfit::baked_member members[] = {
      {0, ""},
  };
  // member, then its value on each axis
  static constexpr long long kept[][4] = {
      {0, 1024, 4, 1},  // 2 problems
      {0, 128, 4, 1},  // 1 problem
  };
  // name, architecture, SMs
  static constexpr blockfit::baked_gpu gpus[] = {
      {"NVIDIA H100 80GB HBM3", 90, 132},
  };
  // member, name, named(), signature
  static constexpr blockfit::baked_name tables[] = {
      {0, "", "", ""},
  };
  // table, GPU, work, the greatest x, y and z, kept, occupancy
  static constexpr blockfit::baked_region regions[] = {
      {0, 0, "elements", 327680, blockfit::any_size, blockfit::any_size, 0, 0},  // 1024:4:1
      {0, 0, "elements", 786432, blockfit::any_size, blockfit::any_size, 1, 0},  // 128:4:1
      {0, 0, "elements", blockfit::any_size, blockfit::any_size, blockfit::any_size, 0, 0},  // 1024:4:1
  };
};

constexpr blockfit::baked_table<swiglu_results> swiglu{};

// cached_attention: no results, so it keeps its whole table.
constexpr blockfit::baked_table<blockfit::not_tuned> cached_attention{};

}  // namespace blockfit_baked
