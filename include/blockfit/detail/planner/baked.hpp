#pragma once

#include <blockfit/detail/planner/fit.hpp>
#include <blockfit/detail/space/work_checks.hpp>

// The choice of a baked table. blockfit-bake's plain header must choose alike: docs/formats.md.
namespace blockfit::detail {

/// Narrows `least`, which starts at `count_limit`, to what this grid covers on each side.
inline void note_covered(extent& least, const extent& grid, const extent& tile) {
  least = {smaller(least.x, saturating_product(grid.x, tile.x)),
           smaller(least.y, saturating_product(grid.y, tile.y)),
           smaller(least.z, saturating_product(grid.z, tile.z))};
}

inline extent sizes_for_baked(const planning_input& input) {
  const work_shape& shape = input.work.shape;
  if (shape.kind == work_kind::rows)
    return {input.ignores_count ? 1 : shape.count.volume(), shape.row_length};
  if (shape.kind != work_kind::custom || shape.has(has_size)) return shape.count;
  extent least{count_limit, count_limit, count_limit};
  for (const candidate_profile* each : input.profile.runnable()) {
    const fit found = assess(input, *each);
    if (found.blocked_by == obstacle::none) note_covered(least, found.grid, each->spec->tile);
  }
  return least;
}

inline const baked_regions& regions_for(const planning_input& input) {
  const work_shape& shape = input.work.shape;
  return input.profile
      .baked[shape.has(is_batch_invariant) ? invariant_rows_kind : static_cast<int>(shape.kind)];
}

/// Whether the baked regions for this work were tuned on the device's own architecture. Another's
/// are weaker evidence.
inline bool is_baked_for_architecture(const planning_input& input) {
  return regions_for(input).is_own_architecture;
}

/// The dynamic shared bytes of the first candidate that the work allows, by which a tuner tells
/// problems of one size apart. Resources are left out, since the candidate may not be loaded.
BLOCKFIT_OUT_OF_LINE inline std::int64_t first_dynamic_bytes(const planning_input& input) {
  for (const candidate_profile& each : input.profile.candidates) {
    if (!each.spec->is_compiled()) continue;
    candidate_profile unloaded = each;
    unloaded.resources = {};
    unloaded.standing_obstacle = obstacle::none;
    if (fit found; fit_request(input.profile, unloaded, input.work, found) == obstacle::none)
      return found.request.dynamic_bytes;
  }
  return 0;
}

/// The first region from `first` on that holds the size, and whose candidate is allowed; or null.
BLOCKFIT_OUT_OF_LINE inline const baked_row* next_region(const planning_input& input,
                                                         const extent& size, index_range allowed,
                                                         const baked_row* first) {
  const baked_regions& regions = regions_for(input);
  auto x = static_cast<double>(size.x);
  if (regions.other_sm_count != 0) x = x * regions.other_sm_count / input.profile.device.sm_count;
  for (const baked_row* row = first; row != regions.rows + regions.count; ++row) {
    if (x <= row->x && static_cast<double>(size.y) <= row->y &&
        static_cast<double>(size.z) <= row->z && allowed.holds(row->index) &&
        (row->dynamic_bytes == INT64_MAX || first_dynamic_bytes(input) <= row->dynamic_bytes))
      return row;
  }
  return nullptr;
}

inline bool keeps_occupancy(const table_profile& profile, const baked_row& row,
                            const choice& chosen) {
  return row.least_occupancy == 0 ||
         occupancy_of(profile.device, profile.candidates[row.index].threads,
                      chosen.blocks_per_sm) >= row.least_occupancy;
}

/// Whether a preference of the work's outranks the regions, if it fits.
inline bool yields_to_preference(const planning_input& input) {
  return !input.work.preferred.empty() && !is_baked_for_architecture(input);
}

/// The first region's candidate that is allowed and fits. `input` is `for_any_count`'s.
BLOCKFIT_OUT_OF_LINE inline bool choose_baked(const planning_input& input, index_range allowed,
                                              choice& chosen) {
  const table_profile& profile = input.profile;
  choice found;
  if (yields_to_preference(input)) {
    const index_range preferred = profile.table->matching(input.work.preferred);
    for (std::size_t index = preferred.first; index < preferred.end; ++index) {
      if (allowed.holds(index) && fit_only(input, profile.candidates[index], found)) return false;
    }
  }
  const extent size = sizes_for_baked(input);
  for (const baked_row* row = regions_for(input).rows;
       (row = next_region(input, size, allowed, row)) != nullptr; ++row) {
    if (!fit_only(input, profile.candidates[row->index], found) ||
        !keeps_occupancy(profile, *row, found))
      continue;
    chosen = found;
    return true;
  }
  return false;
}

/// Whether the baked table decides the work under the default policy.
inline bool has_baked_choice(const planning_input& input, choice& chosen) {
  return regions_for(input).count != 0 &&
         choose_baked(for_any_count(input), input.profile.table->all(), chosen);
}

}  // namespace blockfit::detail
