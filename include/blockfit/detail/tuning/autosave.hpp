#pragma once

#include <atomic>
#include <blockfit/detail/store/results_file.hpp>
#include <blockfit/detail/tuning/state.hpp>
#include <cstdio>
#include <mutex>
#include <string>

namespace blockfit::detail {

/// Saves a tuner's results while the program runs, so that a killed job keeps them. A failure is
/// reported once.
class autosave {
 public:
  autosave(tuner_state& state, std::string path)
      : state_{state}, path_{std::move(path)}, last_ns_{cuda_timing::now_ns()} {}

  /// For after each launch; `count` numbers it. It saves once something has settled, but spends at
  /// most a twentieth of the time on that. Unsettled problems are saved now and then.
  void after_launch(std::uint64_t count) {
    constexpr std::uint64_t launches_between_looks = 64;
    constexpr double longest_unsaved_ns = 30e9;
    constexpr std::chrono::milliseconds patience{20};
    const bool has_settled = state_.settled_count() != saved_count_.load(std::memory_order_relaxed);
    if (!has_settled &&
        (count % launches_between_looks != 0 ||
         state_.learning_launches() == saved_launches_.load(std::memory_order_relaxed)))
      return;
    const std::unique_lock lock{mutex_, std::try_to_lock};
    if (lock.owns_lock() &&
        cuda_timing::now_ns() - last_ns_ >= (has_settled ? pause_ns_ : longest_unsaved_ns))
      save(patience, false);
  }

  /// Returns whether the file is up to date.
  bool at_exit() {
    const std::lock_guard lock{mutex_};
    return save(usual_lock_patience, true);
  }

  const std::string& path() const { return path_; }

  /// The file could not be read, which has been reported.
  void keep_quiet() { has_reported_ = true; }

 private:
  bool save(std::chrono::milliseconds patience, bool is_last) {
    constexpr double pause_per_ns_spent = 20;
    const double began_ns = cuda_timing::now_ns();
    const std::uint64_t count = state_.settled_count();
    saved_launches_ = state_.learning_launches();
    std::string why;
    const cudaError_t status = save_results(path_, state_.results(), why, patience);
    last_ns_ = cuda_timing::now_ns();
    pause_ns_ = pause_per_ns_spent * (last_ns_ - began_ns);
    if (status == cudaErrorTimeout && !is_last) return false;
    saved_count_ = count;
    if (status != cudaSuccess && !std::exchange(has_reported_, true))
      std::fprintf(stderr, "blockfit: cannot save tuning results to %s: %s\n", path_.c_str(),
                   why.c_str());
    return status == cudaSuccess;
  }

  tuner_state& state_;
  std::string path_;
  std::mutex mutex_;
  std::atomic<std::uint64_t> saved_count_{0};
  std::atomic<std::uint64_t> saved_launches_{0};
  double last_ns_;
  double pause_ns_ = 0;
  bool has_reported_ = false;
};

}  // namespace blockfit::detail
