#pragma once

#include <blockfit/model/error.hpp>
#include <blockfit/model/profile.hpp>
#include <cstddef>
#include <cstdint>
#include <string>

// What can be learnt by comparing candidates that differ only in block size.
namespace blockfit::detail {

/// `shared<T>()` is static up to this size. device/shared.hpp has the deciding copy.
constexpr std::int64_t largest_static_storage_bytes = std::int64_t{32} * 1024;

/// Static bytes besides the declared `shared<T>()`.
inline std::int64_t other_static_bytes(const candidate_profile& candidate) {
  const storage_layout& storage = candidate.spec->storage;
  const bool is_static = storage.where == storage_layout::place::static_memory;
  return candidate.static_bytes() - (is_static ? storage.bytes : 0);
}

/// Whether static memory of a smaller sibling is gone from `candidate`, where it would have been
/// too large to stay static. That is the trace of a `shared<T>()` with no `storage<T>`.
inline bool lost_static_memory(const candidate_profile& candidate,
                               const candidate_profile& sibling) {
  if (candidate.spec->storage.where == storage_layout::place::none) return false;
  const bool moved_by_hand = sibling.spec->dynamic_bytes == 0 && candidate.spec->dynamic_bytes > 0;
  const std::int64_t lost = other_static_bytes(sibling) - other_static_bytes(candidate);
  return !moved_by_hand && candidate.threads > sibling.threads &&
         lost * candidate.threads > largest_static_storage_bytes * sibling.threads;
}

/// Shared bytes as `fixed + per_thread × threads`, through the smallest and largest sibling.
struct shared_growth {
  double fixed_bytes = 0;
  double bytes_per_thread = 0;
};

inline shared_growth growth_between(const candidate_profile& smallest,
                                    const candidate_profile& largest) {
  const auto low = static_cast<double>(smallest.static_bytes() + smallest.dynamic_bytes);
  const auto high = static_cast<double>(largest.static_bytes() + largest.dynamic_bytes);
  if (largest.threads == smallest.threads) return {};
  const double slope = (high - low) / (largest.threads - smallest.threads);
  return {low - slope * smallest.threads, slope};
}

/// Sets the traits of the siblings that start at index `first`, and stops those that would
/// overrun their shared memory.
BLOCKFIT_COLD inline void compare_siblings(table_profile& profile, std::size_t first) {
  const std::size_t stride = profile.table->sibling_stride();
  const candidate_profile* smallest = nullptr;
  const candidate_profile* largest = nullptr;
  const candidate_profile* most_static = nullptr;
  for (std::size_t i = first; i < profile.candidates.size(); i += stride) {
    const candidate_profile* sibling = &profile.candidates[i];
    if (sibling->spec->function == nullptr) continue;
    if (smallest == nullptr) smallest = largest = most_static = sibling;
    if (sibling->threads < smallest->threads) smallest = sibling;
    if (sibling->threads > largest->threads) largest = sibling;
    if (other_static_bytes(*sibling) > other_static_bytes(*most_static)) most_static = sibling;
  }
  if (smallest == nullptr) return;

  const double fixed_bytes = larger(growth_between(*smallest, *largest).fixed_bytes, 0.0);
  for (std::size_t i = first; i < profile.candidates.size(); i += stride) {
    candidate_profile& sibling = profile.candidates[i];
    if (sibling.standing_obstacle != obstacle::none) continue;
    sibling.traits.fixed_shared_bytes = static_cast<std::int64_t>(fixed_bytes);
    // -G pads all kernels that use dynamic memory to one static size, which leaves no trace.
    if (!profile.table->facts().device_debug && lost_static_memory(sibling, *most_static)) {
      sibling.standing_obstacle = obstacle::undeclared_storage;
    }
  }
}

/// The local bytes that every candidate has: indexed arrays and stack, which say nothing against
/// any of them.
inline std::size_t common_local_bytes(const table_profile& profile) {
  std::size_t least = SIZE_MAX;
  for (const candidate_profile& candidate : profile.candidates) {
    if (candidate.spec->function != nullptr)
      least = smaller(least, candidate.resources.local_bytes);
  }
  return least;
}

}  // namespace blockfit::detail
