#pragma once

#include <unistd.h>

#include <blockfit/tune_options.hpp>
#include <cstdio>
#include <string>

namespace blockfit::detail {

/// A progress line on a terminal, for a long `tune`. The line is cleared at the end.
class progress_line {
 public:
  progress_line(bool is_wanted, std::string kernel)
      : is_wanted_{is_wanted && ::isatty(STDERR_FILENO) != 0}, kernel_{std::move(kernel)} {}
  progress_line(const progress_line&) = delete;
  progress_line& operator=(const progress_line&) = delete;
  ~progress_line() {
    if (is_shown_) std::fputs("\r\033[K", stderr);
  }

  void show(const tune_progress& step, double seconds) {
    constexpr double seconds_between = 0.1;
    if (!is_wanted_ || seconds < due_seconds_) return;
    due_seconds_ = seconds + seconds_between;
    is_shown_ = true;
    std::fprintf(stderr, "\r\033[Kblockfit: tuning %.40s, %zu of %zu timed, %.0f s",
                 kernel_.c_str(), step.timed, step.candidates, seconds);
  }

 private:
  bool is_wanted_;
  std::string kernel_;
  double due_seconds_ = 2;
  bool is_shown_ = false;
};

}  // namespace blockfit::detail
