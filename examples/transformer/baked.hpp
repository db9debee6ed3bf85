// Written by blockfit-bake. Give a table to make_kernel or make_family, before describe.
// clang-format off
#pragma once
#include <blockfit/baked.hpp>

namespace blockfit_baked {

// attention: kept 7 candidates for 3 problems; worst loss 0.0%.
//   tuned on NVIDIA H100 80GB HBM3, sm_90, 132 SMs
struct attention_results {
  static constexpr int version = 2;
  static constexpr int start = 0;
  // name, values
  static constexpr blockfit::baked_axis axes[] = {
      {"block", "64,128,256"},
      {"lanes", "2,4,8,16"},
      {"queries", "1,2"},
      {"keys", "32,64"},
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
      {0, 128, 4, 2, 64},  // for sizes that were not tuned
      {0, 128, 8, 2, 64},  // for sizes that were not tuned
      {0, 256, 4, 2, 64},  // for sizes that were not tuned
      {0, 256, 16, 1, 64},  // for sizes that were not tuned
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
      {0, 0, "elements", 32, 40, blockfit::any_size, 2, 37},  // 128:16:1:64
      {0, 0, "elements", 192, 16, blockfit::any_size, 2, 37},  // 128:16:1:64
      {0, 0, "elements", 128, 32, blockfit::any_size, 2, 37},  // 128:16:1:64
      {0, 0, "elements", 192, 40, blockfit::any_size, 4, 37},  // 128:8:2:64
      {0, 0, "elements", 48, blockfit::any_size, blockfit::any_size, 2, 37},  // 128:16:1:64
      {0, 0, "elements", 192, blockfit::any_size, blockfit::any_size, 4, 37},  // 128:8:2:64
      {0, 0, "elements", 512, 8, blockfit::any_size, 2, 37},  // 128:16:1:64
      {0, 0, "elements", 640, 3, blockfit::any_size, 2, 37},  // 128:16:1:64
      {0, 0, "elements", 640, 8, blockfit::any_size, 4, 37},  // 128:8:2:64
      {0, 0, "elements", 640, 24, blockfit::any_size, 1, 18},  // 64:8:2:64
      {0, 0, "elements", 640, blockfit::any_size, blockfit::any_size, 0, 18},  // 64:2:1:64
      {0, 0, "elements", 2048, 2, blockfit::any_size, 6, 62},  // 256:16:1:64
      {0, 0, "elements", 2048, 8, blockfit::any_size, 4, 37},  // 128:8:2:64
      {0, 0, "elements", 768, 24, blockfit::any_size, 4, 37},  // 128:8:2:64
      {0, 0, "elements", 2048, 24, blockfit::any_size, 0, 18},  // 64:2:1:64
      {0, 0, "elements", 2048, 32, blockfit::any_size, 3, 25},  // 128:4:2:64
      {0, 0, "elements", 2048, blockfit::any_size, blockfit::any_size, 5, 25},  // 256:4:2:64
      {0, 0, "elements", blockfit::any_size, 3, blockfit::any_size, 4, 37},  // 128:8:2:64
      {0, 0, "elements", blockfit::any_size, 10, blockfit::any_size, 3, 25},  // 128:4:2:64
      {0, 0, "elements", blockfit::any_size, blockfit::any_size, blockfit::any_size, 5, 25},  // 256:4:2:64
  };
};

constexpr blockfit::baked_table<attention_results> attention{};

// cached_attention: kept 4 candidates for 1 problem; worst loss 0.0%.
//   tuned on NVIDIA H100 80GB HBM3, sm_90, 132 SMs
struct cached_attention_results {
  static constexpr int version = 2;
  static constexpr int start = 0;
  // name, values
  static constexpr blockfit::baked_axis axes[] = {
      {"block", "64,128,256,512,1024"},
      {"lanes", "4,8,16"},
  };
  // place, cases
  static constexpr blockfit::baked_member members[] = {
      {0, ""},
  };
  // member, then its value on each axis
  static constexpr long long kept[][3] = {
      {0, 256, 16},  // 1 problem
      {0, 64, 16},  // for sizes that were not tuned
      {0, 128, 16},  // for sizes that were not tuned
      {0, 512, 16},  // for sizes that were not tuned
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
      {0, 0, "elements", 4, 40, blockfit::any_size, 3, 50},  // 512:16
      {0, 0, "elements", 40, 4, blockfit::any_size, 3, 50},  // 512:16
      {0, 0, "elements", 32, 6, blockfit::any_size, 3, 50},  // 512:16
      {0, 0, "elements", 10, 14, blockfit::any_size, 3, 50},  // 512:16
      {0, 0, "elements", 32, 14, blockfit::any_size, 0, 75},  // 256:16
      {0, 0, "elements", 24, 40, blockfit::any_size, 0, 75},  // 256:16
      {0, 0, "elements", 40, 40, blockfit::any_size, 2, 75},  // 128:16
      {0, 0, "elements", blockfit::any_size, 12, blockfit::any_size, 0, 75},  // 256:16
      {0, 0, "elements", blockfit::any_size, 40, blockfit::any_size, 1, 75},  // 64:16
      {0, 0, "elements", 10, 96, blockfit::any_size, 0, 75},  // 256:16
      {0, 0, "elements", 12, blockfit::any_size, blockfit::any_size, 2, 75},  // 128:16
      {0, 0, "elements", blockfit::any_size, blockfit::any_size, blockfit::any_size, 1, 75},  // 64:16
  };
};

constexpr blockfit::baked_table<cached_attention_results> cached_attention{};

// matmul: kept 7 candidates for 16 problems; worst loss 1.8%.
//   tuned on NVIDIA H100 80GB HBM3, sm_90, 132 SMs
struct matmul_results {
  static constexpr int version = 2;
  static constexpr int start = 0;
  // name, values
  static constexpr blockfit::baked_axis axes[] = {
      {"block", "64,128,256"},
      {"across", "8,16,32"},
      {"rows", "2,4,8"},
      {"columns", "4,8"},
      {"k_tile", "8,16,32"},
  };
  // place, cases
  static constexpr blockfit::baked_member members[] = {
      {0, ""},
  };
  // member, then its value on each axis
  static constexpr long long kept[][6] = {
      {0, 128, 8, 2, 4, 32},  // 6 problems
      {0, 128, 16, 4, 4, 32},  // 4 problems
      {0, 128, 16, 8, 4, 16},  // 3 problems
      {0, 256, 32, 8, 4, 32},  // 2 problems
      {0, 128, 32, 8, 4, 32},  // 1 problem
      {0, 128, 8, 8, 4, 16},  // for a taller grid
      {0, 128, 16, 2, 4, 32},  // for sizes that were not tuned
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
      {0, 0, "custom", 16384, 96, 128, 0, 56},  // 128:8:2:4:32
      {0, 0, "custom", 2048, 96, blockfit::any_size, 0, 56},  // 128:8:2:4:32
      {0, 0, "custom", 8192, 64, blockfit::any_size, 0, 56},  // 128:8:2:4:32
      {0, 0, "custom", 3072, 96, blockfit::any_size, 1, 43},  // 128:16:4:4:32
      {0, 0, "custom", 4096, 96, blockfit::any_size, 4, 25},  // 128:32:8:4:32
      {0, 0, "custom", blockfit::any_size, 96, blockfit::any_size, 1, 43},  // 128:16:4:4:32
      {0, 0, "custom", 512, 256, blockfit::any_size, 0, 56},  // 128:8:2:4:32
      {0, 0, "custom", 512, 512, blockfit::any_size, 1, 43},  // 128:16:4:4:32
      {0, 0, "custom", 2048, 128, blockfit::any_size, 0, 56},  // 128:8:2:4:32
      {0, 0, "custom", 3968, 512, blockfit::any_size, 1, 43},  // 128:16:4:4:32
      {0, 0, "custom", blockfit::any_size, 512, blockfit::any_size, 2, 37},  // 128:16:8:4:16
      {0, 0, "custom", 512, blockfit::any_size, blockfit::any_size, 1, 43},  // 128:16:4:4:32
      {0, 0, "custom", 704, 1024, blockfit::any_size, 1, 43},  // 128:16:4:4:32
      {0, 0, "custom", 704, blockfit::any_size, blockfit::any_size, 2, 37},  // 128:16:8:4:16
      {0, 0, "custom", 1024, blockfit::any_size, blockfit::any_size, 3, 25},  // 256:32:8:4:32
      {0, 0, "custom", blockfit::any_size, blockfit::any_size, blockfit::any_size, 2, 37},  // 128:16:8:4:16
  };
};

constexpr blockfit::baked_table<matmul_results> matmul{};

// residual: kept 4 candidates for 4 problems; worst loss 0.0%.
//   tuned on NVIDIA H100 80GB HBM3, sm_90, 132 SMs
struct residual_results {
  static constexpr int version = 2;
  static constexpr int start = 0;
  // name, values
  static constexpr blockfit::baked_axis axes[] = {
      {"block", "128,256,512,1024"},
      {"width", "1,2,4"},
      {"packs", "1,2,4"},
  };
  // place, cases
  static constexpr blockfit::baked_member members[] = {
      {0, ""},
  };
  // member, then its value on each axis
  static constexpr long long kept[][4] = {
      {0, 512, 4, 1},  // 2 problems
      {0, 128, 4, 1},  // 1 problem
      {0, 256, 4, 1},  // 1 problem
      {0, 1024, 4, 4},  // for sizes that were not tuned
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
      {0, 0, "elements", 40960, blockfit::any_size, blockfit::any_size, 1, 100},  // 128:4:1
      {0, 0, "elements", 131072, blockfit::any_size, blockfit::any_size, 2, 100},  // 256:4:1
      {0, 0, "elements", 1310720, blockfit::any_size, blockfit::any_size, 0, 100},  // 512:4:1
      {0, 0, "elements", blockfit::any_size, blockfit::any_size, blockfit::any_size, 3, 100},  // 1024:4:4
  };
};

constexpr blockfit::baked_table<residual_results> residual{};

// rms_norm: kept 5 candidates for 4 problems; worst loss 0.0%.
//   tuned on NVIDIA H100 80GB HBM3, sm_90, 132 SMs
struct rms_norm_results {
  static constexpr int version = 2;
  static constexpr int start = 0;
  // name, values
  static constexpr blockfit::baked_axis axes[] = {
      {"block", "64,128,256,512,1024"},
      {"rows", "1,2,4,8"},
      {"width", "1,2,4"},
  };
  // place, cases
  static constexpr blockfit::baked_member members[] = {
      {0, ""},
  };
  // member, then its value on each axis
  static constexpr long long kept[][4] = {
      {0, 256, 1, 4},  // 3 problems
      {0, 128, 1, 4},  // 1 problem
      {0, 128, 4, 4},  // for sizes that were not tuned
      {0, 512, 1, 4},  // for sizes that were not tuned
      {0, 1024, 8, 4},  // for sizes that were not tuned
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
      {0, 0, "rows", 384, 128, blockfit::any_size, 2, 100},  // 128:4:4
      {0, 0, "rows", 384, 512, blockfit::any_size, 1, 100},  // 128:1:4
      {0, 0, "rows", 384, 1024, blockfit::any_size, 0, 100},  // 256:1:4
      {0, 0, "rows", 384, blockfit::any_size, blockfit::any_size, 3, 100},  // 512:1:4
      {0, 0, "rows", blockfit::any_size, 256, blockfit::any_size, 2, 100},  // 128:4:4
      {0, 0, "rows", 640, 1024, blockfit::any_size, 1, 100},  // 128:1:4
      {0, 0, "rows", 640, blockfit::any_size, blockfit::any_size, 3, 100},  // 512:1:4
      {0, 0, "rows", 1024, blockfit::any_size, blockfit::any_size, 4, 100},  // 1024:8:4
      {0, 0, "rows", 1536, blockfit::any_size, blockfit::any_size, 1, 100},  // 128:1:4
      {0, 0, "rows", 2048, 640, blockfit::any_size, 4, 100},  // 1024:8:4
      {0, 0, "rows", blockfit::any_size, 640, blockfit::any_size, 2, 100},  // 128:4:4
      {0, 0, "rows", blockfit::any_size, blockfit::any_size, blockfit::any_size, 4, 100},  // 1024:8:4
  };
};

constexpr blockfit::baked_table<rms_norm_results> rms_norm{};

// rotary: kept 2 candidates for 4 problems; worst loss 1.5%.
//   tuned on NVIDIA H100 80GB HBM3, sm_90, 132 SMs
struct rotary_results {
  static constexpr int version = 2;
  static constexpr int start = 0;
  // name, values
  static constexpr blockfit::baked_axis axes[] = {
      {"block", "128,256,512,1024"},
      {"width", "2,4"},
      {"packs", "1,2,4"},
  };
  // place, cases
  static constexpr blockfit::baked_member members[] = {
      {0, ""},
  };
  // member, then its value on each axis
  static constexpr long long kept[][4] = {
      {0, 128, 4, 1},  // 3 problems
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
  // table, GPU, work, the greatest x, y and z, kept, occupancy, perhaps dynamic bytes
  static constexpr blockfit::baked_region regions[] = {
      {0, 0, "elements", 1310720, blockfit::any_size, blockfit::any_size, 0, 100},  // 128:4:1
      {0, 0, "elements", blockfit::any_size, blockfit::any_size, blockfit::any_size, 1, 100},  // 1024:4:1
  };
};

constexpr blockfit::baked_table<rotary_results> rotary{};

// swiglu: kept 4 candidates for 4 problems; worst loss 0.0%.
//   tuned on NVIDIA H100 80GB HBM3, sm_90, 132 SMs
struct swiglu_results {
  static constexpr int version = 2;
  static constexpr int start = 0;
  // name, values
  static constexpr blockfit::baked_axis axes[] = {
      {"block", "128,256,512,1024"},
      {"width", "1,2,4"},
      {"packs", "1,2,4"},
  };
  // place, cases
  static constexpr blockfit::baked_member members[] = {
      {0, ""},
  };
  // member, then its value on each axis
  static constexpr long long kept[][4] = {
      {0, 256, 2, 1},  // 2 problems
      {0, 1024, 1, 1},  // 1 problem
      {0, 1024, 2, 1},  // 1 problem
      {0, 1024, 4, 4},  // for sizes that were not tuned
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
      {0, 0, "elements", 81920, blockfit::any_size, blockfit::any_size, 1, 100},  // 1024:1:1
      {0, 0, "elements", 524288, blockfit::any_size, blockfit::any_size, 0, 100},  // 256:2:1
      {0, 0, "elements", 786432, blockfit::any_size, blockfit::any_size, 2, 100},  // 1024:2:1
      {0, 0, "elements", 1310720, blockfit::any_size, blockfit::any_size, 0, 100},  // 256:2:1
      {0, 0, "elements", 2097152, blockfit::any_size, blockfit::any_size, 3, 100},  // 1024:4:4
      {0, 0, "elements", 2621440, blockfit::any_size, blockfit::any_size, 0, 100},  // 256:2:1
      {0, 0, "elements", blockfit::any_size, blockfit::any_size, blockfit::any_size, 3, 100},  // 1024:4:4
  };
};

constexpr blockfit::baked_table<swiglu_results> swiglu{};

}  // namespace blockfit_baked
