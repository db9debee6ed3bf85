#pragma once

#include <blockfit/version.hpp>
#include <cstddef>  // for the standard library's flags

#define BLOCKFIT_QUOTED_TOKENS(tokens) #tokens
#define BLOCKFIT_QUOTED(macro) BLOCKFIT_QUOTED_TOKENS(macro)

#if defined(_GLIBCXX_USE_CXX11_ABI) && !_GLIBCXX_USE_CXX11_ABI
#define BLOCKFIT_STRING_TAG "_old_strings"
#elif defined(_LIBCPP_VERSION)
#define BLOCKFIT_STRING_TAG "_libcxx"
#else
#define BLOCKFIT_STRING_TAG ""
#endif

#ifdef _GLIBCXX_DEBUG
#define BLOCKFIT_CONTAINER_TAG "_debug"
#else
#define BLOCKFIT_CONTAINER_TAG ""
#endif

// Defines, in a header, a variable that all the libraries of a process share, as far as the dynamic
// linker allows. It needs a constant initialiser and no destructor, and may be `thread_local`.
//
//     BLOCKFIT_PROCESS_WIDE thread_local capture* current_capture = nullptr;
//
// The variable is weak because GCC gives an inline one a "unique" symbol, which keeps a library
// from being unloaded. The ABI tag separates libraries whose types have different layouts.
#ifdef __GNUC__
// clang-format off
#define BLOCKFIT_PROCESS_WIDE                                                 \
  __attribute__((weak, visibility("default"),                                 \
                 abi_tag("v" BLOCKFIT_QUOTED(BLOCKFIT_VERSION_MAJOR)          \
                         "_" BLOCKFIT_QUOTED(BLOCKFIT_VERSION_MINOR)          \
                         "_" BLOCKFIT_QUOTED(BLOCKFIT_VERSION_PATCH)          \
                         BLOCKFIT_STRING_TAG BLOCKFIT_CONTAINER_TAG)))
// clang-format on
#else
#define BLOCKFIT_PROCESS_WIDE inline
#endif
