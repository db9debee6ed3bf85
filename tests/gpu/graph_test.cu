// Kernel nodes: making them, and updating them before and after instantiation.
#include <blockfit/graph.hpp>

#include "block_counts.cuh"

using namespace blockfit;
using namespace test;

template <int VARIANT>
__global__ void waiting(int* seen) {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
  count_block(seen);
}

namespace {

/// A graph of one node, and its instantiation.
struct one_node {
  explicit one_node(const plan& first)
      : node{add_kernel_node(graph.get(), {}, first, seen.data())} {
    cudaGraphExec_t made = nullptr;
    check(cudaGraphInstantiate(&made, graph.get()));
    ready = {made, cudaGraphExecDestroy};
  }

  void update(const plan& next) const { update_kernel_node(ready.get(), node, next, seen.data()); }

  /// The blocks that run, and the size of their cluster.
  std::vector<int> replay() const {
    seen.fill_bytes(0);
    check(cudaGraphLaunch(ready.get(), nullptr));
    return seen.read();
  }

  owned_graph graph = empty_graph();
  device_array<int> seen{2};
  cudaGraphNode_t node;
  std::shared_ptr<CUgraphExec_st> ready;
};

plan blocks(int count) { return kernel_of<plain<3>>().plan(rows(count, 1)); }
plan pairs(int count) { return kernel_of<clustered<2>>().plan(rows(count, 1)); }

}  // namespace

TEST_CASE("a node can be updated from any plan to any other" * doctest::test_suite("provokes") *
          needs_clusters()) {
  const auto any = kernel_of<plain<3>>();
  const work wave = grid_stride(1 << 30).dynamic_shared(9000).cooperative();
  const std::vector<std::pair<plan, int>> plans{{any.plan(rows(7, 1)), 1},
                                                {any.plan(rows(100'001, 1).carveout(10)), 1},
                                                {any.plan(rows(8, 1).cluster(4)), 4},
                                                {any.plan(rows(9, 1).cluster(3)), 3},
                                                {kernel_of<meeting<4>>().plan(wave), 1},
                                                {kernel_of<clustered<2>>().plan(rows(6, 1)), 2},
                                                {kernel_of<clustered<4>>().plan(rows(4, 1)), 4}};
  int updated_in_place = 0;
  for (const auto& from : plans) {
    for (const auto& to : plans) {
      INFO(from.first.block_count(), " blocks to ", to.first.block_count());
      const std::vector<int> expected{static_cast<int>(to.first.block_count()), to.second};
      const owned_graph graph = empty_graph();
      cudaGraphNode_t node = add_kernel_node(graph.get(), {}, from.first, nullptr);
      cudaGraphExec_t ready = nullptr;
      check(cudaGraphInstantiate(&ready, graph.get()));
      try {
        const auto seen = seen_after([&](int* out) {
          update_kernel_node(ready, node, to.first, out);
          check(cudaGraphLaunch(ready, nullptr));
        });
        // A plan without clusters can run in those that the node was given.
        CHECK((seen == expected || (seen[0] == expected[0] && to.second == 1)));
        ++updated_in_place;
      } catch (const error& refusal) {
        expect_words(refusal.what(), {"instantiate again"});
      }
      check(cudaGraphExecDestroy(ready));
      CHECK(seen_after([&](int* out) {
              update_kernel_node(node, to.first, out), run_graph(graph);
            }) == expected);
    }
  }
  CHECK(updated_in_place >= 22);
}

TEST_CASE("an instantiated node does not keep the cluster of an earlier update" *
          needs_clusters()) {
  const plan seven = kernel_of<plain<3>>().plan(rows(7, 1));
  const owned_graph graph = empty_graph();
  cudaGraphNode_t node = add_kernel_node(graph.get(), {}, seven, nullptr);
  cudaGraphExec_t ready = nullptr;
  check(cudaGraphInstantiate(&ready, graph.get()));
  update_kernel_node(ready, node, kernel_of<clustered<4>>().plan(rows(4, 1)), nullptr);
  CHECK(seen_after([&](int* out) {
          update_kernel_node(ready, node, seven, out), check(cudaGraphLaunch(ready, nullptr));
        }) == std::vector{7, 1});
  check(cudaGraphExecDestroy(ready));
}

TEST_CASE("every block runs after cudaGraphExecUpdate has given the node a cluster" *
          doctest::test_suite("provokes") * needs_clusters()) {
  const one_node updated{blocks(2)};
  const auto update_from = [&](const plan& other) {
    cudaGraphExecUpdateResultInfo result{};
    check(cudaGraphExecUpdate(updated.ready.get(), one_node{other}.graph.get(), &result));
  };
  update_from(pairs(4));
  updated.update(blocks(3));
  CHECK(updated.replay() == std::vector{3, 1});

  update_from(kernel_of<plain<4>>().plan(rows(8, 1).cluster(4)));
  expect_refusal([&] { updated.update(blocks(3)); }, cudaErrorInvalidValue, {"instantiate again"});
  update_from(blocks(4));  // the attribute goes, and its cluster stays
  updated.update(blocks(3));
  CHECK(updated.replay() == std::vector{3, 1});
}

TEST_CASE("a node with a cluster attribute runs a plain plan that is whole in it" *
          doctest::test_suite("provokes") * needs_clusters()) {
  static_cast<void>(kernel_of<plain<4>>().plan(rows(3, 1).cluster(3)));
  const one_node updated{kernel_of<plain<4>>().plan(rows(4, 1).cluster(4))};
  updated.update(blocks(8));
  CHECK(updated.replay()[0] == 8);
}

TEST_CASE("a refused update leaves the node as it was" * doctest::test_suite("provokes") *
          needs_clusters()) {
  const one_node together{kernel_of<clustered<2>>().plan(rows(4, 1).cooperative())};
  expect_refusal([&] { together.update(blocks(100'001)); }, cudaErrorInvalidValue,
                 {"instantiate again"});
  CHECK(together.replay() == std::vector{4, 2});

  cudaLaunchAttribute nonsense{};
  nonsense.id = cudaLaunchAttributeAccessPolicyWindow;
  nonsense.val.accessPolicyWindow = {together.seen.data(), SIZE_MAX, 9,
                                     cudaAccessPropertyPersisting, cudaAccessPropertyPersisting};
  const plan flawed = kernel_of<plain<3>>().plan(rows(9, 1).attribute(nonsense));
  expect_refusal([&] { update_kernel_node(together.node, flawed, nullptr); }, cudaErrorInvalidValue,
                 {"CUDA refused"});
  together.seen.fill_bytes(0);
  run_graph(together.graph);
  CHECK(together.seen.read() == std::vector{4, 2});
}

TEST_CASE("a new graph owes nothing to a destroyed one" * needs_clusters()) {
  const plan together = kernel_of<plain<3>>().plan(rows(3, 1).cooperative());
  for (int round = 0; round < 50; ++round) {
    one_node{blocks(2)}.update(pairs(2));
    const one_node fresh{together};
    fresh.update(together);
    REQUIRE(fresh.replay()[0] == 3);
  }
}

// Alone in its process, since any planned cluster changes what the others see.
TEST_CASE("an update brings no cluster where none could drop a block" *
          doctest::test_suite("alone") * needs_clusters()) {
  const plan wave = kernel_of<meeting<5>>().plan(grid_stride(1 << 30).cooperative());
  const one_node together{wave};
  const one_node updated{pairs(2)};
  together.update(wave);
  CHECK(together.replay()[0] == wave.block_count());
  updated.update(blocks(3));  // CTest also switches the driver's compiler off
  CHECK(updated.replay() == std::vector{3, 1});
}

TEST_CASE("an ignored attribute makes a node, and a device-updatable one hands its handle back") {
  cudaGraphDeviceNode_t handle = nullptr;
  const auto kernel = kernel_of<plain<3>>();
  const work problem = rows(5, 1).attribute({}).device_updatable(&handle);
  const auto expect_handle_of = [&](cudaGraphNode_t node) {
    cudaLaunchAttributeValue value{};
    check(cudaGraphKernelNodeGetAttribute(node, cudaLaunchAttributeDeviceUpdatableKernelNode,
                                          &value));
    CHECK(handle != nullptr);
    CHECK(std::exchange(handle, nullptr) == value.deviceUpdatableKernelNode.devNode);
  };
  const one_node added{kernel.plan(problem)};
  expect_handle_of(added.node);
  CHECK(added.replay()[0] == 5);
  update_kernel_node(added.node, kernel.plan(problem), nullptr);
  expect_handle_of(added.node);

  const owned_stream stream;
  const owned_graph captured = capture(stream, [&] { kernel.launch(problem, stream, nullptr); });
  expect_handle_of(nodes_of(captured).at(0));
}

TEST_CASE("code that was built below sm_90 never starts before its input is written" *
          needs_clusters()) {
  const owned_stream stream;
  const work problem = rows(1, 1).programmatic_dependency();
  const auto two_launches = [&](const kernel_handle<int*>& kernel) {
    return capture(stream, [&] {
      kernel.launch(problem, stream, nullptr), kernel.launch(problem, stream, nullptr);
    });
  };
  const plan old = kernel_built_below_sm_90().plan(problem);
  // Only a node with a programmatic edge refuses it.
  const owned_graph ordered = two_launches(kernel_built_below_sm_90());
  update_kernel_node(nodes_of(ordered).at(1), old, nullptr);
  const owned_graph overlapping = two_launches(kernel_of<waiting<0>>());
  expect_refusal([&] { update_kernel_node(nodes_of(overlapping).at(1), old, nullptr); },
                 cudaErrorInvalidValue, {"below sm_90"});
}
