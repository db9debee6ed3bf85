#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/axes.hpp>
#include <blockfit/candidate.hpp>
#include <blockfit/detail/make_kernel.hpp>
#include <blockfit/kernel.hpp>

namespace blockfit {
/// Declares a kernel and returns its `kernel_handle`, without any CUDA call.
///
/// The arguments are `block_sizes<...>`, any number of `values<...>`, an optional `such_that(...)`,
/// and `describe`. `describe` is called for each allowed combination of values, with one
/// `std::integral_constant` per axis, and returns an instantiation, `candidate(instantiation,
/// options...)` or `skip`. All candidates must have the same signature and compute the same result.
///
/// A baked table can go just before `describe`: <blockfit/baked.hpp>. A kernel with more than 4,096
/// allowed combinations needs one, which blockfit-tune writes.
///
/// If `describe` captures nothing and can run at compile time, the kernel is a constant.
///
///     static const auto kernel = blockfit::make_kernel(
///         blockfit::block_sizes<128, 256, 512>, [](auto block) { return smooth<block>; });
template <class... AxesThenDescribe>
BLOCKFIT_PER_LIBRARY constexpr auto make_kernel([[maybe_unused]] AxesThenDescribe... parts) {
  using builder = typename decltype(detail::kernel_builder_for<AxesThenDescribe...>())::type;
  using signature = typename builder::type::signature;
  [[maybe_unused]] constexpr bool has_names =
      (detail::axis_traits<AxesThenDescribe>::is_named || ...);
  if constexpr (std::is_same_v<signature, detail::not_a_candidate>) {
    return detail::failed_declaration{};
  } else if constexpr (builder::type::is_constant) {
    const detail::table_labels labels = detail::labels_of(parts...);
    return detail::constant_of(
        signature{},
        {nullptr, builder::selection::finder(labels, detail::build_once<builder, has_names>),
         labels});
  } else {
    return detail::handle_of(signature{},
                             {detail::build_now<has_names>(builder{detail::last_of(parts...)},
                                                           detail::labels_of(parts...))});
  }
}

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
