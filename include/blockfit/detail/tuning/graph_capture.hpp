#pragma once

#include <blockfit/detail/backend/graph.hpp>
#include <blockfit/detail/support/process_wide.hpp>
#include <blockfit/detail/tuning/graph_site.hpp>
#include <cstdint>
#include <utility>

namespace blockfit::detail {

class graph_capture;

/// This thread's capture in progress. Tuners in any library add their launches to it.
// NOLINTNEXTLINE(misc-definitions-in-headers): it is weak
BLOCKFIT_PROCESS_WIDE thread_local graph_capture* current_capture = nullptr;

/// A thread's capture of a `tuned_graph`.
class graph_capture {
 public:
  graph_capture(cudaStream_t stream, std::uint64_t context) : stream_{stream}, context_{context} {}
  graph_capture(const graph_capture&) = delete;
  graph_capture& operator=(const graph_capture&) = delete;

  /// Ends the capture if the step throws, so that its stream stays usable.
  ~graph_capture() {
    cudaGraph_t abandoned = nullptr;
    if (graph_ != nullptr && end(abandoned) == cudaSuccess) cuda_graphs::destroy_graph(abandoned);
  }

  site_list sites;

  cudaGraph_t graph() const { return graph_; }
  std::uint64_t context() const { return context_; }

  cudaError_t begin() {
    if (const cudaError_t status = cuda_graph_editing::begin_capture(stream_)) return status;
    cudaGraphNode_t none = nullptr;
    cuda_graph_editing::read_capture(stream_, graph_, none);
    outer_ = std::exchange(current_capture, this);
    return cudaSuccess;
  }

  cudaError_t end(cudaGraph_t& graph) {
    current_capture = outer_;
    graph_ = nullptr;
    return cuda_graph_editing::end_capture(stream_, &graph);
  }

 private:
  cudaStream_t stream_;
  std::uint64_t context_;
  cudaGraph_t graph_ = nullptr;
  graph_capture* outer_ = nullptr;
};

}  // namespace blockfit::detail
