// A cooperative launch, and a graph node made from a plan.
#include <cooperative_groups.h>

#include <blockfit/graph.hpp>

#include "add_one.cuh"
#include "support.hpp"

/// Divides every value by their sum, in one launch.
template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) normalise(float* data, float* total, std::int64_t n) {
  float part = 0;
  for (auto i = blockfit::global_index(); i < n; i += blockfit::grid_threads()) part += data[i];
  atomicAdd(total, part);
  cooperative_groups::this_grid().sync();
  for (auto i = blockfit::global_index(); i < n; i += blockfit::grid_threads()) data[i] /= *total;
}

static const auto normaliser = blockfit::make_kernel(blockfit::block_sizes<128, 256, 512>,
                                                     [](auto block) { return normalise<block>; });

int main() {
  return example::run_on_gpu([] {
    constexpr std::size_t n = std::size_t{1} << 20;
    const example::device_array<float> array{n};
    const example::device_array<float> total{1};
    float* data = array.data();
    cudaStream_t stream = nullptr;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t ready = nullptr;
    example::check(cudaGraphCreate(&graph, 0));

    // [graph]
    cudaGraphNode_t node =
        blockfit::add_kernel_node(graph, {}, kernel.plan(blockfit::elements(1)), data, 1);
    example::check(cudaGraphInstantiate(&ready, graph));
    blockfit::update_kernel_node(ready, node, kernel.plan(blockfit::elements(n)), data, n);
    // [end]
    example::check(cudaGraphLaunch(ready, stream));

    // [cooperative]
    normaliser.launch(blockfit::grid_stride(n).cooperative(), stream, data, total.data(), n);
    // [end]
    example::expect_near(array.read(), std::vector<double>(n, 1.0 / n), 0);
    example::check(cudaGraphExecDestroy(ready));
    example::check(cudaGraphDestroy(graph));
    std::puts("The graph node and the cooperative launch gave the right result.");
  });
}
