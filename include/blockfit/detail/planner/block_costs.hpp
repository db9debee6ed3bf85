#pragma once

#include <blockfit/detail/planner/cost.hpp>
#include <cfloat>
#include <cmath>
#include <cstdint>

// The part of the cost model that does not depend on the work.
namespace blockfit::detail {

/// Cost never falls as blocks are added, and the cost of each falls towards a limit.
inline void derive_least_costs(const table_profile& profile, candidate_profile& candidate) {
  constexpr std::int64_t countless = std::int64_t{1} << 40;
  constexpr double below_rounding = 0.999;
  block_costs& costs = candidate.costs;
  launch_size launch{1, candidate.blocks_per_sm, costs.uses_shared_memory};
  costs.least_ns = below_rounding * estimate_cost(profile, candidate, {}, {}, launch).total_ns;
  launch.blocks = countless;
  costs.least_ns_per_item = below_rounding *
                            estimate_cost(profile, candidate, {}, {}, launch).total_ns /
                            (countless * static_cast<double>(costs.tile.volume()));
}

/// What the candidates' tiles, taken together, say of one item.
struct item_scale {
  /// Where a warp or a block shares an item, the most threads that any candidate gives one stand
  /// for the work in it.
  double threads = 1;
  /// Where every candidate gives a thread many items, most of them are trips of a loop, as when
  /// `per_thread` declares one.
  double trips = DBL_MAX;
  double trips_along_x = DBL_MAX;

  BLOCKFIT_COLD explicit item_scale(const table_profile& profile) {
    constexpr double few_items = 4;
    for (const candidate_profile& candidate : profile.candidates) {
      const candidate_spec& spec = *candidate.spec;
      if (!spec.is_compiled()) continue;
      const double items = static_cast<double>(spec.tile.volume()) / candidate.threads;
      threads = larger(threads, 1 / items);
      trips = smaller(trips, larger(items / few_items, 1.0));
      trips_along_x = smaller(
          trips_along_x, static_cast<double>(spec.tile.x) / static_cast<double>(spec.threads.x));
    }
    trips_along_x = smaller(larger(trips_along_x, 1.0), trips);
  }
};

/// Items share operands: a thread's through its registers, and a 2D tile's along its sides.
inline double operations_per_flop(const cost_constants& k, const block_costs& costs,
                                  const item_scale& scale) {
  const double width = static_cast<double>(costs.tile.x) / scale.trips_along_x;
  const std::int64_t lines = costs.tile.y * costs.tile.z;
  const double height = static_cast<double>(lines) * scale.trips_along_x / scale.trips;
  return 1 + k.thread_fetches / std::sqrt(costs.items_per_thread / scale.trips) +
         (lines > 1 ? k.block_fetches * (1 / width + 1 / height) / 2 : 0);
}

/// A warp that spans several rows of its block touches memory in as many places. Short rows that
/// share a block lie side by side, so they are spared.
inline double scatter_of(const cost_constants& k, const candidate_spec& spec) {
  const extent& threads = spec.threads;
  if (threads.y * threads.z == 1 || threads.x >= warp_size || spec.rows_per_block != 0) return 1;
  return 1 + k.split_warp_cost * (warp_size / static_cast<double>(threads.x) - 1);
}

/// Sets each candidate's `costs` from its traits and the profile's constants.
BLOCKFIT_COLD inline void derive_costs(table_profile& profile) {
  const cost_constants& k = profile.constants;
  profile.per_sm = 1.0 / profile.device.sm_count;
  const item_scale scale{profile};
  profile.typical_bytes = scale.threads * k.typical_bytes;
  profile.typical_flops = scale.threads * k.typical_flops;
  for (candidate_profile& candidate : profile.candidates) {
    if (candidate.standing_obstacle != obstacle::none) continue;
    block_costs& costs = candidate.costs;
    const std::int64_t items = candidate.spec->tile.volume();
    const auto spilled = static_cast<double>(candidate.traits.spilled_bytes);
    costs.tile = candidate.spec->tile;
    costs.rows_per_block = larger<std::int64_t>(candidate.spec->rows_per_block, 1);
    costs.uses_shared_memory = candidate.static_bytes() + candidate.dynamic_bytes != 0;
    costs.warps = static_cast<double>(ceil_div(candidate.threads, warp_size));
    costs.per_thread = 1.0 / candidate.threads;
    costs.items_per_thread = static_cast<double>(items) * costs.per_thread;
    costs.items_per_trip = larger<std::int64_t>(items, candidate.threads);
    costs.fixed_bytes = static_cast<double>(candidate.traits.fixed_shared_bytes);
    costs.operations_per_flop = operations_per_flop(k, costs, scale);
    costs.scatter = scatter_of(k, *candidate.spec);
    costs.slowdown =
        (1 + k.spill_slowdown * spilled / (4 * larger(candidate.resources.registers, 1))) *
        (1 + k.twin_slowdown * candidate.traits.below_twins);
    if (candidate.blocks_per_sm > 0) derive_least_costs(profile, candidate);
  }
}

}  // namespace blockfit::detail
