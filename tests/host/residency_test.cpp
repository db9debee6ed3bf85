// All that changes how many blocks are resident, besides the work.
#include <blockfit/tune.hpp>

#include "../support/expect.hpp"
#include "../support/fake_gpu.hpp"

using namespace blockfit;
using namespace test;

namespace {

work one_wave() {
  return grid_stride(1 << 30).where([](auto c) { return c.block_size() == 256; }, "256");
}

}  // namespace

TEST_CASE("a function with __block_size__ gets its grid in clusters") {
  fake_gpus gpus;
  gpus.has_block_size = true;
  gpus.resources = [](const auto&) { return kernel_resources{32, 0, 0, 1024, true, {2, 3}}; };
  const auto plan = usual_kernel().plan(rows({100, 6}, 256));
  plan.launch(nullptr, nullptr, 0);
  CHECK(plan.block_count() == 600);
  CHECK(extent{gpus.launches.at(0).grid} == extent{50, 2});
  gpus.faults["launch"] = cudaErrorInvalidValue;
  expect_refusal([&] { plan.launch(nullptr, nullptr, 0); }, cudaErrorInvalidValue,
                 {"__block_size__"});
}

TEST_CASE("a carve-out bounds the resident clusters") {
  const fake_gpus gpus;
  const work problem = one_wave().cooperative().dynamic_shared(30'000).cluster(8);
  CHECK(usual_kernel().plan(problem).grid().x == 7 * 128);
  CHECK(usual_kernel().plan(problem.carveout(25)).grid().x == 2 * 128);
}

TEST_CASE("a bound on one candidate's clusters rules out only that candidate") {
  fake_gpus gpus;
  gpus.cluster_bound = [](const auto& candidate) { return candidate.block_size == 64 ? 2 : 8; };
  CHECK(usual_kernel().plans(elements(9999).cluster(4)).size() == 6);
  expect_refusal([] { usual_kernel().plan(elements(9).cluster(4), pinned(64)); },
                 cudaErrorInvalidConfiguration, {"__launch_bounds__", "4 blocks in a cluster"});
}

TEST_CASE("a preference for cache counts, whether set before or after first use") {
  fake_gpus gpus;
  const work problem = one_wave().dynamic_shared(14 * 1024);
  const work remembered = grid_stride(1 << 30).dynamic_shared(14 * 1024).cooperative();
  SUBCASE("before") {
    gpus.preferred_shared_bytes = 32 * 1024;
    CHECK(usual_kernel().plan(problem).blocks_per_sm() == 2);
  }
  SUBCASE("after") {
    const auto stale = usual_kernel().plan(problem.cooperative());
    for (const int bytes : {0, 64 * 1024, 32 * 1024, 0, 32 * 1024}) {
      gpus.preferred_shared_bytes = bytes;
      usual_kernel().launch(remembered, nullptr, nullptr, 0);
      tuner(usual_kernel()).launch(remembered, nullptr, nullptr, 0);
      CHECK(usual_kernel().plan(problem.cooperative()).blocks_per_sm() ==
            (bytes == 0 ? 8 : bytes / (16 * 1024)));
    }
    CHECK(gpus.calls["load"] == 3 * 7);  // once for each distinct preference
    expect_refusal([&] { stale.launch(nullptr, nullptr, 0); }, cudaErrorCooperativeLaunchTooLarge,
                   {"only 264 of the plan's 1056 blocks", "Plan again"});
    gpus.preferred_shared_bytes = 0;
    CHECK(usual_kernel().explain(problem).chosen()->blocks_per_sm == 8);
  }
  CHECK(gpus.calls["hang"] == 0);
}

TEST_CASE("a stream of a green context gets a grid for its SMs") {
  fake_gpus gpus;
  cudaStream_t green = stand_in::machine::stream_of_new_context(0, 16);
  usual_kernel().launch(one_wave(), green, nullptr, 0);
  usual_kernel().launch(one_wave().cooperative(), green, nullptr, 0);
  usual_kernel().launch(one_wave(), some_stream(), nullptr, 0);
  CHECK(gpus.launches.at(0).grid.x == 8 * 16);
  CHECK(gpus.launches.at(1).grid.x == 8 * 16);
  CHECK(gpus.launches.at(2).grid.x == 8 * 132);
  expect_refusal([&] { usual_kernel().plan(one_wave().cooperative()).launch(green, nullptr, 0); },
                 cudaErrorCooperativeLaunchTooLarge, {"made for 132 SMs, and this context has 16"});
  CHECK(gpus.calls["hang"] == 0);
}

TEST_CASE("what a tuner learns on part of a GPU is kept apart") {
  fake_gpus gpus;
  cudaStream_t green = stand_in::machine::stream_of_new_context(0, 16);
  gpus.duration_ns = [](const launch_record& run) { return run.threads == 96 ? 1e5 : 2e5; };
  const auto learner = tuner(usual_kernel());
  const work problem = elements(1 << 24);
  for (int i = 0; i < 100; ++i) {
    learner.launch(problem, green, nullptr, 0);
    learner.plan(problem).launch(green, nullptr, 0);
  }
  CHECK(learner.plan(problem, green).block_size() == 96);
  CHECK(learner.tune(elements(9), green, [&](const auto& plan) { plan.launch(green, nullptr, 0); })
            .block_size() == 96);
  CHECK(learner.best(problem).block_size() == 256);
  expect_words(learner.export_results(), {"16 SMs"});
  CHECK(learner.export_results().find("132 SMs") == std::string::npos);
}

TEST_CASE("a stream of another context works on its device, and is refused once at most") {
  fake_gpus gpus{"h100-sxm", "t4"};
  const auto kernel = fake_kernel(block_sizes<64, 128>, [](auto block) { return scale<block, 5>; });
  cudaStream_t other = stand_in::machine::stream_of_new_context(0);
  kernel.plan(elements(9)).launch(other, nullptr, 0);
  kernel.launch(elements(9), other, nullptr, 0);
  kernel.launch(elements(9), some_stream(), nullptr, 0);
  CHECK(gpus.launches.size() == 3);
  CHECK(gpus.calls["launch"] == 4);
  expect_refusal(
      [&] { kernel.launch(elements(9), stand_in::machine::stream_of_new_context(1), nullptr, 0); },
      cudaErrorInvalidResourceHandle, {"belongs to device 1, but device 0 is current"});
  CHECK(kernel.plan(elements(9)).device() == 0);
}

TEST_CASE("a green context is never made current, and CUDA 12 finds it too") {
  for (const int version : {12050, 13000}) {
    fake_gpus gpus;
    gpus.driver_version = version;
    cudaStream_t green = stand_in::machine::stream_of_new_context(0, 16);
    usual_kernel().launch(one_wave().cooperative().cluster(4), green, nullptr, 0);
    CHECK(gpus.launches.at(0).grid.x == 8 * 16);
    tuner{usual_kernel()}.tune(one_wave(), green,
                               [&](const auto& plan) { plan.launch(green, nullptr, 0); });
    CHECK(gpus.launches.back().grid.x == 8 * 16);
    CHECK(gpus.calls["green_current"] == 0);
    CHECK(usual_kernel().plan(one_wave()).grid().x == 8 * 132);
  }
}

TEST_CASE("a grid is whole in the preferred cluster too") {
  const fake_gpus gpus;
  cudaLaunchAttribute preferred{};
  preferred.id = static_cast<cudaLaunchAttributeID>(11);  // CUDA 12.8 first names it
  preferred.val.clusterDim = {8, 1, 1};
  const auto blocks = [&](const work& problem) {
    return usual_kernel().plan(problem, pinned(32)).grid().x;
  };
  CHECK(blocks(elements(32 * 9).cluster(2)) == 10);
  CHECK(blocks(elements(32 * 9).cluster(2).attribute(preferred)) == 16);
  CHECK(blocks(elements(32 * 9).attribute(preferred)) == 9);
  expect_refusal([&] { blocks(rows(10, 1).cluster(2).attribute(preferred)); },
                 cudaErrorInvalidConfiguration, {"not whole clusters of 8"});
}
