#pragma once

#include <blockfit/blockfit.hpp>

#include "../../examples/support.hpp"
#include "expect.hpp"

namespace test {

using example::check;
using example::device_array;

/// Counts each item's visits, so that a missed or a repeated one shows.
template <int BLOCK_SIZE, int VARIANT = 0>
__global__ void __launch_bounds__(BLOCK_SIZE) visit(int* counts, std::int64_t n) {
  const std::int64_t i = blockfit::global_index();
  if (i < n) counts[i] += 1;
}

/// Each VARIANT is a kernel that no other test has warmed.
template <int VARIANT = 0>
auto visitor() {
  return blockfit::make_kernel(blockfit::block_sizes<32, 96, 256, 1024>,
                               [](auto block) { return visit<block, VARIANT>; });
}

blockfit::kernel_handle<int*, std::int64_t> private_kernel_of_another_file();
blockfit::kernel_handle<int*, std::int64_t> public_kernel_of_another_file();
blockfit::kernel_handle<int*> kernel_built_below_sm_90();

template <class T>
bool all_equal(const device_array<T>& array, T value) {
  const std::vector<T> values = array.read();
  return values == std::vector<T>(values.size(), value);
}

inline int driver_blocks_per_sm(const void* function, dim3 threads, std::size_t dynamic_bytes) {
  int blocks = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
      &blocks, function, static_cast<int>(blockfit::extent{threads}.volume()), dynamic_bytes));
  return blocks;
}

template <class Plan>
int driver_blocks_per_sm(const Plan& plan) {
  return driver_blocks_per_sm(plan.function(), plan.threads(), plan.dynamic_shared_bytes());
}

class owned_stream {
 public:
  owned_stream() { check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking)); }
  owned_stream(const owned_stream&) = delete;
  owned_stream& operator=(const owned_stream&) = delete;
  ~owned_stream() { cudaStreamDestroy(stream_); }

  operator cudaStream_t() const { return stream_; }

 private:
  cudaStream_t stream_ = nullptr;
};

using owned_graph = std::shared_ptr<CUgraph_st>;

inline owned_graph empty_graph() {
  cudaGraph_t graph = nullptr;
  check(cudaGraphCreate(&graph, 0));
  return {graph, cudaGraphDestroy};
}

template <class Enqueue>
owned_graph capture(cudaStream_t stream, Enqueue enqueue) {
  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  enqueue();
  check(cudaStreamEndCapture(stream, &graph));
  return {graph, cudaGraphDestroy};
}

inline std::vector<cudaGraphNode_t> nodes_of(const owned_graph& graph) {
  std::size_t count = 0;
  check(cudaGraphGetNodes(graph.get(), nullptr, &count));
  std::vector<cudaGraphNode_t> nodes(count);
  check(cudaGraphGetNodes(graph.get(), nodes.data(), &count));
  return nodes;
}

inline void run_graph(const owned_graph& graph) {
  cudaGraphExec_t ready = nullptr;
  check(cudaGraphInstantiate(&ready, graph.get()));
  check(cudaGraphLaunch(ready, nullptr));
  check(cudaDeviceSynchronize());
  check(cudaGraphExecDestroy(ready));
}

}  // namespace test
