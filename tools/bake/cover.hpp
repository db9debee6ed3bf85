#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <queue>
#include <utility>
#include <vector>

#include "request.hpp"

namespace bake {

/// Set cover: finds a small set of candidates that includes one of each problem's options. Effort
/// is counted in steps and not in time, so that the answer is the same on every machine.
class cover_search {
 public:
  /// `options` lists the acceptable candidates for each problem. No list may be empty.
  cover_search(std::vector<index_list> options, std::size_t candidates, std::ptrdiff_t steps)
      : options_{std::move(options)},
        serves_(candidates),
        is_barred_(candidates),
        seen_at_(candidates),
        steps_left_{steps} {
    std::sort(options_.begin(), options_.end(), [](const index_list& a, const index_list& b) {
      return a.size() != b.size() ? a.size() < b.size() : a < b;
    });
    for (std::size_t problem = 0; problem < options_.size(); ++problem) {
      for (const std::size_t candidate : options_[problem]) serves_[candidate].push_back(problem);
    }
    served_by_.resize(options_.size());
  }

  /// A cover in which each candidate serves the most problems that the earlier ones left.
  index_list greedy() const {
    std::vector<char> is_served(options_.size());
    std::priority_queue<std::pair<std::size_t, std::size_t>> by_gain;
    for (std::size_t candidate = 0; candidate < serves_.size(); ++candidate)
      by_gain.emplace(serves_[candidate].size(), candidate);
    index_list cover;
    while (!by_gain.empty() && by_gain.top().first > 0) {
      const auto [old_gain, candidate] = by_gain.top();
      by_gain.pop();
      std::size_t gain = 0;
      for (const std::size_t problem : serves_[candidate]) gain += is_served[problem] ? 0U : 1U;
      if (gain < old_gain) {
        by_gain.emplace(gain, candidate);
        continue;
      }
      cover.push_back(candidate);
      for (const std::size_t problem : serves_[candidate]) is_served[problem] = 1;
    }
    return cover;
  }

  /// A cover of at most `count` candidates. Returns nothing if none exists or the steps run out.
  std::optional<index_list> at_most(std::size_t count) {
    if (index_list cover = greedy(); cover.size() <= count) return cover;
    index_list cover;
    if (!extend(cover, count)) return {};
    return cover;
  }

  bool has_given_up() const { return steps_left_ < 0; }

 private:
  /// The unserved problem with the fewest options, and a lower bound on the candidates to add: the
  /// number of unserved problems that share no option.
  std::pair<std::size_t, std::size_t> survey() {
    std::size_t hardest = 0;
    std::size_t least = 0;
    ++surveys_;
    steps_left_ -= static_cast<std::ptrdiff_t>(options_.size());
    for (std::size_t problem = 0; problem < options_.size(); ++problem) {
      if (served_by_[problem] != 0) continue;
      const index_list& options = options_[problem];
      steps_left_ -= static_cast<std::ptrdiff_t>(options.size());
      const auto is_shared = [&](std::size_t candidate) {
        return seen_at_[candidate] == surveys_ && !is_barred_[candidate];
      };
      if (std::any_of(options.begin(), options.end(), is_shared)) continue;
      for (const std::size_t candidate : options) seen_at_[candidate] = surveys_;
      if (least++ == 0) hardest = problem;
    }
    return {hardest, least};
  }

  // NOLINTNEXTLINE(misc-no-recursion): each level costs a survey, so the steps bound the depth
  bool extend(index_list& cover, std::size_t most) {
    const auto [hardest, least] = survey();
    if (least == 0) return true;
    if (cover.size() + least > most) return false;
    index_list tried;
    bool is_found = false;
    for (const std::size_t candidate : options_[hardest]) {
      if (is_barred_[candidate] || is_found || has_given_up()) continue;
      cover.push_back(candidate);
      for (const std::size_t problem : serves_[candidate]) ++served_by_[problem];
      is_found = extend(cover, most);
      for (const std::size_t problem : serves_[candidate]) --served_by_[problem];
      if (!is_found) cover.pop_back();
      is_barred_[candidate] = 1;
      tried.push_back(candidate);
    }
    for (const std::size_t candidate : tried) is_barred_[candidate] = 0;
    return is_found;
  }

  std::vector<index_list> options_;
  std::vector<index_list> serves_;  ///< for each candidate, its problems
  index_list served_by_;            ///< for each problem, how many of the cover serve it
  std::vector<char> is_barred_;     ///< all covers with this candidate have been tried
  index_list seen_at_;
  std::size_t surveys_ = 0;
  std::ptrdiff_t steps_left_;
};

}  // namespace bake
