#pragma once

#include <algorithm>
#include <blockfit/detail/search/race_statistics.hpp>
#include <blockfit/detail/search/search_options.hpp>
#include <blockfit/detail/support/stable_hash.hpp>
#include <cmath>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace blockfit::detail {

/// Finds the fastest of some candidates, from timings that are late, noisy and taken at differing
/// sizes. Times are logarithms, so a gap of 0.01 is 1%. The first entrant is the incumbent, and
/// wins unless another is faster by a margin.
class race {
 public:
  static constexpr std::size_t most_timings = race_statistics::most_timings;

  race(const std::vector<entrant>& entrants, double margin, timing_noise noise)
      : margin_{margin}, is_noisy_{noise == timing_noise::high} {
    for (const entrant& entered : entrants) runners_.push_back({entered});
    over_ = runners_.size() <= 1;
    winner_ = entrants.front().index;
  }

  bool is_over() const { return over_; }

  /// Lets a faster runner replace the incumbent without the usual margin. This is for an incumbent
  /// that is only the search's own guess.
  void waive_margin() { is_margin_waived_ = true; }

  /// Adds a late entrant, unless it is racing already. No runner loses before its first timing.
  void admit(const entrant& entered) {
    if (!over_ && find(entered.index) == nullptr) runners_.push_back({entered});
  }

  /// Makes the present leader the winner.
  void end() {
    winner_ = leader();
    over_ = true;
  }

  /// The candidates that need a timing, the most urgent first.
  std::vector<entrant> waiting() const {
    std::vector<std::pair<double, std::size_t>> order;
    for (std::size_t slot = 0; slot < runners_.size(); ++slot) {
      if (has_room(runners_[slot])) order.emplace_back(turn_of(runners_[slot]), slot);
    }
    std::sort(order.begin(), order.end());
    std::vector<entrant> entrants;
    entrants.reserve(order.size());
    for (const auto& [turn, slot] : order) entrants.push_back(runners_[slot].entered);
    return entrants;
  }

  /// Whether a timing of this candidate is wanted. If so, `finish` or `cancel` must follow.
  bool start(std::size_t index) {
    runner* found = find(index);
    if (found == nullptr || !has_room(*found)) return false;
    ++found->in_flight;
    return true;
  }

  void cancel(std::size_t index) {
    if (runner* found = find(index); found != nullptr && found->in_flight > 0) --found->in_flight;
  }

  /// Records a timing. Call `judge` after each timing, or after a round of them.
  void finish(std::size_t index, double ns, double items) {
    cancel(index);
    runner* found = find(index);
    if (found == nullptr || found->timings.size() == most_timings) return;
    found->timings.push_back({std::log(ns), std::log(std::max(items, 1.0))});
    statistics_.note(found->timings.back());
  }

  /// Drops the runners that have lost, and ends the race once more timings would change nothing.
  void judge() {
    constexpr std::size_t enough_for_a_tie = 4;  // fewer can agree by chance
    if (over_) return;
    statistics_.fit_size_exponent(runners_);
    const runner& best = fastest();
    statistics_.fit_noise(runners_, best);
    std::size_t left = 0;
    for (runner& each : runners_) {
      each.dropped = each.dropped || has_lost(each, best);
      left += each.dropped ? 0 : 1;
    }
    const std::size_t rounds = fewest_timings(true);
    if (left == 1 || rounds >= most_timings ||
        (rounds >= enough_for_a_tie &&
         errors_to_lead * statistics_.uncertainty(rounds) < margin_ / 2))
      end();
  }

  /// Whether every runner that was expected to do well has enough timings to be judged.
  bool has_evidence() const { return fewest_timings(false) >= fewest_trusted_timings; }

  /// Whether every remaining runner has this many timings.
  bool has_timed_all(std::size_t count) const { return fewest_timings(true) >= count; }

  /// The candidate to use on what is known so far.
  std::size_t leader() const {
    if (over_) return winner_;
    const runner& incumbent = runners_.front();
    const runner& best = fastest();
    return by_floors(incumbent.dropped || beats_incumbent(best) ? best : incumbent).entered.index;
  }

  /// A candidate's typical time at the size first timed; 0 if it was never timed.
  double typical_ns(std::size_t index) const {
    for (const runner& each : runners_) {
      if (each.entered.index == index && !each.timings.empty())
        return std::exp(statistics_.typical(each, each.timings.size()));
    }
    return 0;
  }

  /// Overwrites the entries of `times` with this race's, and appends those that are missing.
  void update(std::vector<timed_candidate>& times) const {
    for (const runner& each : runners_) {
      if (each.timings.empty()) continue;
      const std::size_t index = each.entered.index;
      const auto known = std::find_if(times.begin(), times.end(), [&](const timed_candidate& old) {
        return old.index == index;
      });
      const double ns = std::exp(statistics_.typical(each, each.timings.size()));
      if (known == times.end()) {
        times.push_back({index, ns});
      } else {
        known->ns = ns;
      }
    }
  }

 private:
  // A gap counts once it is this many standard errors wide. Dropping a runner cannot be undone, so
  // it needs more than taking the lead does.
  static constexpr double errors_to_lead = 2;
  static constexpr double errors_to_drop = 3;

  static constexpr double wide_scatter = 0.04;

  /// The first timing of each runner may have met cold caches, so one alone is little evidence.
  static constexpr std::size_t fewest_trusted_timings = 2;

  /// A sort key: the runner's next round, plus a fraction for its position in that round. Rounds
  /// after the first are shuffled, so that no pattern in the user's launches always hits one
  /// runner.
  static double turn_of(const runner& each) {
    // The hash grows with its last input in its high bits; a prime modulus mixes those in.
    constexpr std::uint64_t mixing_prime = 1021;
    const auto round = static_cast<std::int64_t>(each.started());
    const auto index = static_cast<std::int64_t>(each.entered.index);
    if (round == 0) return 0;
    const std::uint64_t place =
        stable_hash{}.add(round).add(index).add(round).value() % mixing_prime;
    return static_cast<double>(round) + static_cast<double>(place) / mixing_prime;
  }

  runner* find(std::size_t index) {
    for (runner& each : runners_) {
      if (each.entered.index == index) return &each;
    }
    return nullptr;
  }

  std::size_t fewest_timings(bool counts_doubtful) const {
    std::size_t fewest = most_timings;
    for (const runner& each : runners_) {
      if (!each.dropped && (counts_doubtful || !each.entered.doubtful))
        fewest = std::min(fewest, each.timings.size());
    }
    return fewest;
  }

  /// Limits the timings in flight, so that a host far ahead of the GPU does not queue a slow
  /// candidate many times before it sees a result.
  bool has_room(const runner& each) const {
    const std::size_t unseen = each.entered.is_finalist ? most_timings
                               : !each.timings.empty()  ? 5
                               : each.entered.doubtful  ? 1
                                                        : 3;
    return !over_ && !each.dropped && each.in_flight < unseen && each.started() < most_timings;
  }

  const runner& fastest() const {
    const runner* best = nullptr;
    for (const runner& each : runners_) {
      if (each.dropped) continue;
      if (best == nullptr || best->timings.empty() ||
          statistics_.lead(each, *best, is_noisy_) > statistics_.lead(*best, each, is_noisy_))
        best = &each;
    }
    return *best;
  }

  /// When timings scatter widely, as beside a busy stream, several can all be unlucky. The
  /// incumbent then needs more timings before it is replaced, and even its fastest must be beaten.
  bool may_leave_incumbent(const runner& challenger) const {
    constexpr std::size_t enough_in_scatter = 8;
    const runner& incumbent = runners_.front();
    if (statistics_.noise() < wide_scatter)
      return incumbent.timings.size() > fewest_trusted_timings;
    return common_count(incumbent, challenger) >= enough_in_scatter &&
           statistics_.usual(challenger, challenger.timings.size()) <
               statistics_.ranked(incumbent, incumbent.timings.size(), 0);
  }

  /// Compares runners by their fastest timings. When only some timings include a wait, as on
  /// streams that share a hardware queue, the scatter hides every gap, but the undisturbed ones
  /// still show it.
  const runner& by_floors(const runner& leading) const {
    const runner* best = &leading;
    if (!is_noisy_ || statistics_.noise() < wide_scatter || !statistics_.has_floor(leading))
      return *best;

    for (const runner& each : runners_) {
      if (!each.dropped && statistics_.has_floor(each) &&
          statistics_.ranked(each, each.timings.size(), 2) + margin_ +
                  statistics_.size_doubt(each, *best) <
              statistics_.ranked(*best, best->timings.size(), 0))
        best = &each;
    }
    return *best;
  }

  bool beats_incumbent(const runner& challenger) const {
    constexpr double clear_at_once = 0.05;
    const runner& incumbent = runners_.front();
    const std::size_t count = common_count(incumbent, challenger);
    if (count == 0 || (is_noisy_ && !is_margin_waived_ && !may_leave_incumbent(challenger)))
      return false;
    if (is_margin_waived_) return count > fewest_trusted_timings;
    const double doubt = statistics_.knows_noise() || is_noisy_
                             ? errors_to_lead * statistics_.uncertainty(count)
                             : 0;
    // On a quiet stream a narrow lead is more likely right than wrong, and nothing later depends on
    // it.
    const double needed = is_noisy_ ? doubt : std::min(doubt, clear_at_once / 4);
    return statistics_.lead(challenger, incumbent, is_noisy_) >
           std::max(margin_, needed + (count == 1 ? clear_at_once : 0));
  }

  bool has_lost(const runner& each, const runner& best) const {
    // One or two timings say little about the noise, so fixed gaps replace the margin: 50% after
    // one timing, and 8% after two.
    constexpr double clear_after_one = 0.4;
    constexpr double clear_after_two = 0.08;
    const std::size_t count = common_count(each, best);
    const bool is_incumbent = &each == &runners_.front();
    if (count == 0 || (is_incumbent && is_noisy_ && !may_leave_incumbent(best))) return false;
    const double behind = statistics_.lead(best, each, is_noisy_);
    if (count == 1)
      return each.entered.doubtful && behind > clear_after_one + statistics_.uncertainty(1);
    // An unexpectedly wide gap may be a wait for another stream.
    constexpr std::size_t enough_for_a_surprise = 6;
    if (is_noisy_ && !each.entered.doubtful && behind > clear_after_one &&
        count < enough_for_a_surprise)
      return false;
    // Launch overhead switches among a few values, some hundreds of nanoseconds apart, and each can
    // persist for a while.
    constexpr double launch_modes_ns = 500;
    constexpr std::size_t enough_for_all_modes = 10;
    if (!is_noisy_ && count < enough_for_all_modes &&
        behind < launch_modes_ns / std::exp(statistics_.typical(best, count)))
      return false;
    // Its best timing must lose too, so that a few disturbed ones cannot drop the true winner.
    const double needed = count == 2     ? std::max(clear_after_two, margin_)
                          : is_incumbent ? margin_
                                         : 0;
    return behind > needed + errors_to_drop * statistics_.uncertainty(count) &&
           statistics_.ranked(each, each.timings.size(), 0) > statistics_.typical(best, count);
  }

  std::vector<runner> runners_;
  double margin_;
  bool is_noisy_;
  bool is_margin_waived_ = false;
  race_statistics statistics_;
  bool over_ = false;
  std::size_t winner_ = 0;
};

}  // namespace blockfit::detail
