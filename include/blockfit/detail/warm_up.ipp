#pragma once

#include <blockfit/detail/backend/cuda.hpp>
#include <blockfit/detail/backend/holder.hpp>
#include <blockfit/detail/dispatch/failures.hpp>
#include <blockfit/detail/timers/waiting.hpp>
#include <blockfit/detail/tuning/warming.hpp>
#include <blockfit/detail/warm_up.hpp>

namespace blockfit::detail {

/// Waits for the stream, which is also the moment to load the holding kernel.
BLOCKFIT_PER_LIBRARY inline cudaError_t wait_between_steps(cudaStream_t stream, bool will_time,
                                                           std::string& why) {
  std::uint64_t context = 0;
  cudaError_t status = cuda_contexts::current_id(context);
  if (status == cudaSuccess) status = detail::check_can_wait(stream, "warm_up", why);
  if (status == cudaSuccess && will_time) stream_holder::load(context);
  if (status == cudaSuccess || !why.empty()) return status;
  const runtime_api& cuda = cuda_runtime::api();
  return detail::fail(
      why, status, "{} ({}: {}).",
      {detail::advice_for(status), cuda.status_name(status), cuda.status_text(status)});
}

BLOCKFIT_COLD_BODY cudaError_t run_warm_up(const std::function<void()>& begin, cudaStream_t stream,
                                           const std::function<void()>& step,
                                           const warm_up_options& options, bool& has_settled,
                                           std::string& why) {
  constexpr std::size_t default_horizon = 16;
  constexpr std::size_t horizons_to_give_up = 64;
  if (options.exchange && !options.vote) {
    return detail::fail(why, cudaErrorInvalidValue,
                        "warm_up_options has an exchange but no vote, so the ranks would stop at "
                        "different steps. Give it both.");
  }
  const auto on_all_ranks = [&](bool here) { return options.vote ? options.vote(here) : here; };
  warming warmed{static_cast<bool>(options.exchange)};
  if (begin) begin();
  if (const cudaError_t status = detail::wait_between_steps(stream, warmed.has_tuners(), why))
    return status;
  const double began_ns = cuda_timing::now_ns();
  for (;;) {
    step();
    if (const cudaError_t status = detail::wait_between_steps(stream, warmed.has_tuners(), why))
      return status;
    const std::string report = warmed.collect();
    if (options.exchange) warmed.hear(options.exchange(report));
    const warming::progress now = warmed.end_step();
    const std::size_t horizon = options.horizon.value_or(warmed.has_tuners() ? default_horizon : 0);
    const bool is_done =
        now.is_settled ? now.steps_without_news >= horizon
                       : now.idle_steps / horizons_to_give_up >= larger(horizon, default_horizon);
    if (on_all_ranks(is_done)) {
      has_settled = on_all_ranks(now.is_settled);
      return cudaSuccess;
    }
    if (!on_all_ranks(cuda_timing::now_ns() - began_ns < options.budget.count() * 1e9))
      return cudaSuccess;
  }
}

}  // namespace blockfit::detail
