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
  const auto least_ns = [&](std::int64_t blocks) {
    return below_rounding *
           cost_of_grid(profile, costs, costs.rates, {{}, item_load(profile, {})}, blocks).total_ns;
  };
  costs.least_ns = least_ns(1);
  costs.least_ns_per_item =
      least_ns(countless) / (countless * static_cast<double>(costs.tile.volume()));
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
  bool has_several = false;  ///< some candidate gives a thread several items
  bool has_lines = false;    ///< some tile spans y
  bool has_planes = false;   ///< some tile spans z

  BLOCKFIT_COLD explicit item_scale(const table_profile& profile) {
    constexpr double few_items = 4;
    for (const candidate_profile& candidate : profile.candidates) {
      const candidate_spec& spec = *candidate.spec;
      if (!spec.is_compiled()) continue;
      const double items = static_cast<double>(spec.tile.volume()) / candidate.threads;
      has_several = has_several || items > 1;
      has_lines = has_lines || spec.tile.y > 1;
      has_planes = has_planes || spec.tile.z > 1;
      threads = larger(threads, 1 / items);
      trips = smaller(trips, larger(items / few_items, 1.0));
      trips_along_x = smaller(
          trips_along_x, static_cast<double>(spec.tile.x) / static_cast<double>(spec.threads.x));
    }
    trips_along_x = smaller(larger(trips_along_x, 1.0), trips);
  }
};

/// Of a tile. Rows that share a block have nothing to do with one another, so they count as one.
inline std::int64_t lines_of(const candidate_spec& spec) {
  return spec.rows_per_block != 0 ? 1 : spec.tile.y * spec.tile.z;
}

/// Items share operands: a thread's through its registers, and a 2D tile's along its sides.
inline double operations_per_flop(const cost_constants& k, const candidate_spec& spec,
                                  double items_per_thread, const item_scale& scale) {
  const double width = static_cast<double>(spec.tile.x) / scale.trips_along_x;
  const std::int64_t lines = lines_of(spec);
  const double height = static_cast<double>(lines) * scale.trips_along_x / scale.trips;
  return 1 + k.thread_fetches / std::sqrt(items_per_thread / scale.trips) +
         (lines > 1 ? k.block_fetches * (1 / width + 1 / height) / 2 : 0);
}

/// If the items of a thread lie side by side in a line, a warp's accesses meet in this many banks
/// or sectors at once. Up to four are one vector access.
inline double conflicts_of(const candidate_spec& spec, double items_per_thread,
                           const item_scale& scale) {
  constexpr int vector_items = 4;
  if (lines_of(spec) > 1) return 1;
  const double run = items_per_thread / scale.trips;
  int stride = vector_items;
  while (stride < warp_size && std::fmod(run, 2 * stride) == 0) stride *= 2;
  return static_cast<double>(stride) / vector_items;
}

/// A warp that spans several rows of its block touches memory in as many places. Short rows that
/// share a block lie side by side, so they are spared.
inline double places_of(const candidate_spec& spec) {
  const extent& threads = spec.threads;
  if (threads.y * threads.z == 1 || threads.x >= warp_size || spec.rows_per_block != 0) return 1;
  return warp_size / static_cast<double>(threads.x);
}

/// How many rows or items a warp works on at once, where threads team up for one; otherwise 1.
inline double teams_per_warp(const candidate_profile& candidate, const item_scale& scale) {
  const auto rows = static_cast<double>(candidate.spec->rows_per_block);
  const double per_thread = rows != 0           ? rows / candidate.threads
                            : scale.threads > 1 ? candidate.costs.items_per_thread
                                                : 0;
  return larger(warp_size * smaller(per_thread, 1.0), 1.0);
}

/// Sets each candidate's `costs` from its traits and the profile's constants.
BLOCKFIT_COLD inline void derive_costs(table_profile& profile) {
  const cost_constants& k = profile.constants;
  profile.cheapest.clear();
  profile.start_ns = k.block_start_ns / profile.device.sm_count;
  const item_scale scale{profile};
  profile.typical_bytes = scale.threads * k.typical_bytes;
  profile.typical_flops = scale.threads * k.typical_flops;
  profile.has_several_items = scale.has_several;
  profile.has_plane_tiles = scale.has_lines && !scale.has_planes;
  for (candidate_profile& candidate : profile.candidates) {
    if (candidate.standing_obstacle != obstacle::none) continue;
    const candidate_spec& spec = *candidate.spec;
    block_costs& costs = candidate.costs;
    const std::int64_t items = spec.tile.volume();
    const auto spilled = static_cast<double>(candidate.traits.spilled_bytes);
    costs.tile = spec.tile;
    costs.rows_per_block = larger<std::int64_t>(spec.rows_per_block, 1);
    costs.warps = ceil_div(candidate.threads, warp_size);
    costs.items_per_thread = static_cast<double>(items) / candidate.threads;
    costs.items_per_trip =
        ceil_div(larger<std::int64_t>(items, candidate.threads), costs.rows_per_block);
    costs.thread_items_per_trip = larger(costs.items_per_thread, 1.0);
    costs.operations_per_flop = operations_per_flop(k, spec, costs.items_per_thread, scale);
    costs.scatter = 1 + k.split_warp_cost * (places_of(spec) - 1) +
                    k.conflict_cost * (conflicts_of(spec, costs.items_per_thread, scale) - 1);
    costs.slowdown =
        (1 + k.spill_slowdown * spilled / (4 * larger(candidate.resources.registers, 1))) *
        (1 + k.twin_slowdown * candidate.traits.below_twins);
    costs.team_slowdown = 1 + k.team_slowdown * (teams_per_warp(candidate, scale) - 1);
    if (candidate.blocks_per_sm <= 0) continue;
    costs.rates = rates_of(profile, candidate, candidate.static_bytes() + candidate.dynamic_bytes,
                           candidate.traits.fixed_shared_bytes, candidate.blocks_per_sm);
    derive_least_costs(profile, candidate);
  }
}

}  // namespace blockfit::detail
