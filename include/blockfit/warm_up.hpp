#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/blockfit.hpp>
#include <blockfit/detail/warm_up.hpp>
#include <blockfit/warm_up_options.hpp>
#include <chrono>
#include <functional>

namespace blockfit {

/// Finishes tuning before a graph is captured, because a graph keeps the candidates that it was
/// captured with: docs/run-time-tuning.md. Repeatedly calls `step()` and waits for `stream`, until
/// every problem that the step launches through a tuner has settled. That includes the program's
/// tuner under BLOCKFIT_TUNE. `exploring_share` does not limit these trials. With no tuner, the
/// step runs once.
///
/// Returns false if the budget ends first, or if the step has stopped launching a problem that is
/// still unsettled.
///
///     blockfit::warm_up(stream, [&] { forward(stream); });
BLOCKFIT_RAISES BLOCKFIT_PER_LIBRARY inline bool warm_up(stream_view stream,
                                                         const std::function<void()>& step,
                                                         const warm_up_options& options = {}) {
  return detail::warm_up_or_raise({}, stream.get(), step, options);
}

/// The same with only `warm_up_options::budget` and `vote`.
BLOCKFIT_RAISES BLOCKFIT_PER_LIBRARY inline bool warm_up(
    stream_view stream, const std::function<void()>& step, std::chrono::duration<double> budget,
    const std::function<bool(bool)>& vote = {}) {
  return blockfit::warm_up(stream, step, warm_up_options{budget, {}, vote});
}

BLOCKFIT_RAISES BLOCKFIT_PER_LIBRARY inline bool warm_up(
    stream_view stream, const std::function<void()>& step, const std::function<bool(bool)>& vote,
    std::chrono::duration<double> budget = warm_up_options{}.budget) {
  return blockfit::warm_up(stream, step, budget, vote);
}

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
