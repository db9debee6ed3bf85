#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/baked_choice.hpp>
#include <blockfit/baked_rows.hpp>
#include <blockfit/detail/baked.hpp>

namespace blockfit {

/// Stands in for the results of a kernel that has not been tuned. Its baked table keeps every
/// candidate, or only one if there are too many to compile.
struct not_tuned {};

/// Like `not_tuned`, for the first build of blockfit-tune. If that build fails, the next attempt
/// starts from a different candidate.
template <std::size_t Attempt>
struct starting_set {};

/// The few candidates that won, and which to use for which GPU and size. blockfit-bake writes a
/// header that defines one: docs/baking.md.
///
/// Pass the table to `make_kernel` or `make_family` just before `describe`. Only its candidates are
/// then instantiated, and its choice replaces `best_fit`'s wherever that choice fits. With
/// `BLOCKFIT_IGNORE_BAKED` defined, the table has no effect.
///
/// The header is matched to the declaration by the names of its cases and axes. A family member
/// that the header lacks keeps all its candidates.
///
///     #include "gemm_baked.hpp"
///     static const auto gemm = blockfit::make_kernel(sizes, tiles, blockfit_baked::gemm,
///     describe);
template <class Results, const char* File = &detail::this_file>
struct baked_table {
  /// Two headers can define different `Results` types with the same name. `File` keeps the linker
  /// from merging the templates that are instantiated from them.
  struct results : Results {};
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
