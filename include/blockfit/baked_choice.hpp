#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <cstdint>

namespace blockfit {

/// One line of a baked header of version 1: the candidate that won one problem on one architecture.
/// <blockfit/baked.hpp> has the rest.
struct baked_choice {
  int kept;          ///< its place among the kept candidates
  int architecture;  ///< 90 for sm_90
  const char* work;  ///< "elements", "rows", "grid_stride", "custom" or "invariant_rows"

  /// For rows: the count, which is 1 if they are invariant, then the length.
  std::int64_t x;
  std::int64_t y;
  std::int64_t z;

  /// Where tables of several types share the header: this one's signature, with `_` for what
  /// varies.
  const char* table = nullptr;
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
