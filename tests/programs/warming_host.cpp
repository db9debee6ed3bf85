// Succeeds if a warm-up here settles the tuner of the library that its argument names.
#include <dlfcn.h>

#include <blockfit/warm_up.hpp>
#include <cstdio>
#include <exception>

int main(int count, char** words) try {
  void* plugin = count == 2 ? ::dlopen(words[1], RTLD_NOW | RTLD_LOCAL) : nullptr;
  if (plugin == nullptr) return 2;
  const auto launch = reinterpret_cast<bool (*)()>(::dlsym(plugin, "launch_in_plugin"));
  bool is_settled_there = false;
  const bool has_settled = blockfit::warm_up(nullptr, [&] { is_settled_there = launch(); });
  return has_settled && is_settled_there ? 0 : 1;
} catch (const std::exception& failure) {
  std::puts(failure.what());
  return 1;
}
