#pragma once

#include <blockfit/device/shared.hpp>
#include <blockfit/dispatch/kernel_state.hpp>
#include <blockfit/kernel.hpp>
#include <blockfit/runtime/cuda.hpp>
#include <blockfit/table/build.hpp>

namespace blockfit {
namespace detail {

/// What `make_kernel` returns. A variable takes its type's visibility, so an `inline` table in two
/// shared libraries stays two tables, each with its own library's kernels.
template <class... Parameters>
struct BLOCKFIT_PER_LIBRARY declared_kernel : kernel_handle<Parameters...> {
  using kernel_handle<Parameters...>::kernel_handle;
};

template <class... Parameters>
declared_kernel<Parameters...> declare(typed_table<signature<Parameters...>> built,
                                       const runtime_api& cuda) {
  return declared_kernel<Parameters...>{intern(built.table, cuda)};
}

/// Reached only after a failed static_assert.
inline kernel_handle<> declare(typed_table<not_a_candidate>, const runtime_api&) { return {}; }

template <class T>
constexpr storage_layout layout_of() {
  using place = storage_layout::place;
  if constexpr (std::is_void_v<T>) {
    return {place::none};
  } else {
    return {is_dynamic_storage<T> ? place::dynamic_memory : place::static_memory, sizeof(T),
            alignof(T)};
  }
}

static_assert(!is_dynamic_storage<char[largest_static_storage_bytes]> &&
              is_dynamic_storage<char[largest_static_storage_bytes + 1]>);

}  // namespace detail

/// The candidate option which says that the kernel calls `shared<T>()`. `storage<void>` says that
/// it does not.
template <class T>
constexpr detail::storage_layout storage = detail::layout_of<T>();

/// Takes `block_sizes<...>`, any `values<...>`, then `describe`, which it calls for each point of
/// their product with one `std::integral_constant` an axis. Returns a `kernel_handle`. Makes no
/// CUDA call.
template <class... AxesThenDescribe>
BLOCKFIT_PER_LIBRARY auto make_kernel(AxesThenDescribe... parts) {
  return detail::declare(detail::build_table(detail::signature<>{}, parts...),
                         detail::cuda_runtime::api());
}

}  // namespace blockfit
