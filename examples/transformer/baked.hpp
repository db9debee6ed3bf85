// Written by blockfit-bake. Give a table to make_kernel or make_family, before describe.
// clang-format off
#pragma once
#include <blockfit/baked.hpp>

namespace blockfit_baked {

// attention: kept 3 candidates for 3 problems; worst loss 0.0%.
//   tuned on NVIDIA H100 80GB HBM3, sm_90, 132 SMs
struct attention_results {
  static constexpr int version = 1;
  static constexpr int members = 1;
  // member, block, lanes, queries, keys
  static constexpr long long kept[][5] = {
      {0, 64, 2, 1, 64},  // 1 problem
      {0, 64, 8, 2, 64},  // 1 problem
      {0, 128, 16, 1, 64},  // 1 problem
  };
  // kept, architecture, work, sizes
  static constexpr blockfit::baked_choice choices[] = {
      {2, 90, "elements", 70, 12, 1},
      {1, 90, "elements", 300, 12, 1},
      {0, 90, "elements", 1100, 12, 1},
  };
};

constexpr blockfit::baked_table<attention_results> attention{};

// matmul: kept 6 candidates for 12 problems; worst loss 0.0%.
//   tuned on NVIDIA H100 80GB HBM3, sm_90, 132 SMs
struct matmul_results {
  static constexpr int version = 1;
  static constexpr int members = 1;
  // member, block, across, rows, columns, k_tile
  static constexpr long long kept[][6] = {
      {0, 128, 16, 4, 4, 32},  // 3 problems
      {0, 128, 16, 8, 4, 16},  // 3 problems
      {0, 128, 8, 2, 4, 32},  // 2 problems
      {0, 256, 32, 8, 4, 32},  // 2 problems
      {0, 128, 16, 4, 4, 16},  // 1 problem
      {0, 128, 32, 8, 4, 32},  // 1 problem
  };
  // kept, architecture, work, sizes
  static constexpr blockfit::baked_choice choices[] = {
      {2, 90, "custom", 768, 70, 768},
      {2, 90, "custom", 768, 70, 2048},
      {0, 90, "custom", 2304, 70, 768},
      {0, 90, "custom", 768, 300, 768},
      {5, 90, "custom", 4096, 70, 768},
      {0, 90, "custom", 768, 300, 2048},
      {4, 90, "custom", 2304, 300, 768},
      {3, 90, "custom", 768, 1100, 768},
      {1, 90, "custom", 4096, 300, 768},
      {3, 90, "custom", 768, 1100, 2048},
      {1, 90, "custom", 2304, 1100, 768},
      {1, 90, "custom", 4096, 1100, 768},
  };
};

constexpr blockfit::baked_table<matmul_results> matmul{};

// residual: kept 3 candidates for 3 problems; worst loss 0.0%.
//   tuned on NVIDIA H100 80GB HBM3, sm_90, 132 SMs
struct residual_results {
  static constexpr int version = 1;
  static constexpr int members = 1;
  // member, block, width, packs
  static constexpr long long kept[][4] = {
      {0, 256, 2, 1},  // 1 problem
      {0, 512, 4, 1},  // 1 problem
      {0, 1024, 4, 1},  // 1 problem
  };
  // kept, architecture, work, sizes
  static constexpr blockfit::baked_choice choices[] = {
      {1, 90, "elements", 53760, 1, 1},
      {0, 90, "elements", 230400, 1, 1},
      {2, 90, "elements", 844800, 1, 1},
  };
};

constexpr blockfit::baked_table<residual_results> residual{};

// rms_norm: kept 3 candidates for 3 problems; worst loss 0.0%.
//   tuned on NVIDIA H100 80GB HBM3, sm_90, 132 SMs
struct rms_norm_results {
  static constexpr int version = 1;
  static constexpr int members = 1;
  // member, block, rows, width
  static constexpr long long kept[][4] = {
      {0, 256, 1, 4},  // 1 problem
      {0, 256, 2, 4},  // 1 problem
      {0, 512, 1, 4},  // 1 problem
  };
  // kept, architecture, work, sizes
  static constexpr blockfit::baked_choice choices[] = {
      {0, 90, "rows", 70, 768, 1},
      {2, 90, "rows", 300, 768, 1},
      {1, 90, "rows", 1100, 768, 1},
  };
};

constexpr blockfit::baked_table<rms_norm_results> rms_norm{};

// rotary: kept 3 candidates for 3 problems; worst loss 0.0%.
//   tuned on NVIDIA H100 80GB HBM3, sm_90, 132 SMs
struct rotary_results {
  static constexpr int version = 1;
  static constexpr int members = 1;
  // member, block, width, packs
  static constexpr long long kept[][4] = {
      {0, 256, 2, 1},  // 1 problem
      {0, 512, 2, 1},  // 1 problem
      {0, 1024, 4, 2},  // 1 problem
  };
  // kept, architecture, work, sizes
  static constexpr blockfit::baked_choice choices[] = {
      {0, 90, "elements", 107520, 1, 1},
      {1, 90, "elements", 460800, 1, 1},
      {2, 90, "elements", 1689600, 1, 1},
  };
};

constexpr blockfit::baked_table<rotary_results> rotary{};

// swiglu: kept 2 candidates for 3 problems; worst loss 0.7%.
//   tuned on NVIDIA H100 80GB HBM3, sm_90, 132 SMs
struct swiglu_results {
  static constexpr int version = 1;
  static constexpr int members = 1;
  // member, block, width, packs
  static constexpr long long kept[][4] = {
      {0, 1024, 4, 1},  // 2 problems
      {0, 128, 4, 1},  // 1 problem
  };
  // kept, architecture, work, sizes
  static constexpr blockfit::baked_choice choices[] = {
      {0, 90, "elements", 143360, 1, 1},
      {1, 90, "elements", 614400, 1, 1},
      {0, 90, "elements", 2252800, 1, 1},
  };
};

constexpr blockfit::baked_table<swiglu_results> swiglu{};

}  // namespace blockfit_baked
