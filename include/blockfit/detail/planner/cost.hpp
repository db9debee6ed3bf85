#pragma once

#include <blockfit/cost_terms.hpp>
#include <blockfit/detail/planner/cost_constants.hpp>
#include <blockfit/detail/planner/profile.hpp>
#include <blockfit/detail/space/work_shape.hpp>
#include <cmath>
#include <cstdint>

// The model behind `best_fit`: docs/choosing.md.
namespace blockfit::detail {

/// What the model knows of a work's size.
struct work_size {
  std::int64_t items = 0;
  bool same_grid = false;  ///< a custom grid that every candidate shares, so the kernel must loop
};

/// The part of a `fit` that the cost depends on.
struct launch_size {
  std::int64_t blocks;
  int blocks_per_sm;
  bool uses_shared_memory;
};

/// Rounds `count` / `units` up, given 1 / `units`: a division would be the model's slowest step.
inline double whole_shares(double count, double per_unit) {
  return static_cast<double>(static_cast<std::int64_t>((count - 0.5) * per_unit) + 1);
}

BLOCKFIT_OUT_OF_LINE inline cost_terms estimate_cost(const table_profile& profile,
                                                     const candidate_profile& candidate,
                                                     const work_shape& shape, const work_size& size,
                                                     const launch_size& launch) {
  constexpr double schedulers_per_sm = 4;
  if (launch.blocks == 0) return {};
  const cost_constants& k = profile.constants;
  const block_costs& costs = candidate.costs;

  double trips = 0;
  double items_per_thread = costs.items_per_thread;
  // A custom grid of known size loops if its blocks do not cover that.
  const bool loops = shape.kind != work_kind::custom ? shape.kind != work_kind::elements
                     : shape.has(has_size)
                         ? size.items > saturating_product(launch.blocks, costs.tile.volume())
                         : size.same_grid;
  if (loops) {
    const std::int64_t share = shape.kind == work_kind::rows
                                   ? saturating_product(shape.row_length, costs.rows_per_block)
                                   : ceil_div(size.items, launch.blocks);
    trips = static_cast<double>(ceil_div(share, costs.items_per_trip));
    items_per_thread = trips * static_cast<double>(costs.items_per_trip) * costs.per_thread;
  }
  const auto blocks = static_cast<double>(launch.blocks);
  const double busiest = whole_shares(blocks, profile.per_sm);
  const double resident = launch.blocks_per_sm;
  const double fixed_bytes = costs.fixed_bytes + static_cast<double>(shape.fixed_bytes);

  const double life_ns =
      k.block_latency_ns + k.loop_trip_ns * trips + k.item_latency_ns * items_per_thread +
      costs.warps * (k.warp_stagger_ns + (launch.uses_shared_memory ? k.barrier_ns_per_warp : 0)) +
      k.set_up_latency_ns * fixed_bytes * costs.per_thread;
  const double served = busiest + (busiest > resident ? k.ragged_waves * resident : 0);
  const double warps =
      schedulers_per_sm * whole_shares(served * costs.warps, 1 / schedulers_per_sm);

  cost_terms cost;
  cost.starting_ns = k.block_start_ns * profile.per_sm * blocks;
  cost.latency_ns = costs.slowdown * larger(busiest / resident, 1.0) * life_ns;
  cost.throughput_ns = costs.slowdown * (warps * k.warp_item_ns * items_per_thread +
                                         served * k.set_up_ns_per_byte * fixed_bytes);
  if (shape.kind == work_kind::grid_stride) {
    cost.merging_ns = blocks * (k.merge_ns_per_block + k.merge_ns_per_byte * fixed_bytes);
    if (shape.count.y > 1)
      cost.merging_ns /= static_cast<double>(shape.count.y);  // each has its own place
  }
  cost.total_ns = cost.merging_ns + std::sqrt(cost.starting_ns * cost.starting_ns +
                                              cost.latency_ns * cost.latency_ns +
                                              cost.throughput_ns * cost.throughput_ns);
  return cost;
}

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

/// Sets each candidate's `costs` from its traits and the profile's constants.
BLOCKFIT_COLD inline void derive_costs(table_profile& profile) {
  const cost_constants& k = profile.constants;
  profile.per_sm = 1.0 / profile.device.sm_count;
  // Where a warp or a block shares one item, the most threads that any candidate gives an item
  // stand for the work in it.
  double threads_per_item = 1;
  for (const candidate_profile& candidate : profile.candidates) {
    const auto items = static_cast<double>(candidate.spec->tile.volume());
    threads_per_item = larger(threads_per_item, candidate.threads / items);
  }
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
    costs.items_per_thread = static_cast<double>(items) * threads_per_item * costs.per_thread;
    costs.items_per_trip = larger<std::int64_t>(items, candidate.threads);
    costs.fixed_bytes = static_cast<double>(candidate.traits.fixed_shared_bytes);
    costs.slowdown =
        1 + k.spill_slowdown * spilled / (4 * larger(candidate.resources.registers, 1));
    if (candidate.blocks_per_sm > 0) derive_least_costs(profile, candidate);
  }
}

}  // namespace blockfit::detail
