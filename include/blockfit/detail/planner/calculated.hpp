#pragma once

#include <blockfit/detail/hardware/occupancy.hpp>
#include <blockfit/detail/planner/profile.hpp>
#include <cstdint>

// A candidate as the toolkit's calculator sees it: for reports, and for planning with no driver.
namespace blockfit::detail {

inline block_footprint footprint_of(const candidate_profile& candidate, std::int64_t dynamic_bytes,
                                    int launch_carveout) {
  return {candidate.threads, candidate.resources.registers,
          candidate.static_bytes() + dynamic_bytes, candidate.barriers,
          launch_carveout != no_carveout ? launch_carveout : candidate.carveout_percent};
}

inline int calculated_blocks_per_sm(const device_limits& device,
                                    const candidate_profile& candidate) {
  return calculate_residency(device, footprint_of(candidate, candidate.dynamic_bytes, no_carveout))
      .blocks_per_sm;
}

}  // namespace blockfit::detail
