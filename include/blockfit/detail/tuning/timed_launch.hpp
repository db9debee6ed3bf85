#pragma once

#include <blockfit/detail/backend/holder.hpp>
#include <blockfit/detail/tuning/state.hpp>
#include <utility>

namespace blockfit::detail {

/// Calls `launch()` exactly once, between two events if its timing is still wanted.
template <class Launch>
BLOCKFIT_OUT_OF_LINE cudaError_t launch_and_time(tuner_state& state, const snapshot& loaded,
                                                 const choice& chosen, const timing_target& target,
                                                 const attribute_list& attributes,
                                                 cudaStream_t stream, Launch launch) {
  ticket timed{target.problem, 0, chosen.index, target.items, false, {}};
  if (chosen.is_empty() || !loaded.kernel->cuda->runs_at_once(stream) || !state.begin_timing(timed))
    return launch();

  const double began_ns = cuda_timing::now_ns();
  const cudaLaunchAttribute* priority = nullptr;
  for (const cudaLaunchAttribute& each : attributes) {
    if (each.id == cudaLaunchAttributePriority) priority = &each;
  }
  stopwatch watch{loaded.context};
  if (timed.holds_stream) stream_holder::hold(loaded.context, stream, holding_ns, priority);
  const bool has_started = watch.start(stream) == cudaSuccess;
  const double before_ns = cuda_timing::now_ns() - began_ns;
  const cudaError_t status = launch();
  if (has_started && status == cudaSuccess && watch.stop(stream) == cudaSuccess) {
    // Stopping and reading the stopwatch take about as long as starting it.
    state.await({std::move(watch), loaded.device, stream, timed}, 2 * before_ns);
    state.wait_on_trial(*timed.problem, loaded.context);
  } else {
    state.cancel(timed, status == cudaSuccess);
  }
  return status;
}

}  // namespace blockfit::detail
