#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/detail/search/margin.hpp>
#include <blockfit/plan_summary.hpp>
#include <chrono>
#include <cstddef>
#include <functional>

namespace blockfit {

/// One timing, as `tune_options::progress` gets it.
struct tune_progress {
  plan_summary plan;      ///< the candidate that has just run
  double ns = 0;          ///< its time per trial
  bool is_wrong = false;  ///< it failed the check, and is excluded
};

/// How `tuner::tune` measures.
///
///     blockfit::tune_options options;
///     options.budget = std::chrono::seconds{5};
struct tune_options {
  /// After this long no further trial starts. The best so far wins if the timings suffice to name
  /// one, and otherwise the tuner stays as it was.
  std::chrono::duration<double> budget = std::chrono::seconds{60};

  /// Evicts the L2 cache before each trial, with a temporary buffer of twice its size.
  bool cold_l2 = false;

  /// Only this many of `best_fit`'s favourites are timed.
  std::size_t max_candidates = 24;

  /// How much faster than `best_fit`'s choice another candidate must be to replace it.
  double margin = detail::default_margin;

  /// Called after each candidate's first trial has finished. One that gets false is never used
  /// by this tuner again.
  std::function<bool(const plan_summary&)> check;

  std::function<void(const tune_progress&)> progress;
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
