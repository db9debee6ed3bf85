#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/baked_choice.hpp>
#include <blockfit/baked_rows.hpp>
#include <blockfit/detail/baked.hpp>

namespace blockfit {

/// In place of the results of a kernel that has none yet. Its baked table keeps every candidate, or
/// one if they are too many to compile.
struct not_tuned {};

/// The same, as blockfit-tune starts a search. Each attempt takes another candidate.
template <std::size_t Attempt>
struct starting_set {};

/// The few candidates that won, and which to use for which GPU and size. blockfit-bake writes a
/// header that defines one: docs/baking.md.
///
/// Give it to `make_kernel` or `make_family` just before `describe`. Only those candidates are then
/// instantiated, and it replaces `best_fit`. Its choice must still fit. With
/// `BLOCKFIT_IGNORE_BAKED` defined, it has no effect.
///
/// The header is matched to the declaration by the names of its cases and axes. A member that it
/// lacks keeps its whole table.
///
///     #include "gemm_baked.hpp"
///     static const auto gemm = blockfit::make_kernel(sizes, tiles, blockfit_baked::gemm,
///     describe);
template <class Results, const char* File = &detail::this_file>
struct baked_table {
  /// Headers for namesakes define different `Results` of one name. `File` keeps the linker from
  /// merging what is made from them.
  struct results : Results {};
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
