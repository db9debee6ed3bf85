#include <blockfit/graph.hpp>

#include "../support/gpu.cuh"
#include "files.hpp"
#include "plugins.hpp"
#include "table.cuh"

using namespace test;

TEST_CASE("one inline table serves several files, and plain C++ can plan and launch") {
  const device_array<int> total{1};
  CHECK(&marker_from_per_thread_file() == &marker);
  marker.launch(large_work(), nullptr, total.data());
  launch_from_per_thread_file(total.data());
  launch_from_cpp(plan_from_cpp(marker), total.data());
  CHECK(total.read()[0] == 3);
}

TEST_CASE("stream 0 keeps the meaning that it has in each file") {
  const device_array<int> total{1};
  const owned_graph graph =
      capture(cudaStreamPerThread, [&] { launch_from_per_thread_file(total.data()); });
  CHECK(nodes_of(graph).size() == 1);
  CHECK(total.read()[0] == 0);
  CHECK(blockfit::stream_view{nullptr}.get() == cudaStreamLegacy);
}

TEST_CASE("a file without exceptions or RTTI gets statuses, and the others still get exceptions") {
  const device_array<int> total{1};
  CHECK(launch_without_exceptions(total.data(), 65) == cudaErrorInvalidConfiguration);
  CHECK(launch_without_exceptions(total.data(), 64) == cudaSuccess);
  CHECK(total.read()[0] == 300);
  CHECK(name_without_rtti() == "add_mark[100]");
  expect_refusal([] { marker.launch(blockfit::elements(-1), nullptr, nullptr); },
                 cudaErrorInvalidValue, {"negative"});
  expect_refusal([] { marker.plan(large_work(), blockfit::pinned(65)); },
                 cudaErrorInvalidConfiguration, {"65"});
}

TEST_CASE("two libraries with static runtimes each launch their own kernels, and can be reloaded") {
  const device_array<int> total{1};
  for (int round = 1; round <= 3; ++round) {
    CHECK(plugin{plugin_paths[0]}.call<cudaError_t>("plugin_launch", total.data()) == cudaSuccess);
    CHECK_FALSE(plugin::is_loaded(plugin_paths[0]));
    marker.launch(large_work(), nullptr, total.data());
    CHECK(total.read()[0] == 3 * round);
  }
  const plugin two{plugin_paths[0]};
  const plugin three{plugin_paths[1]};
  CHECK(two.call<cudaError_t>("plugin_launch", total.data()) == cudaSuccess);
  CHECK(three.call<cudaError_t>("plugin_launch", total.data()) == cudaSuccess);
  CHECK(total.read()[0] == 9 + 2 + 3);
}

TEST_CASE("another library's kernel can be launched and put in a graph") {
  const plugin two{plugin_paths[0]};
  const auto& kernel = *two.call<const blockfit::kernel_handle<int*>*>("plugin_kernel");
  const device_array<int> total{1};
  kernel.launch(large_work(), nullptr, total.data());
  const owned_graph graph = empty_graph();
  blockfit::add_kernel_node(graph.get(), {}, kernel.plan(large_work()), total.data());
  run_graph(graph);
  CHECK(total.read()[0] == 4);
}

namespace {

/// Its table is first used after the object below is made.
cudaError_t visit_once(int* count) {
  static const auto kernel = visitor<9>();
  return kernel.try_launch(blockfit::elements(1), nullptr, count, 1);
}

/// Launches before `main` and after it.
struct bookends {
  int* count = nullptr;
  cudaError_t first = cudaErrorUnknown;

  bookends() noexcept {
    if (cudaMallocHost(&count, sizeof *count) != cudaSuccess) return;
    *count = 0;
    first = marker.try_launch(large_work(), nullptr, count);
  }
  bookends(const bookends&) = delete;
  bookends& operator=(const bookends&) = delete;
  ~bookends() {
    if (count == nullptr) return;
    cudaDeviceSynchronize();
    const int before = *count;
    if (visit_once(count) == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess &&
        *count == before + 1)
      return;
    std::fputs("the launch from a static destructor failed\n", stderr);
    std::_Exit(1);
  }
} const statics;

}  // namespace

TEST_CASE("static constructors and destructors can launch") {
  CHECK(statics.first == cudaSuccess);
  CHECK(visit_once(statics.count) == cudaSuccess);
  check(cudaDeviceSynchronize());
  CHECK(*statics.count == 2);
}
