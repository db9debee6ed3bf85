#pragma once

#include <blockfit/detail/planner/profile.hpp>
#include <cstddef>
#include <cstdint>

// Finds a `shared<T>()` with no `storage<T>`. Nothing that the driver reports names its callers,
// but it leaves a trace: static memory that a smaller candidate has is gone from a larger one.
namespace blockfit::detail {

/// Static bytes besides the declared `shared<T>()`.
inline std::int64_t other_static_bytes(const candidate_profile& candidate) {
  const storage_layout& storage = candidate.spec->storage;
  const bool is_static = storage.where == storage_layout::place::static_memory;
  return candidate.static_bytes() - (is_static ? storage.bytes : 0);
}

/// Whether static memory of `smaller_one` is gone from `candidate`, where, growing as the block or
/// the declared storage does, it would have been too large to stay static.
BLOCKFIT_COLD inline bool has_lost_memory_of(const candidate_profile& candidate,
                                             const candidate_profile& smaller_one) {
  if (candidate.spec->storage.where == storage_layout::place::none) return false;
  const bool moved_by_hand =
      smaller_one.spec->dynamic_bytes == 0 && candidate.spec->dynamic_bytes > 0;
  const std::int64_t lost = other_static_bytes(smaller_one) - other_static_bytes(candidate);
  const auto outgrew = [&](std::int64_t now, std::int64_t before) {
    return before > 0 && now > before && lost * now > largest_static_storage_bytes * before;
  };
  return !moved_by_hand &&
         (outgrew(candidate.threads, smaller_one.threads) ||
          outgrew(candidate.spec->storage.bytes, smaller_one.spec->storage.bytes));
}

/// Compares `count` candidates, `stride` apart, with the one of them that has most static memory.
BLOCKFIT_COLD inline void mark_among(table_profile& profile, std::size_t first, std::size_t stride,
                                     std::size_t count) {
  const candidate_profile* most_static = &profile.candidates[first];
  for (std::size_t i = 0; i < count; ++i) {
    const candidate_profile& each = profile.candidates[first + i * stride];
    if (other_static_bytes(each) > other_static_bytes(*most_static)) most_static = &each;
  }
  for (std::size_t i = 0; i < count; ++i) {
    candidate_profile& each = profile.candidates[first + i * stride];
    if (each.standing_obstacle == obstacle::none && has_lost_memory_of(each, *most_static))
      each.lost_static_memory = true;
  }
}

/// Candidates that differ along several axes can trade threads for items, and so lose plain arrays.
/// The loss must show along one axis, unless skips leave nothing to compare along one.
BLOCKFIT_COLD inline bool is_loss_unexplained(const table_profile& profile,
                                              const candidate_profile& candidate) {
  bool has_neighbour = false;
  for (const candidate_profile& other : profile.candidates) {
    if (!other.spec->is_compiled() || !differ_on_one_axis(*other.spec, *candidate.spec)) continue;
    has_neighbour = true;
    // An array may also be a fixed total, divided by the threads and rounded.
    const std::int64_t total = other_static_bytes(other) * other.threads;
    const std::int64_t difference = total - other_static_bytes(candidate) * candidate.threads;
    const bool is_divided_among_threads = 32 * larger(difference, -difference) < total;
    if (!is_divided_among_threads && has_lost_memory_of(candidate, other)) return true;
  }
  return !has_neighbour;
}

/// Sets `lost_static_memory` and `suspects_storage`. Release 1.0 stopped every candidate with the
/// first, so the tuning files that it wrote depend on how this marks them.
BLOCKFIT_COLD inline void mark_lost_static_memory(table_profile& profile) {
  // -G pads all kernels that use dynamic memory to one static size, which leaves no trace.
  if (profile.table->facts().device_debug) return;
  const std::size_t count = profile.candidates.size();
  const std::size_t stride = profile.table->sibling_stride();
  for (std::size_t first = 0; first < stride; ++first)
    mark_among(profile, first, stride, count / stride);
  for (std::size_t first = 0; first < count; first += stride) mark_among(profile, first, 1, stride);
  for (const candidate_profile& candidate : profile.candidates) {
    profile.suspects_storage =
        profile.suspects_storage ||
        (candidate.lost_static_memory && is_loss_unexplained(profile, candidate));
  }
}

inline void stop_undeclared_storage(table_profile& profile) {
  for (candidate_profile& candidate : profile.candidates) {
    if (candidate.lost_static_memory) candidate.standing_obstacle = obstacle::undeclared_storage;
  }
}

}  // namespace blockfit::detail
