#pragma once

#include <atomic>
#include <blockfit/detail/space/work_shape.hpp>
#include <blockfit/detail/support/stable_hash.hpp>
#include <cstddef>
#include <cstdint>

namespace blockfit::detail {

/// Remembers which candidate the model finds cheapest for a rounded size, so that a size which
/// changes with every launch is seldom ranked again. Any thread may use it without a lock. A key is
/// a 56-bit hash; a collision could only select another candidate that fits.
class cheapest_cache {
 public:
  static constexpr std::size_t none = 0xFFFF;

  /// Returns the remembered index, or else calls `rank()`, which returns an index or `none`.
  template <class Rank>
  std::size_t find(const work_shape& shape, Rank rank) const {
    const std::uint64_t hash = stable_hash{}
                                   .add(shape.count)
                                   .add(shape.row_length)
                                   .add(shape.per_item.bits())
                                   .add(static_cast<std::int64_t>(shape.kind))
                                   .value();
    std::atomic<std::uint64_t>& slot = slots_[hash % slot_count];
    const std::uint64_t key = hash & ~std::uint64_t{none};
    const std::uint64_t known = slot.load(std::memory_order_relaxed) ^ key;
    if (known < none) return known;
    const std::size_t index = rank();
    slot.store(key | index, std::memory_order_relaxed);
    return index;
  }

  void clear() {
    for (auto& slot : slots_) slot.store(none, std::memory_order_relaxed);
  }

 private:
  static constexpr std::size_t slot_count = 256;
  mutable std::atomic<std::uint64_t> slots_[slot_count] = {};
};

}  // namespace blockfit::detail
