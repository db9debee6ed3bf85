#pragma once

#include <atomic>
#include <blockfit/detail/dispatch/snapshot.hpp>
#include <blockfit/detail/tuning/stopwatch.hpp>
#include <chrono>
#include <functional>
#include <memory>
#include <thread>

namespace blockfit::detail {

/// Holds a stream while trials are queued behind it, so that the GPU then runs them back to back
/// and the host's launch gaps stay out of their time. It opens by itself after a while, since the
/// user's `run` may wait for the stream.
class stream_gate {
 public:
  stream_gate(const timing_api& cuda, cudaStream_t stream) {
    auto* shared = new std::shared_ptr<latch>{latch_};
    if (cuda.hold(stream, wait, shared) != cudaSuccess) delete shared;
  }
  stream_gate(const stream_gate&) = delete;
  stream_gate& operator=(const stream_gate&) = delete;
  ~stream_gate() { latch_->is_open = true; }

  bool timed_out() const { return latch_->timed_out; }

 private:
  struct latch {
    std::atomic<bool> is_open{false};
    std::atomic<bool> timed_out{false};
  };

  static void CUDART_CB wait(void* data) {
    const std::unique_ptr<std::shared_ptr<latch>> shared{
        static_cast<std::shared_ptr<latch>*>(data)};
    latch& held = **shared;
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds{2};
    while (!held.is_open && !held.timed_out) {
      held.timed_out = std::chrono::steady_clock::now() > deadline;
      std::this_thread::yield();
    }
  }

  std::shared_ptr<latch> latch_ = share(new latch);
};

/// Times trials on one stream, and waits for each, so that a fault is known to be that trial's.
class trial_timer {
 public:
  trial_timer(const timing_api& cuda, const snapshot& loaded, cudaStream_t stream)
      : cuda_{&cuda}, device_{loaded.device}, stream_{stream}, watch_{cuda, loaded.context} {}
  trial_timer(const trial_timer&) = delete;
  trial_timer& operator=(const trial_timer&) = delete;
  ~trial_timer() {
    if (scratch_ != nullptr) cuda_->free_scratch(scratch_);
  }

  /// From now on each timing starts with the L2 cache evicted.
  cudaError_t keep_cold() { return cuda_->allocate_scratch(device_, scratch_, scratch_bytes_); }

  /// The mean time of `repeats` calls of `run`.
  cudaError_t time(const std::function<void()>& run, int repeats, bool gated, double& ns) {
    constexpr int most_timeouts = 2;
    if (scratch_ != nullptr) {
      if (const cudaError_t status = cuda_->fill_scratch(scratch_, scratch_bytes_, stream_)) {
        return status;
      }
    }
    std::unique_ptr<stream_gate> gate;
    if (gated && timeouts_ < most_timeouts) gate = std::make_unique<stream_gate>(*cuda_, stream_);
    if (const cudaError_t status = watch_.start(stream_)) return status;
    for (int repeat = 0; repeat < repeats; ++repeat) run();
    if (const cudaError_t status = watch_.stop(stream_)) return status;
    if (gate != nullptr && gate->timed_out()) ++timeouts_;
    gate.reset();

    if (const cudaError_t status = cuda_->synchronize(stream_)) return status;
    const cudaError_t status = watch_.read(ns);
    ns = larger(ns / repeats, 1.0);
    return status;
  }

 private:
  const timing_api* cuda_;
  int device_;
  cudaStream_t stream_;
  stopwatch watch_;
  void* scratch_ = nullptr;
  std::size_t scratch_bytes_ = 0;
  int timeouts_ = 0;
};

}  // namespace blockfit::detail
