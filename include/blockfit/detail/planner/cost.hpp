#pragma once

#include <blockfit/cost_terms.hpp>
#include <blockfit/detail/planner/cost_constants.hpp>
#include <blockfit/detail/planner/profile.hpp>
#include <blockfit/detail/space/work_shape.hpp>
#include <cmath>
#include <cstdint>

// The model behind `best_fit`: docs/choosing.md.
namespace blockfit::detail {

/// What an item needs, or a thread.
struct load {
  double bytes = 0;
  double flops = 0;
  double trips = 0;  ///< of a loop, each of which waits for memory
};

/// A work as the model sees it.
struct modelled_work {
  work_shape shape;  ///< see `rounded_size`
  load item;
  std::int64_t items = 0;
  bool same_grid = false;  ///< a custom grid that every candidate shares, so the kernel must loop
};

/// The model rounds a count or a row length up to seven significant bits. That adds at most 1/64,
/// far less than its own error, and lets nearby sizes share one ranking.
constexpr std::int64_t rounded_size(std::int64_t size) {
  const std::int64_t step = std::int64_t{1} << floor_log2(size >> 6);
  return (size + step - 1) & -step;
}

/// A hint may depend on the count, so batch-invariant work goes without.
constexpr bool uses_hint(const work_shape& shape) {
  return shape.per_item.is_given() && !shape.has(is_batch_invariant);
}

inline load item_load(const table_profile& profile, const work_shape& shape) {
  if (uses_hint(shape)) return {shape.per_item.bytes(), shape.per_item.flops()};
  return {profile.typical_bytes, profile.typical_flops};
}

/// `fixed_bytes` are those of `shared_bytes` that do not grow with the block.
BLOCKFIT_OUT_OF_LINE inline block_rates rates_of(const table_profile& profile,
                                                 const candidate_profile& candidate,
                                                 std::int64_t shared_bytes,
                                                 std::int64_t fixed_bytes, int blocks_per_sm) {
  constexpr std::int64_t scratch_bytes_per_thread = 16;  // a reduction needs no more
  constexpr std::int64_t least_table_bytes = 256;
  const cost_constants& k = profile.constants;
  const block_costs& costs = candidate.costs;
  const bool stages = shared_bytes > scratch_bytes_per_thread * candidate.threads;
  const bool may_reduce =
      profile.has_several_items && shared_bytes != 0 && !stages && fixed_bytes < least_table_bytes;
  const double barriers = shared_bytes != 0 ? 1 : 0;
  const auto fixed = static_cast<double>(fixed_bytes);
  const double slowdown = costs.slowdown * (stages ? 1 : costs.team_slowdown);

  block_rates rates;
  rates.resident = blocks_per_sm;
  rates.per_resident = 1 / rates.resident;
  rates.life_ns = slowdown * (k.block_latency_ns +
                              static_cast<double>(costs.warps) *
                                  (k.warp_stagger_ns + barriers * k.barrier_ns_per_warp) +
                              k.set_up_latency_ns * fixed / candidate.threads);
  rates.life_trip_ns = slowdown * k.loop_trip_ns;
  rates.life_flop_ns = slowdown * k.flop_latency_ns * costs.operations_per_flop;
  rates.life_byte_ns = slowdown * k.byte_latency_ns + rates.life_flop_ns;
  const double warp_slowdown = slowdown * (1 + barriers * k.barrier_idling * rates.per_resident);
  rates.warp_byte_ns = warp_slowdown * k.warp_byte_ns * costs.scatter;
  rates.warp_flop_ns = warp_slowdown * k.warp_flop_ns * costs.operations_per_flop;
  rates.warp_row_ns = warp_slowdown * k.warp_row_ns;
  rates.set_up_ns = slowdown * k.set_up_ns_per_byte * fixed;
  rates.tile_start_ns = profile.start_ns + (may_reduce ? k.tile_atomic_ns : 0);
  rates.merge_ns = k.merge_ns_per_block + k.merge_ns_per_byte * fixed;
  return rates;
}

/// Of a thread that loops so many times.
inline load looping_load(const block_costs& costs, const load& item, std::int64_t trip_count) {
  const auto trips = static_cast<double>(trip_count);
  const double items = costs.thread_items_per_trip;
  return {trips * (items * item.bytes), trips * (items * item.flops), trips};
}

/// For blocks that share the items evenly.
inline std::int64_t trips_of(const block_costs& costs, const modelled_work& work,
                             std::int64_t blocks) {
  return ceil_div(ceil_div(work.items, costs.items_per_trip), blocks);
}

/// A custom grid loops if its blocks do not cover its size. A third side that no tile spans is
/// taken as the depth of a product.
BLOCKFIT_OUT_OF_LINE inline load custom_load(const table_profile& profile, const block_costs& costs,
                                             const modelled_work& work, std::int64_t blocks) {
  constexpr double steps_per_trip = 16;  // a product stages about so many at a time
  const work_shape& shape = work.shape;
  const load& item = work.item;
  const double items = costs.items_per_thread;
  if (shape.has(has_size) && profile.has_plane_tiles) {
    // A tile at an edge takes as long as a full one.
    const extent tiles{ceil_div(shape.count.x, costs.tile.x), ceil_div(shape.count.y, costs.tile.y),
                       shape.count.z};
    const auto steps = static_cast<double>(ceil_div(tiles.volume(), blocks));
    const bool is_deep = shape.count.z > 1;
    const double trips = (steps - 1) / (is_deep ? steps_per_trip : 1);
    if (is_deep && !uses_hint(shape))
      return {items * item.bytes, items * (item.flops + 2 * (steps - 1)), trips};
    return {items * steps * item.bytes, items * steps * item.flops, trips};
  }
  const bool loops = shape.has(has_size)
                         ? work.items > saturating_product(blocks, costs.tile.volume())
                         : work.same_grid;
  if (loops) return looping_load(costs, item, trips_of(costs, work, blocks));
  return {items * item.bytes, items * item.flops};
}

/// The cost of a grid that is not empty. Every new size pays this for several candidates, so all
/// that does not depend on the size is in `rates`.
inline cost_terms estimate_cost(const table_profile& profile, const block_costs& costs,
                                const block_rates& rates, const modelled_work& work,
                                std::int64_t block_count) {
  constexpr std::int64_t schedulers_per_sm = 4;
  constexpr std::int64_t countless = std::int64_t{1} << 56;  // so that their warps cannot overflow
  constexpr double cached_items = 64'000;                    // floats in an SM's L1
  const cost_constants& k = profile.constants;
  const std::int64_t most_blocks =
      ceil_div(smaller(block_count, countless), profile.device.sm_count);
  const auto blocks = static_cast<double>(block_count);
  const auto busiest = static_cast<double>(most_blocks);
  const work_shape& shape = work.shape;
  const load& item = work.item;

  cost_terms cost;
  load thread{costs.items_per_thread * item.bytes, costs.items_per_thread * item.flops};
  double start_ns = profile.start_ns;
  double byte_ns = rates.warp_byte_ns;
  double row_ns = 0;
  if (shape.kind == work_kind::elements) {
    start_ns = rates.tile_start_ns;
  } else if (shape.kind == work_kind::rows) {
    thread = looping_load(costs, item, ceil_div(shape.row_length, costs.items_per_trip));
    const double held =
        smaller(busiest, rates.resident) *
        (static_cast<double>(shape.row_length) * static_cast<double>(costs.rows_per_block));
    byte_ns += byte_ns * k.lost_rows_cost * held / (held + cached_items);
    row_ns = rates.warp_row_ns;
  } else if (shape.kind == work_kind::grid_stride) {
    thread = looping_load(costs, item, trips_of(costs, work, block_count));
    cost.merging_ns = blocks * rates.merge_ns;
    if (shape.count.y > 1)
      cost.merging_ns /= static_cast<double>(shape.count.y);  // each has its own place
  } else {
    thread = custom_load(profile, costs, work, block_count);
  }

  const double life_ns = rates.life_ns + rates.life_trip_ns * thread.trips +
                         (rates.life_byte_ns * thread.bytes + rates.life_flop_ns * thread.flops);
  const double warp_ns =
      byte_ns * thread.bytes + (rates.warp_flop_ns * (thread.bytes + thread.flops) + row_ns);
  const auto warps =
      static_cast<double>((most_blocks * costs.warps + schedulers_per_sm - 1) & -schedulers_per_sm);
  cost.starting_ns = start_ns * blocks;
  cost.latency_ns = larger(busiest * rates.per_resident, 1.0) * life_ns;
  cost.throughput_ns = warps * warp_ns + busiest * rates.set_up_ns;
  cost.total_ns =
      cost.merging_ns + k.draining_share * life_ns +
      std::sqrt(cost.starting_ns * cost.starting_ns + cost.latency_ns * cost.latency_ns +
                cost.throughput_ns * cost.throughput_ns);
  return cost;
}

/// The same, compiled once for all callers but the loop of `rank_unchecked`.
BLOCKFIT_WARM BLOCKFIT_OUT_OF_LINE inline cost_terms cost_of_grid(const table_profile& profile,
                                                                  const block_costs& costs,
                                                                  const block_rates& rates,
                                                                  const modelled_work& work,
                                                                  std::int64_t blocks) {
  return blocks == 0 ? cost_terms{} : estimate_cost(profile, costs, rates, work, blocks);
}

}  // namespace blockfit::detail
