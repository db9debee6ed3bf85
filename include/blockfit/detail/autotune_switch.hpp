#pragma once

#include <blockfit/detail/autotune.hpp>

// The one definition whose presence switches autotuning on. <blockfit/compiled.hpp> must not have
// it.
namespace blockfit::detail {

// Weak and not inline, as it must be emitted though nothing here calls it.
// NOLINTBEGIN(misc-definitions-in-headers)
__attribute__((weak)) const autotune_hooks* find_autotune() { return hooks_if_wanted(); }
// NOLINTEND(misc-definitions-in-headers)

}  // namespace blockfit::detail
