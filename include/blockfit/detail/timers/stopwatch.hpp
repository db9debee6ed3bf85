#pragma once

#include <blockfit/detail/backend/timing.hpp>
#include <blockfit/detail/support/compiler.hpp>
#include <blockfit/detail/support/unloadable.hpp>
#include <cstdint>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

namespace blockfit::detail {

/// A pair of events of one context, borrowed from a pool. Events are never destroyed, because their
/// context may be gone by the time a destructor runs. The pool grows to the peak number in use.
class stopwatch {
 public:
  explicit stopwatch(std::uint64_t context) : context_{context} {
    pool& all = shared_pool();
    const std::lock_guard lock{all.mutex};
    std::vector<event_pair>& idle = entry(all.idle, context_);
    if (idle.empty()) return;
    events_ = idle.back();
    idle.pop_back();
  }
  stopwatch(stopwatch&& other) noexcept
      : context_{other.context_}, events_{std::exchange(other.events_, {})} {}
  stopwatch& operator=(stopwatch&&) = delete;
  ~stopwatch() {
    if (events_.start == nullptr) return;
    pool& all = shared_pool();
    const std::lock_guard lock{all.mutex};
    entry(all.idle, context_).push_back(events_);
  }

  std::uint64_t context() const { return context_; }

  // For a graph's nodes, after `prepare`.
  cudaEvent_t start_event() const { return events_.start; }
  cudaEvent_t stop_event() const { return events_.stop; }

  // The next four functions need the stopwatch's context to be current.
  cudaError_t prepare() {
    for (cudaEvent_t* event : {&events_.start, &events_.stop}) {
      if (*event != nullptr) continue;
      if (const cudaError_t status = cuda_timing::create_event(*event)) return status;
    }
    return cudaSuccess;
  }
  cudaError_t start(cudaStream_t stream) {
    const cudaError_t status = prepare();
    return status != cudaSuccess ? status : cuda_timing::record(events_.start, stream);
  }
  cudaError_t stop(cudaStream_t stream) const { return cuda_timing::record(events_.stop, stream); }
  cudaError_t read(double& ns) const {
    return cuda_timing::elapsed_ns(events_.start, events_.stop, ns);
  }

  /// Makes `waiting` wait for the work that is now in `stream`. This reuses the start event.
  cudaError_t order(cudaStream_t stream, cudaStream_t waiting) {
    const cudaError_t status = start(stream);
    return status != cudaSuccess ? status : cuda_timing::wait(waiting, events_.start);
  }

 private:
  struct event_pair {
    cudaEvent_t start = nullptr;
    cudaEvent_t stop = nullptr;
  };

  struct pool {
    std::mutex mutex;
    std::map<std::uint64_t, std::vector<event_pair>> idle;
  };

  BLOCKFIT_PER_LIBRARY static pool& shared_pool() {
    static auto* const all = new pool;  // never freed, since static tuners may outlive it
    return *all;
  }

  std::uint64_t context_;
  event_pair events_;
};

}  // namespace blockfit::detail
