// How planning time and memory grow with the table. Needs no GPU.
#include <malloc.h>

#include <blockfit/detail/planner/choose.hpp>
#include <blockfit/devices.hpp>
#include <cstdio>

#include "suite/replay.hpp"
#include "suite/timing.hpp"

namespace {

bench::recorded_case synthetic_case(int candidates) {
  bench::recorded_case made;
  bench::recorded_axis blocks{"block", {}};
  for (int i = 1; i <= candidates; ++i) blocks.points.push_back(1024 * i / candidates);
  made.add_axis(blocks);
  for (bench::recorded_candidate& each : made.candidates) {
    each.is_compiled = true;
    each.threads = each.tile = {each.block_size};
    each.resources = {32, std::size_t{4} * static_cast<std::size_t>(each.block_size)};
  }
  return made;
}

std::size_t heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

void measure(int candidates) {
  constexpr int plans = 200;
  const bench::recorded_case table = synthetic_case(candidates);
  const blockfit::device_limits device = blockfit::known_device("h100-sxm");
  const std::size_t before = heap_bytes();
  const bench::replay model{table, device};
  const std::size_t bytes = heap_bytes() - before;

  std::vector<double> set_up_ns;
  std::vector<double> plan_ns;
  for (int round = 0; round < 101; ++round) {
    set_up_ns.push_back(bench::wall_ns([&] { const bench::replay again{table, device}; }));
    plan_ns.push_back(bench::wall_ns([&] {
      for (int n = 1; n <= plans; ++n) {
        blockfit::detail::choice chosen;
        std::string why;
        choose(
            {model.profile(), blockfit::detail::access::data(blockfit::elements(n * 9973 + round))},
            {}, chosen, why);
        if (chosen.is_empty()) throw std::runtime_error{why};
      }
    }));
  }
  std::printf("%10d %14.1f %14.1f %14zu\n", candidates, bench::median(plan_ns) / plans / candidates,
              bench::median(set_up_ns) / candidates, bytes / static_cast<std::size_t>(candidates));
}

}  // namespace

int main() {
  std::printf("Per candidate:\n%10s %14s %14s %14s\n", "candidates", "ns a new size",
              "ns of set-up", "bytes");
  try {
    for (const int candidates : {10, 100, 1000}) measure(candidates);
    return 0;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
  }
}
