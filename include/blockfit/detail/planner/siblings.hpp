#pragma once

#include <blockfit/detail/planner/profile.hpp>
#include <blockfit/detail/support/failure.hpp>
#include <cstddef>
#include <cstdint>
#include <string>

// What can be learnt by comparing candidates with one another.
namespace blockfit::detail {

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
