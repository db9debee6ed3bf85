#pragma once

#include <blockfit/detail/declare/build.hpp>
#include <blockfit/kernel.hpp>

// From a table builder to a handle.
namespace blockfit::detail {

/// A kernel that needs no initialiser, and so is ready in any static constructor. A variable takes
/// its type's visibility, so an `inline` one in two shared libraries stays two. That is safe only
/// for constants: GCC would leave them one guard between them, and one of them uninitialised.
template <class... Parameters>
struct BLOCKFIT_PER_LIBRARY constant_kernel : kernel_handle<Parameters...> {
  constant_kernel() = default;
  constexpr explicit constant_kernel(const kernel_state* (*find_state)())
      : kernel_handle<Parameters...>{access{}, {nullptr, find_state}} {}
};

template <class Builder>
BLOCKFIT_PER_LIBRARY const kernel_state* build_once() {
#ifdef __CUDA_ARCH__
  return nullptr;  // never run; checking the table's type has instantiated its kernels already
#else
  static const kernel_state* const state =
      declare_kernel(Builder{stateless<typename Builder::describe_type>::make()}.build());
  return state;
#endif
}

template <class Builder, class... Parameters>
constexpr constant_kernel<Parameters...> declare_constant(signature<Parameters...>) {
  return constant_kernel<Parameters...>{build_once<Builder>};
}

template <class Builder, class... Parameters>
kernel_handle<Parameters...> declare_now(Builder builder, signature<Parameters...>) {
  return access::make<kernel_handle<Parameters...>>(
      kernel_reference{declare_kernel(builder.build())});
}

}  // namespace blockfit::detail
