#pragma once

#include <algorithm>
#include <blockfit/detail/support/timing_costs.hpp>
#include <blockfit/detail/timers/graph_timer.hpp>
#include <cstdint>
#include <list>
#include <memory>
#include <string>

namespace blockfit::detail {

/// The graph's view of one captured launch through a tuner. The tuner supplies the implementation,
/// so a program without a tuner does not compile it.
class graph_site {
 public:
  graph_site(const graph_site&) = delete;
  graph_site& operator=(const graph_site&) = delete;
  virtual ~graph_site() = default;

  bool has_events = false;
  event_nodes events;

  /// Null if the launch was captured into a graph other than the step's own.
  cudaGraphNode_t node() const { return node_; }
  bool is_learning() const { return is_learning_; }
  const char* held_by() const { return held_by_; }

  /// The kernel's estimated time in a replay without timing events.
  double own_ns() const { return std::max(ns_ - event_pair_ns, ns_ / 3); }

  /// Stops this site's learning, and keeps its current candidate. The first reason given is kept.
  void hold(const char* reason) {
    if (held_by_ == nullptr) held_by_ = reason;
    is_learning_ = false;
  }

  // Opaque identities, used only to group the sites that share a tuner or a problem.
  virtual const void* tuner() const = 0;
  virtual const void* problem() const = 0;

  /// "gemm with 256:4".
  virtual std::string description() const = 0;

  /// Refreshes the site before its first replay, since the step may have made a plan after the
  /// launch.
  virtual void look() = 0;

  /// While a tuner hurries, its trials are not limited by the budget. Starting to hurry reads the
  /// ready timings.
  virtual void hurry_tuner(bool hurries) = 0;

  /// Sets the node's candidate for the next replay. With `may_try` that can be a trial, and the
  /// result is then the time that the trial is expected to add. The tuner must be hurrying.
  virtual double prepare(graph_timer& timer, bool may_try) = 0;

  /// Called after a replay on `stream`, or with null after a replay that failed to launch.
  virtual void finish(cudaStream_t stream, bool has_failed) = 0;

  /// Fails if the node's candidate has failed a check, or differs from that of the kernel's plans.
  virtual cudaError_t check_candidate() const = 0;

  /// Counts launches for the summary that BLOCKFIT_TUNE prints.
  virtual void count_launches(std::uint64_t count) const = 0;

  /// Writes the choice to the graph before it is instantiated, because a node that is updated
  /// afterwards stays about 0.3 µs slower.
  virtual void write_back() = 0;

  /// Sets the node's candidate again after the graph is instantiated.
  virtual void restore(graph_timer& timer) = 0;

 protected:
  explicit graph_site(cudaGraphNode_t node) : node_{node} {}

  cudaGraphNode_t node_;
  double ns_ = 0;
  bool is_learning_ = true;
  const char* held_by_ = nullptr;
};

using site_list = std::list<std::unique_ptr<graph_site>>;

}  // namespace blockfit::detail
