#pragma once

#include <blockfit/detail/support/compiler.hpp>
#include <cstddef>

// Two flags change the layout of standard types. A file that shares such types with bodies in
// another file calls a function that has its own flags in its symbol, so a mismatch fails to link
// and names them. The call is in a constructor, which no linker collects as unused.
#ifdef __GNUC__
namespace blockfit::detail {

// NOLINTBEGIN(readability-identifier-naming): a linker's message shows them as the flags.
/// -1 stands for another standard library.
template <int Value>
struct GLIBCXX_USE_CXX11_ABI {};

template <bool IsDefined>
struct GLIBCXX_DEBUG {};
// NOLINTEND(readability-identifier-naming)

#ifdef _GLIBCXX_USE_CXX11_ABI
using string_abi = GLIBCXX_USE_CXX11_ABI<_GLIBCXX_USE_CXX11_ABI>;
#else
using string_abi = GLIBCXX_USE_CXX11_ABI<-1>;
#endif

#ifdef _GLIBCXX_DEBUG
using container_abi = GLIBCXX_DEBUG<true>;
#else
using container_abi = GLIBCXX_DEBUG<false>;
#endif

/// Defined in <blockfit/compiled.hpp>.
BLOCKFIT_PER_LIBRARY void abi_needed_of_compiled(string_abi, container_abi);

/// Defined in <blockfit/autotune.hpp>.
BLOCKFIT_PER_LIBRARY void abi_needed_of_autotune(string_abi, container_abi);

// The CMake target blockfit::autotune defines BLOCKFIT_LINKS_AUTOTUNE.
#if defined(BLOCKFIT_COMPILED) || defined(BLOCKFIT_LINKS_AUTOTUNE)
__attribute__((constructor)) static void require_abi() {
#ifdef BLOCKFIT_COMPILED
  abi_needed_of_compiled(string_abi{}, container_abi{});
#endif
#ifdef BLOCKFIT_LINKS_AUTOTUNE
  abi_needed_of_autotune(string_abi{}, container_abi{});
#endif
}
#endif

}  // namespace blockfit::detail
#endif
