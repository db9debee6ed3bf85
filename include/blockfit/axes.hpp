#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/detail/declare/space.hpp>

// The axes of a kernel's table. blockfit may choose any point of them, so none may change what the
// kernel computes.
//
//     blockfit::make_kernel(blockfit::block_sizes<128, 256>, blockfit::values<1, 4>, describe)
namespace blockfit {

/// The first axis: distinct sizes from 1 to 1024.
template <auto... Sizes>
constexpr detail::block_axis<Sizes...> block_sizes{};

/// A further axis: distinct values of one integer or enum type. `values<1, 4>.named("items")` gives
/// it a name, for reports and for `value("items")`. The name is a string literal, differs from the
/// other axes' names, and is checked on first use.
template <auto... Points>
constexpr detail::value_axis<Points...> values{};

/// Follows the axes, and leaves out the points that `predicate` refuses without instantiating
/// anything for them. That is a constexpr lambda which captures nothing, and takes one plain value
/// for each axis. In a family the cases come first, and a type as `describe` gets it.
///
///     blockfit::such_that([](int block, int width) { return block % width == 0; })
template <class Predicate>
constexpr detail::constraint<Predicate> such_that(Predicate /*predicate*/) {
  return {};
}

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
