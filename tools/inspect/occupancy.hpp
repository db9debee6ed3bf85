#pragma once

#include <blockfit/detail/hardware/cliffs.hpp>
#include <blockfit/detail/hardware/occupancy.hpp>
#include <optional>

#include "scan.hpp"

namespace inspect {

/// What the command line says of the launch, which no binary holds.
struct launch {
  std::optional<blockfit::device_limits> device;
  int threads = 0;  ///< 0 if not given
  std::int64_t dynamic_bytes = 0;
};

struct occupancy {
  blockfit::detail::block_footprint block;
  blockfit::detail::residency resident;
  double share = 0;
};

inline occupancy occupancy_on(const blockfit::device_limits& device,
                              const blockfit::detail::block_footprint& block) {
  const blockfit::detail::residency resident = calculate_residency(device, block);
  if (!resident.known) {
    throw refusal{"this build's occupancy calculator does not know " + device.name +
                  ". Build with a newer CUDA toolkit."};
  }
  return {block, resident,
          blockfit::detail::occupancy_of(device, block.threads, resident.blocks_per_sm)};
}

/// The launch bound, or `--threads` where that is smaller or there is no bound; 0 if neither.
inline int threads_of(const blockfit::detail::compiled_kernel& code, const launch& asked) {
  if (code.launch_bound == 0 || asked.threads == 0) return code.launch_bound + asked.threads;
  return std::min(code.launch_bound, asked.threads);
}

inline blockfit::detail::block_footprint footprint_of(const blockfit::detail::compiled_kernel& code,
                                                      int threads, const launch& asked) {
  return {threads, code.registers, code.shared_bytes + asked.dynamic_bytes,
          std::max(code.barriers, 1)};
}

/// None unless the device runs this code and the block size is known.
inline std::optional<occupancy> occupancy_of(const kernel& each, const launch& asked) {
  const int threads = threads_of(each.code, asked);
  if (!asked.device || !each.is_loaded || threads == 0) return std::nullopt;
  return occupancy_on(*asked.device, footprint_of(each.code, threads, asked));
}

}  // namespace inspect
