#pragma once

#include <blockfit/detail/planner/profile.hpp>
#include <blockfit/detail/support/failure.hpp>
#include <cstddef>
#include <cstdint>
#include <string>

// What can be learnt by comparing candidates with one another.
namespace blockfit::detail {

/// Calls `visit` with each candidate that differs from `spec` at most on this axis.
template <class Visit>
void for_each_along(table_profile& profile, const candidate_spec& spec, std::size_t axis,
                    Visit visit) {
  for (std::size_t position = 0; position < profile.table->axes()[axis].count; ++position) {
    const candidate_spec* other = profile.table->moved(spec, axis, position);
    if (other != nullptr && other->is_compiled()) visit(profile.candidates[other->index]);
  }
}

/// Where the line through the shared bytes of the smallest and the largest sibling meets zero
/// threads.
BLOCKFIT_COLD inline std::int64_t fixed_shared_bytes_of(table_profile& profile,
                                                        const candidate_profile& candidate) {
  const candidate_profile* smallest = &candidate;
  const candidate_profile* largest = &candidate;
  for_each_along(profile, *candidate.spec, 0, [&](const candidate_profile& sibling) {
    if (sibling.threads < smallest->threads) smallest = &sibling;
    if (sibling.threads > largest->threads) largest = &sibling;
  });
  if (smallest->threads == largest->threads) return 0;

  const auto low = static_cast<double>(smallest->static_bytes() + smallest->dynamic_bytes);
  const auto high = static_cast<double>(largest->static_bytes() + largest->dynamic_bytes);
  const double fixed_bytes =
      low - (high - low) / (largest->threads - smallest->threads) * smallest->threads;
  return static_cast<std::int64_t>(larger(smaller(fixed_bytes, low), 0.0));
}

/// Siblings differ only in block size, and share one answer.
BLOCKFIT_COLD inline void find_fixed_shared_bytes(table_profile& profile) {
  fixed_array<bool> is_found(profile.candidates.size());
  for (const candidate_profile& candidate : profile.candidates) {
    if (candidate.standing_obstacle == obstacle::not_compiled || is_found[candidate.spec->index])
      continue;
    const std::int64_t bytes = fixed_shared_bytes_of(profile, candidate);
    for_each_along(profile, *candidate.spec, 0, [&](candidate_profile& sibling) {
      sibling.traits.fixed_shared_bytes = bytes;
      is_found[sibling.spec->index] = true;
    });
  }
}

inline bool has_same_shape(const candidate_spec& a, const candidate_spec& b) {
  return a.threads == b.threads && a.tile == b.tile && a.rows_per_block == b.rows_per_block;
}

/// Twins differ on one axis, and have the same threads and tile. Such an axis unrolls, pads or
/// stages more, or switches something on, so higher values mostly win, and the shared memory that
/// they add is no set-up.
BLOCKFIT_COLD inline void compare_twins(table_profile& profile) {
  const auto& axes = profile.table->axes();
  for (std::size_t axis = 1; axis < axes.size(); ++axis) {
    for (candidate_profile& candidate : profile.candidates) {
      if (candidate.standing_obstacle != obstacle::none) continue;
      const candidate_spec& spec = *candidate.spec;
      candidate_traits& traits = candidate.traits;
      for_each_along(profile, spec, axis, [&](const candidate_profile& twin) {
        if (twin.standing_obstacle != obstacle::none || !has_same_shape(spec, *twin.spec)) return;
        traits.fixed_shared_bytes =
            smaller(traits.fixed_shared_bytes, twin.traits.fixed_shared_bytes);
        if (twin.spec->values[axis - 1] > spec.values[axis - 1])
          traits.below_twins += 1 / static_cast<double>(axes[axis].count - 1);
      });
    }
  }
}

/// Between equal costs, whatever the table's order: the flatter tile, since rows lie along x, then
/// the smaller block, then the higher values.
BLOCKFIT_COLD inline bool wins_tie(const candidate_spec& a, const candidate_spec& b) {
  if (a.tile.y * a.tile.z != b.tile.y * b.tile.z) return a.tile.y * a.tile.z < b.tile.y * b.tile.z;
  if (a.block_size != b.block_size) return a.block_size < b.block_size;
  for (std::size_t axis = 0; axis < a.value_count; ++axis) {
    if (a.values[axis] != b.values[axis]) return a.values[axis] > b.values[axis];
  }
  return false;
}

/// The local bytes that every candidate has: indexed arrays and stack, which say nothing against
/// any of them.
inline std::size_t common_local_bytes(const table_profile& profile) {
  std::size_t least = SIZE_MAX;
  for (const candidate_profile& candidate : profile.candidates) {
    if (candidate.spec->is_compiled()) least = smaller(least, candidate.resources.local_bytes);
  }
  return least;
}

}  // namespace blockfit::detail
