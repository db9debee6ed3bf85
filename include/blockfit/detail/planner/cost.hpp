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

/// A hint may depend on the count, so batch-invariant work goes without.
constexpr bool uses_hint(const work_shape& shape) {
  return shape.per_item.is_given() && !shape.has(is_batch_invariant);
}

/// A custom grid of known size loops if its blocks do not cover that.
inline bool loops(const work_shape& shape, const work_size& size, std::int64_t blocks,
                  const block_costs& costs) {
  if (shape.kind != work_kind::custom) return shape.kind != work_kind::elements;
  return shape.has(has_size) ? size.items > saturating_product(blocks, costs.tile.volume())
                             : size.same_grid;
}

BLOCKFIT_OUT_OF_LINE inline cost_terms estimate_cost(const table_profile& profile,
                                                     const candidate_profile& candidate,
                                                     const work_shape& shape, const work_size& size,
                                                     const launch_size& launch) {
  constexpr double schedulers_per_sm = 4;
  constexpr double cached_items = 64'000;  // floats in an SM's L1
  if (launch.blocks == 0) return {};
  const cost_constants& k = profile.constants;
  const block_costs& costs = candidate.costs;
  const bool is_rows = shape.kind == work_kind::rows;

  double trips = 0;
  double items = costs.items_per_thread;
  std::int64_t share = 0;
  if (loops(shape, size, launch.blocks, costs)) {
    share = is_rows ? saturating_product(shape.row_length, costs.rows_per_block)
                    : ceil_div(size.items, launch.blocks);
    trips = static_cast<double>(ceil_div(share, costs.items_per_trip));
    items = trips * static_cast<double>(costs.items_per_trip) * costs.per_thread;
  }
  const bool is_hinted = uses_hint(shape);
  const double bytes = items * (is_hinted ? shape.per_item.bytes() : profile.typical_bytes);
  const double flops = items * (is_hinted ? shape.per_item.flops() : profile.typical_flops);
  const double operations = (flops + bytes) * costs.operations_per_flop;  // bytes need addresses
  const double fixed_bytes = costs.fixed_bytes + static_cast<double>(shape.fixed_bytes);
  const auto blocks = static_cast<double>(launch.blocks);
  const double busiest = whole_shares(blocks, profile.per_sm);
  const double per_resident = 1.0 / launch.blocks_per_sm;
  const double barriers = launch.uses_shared_memory ? 1 : 0;

  const double life_ns = k.block_latency_ns + k.loop_trip_ns * trips + k.byte_latency_ns * bytes +
                         k.flop_latency_ns * operations +
                         costs.warps * (k.warp_stagger_ns + barriers * k.barrier_ns_per_warp) +
                         k.set_up_latency_ns * fixed_bytes * costs.per_thread;
  double warp_ns = k.warp_byte_ns * bytes * costs.scatter;
  if (is_rows) {
    const double held = smaller<double>(busiest, launch.blocks_per_sm) * static_cast<double>(share);
    warp_ns += warp_ns * k.lost_rows_cost * held / (held + cached_items) + k.warp_row_ns;
  }
  warp_ns += k.warp_flop_ns * operations;
  const double warps =
      schedulers_per_sm * whole_shares(busiest * costs.warps, 1 / schedulers_per_sm);

  cost_terms cost;
  cost.starting_ns = k.block_start_ns * profile.per_sm * blocks;
  cost.latency_ns = costs.slowdown * larger(busiest * per_resident, 1.0) * life_ns;
  cost.throughput_ns =
      costs.slowdown * (warps * warp_ns * (1 + barriers * k.barrier_idling * per_resident) +
                        busiest * k.set_up_ns_per_byte * fixed_bytes);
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

}  // namespace blockfit::detail
