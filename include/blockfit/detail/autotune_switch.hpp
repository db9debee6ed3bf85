#pragma once

#include <blockfit/detail/autotune.hpp>

// What switches autotuning on. <blockfit/compiled.hpp> must not have it.
namespace blockfit::detail {

// 101 is the earliest priority that a program may use.
__attribute__((constructor(101))) static void switch_autotune_on() {
  find_autotune = hooks_if_wanted;
}

}  // namespace blockfit::detail
