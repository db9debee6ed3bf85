#pragma once

#include <blockfit/detail/backend/graph_editing.hpp>
#include <blockfit/detail/timers/stopwatch.hpp>
#include <map>
#include <set>
#include <utility>
#include <vector>

namespace blockfit::detail {

/// The event nodes around one kernel node.
struct event_nodes {
  cudaGraphNode_t start = nullptr;
  cudaGraphNode_t stop = nullptr;
  bool is_idle = true;
};

/// Owns a graph, replays it, and times some of its nodes. Each timing has its own events, since a
/// queued replay would keep earlier ones from being read. Not thread-safe.
class graph_timer {
 public:
  /// The graph's context must be current.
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

  /// Why event nodes could not be removed again; null if they could.
  const char* obstacle() const {
    if (contents_.has_device_updates) return "the step has a device-updatable node";
    return cuda_graph_editing::can_remove_nodes(graph_) ? nullptr
                                                        : "the step allocates or frees memory";
  }

  /// Puts event nodes around exactly these kernel nodes, from the next `instantiate` on. After a
  /// failure the graph still has all its original ordering.
  cudaError_t enclose(const std::map<cudaGraphNode_t, event_nodes*>& timed) {
    cudaError_t status = restore();
    if (status == cudaSuccess && !timed.empty()) status = idle_.prepare();
    for (auto each = timed.begin(); status == cudaSuccess && each != timed.end(); ++each)
      status = add_event_nodes(*each->second);
    return status != cudaSuccess || timed.empty() ? status : reroute(timed);
  }

  /// The old instantiation goes first, since a graph with a conditional node can have only one.
  /// After a failure there is none. The new one has the captured kernels, and idle event nodes.
  cudaError_t instantiate() {
    discard_instantiation();
    const cudaError_t status = cuda_graph_editing::instantiate(graph_, contents_, ready_);
    if (status != cudaSuccess) ready_ = nullptr;
    return status;
  }

  /// CUDA serialises only the replays of one instantiation. After this call, the next replay waits
  /// for all the work that is now in `stream`.
  cudaError_t fence(cudaStream_t stream) {
    const cudaError_t status = fence_.start(stream);
    is_fenced_ = status == cudaSuccess;
    return status;
  }

  /// The next replays record into `watch`.
  cudaError_t attach(event_nodes& nodes, stopwatch& watch) {
    nodes.is_idle = false;
    if (const cudaError_t status = watch.prepare()) return status;
    const cudaError_t status =
        cuda_graph_editing::set_event(ready_, nodes.start, watch.start_event());
    return status != cudaSuccess
               ? status
               : cuda_graph_editing::set_event(ready_, nodes.stop, watch.stop_event());
  }

  /// An event node cannot be switched off, so it records into events that nobody reads.
  void detach(event_nodes& nodes) {
    if (!nodes.is_idle) nodes.is_idle = attach(nodes, idle_) == cudaSuccess;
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
  cudaError_t add_event_nodes(event_nodes& around) {
    around = {};
    for (const auto& [event, added] : {std::pair{idle_.start_event(), &around.start},
                                       std::pair{idle_.stop_event(), &around.stop}}) {
      if (const cudaError_t status = cuda_graph_editing::add_event_node(graph_, event, *added))
        return status;
      added_.push_back(*added);
    }
    return cudaSuccess;
  }

  /// Also removes the edges that bypass the events. CUDA would treat them as branches, which adds a
  /// few microseconds to a timing, and over a microsecond of noise.
  cudaError_t reroute(const std::map<cudaGraphNode_t, event_nodes*>& timed) {
    std::vector<graph_edge> edges;
    if (const cudaError_t status = cuda_graph_editing::read_edges(graph_, edges)) return status;
    std::set<std::pair<cudaGraphNode_t, cudaGraphNode_t>> wanted;
    std::vector<graph_edge> bypassing;
    for (const auto& [node, around] : timed)
      wanted.insert({{around->start, node}, {node, around->stop}});
    for (const graph_edge& edge : edges) {
      const auto from = timed.find(edge.from);
      const auto to = timed.find(edge.to);
      if (from == timed.end() && to == timed.end()) continue;
      wanted.emplace(from != timed.end() ? from->second->stop : edge.from,
                     to != timed.end() ? to->second->start : edge.to);
      bypassing.push_back(edge);
    }
    for (const auto& [from, to] : wanted) {
      if (const cudaError_t status = cuda_graph_editing::add(graph_, {from, to})) return status;
    }
    for (const graph_edge& edge : bypassing) {
      if (cuda_graph_editing::remove(graph_, edge) == cudaSuccess) removed_.push_back(edge);
    }
    return cudaSuccess;
  }

  /// Restores the graph as it was captured, programmatic edges included.
  cudaError_t restore() {
    for (; !removed_.empty(); removed_.pop_back()) {
      if (const cudaError_t status = cuda_graph_editing::add(graph_, removed_.back()))
        return status;
    }
    for (; !added_.empty(); added_.pop_back()) {
      if (const cudaError_t status = cuda_graphs::destroy_node(added_.back())) return status;
    }
    return cudaSuccess;
  }

  cudaGraph_t graph_;
  std::vector<cudaGraphNode_t> added_;
  std::vector<graph_edge> removed_;
  graph_contents contents_ = cuda_graph_editing::contents_of(graph_);
  cudaGraphExec_t ready_ = nullptr;
  stopwatch idle_;
  stopwatch fence_;
  bool is_fenced_ = false;
};

}  // namespace blockfit::detail
