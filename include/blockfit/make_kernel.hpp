#pragma once

#include <blockfit/device/shared.hpp>
#include <blockfit/dispatch/kernel_state.hpp>
#include <blockfit/kernel.hpp>
#include <blockfit/runtime/cuda.hpp>
#include <blockfit/table/build.hpp>

namespace blockfit {
namespace detail {

/// A kernel that needs no initialiser, and so is ready in any static constructor. A variable takes
/// its type's visibility, so an `inline` one in two shared libraries stays two. That is safe only
/// for constants: GCC would leave them one guard between them, and one of them uninitialised.
template <class... Parameters>
struct BLOCKFIT_PER_LIBRARY constant_kernel : kernel_handle<Parameters...> {
  using kernel_handle<Parameters...>::kernel_handle;
};

template <class Builder>
BLOCKFIT_PER_LIBRARY const kernel_state* build_once() {
#ifdef __CUDA_ARCH__
  return nullptr;  // never run; checking the table's type has instantiated its kernels already
#else
  static const kernel_state* const state = intern(
      Builder{stateless<typename Builder::describe_type>::make()}.build(), cuda_runtime::api());
  return state;
#endif
}

template <class Builder, class... Parameters>
constexpr constant_kernel<Parameters...> declare_constant(signature<Parameters...>) {
  return constant_kernel<Parameters...>{build_once<Builder>};
}

template <class Builder, class... Parameters>
kernel_handle<Parameters...> declare_now(Builder builder, signature<Parameters...>,
                                         const runtime_api& cuda) {
  return kernel_handle<Parameters...>{intern(builder.build(), cuda)};
}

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
BLOCKFIT_PER_LIBRARY constexpr auto make_kernel([[maybe_unused]] AxesThenDescribe... parts) {
  using builder = decltype(detail::builder_for(detail::signature<>{}, parts...));
  using signature = typename builder::type::signature;
  if constexpr (std::is_same_v<signature, detail::not_a_candidate>) {
    return kernel_handle<>{};  // after a failed static_assert
  } else if constexpr (builder::type::is_constant) {
    return detail::declare_constant<builder>(signature{});
  } else {
    return detail::declare_now(detail::builder_for(detail::signature<>{}, parts...), signature{},
                               detail::cuda_runtime::api());
  }
}

}  // namespace blockfit
