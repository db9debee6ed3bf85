#pragma once

#include <algorithm>
#include <blockfit/detail/search/landscape.hpp>
#include <blockfit/detail/search/race_statistics.hpp>
#include <cmath>
#include <cstddef>
#include <optional>
#include <vector>

namespace blockfit::detail {

/// The first stage of learning in a wide table. It times the most promising candidates once each,
/// and the fastest again, to find the few that are worth a race. The first entrant is the
/// incumbent.
class survey {
 public:
  /// How far behind the best a finalist may be.
  static constexpr double finalists_reach = 0.12;

  struct proposal {
    std::size_t index;
    double expected_ns;  ///< 0 while nothing has been timed
    bool is_new;
  };

  survey(std::vector<entrant> entrants, const axis_lengths& lengths)
      : entrants_{std::move(entrants)}, land_{entrants_, lengths} {
    enter(0);
    propose();
  }

  /// None while it waits for timings, or is over.
  const std::optional<proposal>& next() const { return proposed_; }

  bool is_over() const { return !proposed_ && in_flight_ == 0; }

  bool has_seen_enough() const {
    return order_.size() >= fewest_tries || order_.size() >= entrants_.size();
  }

  /// Whether it wants no more than to confirm its leaders.
  bool has_seen_all() const {
    return has_seen_enough() && order_.size() == runners_.size() && !worth_a_first_try();
  }

  // These three are as a race's.

  bool start(std::size_t index) {
    if (!proposed_ || proposed_->index != index) return false;
    if (find(index) == nullptr) enter(place_of(index));
    ++find(index)->in_flight;
    ++in_flight_;
    propose();
    return true;
  }

  void cancel(std::size_t index) {
    --find(index)->in_flight;
    --in_flight_;
    propose();
  }

  void finish(std::size_t index, double ns, double items) {
    runner& timed = *find(index);
    timed.timings.push_back({std::log(ns), std::log(std::max(items, 1.0))});
    statistics_.note(timed.timings.back());
    if (timed.timings.size() == 1) {
      land_.learn(place_of(index), level(timed));
    } else {
      statistics_.fit_size_exponent(runners_);
      statistics_.fit_noise(runners_, runners_.front());
    }
    order_.clear();
    for (const runner& each : runners_) {
      if (!each.timings.empty())
        order_.emplace_back(level(each), static_cast<std::size_t>(&each - runners_.data()));
    }
    std::sort(order_.begin(), order_.end());
    cancel(index);
  }

  std::size_t leader() const { return leading(1).entered.index; }

  bool has_left_incumbent() const { return &leading(2) != &runners_.front(); }

  double typical_ns(std::size_t index) const {
    for (const runner& each : runners_) {
      if (each.entered.index == index && !each.timings.empty()) return std::exp(level(each));
    }
    return 0;
  }

  std::vector<timed_candidate> times() const {
    std::vector<timed_candidate> all;
    all.reserve(order_.size());
    for (const auto& [log_ns, place] : order_)
      all.push_back({runners_[place].entered.index, std::exp(log_ns)});
    return all;
  }

  /// The entrants of the final race. The incumbent stays so, unless it has been beaten more than
  /// once.
  std::vector<entrant> finalists(std::size_t most) const {
    const runner& first = leading(2);
    std::vector<entrant> entrants{{first.entered.index}};
    for (const auto& [log_ns, place] : order_) {
      if (entrants.size() == most ||
          log_ns > order_.front().first + finalists_reach + 2 * statistics_.uncertainty(1))
        break;
      if (&runners_[place] != &first) entrants.push_back({runners_[place].entered.index});
    }
    for (entrant& each : entrants) each.is_finalist = true;
    return entrants;
  }

 private:
  static constexpr std::size_t trusted_timings = 3;
  static constexpr std::size_t fewest_tries = 24;

  double level(const runner& each) const { return statistics_.typical(each, each.timings.size()); }

  runner* find(std::size_t index) {
    const auto found = std::find_if(runners_.begin(), runners_.end(), [&](const runner& each) {
      return each.entered.index == index;
    });
    return found != runners_.end() ? &*found : nullptr;
  }

  std::size_t place_of(std::size_t index) const {
    std::size_t place = 0;
    while (entrants_[place].index != index) ++place;
    return place;
  }

  void enter(std::size_t place) {
    runners_.push_back({entrants_[place]});
    land_.visit(place);
  }

  /// The fastest whose usual time is clearly below the incumbent's least.
  const runner& leading(std::size_t fewest_timings) const {
    constexpr double clear_lead = 0.03;
    const runner& incumbent = runners_.front();
    const runner* best = &incumbent;
    if (incumbent.timings.size() < trusted_timings) return incumbent;
    const double least = statistics_.ranked(incumbent, incumbent.timings.size(), 0);
    const double scatter = statistics_.usual(incumbent, incumbent.timings.size()) - least;
    double best_usual = least;
    for (const auto& [log_ns, place] : order_) {
      if (log_ns >= best_usual) break;
      const runner& each = runners_[place];
      const std::size_t count = each.timings.size();
      const double usual = statistics_.usual(each, count);
      const double doubt = statistics_.size_doubt(each, incumbent) + (count == 1 ? 3 : 2) * scatter;
      if (count < fewest_timings || usual >= best_usual || usual + doubt + clear_lead > least)
        continue;
      best = &each;
      best_usual = usual;
    }
    return *best;
  }

  void propose() {
    const runner* again = to_time_again();
    if (again == nullptr) return propose_new();
    proposed_ = {again->entered.index, again->timings.empty() ? 0 : std::exp(level(*again)), false};
  }

  /// The incumbent now and then, which shows the noise, and whatever seems to beat it.
  const runner* to_time_again() const {
    constexpr std::size_t tries_between = 12;
    constexpr std::size_t most_confirmed = 2;
    const runner& incumbent = runners_.front();
    const std::size_t due =
        std::min(runners_.size(), trusted_timings + 1 + runners_.size() / tries_between);
    if (incumbent.started() < std::min(due, std::size_t{race_statistics::most_timings}))
      return &incumbent;
    for (std::size_t rank = 0; rank < std::min(most_confirmed, order_.size()); ++rank) {
      const runner& each = runners_[order_[rank].second];
      if (each.started() < trusted_timings) return &each;
    }
    return nullptr;
  }

  void propose_new() {
    for (; next_favourite_ < entrants_.size() && entrants_[next_favourite_].is_favourite;
         ++next_favourite_) {
      const std::size_t index = entrants_[next_favourite_].index;
      if (find(index) != nullptr) continue;
      proposed_ = {index, 0, false};
      return;
    }
    proposed_ = worth_a_first_try();
  }

  std::optional<proposal> worth_a_first_try() const {
    constexpr std::size_t most_tries = 200;
    constexpr double worth_a_try = 0.1;
    const auto guess = land_.most_promising(
        order_.empty() ? 0 : place_of(runners_[order_.front().second].entered.index));
    if (!guess || runners_.size() >= most_tries) return {};
    if (order_.size() >= fewest_tries && guess->at_best() > order_.front().first + worth_a_try)
      return {};
    return proposal{entrants_[guess->place].index, order_.empty() ? 0 : std::exp(guess->log_ns),
                    true};
  }

  std::vector<entrant> entrants_;  ///< favourites follow the incumbent
  landscape land_;
  std::vector<runner> runners_;
  std::vector<std::pair<double, std::size_t>> order_;  ///< the timed runners' levels and places
  race_statistics statistics_;
  std::optional<proposal> proposed_;
  std::size_t next_favourite_ = 1;
  std::size_t in_flight_ = 0;
};

}  // namespace blockfit::detail
