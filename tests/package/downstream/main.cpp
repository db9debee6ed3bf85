#include <blockfit/detail/dispatch/autotune_hooks.hpp>
#include <cstdio>

int plan_and_print();

int main() {
  std::puts(blockfit::detail::linked_autotune() != nullptr ? "autotuned" : "plain");
  return plan_and_print();
}
