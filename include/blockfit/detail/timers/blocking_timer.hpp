#pragma once

#include <algorithm>
#include <blockfit/detail/backend/holder.hpp>
#include <blockfit/detail/support/failure.hpp>
#include <blockfit/detail/support/timing_costs.hpp>
#include <blockfit/detail/timers/stopwatch.hpp>
#include <cmath>
#include <functional>
#include <utility>

namespace blockfit::detail {

/// Times trials on one stream, and waits for each, so that a fault is attributed to the right
/// trial. The stream is held back while a trial is queued, so that host delays are not timed. Short
/// kernels then rank as they do in a replayed graph, unlike with several launches in a row.
class blocking_timer {
 public:
  blocking_timer(int device, std::uint64_t context, cudaStream_t stream)
      : device_{device}, stream_{stream}, watch_{context}, fork_{context} {}
  blocking_timer(const blocking_timer&) = delete;
  blocking_timer& operator=(const blocking_timer&) = delete;
  ~blocking_timer() {
    if (scratch_ != nullptr) cuda_timing::free_scratch(scratch_);
  }

  /// Measures the time between two events with nothing between them.
  cudaError_t calibrate() {
    constexpr double most_credible_ns = 2000;
    double least_ns = most_credible_ns;
    stream_holder::load(watch_.context());
    for (int attempt = 0; attempt < 3; ++attempt) {
      trial_time empty;
      if (const cudaError_t status = enclose([] {}, empty)) return status;
      least_ns = std::min(least_ns, empty.ns);
    }
    empty_ns_ = least_ns;
    return cudaSuccess;
  }

  /// From now on each timing starts with the L2 cache evicted.
  cudaError_t keep_cold() {
    return cuda_timing::allocate_scratch(device_, scratch_, scratch_bytes_);
  }

  cudaError_t time(const std::function<void()>& run, trial_time& taken) {
    constexpr double longest_hold_ns = 200'000;
    constexpr double harmless_share = 0.05;
    if (scratch_ != nullptr) {
      if (const cudaError_t status = cuda_timing::fill_scratch(scratch_, scratch_bytes_, stream_))
        return status;
    }
    const cudaError_t status = enclose(run, taken);
    taken.ns = std::max(taken.ns - empty_ns_, 1.0);
    // If the host is late twice in a row, that is its usual speed, and timing again would not help.
    const double late_ns = taken.host_ns - std::max(hold_ns_, 1.5 * quickest_host_ns_);
    const bool is_late = late_ns > harmless_share * taken.ns;
    taken.is_delayed = !std::exchange(was_late_, is_late) && is_late;
    // Uses the quickest time, since a `run` that waits for the stream takes as long as any hold.
    quickest_host_ns_ = std::min(quickest_host_ns_, taken.host_ns);
    hold_ns_ = std::clamp(1.5 * quickest_host_ns_, holding_ns, longest_hold_ns);
    return status;
  }

  /// For a trial that launches on another stream: that is forked from the timed one, and joins it.
  template <class Launch>
  cudaError_t include(cudaStream_t other, Launch launch, std::string& why) {
    cudaError_t status = fork_.order(stream_, other);
    if (status == cudaSuccess) {
      if (const cudaError_t failure = launch()) return failure;
      status = fork_.order(other, stream_);
    }
    return status == cudaSuccess
               ? status
               : detail::fail(why, status,
                              "tune() cannot time a trial on this stream. Pass tune() the "
                              "stream that the trial is launched on.");
  }

 private:
  cudaError_t enclose(const std::function<void()>& run, trial_time& taken) {
    const double began_ns = cuda_timing::now_ns();
    stream_holder::hold(watch_.context(), stream_, hold_ns_);
    const double held_ns = cuda_timing::now_ns();
    if (const cudaError_t status = watch_.start(stream_)) return status;
    run();
    if (const cudaError_t status = watch_.stop(stream_)) return status;
    taken.host_ns = cuda_timing::now_ns() - held_ns;
    if (const cudaError_t status = cuda_timing::synchronize(stream_)) return status;
    const cudaError_t status = watch_.read(taken.ns);
    taken.wall_ns = cuda_timing::now_ns() - began_ns;
    return status;
  }

  int device_;
  cudaStream_t stream_;
  stopwatch watch_;
  stopwatch fork_;
  void* scratch_ = nullptr;
  std::size_t scratch_bytes_ = 0;
  double empty_ns_ = 0;
  double hold_ns_ = 2 * holding_ns;
  double quickest_host_ns_ = HUGE_VAL;
  bool was_late_ = false;
};

}  // namespace blockfit::detail
