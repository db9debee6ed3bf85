#include <cooperative_groups.h>

#include <blockfit/graph.hpp>
#include <blockfit/offline.hpp>

#include "../support/gpu.cuh"

using namespace blockfit;
using namespace test;
namespace groups = cooperative_groups;

/// Every block must see every other's count.
template <int BLOCK_SIZE>
__global__ void meet(unsigned* arrived, unsigned* missed) {
  if (threadIdx.x == 0) atomicAdd(arrived, 1);
  groups::this_grid().sync();
  if (threadIdx.x == 0 && atomicAdd(arrived, 0) != gridDim.x) atomicAdd(missed, 1);
}

/// Writes its cluster's size, as read from the shared memory of the cluster's first block.
__device__ inline void write_cluster_size([[maybe_unused]] int* sizes, [[maybe_unused]] int n) {
#if __CUDA_ARCH__ >= 900
  __shared__ int size;
  const groups::cluster_group cluster = groups::this_cluster();
  if (threadIdx.x == 0) size = static_cast<int>(cluster.num_blocks());
  cluster.sync();
  if (global_index() < n) sizes[global_index()] = *cluster.map_shared_rank(&size, 0);
  cluster.sync();
#endif
}

template <int BLOCK_SIZE>
__global__ void any_cluster(int* sizes, int n) {
  write_cluster_size(sizes, n);
}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
#define CLUSTER_OF(blocks) __cluster_dims__(blocks)
#else
#define CLUSTER_OF(blocks)
#endif

template <int BLOCK_SIZE, int BLOCKS>
__global__ void CLUSTER_OF(BLOCKS) fixed_cluster(int* sizes, int n) {
  write_cluster_size(sizes, n);
}

template <int BLOCK_SIZE>
__global__ void visit_after_predecessor(int* counts, std::int64_t n) {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
  if (global_index() < n) counts[global_index()] += 1;
}

static cudaLaunchAttributeValue attribute_of(cudaGraphNode_t node, cudaLaunchAttributeID id) {
  cudaLaunchAttributeValue value{};
  check(cudaGraphKernelNodeGetAttribute(node, id, &value));
  return value;
}

TEST_CASE("a cooperative grid is resident, and grid.sync() works") {
  const auto kernel =
      make_kernel(block_sizes<32, 256, 1024>, [](auto block) { return meet<block>; });
  for (const auto& plan : kernel.plans(grid_stride(1 << 30).dynamic_shared(9000).cooperative())) {
    const device_array<unsigned> counts{2};
    plan.launch(nullptr, counts.data(), counts.data() + 1);
    CHECK(counts.read() == std::vector<unsigned>{plan.grid().x, 0});
  }
  expect_refusal([&] { kernel.plan(elements(1 << 30).cooperative()); },
                 cudaErrorInvalidConfiguration, {"cooperative"});
}

TEST_CASE("clusters run as a launch option and through __cluster_dims__") {
  constexpr int n = 10'007;
  const auto any =
      make_kernel(block_sizes<96, 1024>, [](auto block) { return any_cluster<block>; });
  if (current_device().architecture < 90) {
    return expect_refusal([&] { any.plan(elements(n).cluster(2)); }, cudaErrorInvalidConfiguration,
                          {"allows 0"});
  }
  for (const int size : {1, 3, 8, detail::max_cluster_blocks(current_device().architecture)}) {
    for (const auto& plan : any.plans(elements(n).cluster(size))) {
      const device_array<int> sizes{n};
      plan.launch(nullptr, sizes.data(), n);
      CHECK(all_equal(sizes, size));
    }
  }
  const auto fixed = make_kernel(block_sizes<128>, values<2, 4>, [](auto block, auto blocks) {
    return fixed_cluster<block, blocks>;
  });
  for (const auto& plan : fixed.plans(elements(n))) {
    const device_array<int> sizes{n};
    plan.launch(nullptr, sizes.data(), n);
    CHECK(all_equal(sizes, static_cast<int>(plan.value(0))));
    CHECK(offline(fixed, current_device()).plan(elements(n), pinned(plan)) == plan);
  }
  const auto meeting = make_kernel(block_sizes<256>, [](auto block) { return meet<block>; });
  const device_array<unsigned> counts{2};
  meeting.launch(grid_stride(1 << 30).cluster(4).cooperative(), nullptr, counts.data(),
                 counts.data() + 1);
  CHECK(counts.read()[1] == 0);
}

TEST_CASE("a programmatic dependency reaches the driver, and keeps the order") {
  constexpr int n = 1 << 20;
  const auto kernel =
      make_kernel(block_sizes<256>, [](auto block) { return visit_after_predecessor<block>; });
  const owned_stream stream;
  const device_array<int> counts{n};
  const auto launch = [&] {
    kernel.launch(elements(n).programmatic_dependency(), stream, counts.data(), n);
  };
  for (int i = 0; i < 20; ++i) launch();
  CHECK(all_equal(counts, 20));
  if (current_device().architecture < 90) return;

  const owned_graph graph = capture(stream, [&] { launch(), launch(); });
  cudaGraphNode_t from = nullptr;
  cudaGraphNode_t to = nullptr;
  cudaGraphEdgeData edge{};
  std::size_t edges = 1;
#if CUDART_VERSION >= 13000
  check(cudaGraphGetEdges(graph.get(), &from, &to, &edge, &edges));
#else
  check(cudaGraphGetEdges_v2(graph.get(), &from, &to, &edge, &edges));
#endif
  CHECK(edge.type == cudaGraphDependencyTypeProgrammatic);
}

TEST_CASE("priority, a carve-out and any other attribute reach the driver") {
  cudaLaunchAttribute domain{};
  domain.id = cudaLaunchAttributeMemSyncDomain;
  domain.val.memSyncDomain = cudaLaunchMemSyncDomainRemote;
  const owned_stream stream;
  const device_array<int> counts{99};
  const work problem = elements(99).priority(-1).carveout(25).attribute(domain);
  const owned_graph graph =
      capture(stream, [&] { visitor().launch(problem, stream, counts.data(), 99); });
  cudaGraphNode_t added =
      add_kernel_node(graph.get(), nodes_of(graph), visitor().plan(problem), counts.data(), 99);
  for (cudaGraphNode_t node : {nodes_of(graph)[0], added}) {
    CHECK(attribute_of(node, cudaLaunchAttributePriority).priority == -1);
    CHECK(attribute_of(node, cudaLaunchAttributePreferredSharedMemoryCarveout).sharedMemCarveout ==
          25);
    CHECK(attribute_of(node, cudaLaunchAttributeMemSyncDomain).memSyncDomain ==
          cudaLaunchMemSyncDomainRemote);
  }
  run_graph(graph);
  CHECK(all_equal(counts, 2));
  expect_words(visitor().explain(problem).work, {".carveout(25).priority(-1).attribute(id"});
}

TEST_CASE("a carve-out gives the blocks per SM that the driver gives for that preference") {
  const void* twin = visitor<2>().plan(elements(1), pinned(256)).function();
  for (const int percent : {0, 10, 50, 100}) {
    check(cudaFuncSetAttribute(twin, cudaFuncAttributePreferredSharedMemoryCarveout, percent));
    for (const int bytes : {0, 6000, 30'000}) {
      const auto plan =
          visitor().plan(elements(1).dynamic_shared(bytes).carveout(percent), pinned(256));
      CHECK(plan.blocks_per_sm() ==
            driver_blocks_per_sm(twin, plan.threads(), plan.dynamic_shared_bytes()));
    }
  }
}

TEST_CASE("a kernel node can be added, and updated to another candidate") {
  constexpr int n = 50'000;
  const device_array<int> counts{n};
  cudaGraph_t made = nullptr;
  check(cudaGraphCreate(&made, 0));
  const owned_graph graph{made, cudaGraphDestroy};
  cudaGraphNode_t node =
      add_kernel_node(made, {}, visitor().plan(elements(1), pinned(32)), counts.data(), 1);
  update_kernel_node(node, visitor().plan(elements(n).programmatic_dependency(), pinned(96)),
                     counts.data(), n);
  run_graph(graph);
  CHECK(all_equal(counts, 1));

  cudaGraphExec_t ready = nullptr;
  check(cudaGraphInstantiate(&ready, made));
  const device_array<int> others{n};
  update_kernel_node(ready, node, visitor().plan(elements(n).dynamic_shared(60'000), pinned(1024)),
                     others.data(), n);
  check(cudaGraphLaunch(ready, nullptr));
  CHECK((all_equal(others, 1) && all_equal(counts, 1)));
  check(cudaGraphExecDestroy(ready));
  expect_refusal([&] { add_kernel_node(made, {}, visitor().plan(elements(0)), nullptr, 0); },
                 cudaErrorInvalidValue, {"empty work"});
}
