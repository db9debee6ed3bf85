#pragma once

#include <pthread.h>
#include <semaphore.h>

#include <atomic>
#include <blockfit/detail/records/tuning_file.hpp>
#include <blockfit/detail/tuning/state.hpp>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <string>

namespace blockfit::detail {

/// Saves a tuner's records on a background thread, so that no launch waits for a disk and a killed
/// job keeps its results. A failure is reported once. The object is never destroyed.
class autosave {
 public:
  /// `at_end(is_saved)` runs after the last save. `is_quiet` says that a failure was already
  /// reported.
  autosave(tuner_state& state, std::string path, bool is_quiet, void (*at_end)(bool))
      : state_{state}, path_{std::move(path)}, at_end_{at_end}, has_reported_{is_quiet} {
    ::sem_init(&wake_, 0, 0);
    ::sem_init(&progress_, 0, 0);
    sigset_t all;
    sigset_t before;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all,
                      &before);  // the program's handlers never run on this thread
    has_thread_ = ::pthread_create(&thread_, nullptr, run, this) == 0;
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  const std::string& path() const { return path_; }

  /// Signals that there are new records.
  void wake() {
    if (!has_news_.exchange(true)) ::sem_post(&wake_);
  }

  /// Saves for the last time. `exit` may be called from a signal handler, while this thread holds
  /// the tuner's lock or the allocator's. The background thread therefore saves, and the wait is
  /// bounded.
  BLOCKFIT_COLD void end() {
    constexpr double most_seconds_to_collect = 5;
    constexpr double most_seconds_to_save = 60;
    has_context_ = cuda_contexts::existing_id(context_);
    if (!has_thread_) return finish();
    is_ending_ = true;
    ::sem_post(&wake_);
    if (wait(progress_, most_seconds_to_collect + 2 * last_seconds_) &&
        wait(progress_, most_seconds_to_save)) {
      ::pthread_join(thread_, nullptr);
      return;
    }
    constexpr char message[] = "blockfit: the last save of the tuning results was given up.\n";
    [[maybe_unused]] const auto written = ::write(STDERR_FILENO, message, sizeof message - 1);
  }

 private:
  static double now_seconds() {
    std::timespec now{};
    ::clock_gettime(CLOCK_REALTIME, &now);
    return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
  }

  static bool wait(sem_t& posted, double seconds) {
    const double end = now_seconds() + seconds;
    const std::timespec deadline{static_cast<std::time_t>(end),
                                 static_cast<long>(std::fmod(end, 1) * 1e9)};
    while (::sem_timedwait(&posted, &deadline) != 0) {
      if (errno != EINTR) return false;
    }
    return true;
  }

  static void* run(void* self) {
    static_cast<autosave*>(self)->keep_saving();
    static_cast<autosave*>(self)->finish();
    return nullptr;
  }

  /// Saving takes at most a twentieth of the time. Unsettled problems are saved now and then.
  BLOCKFIT_COLD void keep_saving() {
    constexpr double longest_unsaved_seconds = 30;
    constexpr double least_pause_seconds = 0.1;
    constexpr double pause_per_second_spent = 20;
    constexpr std::chrono::milliseconds patience{500};
    std::uint64_t saved_launches = 0;
    for (double due = now_seconds() + longest_unsaved_seconds; !is_ending_;) {
      if (!has_news_) wait(wake_, due - now_seconds());
      const double began = now_seconds();
      const bool is_due = began >= due;
      const std::uint64_t launches = state_.learning_launches();
      if (is_due) due = began + longest_unsaved_seconds;
      const bool has_progress = is_due && std::exchange(saved_launches, launches) != launches;
      if (is_ending_ || !(has_news_.exchange(false) || has_progress)) continue;
      if (save(own_records(has_progress), patience, false) == cudaErrorTimeout) has_news_ = true;
      last_seconds_ = now_seconds() - began;
      const double pause_end =
          now_seconds() + least_pause_seconds + pause_per_second_spent * last_seconds_;
      while (!is_ending_ && wait(wake_, std::min(pause_end, due) - now_seconds())) continue;
    }
  }

  BLOCKFIT_COLD void finish() {
    if (has_context_) state_.collect(context_);
    const record_set mine = own_records(true);
    ::sem_post(&progress_);
    at_end_(save(mine, usual_lock_patience, true) == cudaSuccess);
    ::sem_post(&progress_);
  }

  BLOCKFIT_COLD record_set own_records(bool with_unfinished) {
    return state_.with_knowledge([&](knowledge& known) {
      record_set mine = known.own_records();
      if (with_unfinished) known.add_unfinished(mine);
      return mine;
    });
  }

  BLOCKFIT_COLD cudaError_t save(const record_set& mine, std::chrono::milliseconds patience,
                                 bool is_last) {
    std::string why;
    const cudaError_t status = save_tuning(path_, mine, why, patience);
    if (status != cudaSuccess && (status != cudaErrorTimeout || is_last) &&
        !std::exchange(has_reported_, true))
      std::fprintf(stderr, "blockfit: cannot save tuning results to %s: %s\n", path_.c_str(),
                   why.c_str());
    return status;
  }

  tuner_state& state_;
  std::string path_;
  void (*at_end_)(bool);
  bool has_reported_;
  bool has_thread_ = false;
  bool has_context_ = false;
  std::uint64_t context_ = 0;  ///< the exiting thread's, whose timings can still be read
  std::atomic<bool> has_news_{false};
  std::atomic<bool> is_ending_{false};
  std::atomic<double> last_seconds_{0};
  pthread_t thread_{};
  sem_t wake_{};
  sem_t progress_{};
};

}  // namespace blockfit::detail
