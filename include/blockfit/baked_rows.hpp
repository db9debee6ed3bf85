#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <cstdint>

// The data in a version 2 header from blockfit-bake. See also <blockfit/baked.hpp>.
namespace blockfit {

/// An axis as it was declared when the kernel was tuned.
struct baked_axis {
  const char* name;    ///< empty if it had none; the first is "block"
  const char* values;  ///< "1,2,-4"; empty if unknown
};

/// A member of a family. A plain kernel is `{0, ""}`.
struct baked_member {
  int place;          ///< index in the family when tuned; other rows refer to the member by it
  const char* cases;  ///< "float, true"
};

struct baked_gpu {
  const char* name;
  int architecture;  ///< 90 for sm_90
  int sm_count;
};

/// Identifies one of a member's tables. If all three strings are empty, it matches any table.
struct baked_name {
  int member;
  const char* whole;      ///< "each[halo]"
  const char* given;      ///< the text of `named`
  const char* signature;  ///< `_` for varying arguments; a long one ends in "..." and a hash
};

/// A region's upper bound when it has no limit.
constexpr std::int64_t any_size = INT64_MAX;

/// The problem sizes for which one candidate is chosen. The first region that matches wins.
struct baked_region {
  int table;
  int gpu;
  const char* work;  ///< "elements", "rows", "grid_stride", "custom" or "invariant_rows"

  /// The largest sizes. For rows: the row count (1 if batch-invariant), then the row length.
  std::int64_t x;
  std::int64_t y;
  std::int64_t z;

  int kept;               ///< index among the kept candidates
  int occupancy_percent;  ///< when it was tuned; 0 if unknown

  /// Upper bound on the dynamic shared bytes that the work requests, measured on the first kept
  /// candidate that the work allows.
  std::int64_t dynamic_bytes = any_size;
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
