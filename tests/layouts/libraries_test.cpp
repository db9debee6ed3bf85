// What can be seen of two shared libraries with no GPU.
#include <doctest/doctest.h>

#include <blockfit/devices.hpp>

#include "plugins.hpp"

using namespace test;

TEST_CASE("a library that has used a kernel and a tuner can be unloaded") {
  CHECK(plugin{plugin_paths[0]}.call<const void*>("plugin_table") != nullptr);
  CHECK(plugin{plugin_paths[0]}.call<int>("plugin_tuner_results") == 0);
  CHECK(plugin{plugin_paths[0]}.call<const void*>("plugin_member") != nullptr);
  CHECK_FALSE(plugin::is_loaded(plugin_paths[0]));
}

TEST_CASE("an inline table in two libraries stays two, and plans offline") {
  const plugin two{plugin_paths[0]};
  const plugin three{plugin_paths[1]};
  CHECK(two.call<const void*>("plugin_table") != three.call<const void*>("plugin_table"));
  CHECK(two.call<const void*>("plugin_member") != three.call<const void*>("plugin_member"));
  const blockfit::device_limits device = blockfit::known_device("h100-sxm");
  CHECK(three.call<int>("plugin_offline_registers", &device) > 0);
}
