#pragma once

#include <algorithm>
#include <blockfit/detail/backend/timing.hpp>
#include <blockfit/detail/planner/profile.hpp>
#include <cstddef>

namespace blockfit::detail {

/// The driver reserves a kernel's stack for every thread that the GPU can hold, and keeps it. This
/// says whether a trial's would fit, and gives back what only the trials needed.
class stack_room {
 public:
  explicit stack_room(const table_profile& profile) : profile_{profile} {}
  stack_room(const stack_room&) = delete;
  stack_room& operator=(const stack_room&) = delete;
  ~stack_room() {
    if (largest_bytes_ > kept_bytes_) cuda_timing::shrink_stack(kept_bytes_);
  }

  /// True also where the driver cannot tell; the launch then will.
  bool admits(std::size_t index) {
    const std::size_t bytes = profile_.candidates[index].resources.local_bytes;
    std::size_t reserved_bytes = 0;
    std::size_t free_bytes = 0;
    if (bytes <= largest_bytes_ ||
        cuda_timing::read_stack(reserved_bytes, free_bytes) != cudaSuccess)
      return true;
    if (kept_bytes_ == 0) largest_bytes_ = kept_bytes_ = reserved_bytes;
    const auto threads = static_cast<std::size_t>(profile_.device.sm_count) *
                         static_cast<std::size_t>(profile_.device.threads_per_sm);
    if (bytes > reserved_bytes && (bytes - reserved_bytes) * threads > free_bytes) return false;
    largest_bytes_ = std::max(largest_bytes_, bytes);
    return true;
  }

  void keep_for(std::size_t index) {
    kept_bytes_ = std::max(kept_bytes_, profile_.candidates[index].resources.local_bytes);
  }

 private:
  const table_profile& profile_;
  std::size_t kept_bytes_ = 0;
  std::size_t largest_bytes_ = 0;
};

}  // namespace blockfit::detail
