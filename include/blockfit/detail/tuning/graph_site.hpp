#pragma once

#include <algorithm>
#include <blockfit/detail/support/timing_costs.hpp>
#include <blockfit/detail/timers/graph_timer.hpp>
#include <cstdint>
#include <list>
#include <memory>
#include <string>

namespace blockfit::detail {

/// A captured launch through a tuner, as its graph sees it. The tuner brings the rest, so a program
/// without one compiles none of that.
class graph_site {
 public:
  graph_site(const graph_site&) = delete;
  graph_site& operator=(const graph_site&) = delete;
  virtual ~graph_site() = default;

  bool has_events = false;
  event_nodes events;

  /// Null if the launch went into another graph than the step's own.
  cudaGraphNode_t node() const { return node_; }
  bool is_learning() const { return is_learning_; }
  const char* held_by() const { return held_by_; }

  /// What its kernel takes of a replay with no events, as far as is known.
  double own_ns() const { return std::max(ns_ - event_pair_ns, ns_ / 3); }

  /// It keeps the candidate that it has. The first reason stands.
  void hold(const char* reason) {
    if (held_by_ == nullptr) held_by_ = reason;
    is_learning_ = false;
  }

  // These two only tell which sites share them.
  virtual const void* tuner() const = 0;
  virtual const void* problem() const = 0;

  /// "gemm with 256:4".
  virtual std::string description() const = 0;

  /// For the time before its first replay. A plan in the step may have come after its launch.
  virtual void look() = 0;

  /// While its tuner hurries, trials cost nothing. It starts by reading the timings that are ready.
  virtual void hurry_tuner(bool hurries) = 0;

  /// Sets its node for the next replay. With `may_try` that can be a trial, and then the result is
  /// what the trial is expected to add to the replay. The tuner is being hurried.
  virtual double prepare(graph_timer& timer, bool may_try) = 0;

  /// After a replay on `stream`, or with null after one that was refused.
  virtual void finish(cudaStream_t stream, bool has_failed) = 0;

  /// An error if its node has a candidate which has failed a check, or which its plans do not have.
  virtual cudaError_t check_candidate() const = 0;

  /// For the program's table of where its time went.
  virtual void count_launches(std::uint64_t count) const = 0;

  /// Before an instantiation. A node that is swapped afterwards stays about 0.3 µs slower.
  virtual void write_back() = 0;

  /// After an instantiation.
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
