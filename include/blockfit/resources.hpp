#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/detail/hardware/limits.hpp>
#include <blockfit/extent.hpp>
#include <cstddef>

namespace blockfit {

/// What one compiled instantiation uses, as the driver or its machine code reports it.
///
///     const bool spills = plan.resources().local_bytes != 0;
struct kernel_resources {
  int registers = 0;                    ///< per thread
  std::size_t static_shared_bytes = 0;  ///< per block, without the reserved bytes
  std::size_t local_bytes = 0;          ///< per thread: spills, indexed arrays and stack

  /// The largest block that its launch bounds and its registers allow.
  int max_threads = detail::max_block_threads;

  bool needs_cluster = false;  ///< true with `__cluster_dims__`, with or without sizes
  extent cluster{0, 0, 0};     ///< those sizes, or zeros

  friend bool operator==(const kernel_resources& a, const kernel_resources& b) {
    return a.registers == b.registers && a.static_shared_bytes == b.static_shared_bytes &&
           a.local_bytes == b.local_bytes && a.max_threads == b.max_threads &&
           a.needs_cluster == b.needs_cluster && a.cluster == b.cluster;
  }
  friend bool operator!=(const kernel_resources& a, const kernel_resources& b) { return !(a == b); }
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
