#pragma once

#include <blockfit/detail/support/text.hpp>
#include <blockfit/extent.hpp>
#include <cstddef>
#include <cstdint>
#include <string>

namespace blockfit::detail {

/// What `storage<T>` says of the kernel's `shared<T>()`.
struct storage_layout {
  enum class place { none, static_memory, dynamic_memory } where = place::none;
  std::int64_t bytes = 0;
  std::int64_t alignment = 1;
};

/// intrinsics/shared_memory.hpp has the kernel's copy.
constexpr std::int64_t storage_padding_unit = 28;

/// The alignment of the start of dynamic shared memory.
constexpr std::int64_t dynamic_shared_alignment = 16;

/// The dynamic bytes of a launch: the kernel's own, then a dynamic `shared<T>()` at the end. The
/// first part is padded so that the kernel can check its `T`: see dispatch/storage_signal.hpp.
constexpr std::int64_t with_storage(std::int64_t own_bytes, const storage_layout& storage) {
  if (storage.where != storage_layout::place::dynamic_memory) return own_bytes;
  const std::int64_t given = smaller(storage.alignment, dynamic_shared_alignment);
  const std::int64_t before = round_up(own_bytes, given) + (storage.alignment - given);
  return round_up(before, storage_padding_unit) + 3 + round_up(storage.bytes, 4);
}

enum class candidate_state {
  skipped,  ///< `describe` left it out
  pruned,   ///< a baked table left it out
  compiled,
};

/// One point of a kernel's table, with its types erased.
struct candidate_spec {
  candidate_state state = candidate_state::skipped;
  const void* function = nullptr;
  const char* type_name = nullptr;  ///< `typeid(function_tag<function>).name()`, where available
  std::size_t index = 0;
  std::size_t point = 0;  ///< in the product of the axes
  int block_size = 0;
  const std::int64_t* values = nullptr;
  std::size_t value_count = 0;
  const std::string* names = nullptr;  ///< one for each value, which may be empty; null if all are
  extent threads;
  extent tile;
  std::int64_t rows_per_block = 0;  ///< 0 without that option
  std::int64_t dynamic_bytes = 0;
  storage_layout storage;

  bool is_compiled() const { return state == candidate_state::compiled; }
  std::int64_t point_on(std::size_t axis) const {
    return axis == 0 ? block_size : values[axis - 1];
  }
};

/// How many blocks of a candidate the GPU holds at a time.
struct resident_counts {
  int blocks_per_sm = 0;
  int sm_count = 0;
  std::int64_t blocks = 0;
};

/// "256", or "256:4" with a further axis: the form that BLOCKFIT_PIN takes.
BLOCKFIT_COLD inline std::string label(std::int64_t block_size, const std::int64_t* values,
                                       std::size_t value_count) {
  std::string text = format("{}", {block_size});
  for (std::size_t i = 0; i < value_count; ++i) append(text, ":{}", {values[i]});
  return text;
}

inline std::string label(const candidate_spec& spec) {
  return label(spec.block_size, spec.values, spec.value_count);
}

BLOCKFIT_COLD inline std::string known_names(const candidate_spec& spec) {
  std::string text;
  for (std::size_t axis = 0; spec.names != nullptr && axis < spec.value_count; ++axis) {
    if (!spec.names[axis].empty())
      append(text, text.empty() ? "The names are \"{}\"" : ", \"{}\"", {spec.names[axis]});
  }
  text += text.empty() ? "Name one with values<...>.named(...)." : ".";
  return text;
}

}  // namespace blockfit::detail
