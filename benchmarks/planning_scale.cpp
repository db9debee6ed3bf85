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

/// The time to plan one of many works that `work_of(n)` makes beforehand.
template <class Make>
double planning_ns(const bench::replay& model, Make work_of) {
  constexpr int plans = 64;
  std::vector<double> times;
  for (int round = 0; round < 301; ++round) {
    std::vector<blockfit::work> works;
    works.reserve(plans);
    for (int n = 1; n <= plans; ++n) works.push_back(work_of(n * 31'013 + round));
    times.push_back(bench::wall_ns([&] {
      for (const blockfit::work& each : works) {
        blockfit::detail::choice chosen;
        std::string why;
        choose({model.profile(), blockfit::detail::access::data(each)}, {}, chosen, why);
        if (chosen.is_empty()) throw std::runtime_error{why};
      }
    }));
  }
  return bench::median(times) / plans;
}

void measure_kinds() {
  using namespace blockfit;
  const bench::replay model{synthetic_case(10), known_device("h100-sxm")};
  const auto print = [&](const char* kind, work (*work_of)(int)) {
    std::printf("%-28s %6.0f\n", kind, planning_ns(model, work_of));
  };
  std::puts("\nns to plan a new size, with ten candidates:");
  print("elements", [](int n) { return elements(n); });
  print("elements, in 2D", [](int n) { return elements(n / 500, 1080); });
  print("elements, with per_item", [](int n) { return elements(n).per_item(100, 12); });
  print("rows", [](int n) { return rows(4096, n / 500); });
  print("rows, with dynamic_shared",
        [](int n) { return rows(4096, n / 500).dynamic_shared(n / 125); });
  print("grid_stride", [](int n) { return grid_stride(n); });
  print("a custom grid, with size",
        [](int n) { return work{[n](auto each) { return (n - 1) / each.tile().x + 1; }}.size(n); });
}

void measure(int candidates) {
  const bench::recorded_case table = synthetic_case(candidates);
  const blockfit::device_limits device = blockfit::known_device("h100-sxm");
  const std::size_t before = heap_bytes();
  const bench::replay model{table, device};
  const std::size_t bytes = heap_bytes() - before;

  std::vector<double> set_up_ns;
  set_up_ns.reserve(101);
  for (int round = 0; round < 101; ++round)
    set_up_ns.push_back(bench::wall_ns([&] { const bench::replay again{table, device}; }));
  const double plan_ns = planning_ns(model, [](int n) { return blockfit::elements(n); });
  std::printf("%10d %14.1f %14.1f %14zu\n", candidates, plan_ns / candidates,
              bench::median(set_up_ns) / candidates, bytes / static_cast<std::size_t>(candidates));
}

}  // namespace

int main() {
  std::printf("Per candidate:\n%10s %14s %14s %14s\n", "candidates", "ns a new size",
              "ns of set-up", "bytes");
  try {
    for (const int candidates : {1, 10, 100, 1000}) measure(candidates);
    measure_kinds();
    return 0;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
  }
}
