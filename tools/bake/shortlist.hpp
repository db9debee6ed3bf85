#pragma once

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>

#include "cover.hpp"

// Which candidates to keep, given what each loses on each problem.
namespace bake {

constexpr double unknown_loss = std::numeric_limits<double>::infinity();

struct problem_losses {
  std::map<std::size_t, double> by_candidate;  ///< 0.02 for 2% slower than the fastest; not empty
  double already = unknown_loss;               ///< the loss with only the required candidates

  double with(std::size_t candidate) const {
    const auto found = by_candidate.find(candidate);
    return found == by_candidate.end() ? unknown_loss : found->second;
  }
};

struct loss_table {
  std::vector<problem_losses> problems;
  std::size_t candidates = 0;

  /// The search for candidates that lose no more than this on any problem.
  cover_search covers(double most_loss, std::ptrdiff_t steps) const {
    std::vector<index_list> options;
    for (const problem_losses& problem : problems) {
      if (problem.already <= most_loss) continue;
      options.emplace_back();
      for (const auto& [candidate, loss] : problem.by_candidate) {
        if (loss <= most_loss) options.back().push_back(candidate);
      }
    }
    return {std::move(options), candidates, steps};
  }
};

struct shortlist {
  index_list candidates;
  bool is_proven = true;  ///< false if the search gave up; fewer may suffice
};

/// At most `count` candidates that minimise the worst loss. Returns nothing if that loss is unknown
/// for every such set.
inline std::optional<index_list> tightest(const loss_table& table, std::size_t count,
                                          double most_loss) {
  constexpr std::ptrdiff_t steps = 5'000'000;
  std::vector<double> levels;
  for (const problem_losses& problem : table.problems) {
    for (const auto& each : problem.by_candidate) {
      if (each.second <= most_loss) levels.push_back(each.second);
    }
  }
  std::sort(levels.begin(), levels.end());
  levels.erase(std::unique(levels.begin(), levels.end()), levels.end());
  std::optional<index_list> best;
  for (std::size_t low = 0, high = levels.size(); low < high;) {
    const std::size_t middle = (low + high) / 2;
    if (std::optional<index_list> cover = table.covers(levels[middle], steps).at_most(count)) {
      best = std::move(cover);
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return best;
}

/// The number of problems whose loss is unknown, the worst of the other losses, and their sum.
inline std::tuple<std::size_t, double, double> cost_of(const loss_table& table,
                                                       const index_list& kept) {
  std::size_t unknown = 0;
  double worst = 0;
  double sum = 0;
  for (const problem_losses& problem : table.problems) {
    double loss = problem.already;
    for (const std::size_t candidate : kept) loss = std::min(loss, problem.with(candidate));
    if (loss == unknown_loss) {
      ++unknown;
    } else {
      worst = std::max(worst, loss);
      sum += loss;
    }
  }
  return {unknown, worst, sum};
}

/// Exchanges one candidate at a time, while that lowers the cost.
inline void polish(const loss_table& table, index_list& kept) {
  constexpr std::size_t steps = 5'000'000;
  std::size_t trials_left = steps / (table.problems.size() * kept.size() + 1);
  auto least = cost_of(table, kept);
  for (bool has_improved = true; has_improved;) {
    has_improved = false;
    for (std::size_t& place : kept) {
      for (std::size_t other = 0; other < table.candidates; ++other) {
        if (trials_left-- == 0) return;
        const std::size_t held = std::exchange(place, other);
        if (const auto cost = cost_of(table, kept); cost < least) {
          least = cost;
          has_improved = true;
        } else {
          place = held;
        }
      }
    }
  }
}

/// The fewest candidates that lose at most `within` on every problem, with ties going to the least
/// loss. If that takes more than `most`, returns the best `most` candidates.
inline shortlist shortlist_for(const loss_table& table, double within, std::size_t most) {
  constexpr std::ptrdiff_t steps = 200'000'000;
  constexpr double any_loss = std::numeric_limits<double>::max();
  within += 1e-12;  // so that 102 ns is within 2% of 100
  cover_search search = table.covers(within, steps);
  index_list kept = search.greedy();
  while (!kept.empty()) {
    std::optional<index_list> fewer = search.at_most(kept.size() - 1);
    if (!fewer) break;
    kept = std::move(*fewer);
  }
  const bool is_limited = kept.size() > most;
  if (auto tight = tightest(table, std::min(kept.size(), most), is_limited ? any_loss : within)) {
    kept = std::move(*tight);
  } else if (is_limited) {
    kept = table.covers(any_loss, 0).greedy();
    kept.resize(std::min(kept.size(), most));
  }
  polish(table, kept);
  return {kept, is_limited || !search.has_given_up()};
}

}  // namespace bake
