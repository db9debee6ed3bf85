#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <string>

namespace blockfit {

/// What blockfit needs to know of a GPU. <blockfit/devices.hpp> gives those of known GPUs and of
/// the current one, and reads and writes them as text.
///
///     blockfit::device_limits pcie = blockfit::known_device("h100-sxm");
///     pcie.sm_count = 114;
struct device_limits {
  std::string name;
  int architecture = 0;  ///< 90 for compute capability 9.0
  int sm_count = 0;
  int threads_per_sm = 0;
  int blocks_per_sm = 0;
  int registers_per_sm = 0;
  int shared_bytes_per_sm = 0;
  int shared_bytes_per_block = 0;  ///< static and dynamic together, after the opt-in
  int reserved_shared_bytes = 0;   ///< added to each block by the driver; outside the limit above
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
