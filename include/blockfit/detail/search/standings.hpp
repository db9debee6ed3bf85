#pragma once

#include <algorithm>
#include <blockfit/detail/search/landscape.hpp>
#include <blockfit/detail/search/margin.hpp>
#include <blockfit/detail/search/search_options.hpp>
#include <cmath>
#include <cstddef>
#include <vector>

namespace blockfit::detail {

/// The times so far of a search that is spread over runs or ranks. Every decision depends only on
/// these times, so all runs or ranks that have them decide alike.
struct standings {
  std::vector<entrant> entrants;  ///< the incumbent first
  table_layout layout;
  std::vector<timed_candidate> times;

  bool is_narrow() const { return entrants.size() <= search_options{}.most_finalists; }

  /// The fastest entrants, in order, that take at most `ratio` times as long as the first of them.
  std::vector<std::size_t> fastest(std::size_t most, double ratio) const {
    std::vector<std::pair<double, std::size_t>> order;
    for (const entrant& each : entrants) {
      if (const double ns = ns_of(times, each.index); ns > 0) order.emplace_back(ns, each.index);
    }
    std::sort(order.begin(), order.end());
    std::vector<std::size_t> indices;
    for (const auto& [ns, index] : order) {
      if (indices.size() < most && ns <= ratio * order.front().first) indices.push_back(index);
    }
    return indices;
  }

  /// The incumbent, unless another is faster by the margin.
  std::size_t leader() const {
    const std::size_t incumbent = entrants.front().index;
    const std::vector<std::size_t> tied = fastest(SIZE_MAX, 1 + default_margin);
    return tied.empty() || std::count(tied.begin(), tied.end(), incumbent) != 0 ? incumbent
                                                                                : tied.front();
  }

  /// Up to `most` untimed entrants, the most promising first. Once `enough` have been timed, only
  /// the fastest one's neighbours on the axes are left.
  std::vector<std::size_t> untried(std::size_t most, std::size_t enough) const {
    landscape land{entrants, layout};
    const std::vector<std::size_t> first = fastest(1, 1);
    std::size_t best = 0;
    std::size_t tries = 0;
    for (std::size_t place = 0; place < entrants.size(); ++place) {
      const double ns = ns_of(times, entrants[place].index);
      if (ns == 0) continue;
      land.visit(place, true);
      land.learn(place, std::log(ns));
      best = entrants[place].index == first.front() ? place : best;
      ++tries;
    }
    std::vector<std::size_t> indices;
    const auto take = [&](std::size_t place) {
      land.visit(place, true);
      indices.push_back(entrants[place].index);
    };
    while (indices.size() < most && tries + indices.size() < enough) {
      const auto guess = land.most_promising(best);
      if (!guess) break;
      take(guess->place);
    }
    for (std::size_t place = 0; place < entrants.size() && indices.size() < most; ++place) {
      if (!land.is_visited(place) && land.are_neighbours(place, best)) take(place);
    }
    return indices;
  }
};

}  // namespace blockfit::detail
