#pragma once

#include <cstddef>
#include <cstdint>

// What a declaration says of a table besides its candidates.
namespace blockfit::detail {

constexpr std::size_t most_named_axes = 8;

enum class switch_kind { types, enums, bools, numbers, bounds };

/// One switch of a family, with its types erased.
struct switch_outline {
  using name_function = const char* (*)();

  switch_kind kind;
  std::size_t count;
  const std::int64_t* numbers;  ///< of its cases; for types, their positions
  bool is_unsigned;             ///< so a negative number stands for one of 2^63 or more
  /// For types and enums: each returns a `__PRETTY_FUNCTION__` that ends in its case.
  const name_function* names;
};

/// Members lie in the order of the switches' product, where the last switch varies fastest.
struct family_outline {
  const switch_outline* switches;
  std::size_t switch_count;
  const bool* is_skipped;  ///< for each member
  std::size_t member_count;
};

/// This struct has no padding, and points to static storage, so equal bytes mean equal labels.
struct table_labels {
  const char* axis_names[most_named_axes] = {};  ///< of the `values` axes; null for one without
  const family_outline* family = nullptr;
  std::size_t member = 0;
};

}  // namespace blockfit::detail
