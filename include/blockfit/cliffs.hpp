#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <cstdint>

namespace blockfit {

/// The smallest change of one resource that changes the blocks per SM.
struct cliff {
  std::int64_t distance = 0;  ///< 0 if changing only this resource has no effect
  int blocks_per_sm = 0;      ///< after that change
};

/// The nearest cliffs around one candidate, in bytes per block and registers per thread.
///
///     const auto bytes_to_save = report.chosen()->cliffs.fewer_shared_bytes.distance;
struct occupancy_cliffs {
  cliff fewer_shared_bytes;
  cliff more_shared_bytes;
  cliff fewer_registers;
  cliff more_registers;
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
