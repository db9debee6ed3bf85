#pragma once

#include <blockfit/detail/declare/declaration.hpp>
#include <blockfit/kernel.hpp>

// From a table builder to a handle.
namespace blockfit::detail {

/// A kernel that needs no initialiser, and so is ready in any static constructor. A variable takes
/// its type's visibility, so an `inline` one is not merged across shared libraries. That is safe
/// only for constants: otherwise GCC would give the copies one guard, and leave one uninitialised.
template <class... Parameters>
struct BLOCKFIT_PER_LIBRARY constant_kernel : kernel_handle<Parameters...> {
  constant_kernel() = default;
  constexpr explicit constant_kernel(const kernel_reference& kernel)
      : kernel_handle<Parameters...>{access{}, kernel} {}
};

/// Stands for a kernel or family after a failed static_assert. It accepts the usual calls, so that
/// they add no false errors to the true one.
struct failed_declaration {
  failed_declaration named(...) const;
  failed_declaration select(...) const;
  failed_declaration plan(...) const;
  void launch(...) const;
  void visit(...) const;
  void for_each(...) const;
  void prepare() const;
};

template <class Builder, bool HasLabels>
BLOCKFIT_PER_LIBRARY const kernel_state* build_once([[maybe_unused]] const table_labels& labels) {
#ifdef __CUDA_ARCH__
  return nullptr;  // never run; checking the table's type has instantiated its kernels already
#else
  static const kernel_state* const bare =
      declare_kernel(Builder{stateless<typename Builder::describe_type>::make()}.build());
  if constexpr (HasLabels) {
    return label_kernel(bare, labels, true);
  } else {
    return bare;
  }
#endif
}

template <bool HasLabels, class Builder>
BLOCKFIT_PER_LIBRARY const kernel_state* build_now(Builder builder, const table_labels& labels) {
  const kernel_state* bare = declare_kernel(builder.build());
  if constexpr (HasLabels) {
    return label_kernel(bare, labels, false);
  } else {
    return bare;
  }
}

template <class... Parameters>
constexpr constant_kernel<Parameters...> constant_of(signature<Parameters...>,
                                                     const kernel_reference& kernel) {
  return constant_kernel<Parameters...>{kernel};
}

template <class... Parameters>
constexpr kernel_handle<Parameters...> handle_of(signature<Parameters...>,
                                                 const kernel_reference& kernel) {
  return access::make<kernel_handle<Parameters...>>(kernel);
}

}  // namespace blockfit::detail
