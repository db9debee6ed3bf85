// Says whether autotuning was on for this binary before `main`. It needs no GPU.
#include <blockfit/detail/dispatch/autotune_hooks.hpp>
#include <blockfit/detail/support/text.hpp>
#include <cstdio>

static const bool is_autotuned = blockfit::detail::linked_autotune() != nullptr;

int main() { std::puts(is_autotuned ? "autotuned" : "plain"); }
