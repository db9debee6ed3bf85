#pragma once

#include <blockfit/detail/planner/profile.hpp>
#include <blockfit/detail/support/failure.hpp>
#include <cstddef>
#include <cstdint>
#include <string>

// What can be learnt by comparing candidates with one another.
namespace blockfit::detail {

/// Static bytes besides the declared `shared<T>()`.
inline std::int64_t other_static_bytes(const candidate_profile& candidate) {
  const storage_layout& storage = candidate.spec->storage;
  const bool is_static = storage.where == storage_layout::place::static_memory;
  return candidate.static_bytes() - (is_static ? storage.bytes : 0);
}

/// Whether static memory of a smaller sibling is gone from `candidate`, where, growing as the block
/// or the declared storage does, it would have been too large to stay static. That is the trace of
/// a `shared<T>()` with no `storage<T>`.
inline bool lost_static_memory(const candidate_profile& candidate,
                               const candidate_profile& sibling) {
  if (candidate.spec->storage.where == storage_layout::place::none) return false;
  const bool moved_by_hand = sibling.spec->dynamic_bytes == 0 && candidate.spec->dynamic_bytes > 0;
  const std::int64_t lost = other_static_bytes(sibling) - other_static_bytes(candidate);
  const auto outgrew = [&](std::int64_t now, std::int64_t before) {
    return before > 0 && now > before && lost * now > largest_static_storage_bytes * before;
  };
  return !moved_by_hand && (outgrew(candidate.threads, sibling.threads) ||
                            outgrew(candidate.spec->storage.bytes, sibling.spec->storage.bytes));
}

/// Stops those that would overrun their shared memory, among `count` candidates `stride` apart.
BLOCKFIT_COLD inline void find_undeclared_storage(table_profile& profile, std::size_t first,
                                                  std::size_t stride, std::size_t count) {
  // -G pads all kernels that use dynamic memory to one static size, which leaves no trace.
  if (profile.table->facts().device_debug) return;
  const candidate_profile* most_static = &profile.candidates[first];
  for (std::size_t i = 0; i < count; ++i) {
    const candidate_profile& each = profile.candidates[first + i * stride];
    if (other_static_bytes(each) > other_static_bytes(*most_static)) most_static = &each;
  }
  for (std::size_t i = 0; i < count; ++i) {
    candidate_profile& each = profile.candidates[first + i * stride];
    if (each.standing_obstacle == obstacle::none && lost_static_memory(each, *most_static)) {
      each.standing_obstacle = obstacle::undeclared_storage;
    }
  }
}

/// For the siblings that start at index `first`: where the line through the shared bytes of the
/// smallest and the largest meets zero threads.
BLOCKFIT_COLD inline void find_fixed_shared_bytes(table_profile& profile, std::size_t first) {
  const std::size_t stride = profile.table->sibling_stride();
  const candidate_profile* smallest = nullptr;
  const candidate_profile* largest = nullptr;
  for (std::size_t i = first; i < profile.candidates.size(); i += stride) {
    const candidate_profile* sibling = &profile.candidates[i];
    if (!sibling->spec->is_compiled()) continue;
    if (smallest == nullptr || sibling->threads < smallest->threads) smallest = sibling;
    if (largest == nullptr || sibling->threads > largest->threads) largest = sibling;
  }
  if (smallest == nullptr || smallest->threads == largest->threads) return;

  const auto low = static_cast<double>(smallest->static_bytes() + smallest->dynamic_bytes);
  const auto high = static_cast<double>(largest->static_bytes() + largest->dynamic_bytes);
  const double fixed_bytes =
      low - (high - low) / (largest->threads - smallest->threads) * smallest->threads;
  for (std::size_t i = first; i < profile.candidates.size(); i += stride) {
    profile.candidates[i].traits.fixed_shared_bytes =
        static_cast<std::int64_t>(larger(smaller(fixed_bytes, low), 0.0));
  }
}

inline void compare_siblings(table_profile& profile) {
  const std::size_t stride = profile.table->sibling_stride();
  for (std::size_t first = 0; first < stride; ++first) {
    find_fixed_shared_bytes(profile, first);
    find_undeclared_storage(profile, first, stride, profile.candidates.size() / stride);
  }
  for (std::size_t first = 0; first < profile.candidates.size(); first += stride) {
    find_undeclared_storage(profile, first, 1, stride);
  }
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
