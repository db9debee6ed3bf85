#pragma once

#include <driver_types.h>

#include <blockfit/detail/hardware/limits.hpp>
#include <blockfit/detail/space/item_hint.hpp>
#include <blockfit/extent.hpp>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <type_traits>

namespace blockfit::detail {

enum class work_kind : std::int32_t { elements, rows, grid_stride, custom };
constexpr std::size_t work_kind_count = 4;

/// The modifiers that only one kind of work takes.
enum work_modifier : std::int32_t { is_batch_invariant = 1, has_batches = 2, has_size = 4 };

/// Everything in a work, but for its callables, that a choice depends on.
struct work_shape {
  work_kind kind = work_kind::elements;
  std::int32_t carveout_percent = no_carveout;
  std::int16_t cooperative = 0;
  std::int16_t clustered = 0;
  std::int32_t modifiers = 0;  ///< `work_modifier` bits
  extent count;  ///< for `grid_stride`, y is the batches; for a custom grid, its `size`
  std::int64_t row_length = 0;
  std::int64_t fixed_bytes = 0;
  std::int64_t bytes_per_thread = 0;
  std::int64_t max_shared_bytes = count_limit;
  extent cluster;
  /// CUDA may use this cluster shape instead, so it must divide the grid too. Zeros if there is
  /// none.
  std::uint16_t preferred_cluster[4] = {};
  /// A hash of `prefer`'s candidate, or 0. A collision could only select another candidate that
  /// fits.
  std::uint64_t preference = 0;
  item_hint per_item;

  constexpr bool has(work_modifier modifier) const { return (modifiers & modifier) != 0; }

  friend bool operator==(const work_shape& a, const work_shape& b) {
    static_assert(std::has_unique_object_representations_v<work_shape>);
    return std::memcmp(&a, &b, sizeof a) == 0;
  }
};

/// A negative or overflowing term decides the sum, so that a later term cannot hide it.
constexpr void add_bytes(std::int64_t& total, std::int64_t bytes) {
  if (total < 0) return;
  total = bytes < 0 ? bytes : total + smaller(bytes, count_limit - total);
}

/// `cudaLaunchAttributePreferredClusterDimension`, which toolkits before 12.8 do not name.
constexpr int preferred_cluster_attribute = 11;

/// Takes in the launch attributes that bear on what fits.
inline void note_attribute(work_shape& shape, const cudaLaunchAttribute& setting) {
  if (setting.id == cudaLaunchAttributeCooperative) {
    shape.cooperative = setting.val.cooperative != 0 ? 1 : 0;
  } else if (setting.id == cudaLaunchAttributeClusterDimension) {
    const auto& blocks = setting.val.clusterDim;
    shape.clustered = 1;
    shape.cluster = {blocks.x, blocks.y, blocks.z};
  } else if (setting.id == preferred_cluster_attribute) {
    const auto& blocks = setting.val.clusterDim;  // it has the same layout
    int side = 0;
    for (const unsigned count : {blocks.x, blocks.y, blocks.z})
      shape.preferred_cluster[side++] = static_cast<std::uint16_t>(count);
  } else if (setting.id == cudaLaunchAttributePreferredSharedMemoryCarveout) {
    shape.carveout_percent = static_cast<std::int32_t>(setting.val.sharedMemCarveout);
  }
}

}  // namespace blockfit::detail
