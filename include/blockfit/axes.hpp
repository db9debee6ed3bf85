#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/detail/declare/space.hpp>

// The axes of a kernel's table. A point is one value from each axis. blockfit may choose any point,
// so no axis may change what the kernel computes.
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

/// Goes after the axes, and excludes the points for which `predicate` is false, without
/// instantiating them. The predicate is a constexpr lambda that captures nothing, and takes one
/// plain value per axis. In a family it first takes one case per switch, with types passed as they
/// are to `describe`.
///
///     blockfit::such_that([](int block, int width) { return block % width == 0; })
template <class Predicate>
constexpr detail::constraint<Predicate> such_that(Predicate /*predicate*/) {
  return {};
}

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
