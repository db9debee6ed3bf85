#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/detail/search/margin.hpp>
#include <blockfit/plan_summary.hpp>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>

namespace blockfit {

/// One timing, as `tune_options::progress` gets it.
struct tune_progress {
  plan_summary plan;           ///< the candidate that has just run
  double ns = 0;               ///< its time per trial
  bool is_wrong = false;       ///< the candidate failed the check, and is excluded
  std::size_t timed = 0;       ///< the candidates that have run so far
  std::size_t candidates = 0;  ///< the number of candidates to run in all
};

/// How `tuner::tune` measures.
///
///     blockfit::tune_options options;
///     options.budget = std::chrono::seconds{5};
struct tune_options {
  /// After this long no further trial starts, and the best so far is returned. `explain` says how
  /// many candidates were timed. A search that was cut short never replaces a finished one.
  std::chrono::duration<double> budget = std::chrono::seconds{60};

  /// Evicts the L2 cache before each trial, with a temporary buffer of twice its size.
  bool cold_l2 = false;

  /// Limits the search to this many candidates, taking those that `best_fit` ranks highest.
  std::size_t max_candidates = SIZE_MAX;

  /// How much faster than `best_fit`'s choice another candidate must be to replace it.
  double margin = detail::default_margin;

  /// Called after each candidate's first trial has finished. If it returns false, that candidate is
  /// never used again, by this tuner or by any tuner that loads its results.
  std::function<bool(const plan_summary&)> check;

  std::function<void(const tune_progress&)> progress;

  /// Shows a progress line if stderr is a terminal and tuning takes more than two seconds.
  bool shows_progress = false;
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
