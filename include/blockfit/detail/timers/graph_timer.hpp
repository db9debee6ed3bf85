#pragma once

#include <blockfit/detail/backend/graph_editing.hpp>
#include <blockfit/detail/timers/stopwatch.hpp>
#include <utility>

namespace blockfit::detail {

/// The event nodes around one kernel node.
struct event_nodes {
  cudaGraphNode_t start = nullptr;
  cudaGraphNode_t stop = nullptr;
  bool is_idle = true;

  explicit operator bool() const { return start != nullptr; }
};

/// Owns a graph, replays it, and times some of its nodes. Each timing has its own events, since a
/// queued replay would keep earlier ones from being read. Not thread-safe.
class graph_timer {
 public:
  /// The graph's context is current.
  graph_timer(cudaGraph_t graph, std::uint64_t context)
      : graph_{graph}, idle_{context}, fence_{context} {}
  graph_timer(const graph_timer&) = delete;
  graph_timer& operator=(const graph_timer&) = delete;

  /// Queued replays still run.
  ~graph_timer() {
    discard_instantiation();
    cuda_graphs::destroy_graph(graph_);
  }

  std::uint64_t context() const { return idle_.context(); }
  const graph_contents& contents() const { return contents_; }
  cudaGraphExec_t instantiated() const { return ready_; }

  /// Why event nodes could never be taken out again; null if they could.
  const char* obstacle() const {
    if (contents_.has_device_updates) return "the step has a device-updatable node";
    return cuda_graph_editing::can_remove_nodes(graph_) ? nullptr
                                                        : "the step allocates or frees memory";
  }

  // These two show from the next `instantiate`.

  /// After a failure there are none.
  event_nodes enclose(cudaGraphNode_t node) {
    event_nodes added;
    if (idle_.prepare() != cudaSuccess ||
        cuda_graph_editing::record_before(graph_, node, idle_.start_event(), added.start) !=
            cudaSuccess ||
        cuda_graph_editing::record_after(graph_, node, idle_.stop_event(), added.stop) !=
            cudaSuccess)
      remove(added);
    return added;
  }

  static void remove(event_nodes& nodes) {
    for (cudaGraphNode_t node : {nodes.start, nodes.stop}) {
      if (node != nullptr) cuda_graphs::destroy_node(node);
    }
    nodes = {};
  }

  /// The old instantiation goes first, since a graph with a conditional node can have only one.
  /// After a failure there is none. The new one has the captured kernels, and idle event nodes.
  cudaError_t instantiate() {
    discard_instantiation();
    const cudaError_t status = cuda_graph_editing::instantiate(graph_, contents_, ready_);
    if (status != cudaSuccess) ready_ = nullptr;
    return status;
  }

  /// CUDA keeps only the replays of one instantiation from overlapping. After this, the next replay
  /// waits for all that `stream` holds now.
  cudaError_t fence(cudaStream_t stream) {
    const cudaError_t status = fence_.start(stream);
    is_fenced_ = status == cudaSuccess;
    return status;
  }

  /// The next replays record into `watch`.
  cudaError_t attach(event_nodes& nodes, stopwatch& watch) {
    nodes.is_idle = &watch == &idle_;
    if (const cudaError_t status = watch.prepare()) return status;
    const cudaError_t status =
        cuda_graph_editing::set_event(ready_, nodes.start, watch.start_event());
    return status != cudaSuccess
               ? status
               : cuda_graph_editing::set_event(ready_, nodes.stop, watch.stop_event());
  }

  /// An event node cannot be switched off, so it records into events that nobody reads.
  void detach(event_nodes& nodes) {
    if (!nodes.is_idle) attach(nodes, idle_);
  }

  cudaError_t launch(cudaStream_t stream) {
    if (is_fenced_) {
      if (const cudaError_t status = cuda_timing::wait(stream, fence_.start_event())) return status;
    }
    const cudaError_t status = cuda_graph_editing::launch(ready_, stream);
    is_fenced_ = is_fenced_ && status != cudaSuccess;
    return status;
  }

  void discard_instantiation() {
    if (ready_ != nullptr) cuda_graph_editing::destroy_instantiated(std::exchange(ready_, nullptr));
  }

 private:
  cudaGraph_t graph_;
  graph_contents contents_ = cuda_graph_editing::contents_of(graph_);
  cudaGraphExec_t ready_ = nullptr;
  stopwatch idle_;
  stopwatch fence_;
  bool is_fenced_ = false;
};

}  // namespace blockfit::detail
