#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <cstdint>

// The rows of a header from blockfit-bake, of version 2. <blockfit/baked.hpp> has the rest.
namespace blockfit {

/// An axis as it was declared when the kernel was tuned.
struct baked_axis {
  const char* name;    ///< empty if it had none; the first is "block"
  const char* values;  ///< "1,2,-4"; empty if unknown
};

/// A member of a family. A plain kernel is `{0, ""}`.
struct baked_member {
  int place;          ///< in the family when it was tuned; the other rows refer to this
  const char* cases;  ///< "float, true"
};

struct baked_gpu {
  const char* name;
  int architecture;  ///< 90 for sm_90
  int sm_count;
};

/// One of a member's tables. With all three texts empty, it stands for any of them.
struct baked_name {
  int member;
  const char* whole;      ///< "each[halo]"
  const char* given;      ///< the text of `named`
  const char* signature;  ///< with `_` for what varies; a long one ends in "..." and a hash
};

/// A region's bound that holds every size.
constexpr std::int64_t any_size = INT64_MAX;

/// The sizes that one candidate serves, unless an earlier region does.
struct baked_region {
  int table;
  int gpu;
  const char* work;  ///< "elements", "rows", "grid_stride", "custom" or "invariant_rows"

  /// The greatest sizes. For rows: the count, which is 1 if they are invariant, then the length.
  std::int64_t x;
  std::int64_t y;
  std::int64_t z;

  int kept;               ///< its place among the kept candidates
  int occupancy_percent;  ///< when it was tuned; 0 if unknown

  /// The most dynamic shared bytes that the work asks for the first kept candidate that it allows.
  std::int64_t dynamic_bytes = any_size;
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
