#pragma once

#include <blockfit/detail/planner/baked.hpp>
#include <blockfit/detail/planner/block_costs.hpp>
#include <blockfit/detail/planner/profile.hpp>
#include <blockfit/detail/planner/siblings.hpp>
#include <blockfit/detail/support/failure.hpp>
#include <cstddef>
#include <string>

namespace blockfit::detail {

inline obstacle standing_obstacle_of(const candidate_profile& candidate) {
  const extent& shape = candidate.spec->threads;
  if (shape.volume() > max_block_threads || !fits_within(shape, max_block_shape))
    return obstacle::block_shape;
  if (candidate.threads <= candidate.resources.max_threads) return obstacle::none;
  return candidate.threads > max_threads_by_registers(candidate.resources.registers)
             ? obstacle::registers
             : obstacle::launch_bounds;
}

/// Derives all that does not depend on the work. The table's options have
/// been checked.
BLOCKFIT_COLD inline cudaError_t complete_profile(table_profile& profile, std::string& why) {
  const std::size_t common_local = common_local_bytes(profile);
  for (candidate_profile& candidate : profile.candidates) {
    const candidate_spec& spec = *candidate.spec;
    if (!spec.is_compiled() || candidate.standing_obstacle == obstacle::not_compiled) {
      candidate.standing_obstacle = obstacle::not_compiled;
      continue;
    }
    if (spec.storage.where == storage_layout::place::static_memory &&
        spec.storage.bytes > candidate.static_bytes()) {
      return detail::fail(
          why, cudaErrorInvalidValue,
          "candidate {} declares storage<T> of {} bytes, but its code has only {} bytes of "
          "static shared memory, so it does not call shared<T>(). Call it with that T, or "
          "use dynamic_bytes(n) for the kernel's own extern __shared__ array.",
          {label(spec), spec.storage.bytes, candidate.static_bytes()});
    }
    candidate.traits.spilled_bytes =
        static_cast<std::int64_t>(candidate.resources.local_bytes - common_local);
    profile.has_clusters = profile.has_clusters || candidate.resources.needs_cluster;
    candidate.standing_obstacle = standing_obstacle_of(candidate);
    profile.asks_driver = profile.asks_driver || candidate.ask_driver;
  }
  find_fixed_shared_bytes(profile);
  compare_twins(profile);
  profile.list_runnable();
  derive_costs(profile);
  return cudaSuccess;
}

}  // namespace blockfit::detail
