#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/blockfit.hpp>
#include <blockfit/detail/tuned_graph.hpp>
#include <functional>
#include <memory>
#include <string>

namespace blockfit {

/// A CUDA graph that tunes its kernels during replays, and then runs the winners:
/// docs/run-time-tuning.md. Only launches that go through a tuner that is still learning are tuned.
/// Like a plain graph, it must be used by one thread at a time, and destroyed before its context.
///
///     blockfit::tuned_graph step{stream, [&] { forward(stream); }};
///     for (int token = 0; token < count; ++token) step.launch(stream);
class tuned_graph {
 public:
  /// Calls `step()` once, and captures what it puts on `stream`. Nothing runs yet. The graph keeps
  /// the kernels' arguments and the tuners alive, and never calls the step or its callables again.
  BLOCKFIT_RAISES tuned_graph(stream_view stream, const std::function<void()>& step) {
    std::string why;
    if (const cudaError_t status = detail::capture_step(stream.get(), step, graph_, why))
      detail::raise(status, "cannot capture a tuned_graph: {}", {why});
  }

  tuned_graph(tuned_graph&&) noexcept = default;
  tuned_graph& operator=(tuned_graph&&) noexcept = default;

  /// Runs the step exactly once, after all its earlier replays. It never waits for the GPU.
  BLOCKFIT_RAISES void launch(stream_view stream) {
    std::string why;
    if (const cudaError_t status = detail::replay_step(graph_.get(), stream.get(), why))
      detail::raise(status, "cannot launch a tuned_graph: {}", {why});
  }

  [[nodiscard]] cudaError_t try_launch(stream_view stream) {
    std::string why;
    return detail::replay_step(graph_.get(), stream.get(), why);
  }

  /// Whether the timing events have been removed, so that all later replays run the same kernels.
  bool is_settled() const { return detail::step_is_settled(graph_.get()); }

  /// Lists the candidates that the graph runs, and the reason for each launch that is not tuned.
  std::string explain() const { return detail::explain_step(graph_.get()); }

 private:
  std::shared_ptr<detail::graph_tuner> graph_;  ///< only for its deleter
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
