#pragma once

#include <blockfit/detail/planner/choice.hpp>
#include <blockfit/detail/planner/profile.hpp>
#include <blockfit/detail/planner/residency.hpp>
#include <blockfit/detail/space/work_data.hpp>
#include <blockfit/detail/support/extents.hpp>
#include <cstddef>
#include <cstdint>

// Whether one candidate can run one work, and with which grid.
namespace blockfit::detail {

/// All that planning reads. The work has passed `check_input`.
struct planning_input {
  const table_profile& profile;
  const work_data& work;
  const driver_answer* answers = nullptr;  ///< one for each candidate, or none
  bool ignores_count = false;  ///< every grid is one block, so that only the length decides
};

/// For a `batch_invariant` work, the input that its candidate is chosen from; otherwise `input`.
inline planning_input for_any_count(planning_input input) {
  input.ignores_count = input.work.shape.has(is_batch_invariant);
  return input;
}

/// Fields hold what was known when an obstacle was met.
struct fit {
  obstacle blocked_by = obstacle::none;
  const char* ruled_out = nullptr;  ///< the reason given to `where`
  bool has_request = false;         ///< it got as far as its residency
  block_request request;
  resident_counts resident;
  extent grid{0, 0, 0};
};

BLOCKFIT_OUT_OF_LINE inline void apply_rules(const work_data& work, rule_stage stage,
                                             const candidate_spec& spec, demand& asked) {
  for (const work_rule& rule : work.rules) {
    if (rule.stage == stage && asked.ruled_out == nullptr) rule.apply(spec, asked);
  }
}

BLOCKFIT_COLD inline obstacle fit_cluster_shape(const device_limits& device,
                                                const candidate_profile& candidate,
                                                const work_shape& shape, fit& found) {
  const extent& compiled = candidate.resources.cluster;
  const bool is_compiled = compiled.x != 0;
  const extent& cluster = found.request.cluster = is_compiled ? compiled : shape.cluster;
  if (shape.clustered != 0 ? cluster != shape.cluster : !is_compiled)
    return obstacle::cluster_shape;
  if (cluster.volume() > max_cluster_blocks(device.architecture)) return obstacle::cluster_size;
  const bool is_over_bound =
      candidate.most_cluster_blocks != 0 && cluster.volume() > candidate.most_cluster_blocks;
  return is_over_bound ? obstacle::cluster_bound : obstacle::none;
}

/// Fills `found.request`, from which `question_for` tells what to ask the driver.
inline obstacle fit_request(const table_profile& profile, const candidate_profile& candidate,
                            const work_data& work, fit& found) {
  if (candidate.standing_obstacle != obstacle::none) return candidate.standing_obstacle;
  const work_shape& shape = work.shape;
  if (candidate.spec->rows_per_block != 0 && shape.kind != work_kind::rows)
    return obstacle::needs_rows;
  demand asked;
  if (!work.rules.empty()) {
    apply_rules(work, rule_stage::filter, *candidate.spec, asked);
    apply_rules(work, rule_stage::shared_bytes, *candidate.spec, asked);
    found.ruled_out = asked.ruled_out;
    found.request.dynamic_bytes = asked.dynamic_bytes;
    if (asked.ruled_out != nullptr) return obstacle::ruled_out;
    if (asked.dynamic_bytes < 0) return obstacle::negative_demand;
  }
  found.request.carveout_percent = shape.carveout_percent;
  found.request.dynamic_bytes = candidate.dynamic_bytes;
  if ((asked.dynamic_bytes | shape.fixed_bytes | shape.bytes_per_thread) != 0) {
    add_bytes(asked.dynamic_bytes, candidate.spec->dynamic_bytes);
    add_bytes(asked.dynamic_bytes, shape.fixed_bytes);
    add_bytes(asked.dynamic_bytes, saturating_product(shape.bytes_per_thread, candidate.threads));
    found.request.dynamic_bytes = with_storage(asked.dynamic_bytes, candidate.spec->storage);
  }
  const std::int64_t shared_bytes = candidate.static_bytes() + found.request.dynamic_bytes;
  if (shared_bytes > profile.device.shared_bytes_per_block) return obstacle::shared_limit;
  if (shared_bytes > shape.max_shared_bytes) return obstacle::shared_cap;
  if (shape.clustered == 0 && !candidate.resources.needs_cluster) return obstacle::none;
  return fit_cluster_shape(profile.device, candidate, shape, found);
}

inline extent grid_for(const work_shape& shape, const block_costs& block,
                       std::int64_t resident_blocks) {
  const extent& count = shape.count;
  if (shape.kind == work_kind::rows) {
    const std::int64_t rows = block.rows_per_block;
    return {rows != 1 ? ceil_div(count.x, rows) : count.x, count.y, count.z};
  }
  const std::int64_t tiles = ceil_div(count.x, block.tile.x);
  if (shape.kind == work_kind::grid_stride) {
    const std::int64_t wave =
        count.y > 1 ? larger<std::int64_t>(resident_blocks / count.y, 1) : resident_blocks;
    return {smaller(tiles, wave), count.y, count.z};
  }
  return {tiles, count.y > 1 ? ceil_div(count.y, block.tile.y) : count.y,
          count.z > 1 ? ceil_div(count.z, block.tile.z) : count.z};
}

/// What a clustered grid must be a multiple of.
inline extent grid_unit(const work_shape& shape, const fit& found) {
  const auto& sides = shape.preferred_cluster;
  const extent preferred{sides[0], sides[1], sides[2]};
  return shortest_side(preferred) != 0 ? preferred : found.request.cluster;
}

/// A grid grows only where its kernel checks its bounds. Spare blocks in y or z would also repeat
/// the work of a kernel that reads only blockIdx.x.
BLOCKFIT_COLD inline bool round_to_clusters(const work_shape& shape, const candidate_spec& spec,
                                            fit& found) {
  const extent cluster = grid_unit(shape, found);
  const extent& grid = found.grid;
  extent whole{round_up(grid.x, cluster.x), round_up(grid.y, cluster.y),
               round_up(grid.z, cluster.z)};
  const bool covers = shape.kind == work_kind::elements;
  const bool strides = shape.kind == work_kind::grid_stride;
  const bool may_grow = (whole.x == grid.x || covers || strides || spec.rows_per_block != 0) &&
                        (whole.y == grid.y || (covers && shape.count.y > 1)) &&
                        (whole.z == grid.z || (covers && shape.count.z > 1));
  if (!may_grow) return false;
  // Rounding each batch up may have overfilled the wave.
  if (strides && whole.x > cluster.x && whole.volume() > found.resident.blocks)
    whole.x -= cluster.x;
  found.grid = whole;
  return true;
}

inline obstacle fit_grid(const planning_input& input, const candidate_profile& candidate,
                         fit& found) {
  const work_shape& shape = input.work.shape;
  if (input.ignores_count) {
    found.grid = {};
    return obstacle::none;
  }
  if (shape.kind == work_kind::custom) {
    demand asked;
    asked.resident = found.resident;
    apply_rules(input.work, rule_stage::grid, *candidate.spec, asked);
    found.grid = asked.grid;
    if (shortest_side(found.grid) < 0) return obstacle::negative_demand;
  } else {
    found.grid = grid_for(shape, candidate.costs, found.resident.blocks);
  }
  if (found.request.is_clustered() && !round_to_clusters(shape, *candidate.spec, found))
    return obstacle::partial_cluster;
  if (!fits_within(found.grid, max_grid_shape) && shortest_side(found.grid) != 0)
    return obstacle::grid_limit;
  if (shape.cooperative != 0 && found.grid.volume() > found.resident.blocks)
    return obstacle::not_resident;
  return obstacle::none;
}

BLOCKFIT_WARM BLOCKFIT_OUT_OF_LINE inline fit assess(const planning_input& input,
                                                     const candidate_profile& candidate) {
  fit found;
  found.blocked_by = fit_request(input.profile, candidate, input.work, found);
  if (found.blocked_by != obstacle::none) return found;
  found.has_request = true;
  const driver_answer answer =
      input.answers != nullptr ? input.answers[candidate.spec->index] : no_answer;
  found.resident = residency_of(input.profile.device, candidate, found.request, answer);
  if (found.resident.blocks != 0) {
    found.blocked_by = fit_grid(input, candidate, found);
  } else {
    found.blocked_by = answer.resident_clusters == cluster_refused ? obstacle::cluster_bound
                                                                   : obstacle::not_resident;
  }
  return found;
}

inline choice choice_of(const candidate_profile& candidate, const fit& found) {
  return {candidate.spec->index, shortest_side(found.grid) == 0 ? dim3{0} : to_dim3(found.grid),
          static_cast<unsigned>(found.request.dynamic_bytes), found.resident.blocks_per_sm};
}

/// Plans the work with this candidate, whatever another would do.
BLOCKFIT_OUT_OF_LINE inline bool fit_only(const planning_input& input,
                                          const candidate_profile& candidate, choice& chosen) {
  const fit found = assess(input, candidate);
  if (found.blocked_by == obstacle::none) chosen = choice_of(candidate, found);
  return found.blocked_by == obstacle::none;
}

inline summary_data summary_of(const table_profile& profile, const choice& chosen) {
  const candidate_profile& candidate = profile.candidates[chosen.index];
  return {chosen, candidate.spec, candidate.resources,
          occupancy_of(profile.device, candidate.threads, chosen.blocks_per_sm)};
}

}  // namespace blockfit::detail
