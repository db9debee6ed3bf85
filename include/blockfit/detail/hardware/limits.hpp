#pragma once

#include <blockfit/extent.hpp>

namespace blockfit::detail {

// The same on every GPU that CUDA 12 and 13 support.
constexpr int warp_size = 32;
constexpr int max_block_threads = 1024;
constexpr int max_block_registers = 65536;
constexpr int default_block_shared_bytes = 48 * 1024;
constexpr extent max_block_shape{1024, 1024, 64};
constexpr extent max_grid_shape{2147483647, 65535, 65535};

/// The most blocks in a cluster; 0 on a GPU without clusters. Above 8 is not portable.
constexpr int max_cluster_blocks(int architecture) {
  if (architecture < 90) return 0;
  return architecture < 110 ? 16 : 8;
}

constexpr int portable_cluster_blocks = 8;

/// Stands for a cluster count when the function does not allow clusters of that size.
constexpr int cluster_refused = -2;

constexpr int no_carveout = -1;

/// Whether a cubin's shared-memory section, and so cuobjdump, counts the reserved bytes.
constexpr bool section_counts_reserved_bytes(int architecture) { return architecture >= 90; }

}  // namespace blockfit::detail
