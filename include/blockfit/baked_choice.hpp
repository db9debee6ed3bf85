#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <cstdint>

namespace blockfit {

/// One line of a baked header of version 1: the candidate that won one problem on one architecture.
/// <blockfit/baked.hpp> has the rest.
struct baked_choice {
  int kept;          ///< index among the kept candidates
  int architecture;  ///< 90 for sm_90
  const char* work;  ///< "elements", "rows", "grid_stride", "custom" or "invariant_rows"

  /// The problem's size. For rows: the row count (1 if batch-invariant), then the row length.
  std::int64_t x;
  std::int64_t y;
  std::int64_t z;

  /// If tables of several types share the header: this table's signature, with `_` for each
  /// template argument that varies.
  const char* table = nullptr;
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
