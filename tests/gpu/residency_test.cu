// What changes a grid's meaning or its residency, on a real driver.
#include <sys/wait.h>
#include <unistd.h>

#include <blockfit/graph.hpp>
#include <blockfit/offline.hpp>
#include <blockfit/tune.hpp>

#include "../support/driver.hpp"
#include "block_counts.cuh"

using namespace blockfit;
using namespace test;

// Only the device pass may see this bound: clang's host pass warns of it.
#if __CUDA_ARCH__ >= 900
#define CLUSTER_BOUND(most) __launch_bounds__(128, 1, most)
#else
#define CLUSTER_BOUND(most)
#endif

template <int MOST>
__global__ void CLUSTER_BOUND(MOST) bounded(int* seen) {
  count_block(seen);
}

#if CUDART_VERSION >= 13000 && !defined(__clang__)
__global__ void ON_HOPPER(__block_size__((128, 1, 1))) sized(int* seen) { count_block(seen); }
__global__ void ON_HOPPER(__block_size__((128, 1, 1), (2, 1, 1))) paired(int* seen) {
  count_block(seen);
}
__global__ void ON_HOPPER(__block_size__((128, 1, 1)) __cluster_dims__(2, 1, 1)) beside(int* seen) {
  count_block(seen);
}

TEST_CASE("a kernel with __block_size__ runs the blocks of its plan" * needs_clusters()) {
  for (const kernel_handle<int*>& kernel : std::vector<kernel_handle<int*>>{
           kernel_of<sized>(), kernel_of<paired>(), kernel_of<beside>()}) {
    CHECK(seen_after([&](int* seen) { kernel.launch(rows(100, 1), nullptr, seen); })[0] == 100);
    CHECK(offline(kernel, current_device()).plan(rows(100, 1)) == kernel.plan(rows(100, 1)));
    const auto as_a_node = [&](int* seen) {
      const owned_graph graph = empty_graph();
      add_kernel_node(graph.get(), {}, kernel.plan(rows(100, 1)), seen);
      run_graph(graph);
    };
    CHECK(seen_after(as_a_node)[0] == 100);
  }
}
#endif

TEST_CASE("a cluster that was set at run time leaves the grid in blocks" *
          doctest::test_suite("provokes") * needs_clusters()) {
  check(cudaFuncSetAttribute(plain<1>, cudaFuncAttributeRequiredClusterWidth, 2));
  check(cudaFuncSetAttribute(plain<1>, cudaFuncAttributeRequiredClusterHeight, 1));
  check(cudaFuncSetAttribute(plain<1>, cudaFuncAttributeRequiredClusterDepth, 1));
  CHECK(seen_after([](int* seen) { kernel_of<plain<1>>().launch(rows(100, 1), nullptr, seen); }) ==
        std::vector{100, 2});
}

TEST_CASE("a cooperative grid of clusters is what the driver holds at its carve-out" *
          needs_clusters()) {
  for (const unsigned cluster : {4U, 8U}) {
    for (const int percent : {0, 25, 100}) {
      for (const unsigned bytes : {0U, 30'000U}) {
        const plan planned = kernel_of<meeting<0>>().plan(
            grid_stride(1 << 30).cooperative().dynamic_shared(bytes).carveout(percent).cluster(
                cluster));
        check(cudaFuncSetAttribute(meeting<1>, cudaFuncAttributePreferredSharedMemoryCarveout,
                                   percent));
        cudaLaunchAttribute size{};
        size.id = cudaLaunchAttributeClusterDimension;
        size.val.clusterDim = {cluster, 1, 1};
        const cudaLaunchConfig_t config{cluster, 128, bytes, nullptr, &size, 1};
        int clusters = 0;
        check(cudaOccupancyMaxActiveClusters(&clusters, meeting<1>, &config));
        // A larger grid can hang, so it is launched only after this.
        REQUIRE(planned.grid().x == static_cast<unsigned>(clusters) * cluster);
        CHECK(seen_after([&](int* seen) { planned.launch(nullptr, seen); })[0] == planned.grid().x);
      }
    }
  }
}

TEST_CASE("the cluster bound of one candidate rules out only that one" *
          doctest::test_suite("provokes") * needs_clusters()) {
  const auto kernel =
      make_kernel(block_sizes<128>, values<2, 8>, [](auto, auto most) { return bounded<most>; });
  const work problem = rows(8, 1).cluster(4);
  CHECK(kernel.plans(problem).size() == 1);
  CHECK(seen_after([&](int* seen) { kernel.launch(problem, nullptr, seen); }) == std::vector{8, 4});
  CHECK(kernel.explain(problem).rows[0].reason ==
        offline(kernel, current_device()).explain(problem).rows[0].reason);
}

TEST_CASE("preferences for cache count, also when set after first use") {
  const auto kernel = kernel_of<meeting<2>>();
  const work problem = grid_stride(1 << 30).dynamic_shared(9000).cooperative();
  const auto expect_full_wave = [&] {
    const int resident =
        driver_blocks_per_sm(reinterpret_cast<const void*>(meeting<2>), 128, 9000) *
        current_device().sm_count;
    CHECK(seen_after([&](int* seen) { kernel.launch(problem, nullptr, seen); })[0] == resident);
    CHECK(kernel.plan(grid_stride(1 << 30).dynamic_shared(9000)).grid().x == resident);
    return resident;
  };
  const int usual = expect_full_wave();
  const plan stale = kernel.plan(problem);
  check(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
  CHECK(expect_full_wave() < usual);
  check(cudaDeviceSetCacheConfig(cudaFuncCachePreferNone));
  CHECK(expect_full_wave() == usual);
  check(cudaFuncSetCacheConfig(meeting<2>, cudaFuncCachePreferL1));
  CHECK(expect_full_wave() < usual);
  check(cudaFuncSetCacheConfig(meeting<2>, cudaFuncCachePreferNone));
  check(cudaFuncSetAttribute(meeting<2>, cudaFuncAttributePreferredSharedMemoryCarveout, 25));
  CHECK(expect_full_wave() < usual);
  expect_refusal([&] { stale.launch(nullptr, nullptr); }, cudaErrorCooperativeLaunchTooLarge,
                 {"carve-out has changed"});
}

TEST_CASE("a green context's SMs count, whether it is current or the stream's") {
  CUdevResource all{};
  CUdevResource part{};
  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  CUcontext context = nullptr;
  CUstream stream = nullptr;
  unsigned groups = 1;
  const auto kernel = kernel_of<meeting<3>>();
  const work problem = grid_stride(1 << 30).cooperative();
  const plan whole = kernel.plan(problem);
  DRIVER(cuDeviceGetDevResource, 12040, 0, &all, CU_DEV_RESOURCE_TYPE_SM);
  DRIVER(cuDevSmResourceSplitByCount, 12040, &part, &groups, &all, nullptr, 0U, 16U);
  DRIVER(cuDevResourceGenerateDesc, 12040, &description, &part, 1U);
  DRIVER(cuGreenCtxCreate, 12040, &green, description, 0, unsigned{CU_GREEN_CTX_DEFAULT_STREAM});
  DRIVER(cuGreenCtxStreamCreate, 12050, &stream, green, unsigned{CU_STREAM_NON_BLOCKING}, 0);
  DRIVER(cuCtxFromGreenCtx, 12040, &context, green);
  const int resident = whole.blocks_per_sm() * static_cast<int>(part.sm.smCount);
  const auto launch = [&](int* seen) {
    kernel.launch(problem, stream, seen);
    check(cudaStreamSynchronize(stream));
  };

  CHECK(seen_after(launch)[0] == resident);
  int in_clusters = 0;
  if (current_device().architecture >= 90) {
    in_clusters = seen_after([&](int* seen) {
      kernel.launch(problem.cluster(4), stream, seen);
      check(cudaStreamSynchronize(stream));
    })[0];
    CHECK((in_clusters > 0 && in_clusters <= resident));
  }
  expect_refusal([&] { whole.launch(stream, nullptr); }, cudaErrorCooperativeLaunchTooLarge,
                 {"this context has"});
  const device_array<int> counts{1 << 16};
  const tuner learner{visitor()};
  learner.tune(elements(1 << 16), stream,
               [&](const auto& each) { each.launch(stream, counts.data(), 1 << 16); });
  expect_words(learner.export_results(), {", " + std::to_string(part.sm.smCount) + " SMs"});
  CHECK_FALSE(learner.is_settled(elements(1 << 16)));

  DRIVER(cuCtxPushCurrent, 4000, context);
  CHECK(kernel.plan(problem).grid().x == resident);
  CHECK(seen_after(launch)[0] == resident);
  DRIVER(cuCtxPopCurrent, 4000, &context);
  check(cudaStreamDestroy(stream));
  DRIVER(cuGreenCtxDestroy, 12040, green);
}

TEST_CASE("a stream of another context runs the kernel" * doctest::test_suite("provokes")) {
  const auto kernel = kernel_of<plain<2>>();
  const plan planned = kernel.plan(rows(5, 1).dynamic_shared(60'000));
  CUcontext other = nullptr;
  cudaStream_t stream = nullptr;
  int* seen = nullptr;
  DRIVER(cuCtxCreate, 12050, &other, nullptr, 0U, 0);
  check(cudaStreamCreate(&stream));
  check(cudaHostAlloc(&seen, 2 * sizeof(int), cudaHostAllocPortable));
  DRIVER(cuCtxPopCurrent, 4000, &other);
  *seen = 0;
  planned.launch(stream, seen);
  kernel.launch(rows(7, 1).priority(0), stream, seen);
  tuner{kernel}.launch(rows(9, 1), stream, seen);
  check(cudaStreamSynchronize(stream));
  CHECK(*seen == 21);
  DRIVER(cuCtxDestroy, 4000, other);
}

TEST_CASE("after a fork the message names the fork" * doctest::test_suite("provokes")) {
  const auto kernel = kernel_of<plain<3>>();
  kernel.prepare();
  const pid_t child = ::fork();
  if (child == 0) {
    try {
      kernel.launch(elements(1), nullptr, nullptr);
    } catch (const error& refusal) {
      std::_Exit(std::string{refusal.what()}.find("forked") != std::string::npos ? 0 : 1);
    }
    std::_Exit(1);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  CHECK(status == 0);
}
