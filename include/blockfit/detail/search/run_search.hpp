#pragma once

#include <algorithm>
#include <blockfit/detail/search/standings.hpp>
#include <cmath>
#include <cstddef>
#include <vector>

namespace blockfit::detail {

/// A search in which each run of the program times one candidate. Two runs share no candidate that
/// would reveal a change of clock speed, so their times are compared as they are. The times that
/// decide the winner are repeated until two consecutive runs agree.
struct run_search {
  static constexpr int most_rechecks = 3;

  standings known;
  std::vector<int> rechecks;  ///< by index: the runs that may still be spent on confirming a time

  /// The candidates that later runs should time, judging by the times so far.
  std::vector<std::size_t> agenda() const {
    constexpr std::size_t most_finalists = 3;
    constexpr double widest_drift = 1.35;
    const std::size_t enough = std::clamp<std::size_t>(known.entrants.size() / 2, 12, 24);
    std::vector<std::size_t> indices = known.untried(SIZE_MAX, enough);
    const std::vector<std::size_t> finalists = known.fastest(most_finalists, widest_drift);
    for (const std::size_t index : known.fastest(SIZE_MAX, HUGE_VAL)) {
      const bool is_finalist = std::count(finalists.begin(), finalists.end(), index) != 0;
      const bool is_disputed = rechecks[index] < most_rechecks;
      if (rechecks[index] > 0 && (is_finalist || is_disputed)) indices.push_back(index);
    }
    return indices;
  }

  /// Records this run's time. If `is_new_run` is false, the candidate's earlier time is from this
  /// same run, and so confirms nothing.
  void tell(const timed_candidate& timed, bool is_new_run) {
    constexpr double agreeing_ratio = 1.03;
    const auto earlier =
        std::find_if(known.times.begin(), known.times.end(),
                     [&](const timed_candidate& each) { return each.index == timed.index; });
    if (earlier == known.times.end()) return known.times.push_back(timed);
    const auto [least, most] = std::minmax({earlier->ns, timed.ns});
    const bool agrees = most <= agreeing_ratio * least;
    int& left = rechecks[timed.index];
    if (is_new_run) left = agrees ? 0 : std::max(left - 1, 0);
    // If the runs never agree, keep the faster time: the slower was more likely disturbed.
    earlier->ns = agrees ? (least + most) / 2 : left == 0 ? least : timed.ns;
  }
};

}  // namespace blockfit::detail
