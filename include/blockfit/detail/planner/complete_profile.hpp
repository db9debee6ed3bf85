#pragma once

#include <blockfit/detail/hardware/occupancy.hpp>
#include <blockfit/detail/planner/cost.hpp>
#include <blockfit/detail/planner/profile.hpp>
#include <blockfit/detail/planner/siblings.hpp>
#include <blockfit/detail/support/failure.hpp>
#include <cstddef>
#include <string>

namespace blockfit::detail {

inline obstacle standing_obstacle_of(const device_limits& device,
                                     const candidate_profile& candidate) {
  const extent& shape = candidate.spec->threads;
  if (shape.volume() > max_block_threads || !fits_within(shape, max_block_shape)) {
    return obstacle::block_shape;
  }
  if (candidate.threads <= candidate.resources.max_threads) return obstacle::none;
  const residency bare =
      calculate_residency(device, {candidate.threads, candidate.resources.registers});
  return bare.known && bare.blocks_per_sm == 0 ? obstacle::registers : obstacle::launch_bounds;
}

/// The calculator's answer, replaced by the driver's where there is one. A lower answer from the
/// driver is a limit the calculator was not told of, such as barriers, and holds as a ceiling.
/// After any other difference the calculator is not used for this candidate again.
inline void find_blocks_per_sm(const device_limits& device, candidate_profile& candidate) {
  const residency calculated =
      calculate_residency(device, candidate.footprint(candidate.dynamic_bytes, no_carveout));
  const bool answered = candidate.driver_blocks_per_sm != unasked;
  candidate.blocks_per_sm = answered ? candidate.driver_blocks_per_sm : calculated.blocks_per_sm;
  candidate.ask_driver =
      answered && (!calculated.known || candidate.blocks_per_sm > calculated.blocks_per_sm);
}

/// Derives all that does not depend on the work, for a table whose options have been checked.
BLOCKFIT_COLD inline cudaError_t complete_profile(table_profile& profile, std::string& why) {
  const std::size_t common_local = common_local_bytes(profile);
  for (candidate_profile& candidate : profile.candidates) {
    const candidate_spec& spec = *candidate.spec;
    if (!spec.is_compiled()) {
      candidate.standing_obstacle = obstacle::not_compiled;
      continue;
    }
    if (other_static_bytes(candidate) < 0) {
      return fail(why, cudaErrorInvalidValue,
                  "candidate {} declares storage<T> of {} bytes, but its code has only {} bytes of "
                  "static shared memory, so it does not call shared<T>(). Call it with that T, or "
                  "use dynamic_bytes(n) for the kernel's own extern __shared__ array.",
                  {label(spec), spec.storage.bytes, candidate.static_bytes()});
    }
    candidate.threads = static_cast<int>(smaller<std::int64_t>(spec.threads.volume(), 1 << 30));
    candidate.dynamic_bytes = with_storage(spec.dynamic_bytes, spec.storage);
    candidate.traits.spilled_bytes =
        static_cast<std::int64_t>(candidate.resources.local_bytes - common_local);
    profile.has_clusters = profile.has_clusters || candidate.resources.needs_cluster;
    candidate.standing_obstacle = standing_obstacle_of(profile.device, candidate);
    if (candidate.standing_obstacle == obstacle::none)
      find_blocks_per_sm(profile.device, candidate);
    profile.asks_driver = profile.asks_driver || candidate.ask_driver;
  }
  compare_siblings(profile);
  derive_costs(profile);
  return cudaSuccess;
}

}  // namespace blockfit::detail
