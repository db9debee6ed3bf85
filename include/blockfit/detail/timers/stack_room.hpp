#pragma once

#include <algorithm>
#include <blockfit/detail/backend/timing.hpp>
#include <blockfit/device_limits.hpp>
#include <cstddef>

namespace blockfit::detail {

/// The driver reserves a kernel's stack for every thread that the GPU can hold, and keeps it. This
/// class tests whether a trial's stack would fit, and releases what only the trials needed.
class stack_room {
 public:
  explicit stack_room(const device_limits& device)
      : threads_{static_cast<std::size_t>(device.sm_count) *
                 static_cast<std::size_t>(device.threads_per_sm)} {
    look(0);
  }
  stack_room(const stack_room&) = delete;
  stack_room& operator=(const stack_room&) = delete;
  ~stack_room() {
    look(0);
    if (reserved_bytes_ > kept_bytes_) cuda_timing::shrink_stack(kept_bytes_);
  }

  /// Also true if the driver cannot tell, in which case the launch will report any failure.
  bool admits(std::size_t bytes) {
    look(0);
    std::size_t free_bytes = 0;
    return bytes <= reserved_bytes_ || cuda_timing::read_free_bytes(free_bytes) != cudaSuccess ||
           (bytes - reserved_bytes_) * threads_ <= free_bytes;
  }

  /// Call this after each trial. A change that the trial does not explain is the program's own.
  void look(std::size_t trial_bytes) {
    constexpr std::size_t rounding_bytes = 256;
    std::size_t now = 0;
    if (cuda_timing::read_stack(now) != cudaSuccess || now == reserved_bytes_) return;
    const bool is_by_trial = trial_bytes > reserved_bytes_ && now < trial_bytes + rounding_bytes;
    if (!is_by_trial) kept_bytes_ = now;
    reserved_bytes_ = now;
  }

  void keep(std::size_t bytes) {
    look(0);
    kept_bytes_ = std::max(kept_bytes_, bytes);
  }

 private:
  std::size_t threads_;
  std::size_t reserved_bytes_ = 0;
  std::size_t kept_bytes_ = 0;
};

}  // namespace blockfit::detail
