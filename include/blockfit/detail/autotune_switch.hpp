#pragma once

#include <blockfit/detail/autotune.hpp>
#include <blockfit/detail/support/abi.hpp>

// Switches autotuning on. <blockfit/compiled.hpp> must not include this header.
namespace blockfit::detail {

// 101 is the earliest priority that a program may use.
__attribute__((constructor(101))) static void switch_autotune_on() {
  find_autotune = hooks_if_wanted;
}

// Weak and not inline, as they must be emitted though nothing here calls them.
// NOLINTBEGIN(misc-definitions-in-headers)
__attribute__((weak)) void abi_needed_of_autotune(string_abi, container_abi) {}

/// Linking with `-u blockfit_autotune` takes this file out of a static library.
extern "C" BLOCKFIT_PER_LIBRARY __attribute__((weak)) void blockfit_autotune() {}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace blockfit::detail
