#pragma once

#include <algorithm>
#include <blockfit/detail/search/race_statistics.hpp>
#include <blockfit/detail/support/stable_hash.hpp>
#include <cmath>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace blockfit::detail {

/// Finds the fastest of some candidates from timings that come in late, noisy and for differing
/// problem sizes. It works on logarithms, so a gap of 0.01 is 1%. The first entrant is the
/// incumbent, and keeps its place unless another wins by a margin.
class race {
 public:
  /// Runners that this many timings cannot tell apart are too close for the choice to matter.
  static constexpr std::size_t most_timings = 15;

  /// No timing is trusted to better than `jitter_ns`, however well they agree.
  race(const std::vector<entrant>& entrants, double margin, double jitter_ns = 0)
      : margin_{margin}, statistics_{jitter_ns} {
    for (const entrant& entered : entrants) runners_.push_back({entered});
    over_ = runners_.size() <= 1;
    if (!entrants.empty()) winner_ = entrants.front().index;
  }

  bool is_over() const { return over_; }

  /// Makes the present leader the winner.
  void end() {
    if (!over_) winner_ = leader();
    over_ = true;
  }

  /// The candidate to time next; none while the race waits for timings, or is over.
  std::optional<std::size_t> next() const {
    const runner* neediest = nullptr;
    for (const runner& each : runners_) {
      if (has_room(each) && (neediest == nullptr || turn_of(each) < turn_of(*neediest))) {
        neediest = &each;
      }
    }
    if (neediest == nullptr) return std::nullopt;
    return neediest->entered.index;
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

  void finish(std::size_t index, double ns, double items) {
    cancel(index);
    runner* found = find(index);
    if (found == nullptr || over_ || !(ns > 0)) return;
    found->timings.push_back({std::log(ns), std::log(std::max(items, 1.0))});
    statistics_.note(found->timings.back());
    statistics_.fit_size_exponent(runners_);
    judge();
  }

  /// Gives the sole entrant of a race its time, so that it counts as measured.
  void note_only_timing(double ns) { runners_.front().timings.push_back({std::log(ns), 0}); }

  /// Whether every runner has been timed often enough for `leader` to be worth keeping.
  bool has_evidence() const { return over_ || fewest_timings() >= fewest_trusted_timings; }

  /// The candidate to use on what is known so far.
  std::size_t leader() const {
    if (over_) return winner_;
    const runner& incumbent = runners_.front();
    const runner& best = fastest();
    const std::size_t count = common_count(incumbent, best);
    if (incumbent.dropped) return best.entered.index;
    const bool beaten = count >= 1 && incumbent.timings.size() >= fewest_trusted_timings &&
                        statistics_.gap(incumbent, best) - statistics_.size_doubt(incumbent, best) >
                            std::max(margin_, errors_to_lead * statistics_.uncertainty(count));
    return (beaten ? best : incumbent).entered.index;
  }

  /// A candidate's typical time at the size first timed; 0 if it was never timed.
  double typical_ns(std::size_t index) const {
    for (const runner& each : runners_) {
      if (each.entered.index == index && !each.timings.empty()) {
        return std::exp(statistics_.typical(each, each.timings.size()));
      }
    }
    return 0;
  }

 private:
  // A gap counts once it is this many standard errors wide. Dropping a runner cannot be undone, so
  // it needs more than taking the lead does.
  static constexpr double errors_to_lead = 2;
  static constexpr double errors_to_drop = 3;

  /// The first timing of each runner may have met cold caches, so one alone is no evidence.
  static constexpr std::size_t fewest_trusted_timings = 2;

  /// Rounds after the first are shuffled, so that no pattern in the user's launches falls on one
  /// runner.
  static std::pair<std::size_t, std::uint64_t> turn_of(const runner& each) {
    // The hash grows with its last input in its high bits; a prime modulus mixes those in.
    constexpr std::uint64_t mixing_prime = 1021;
    const auto round = static_cast<std::int64_t>(each.started());
    if (round == 0) return {};
    return {each.started(), stable_hash{}
                                    .add(round)
                                    .add(static_cast<std::int64_t>(each.entered.index))
                                    .add(round)
                                    .value() %
                                mixing_prime};
  }

  runner* find(std::size_t index) {
    for (runner& each : runners_) {
      if (each.entered.index == index) return &each;
    }
    return nullptr;
  }

  std::size_t fewest_timings() const {
    std::size_t fewest = most_timings;
    for (const runner& each : runners_) {
      if (!each.dropped) fewest = std::min(fewest, each.timings.size());
    }
    return fewest;
  }

  /// A host that runs far ahead of the GPU must not queue a loser many times unseen.
  bool has_room(const runner& each) const {
    constexpr std::size_t enough_to_judge = 3;
    const std::size_t unseen = each.entered.doubtful ? 1 : enough_to_judge;
    return !over_ && !each.dropped && each.in_flight < unseen && each.started() < most_timings;
  }

  const runner& fastest() const {
    const runner* best = nullptr;
    for (const runner& each : runners_) {
      if (each.dropped) continue;
      if (best == nullptr || best->timings.empty() || statistics_.gap(*best, each) > 0)
        best = &each;
    }
    return best != nullptr ? *best : runners_.front();
  }

  bool has_lost(const runner& each, const runner& best) const {
    // One timing says nothing of the noise, and two say little, so these gaps stand in for the
    // margin: half as slow again, then 8%.
    constexpr double clear_after_one = 0.4;
    constexpr double clear_after_two = 0.08;
    const std::size_t count = common_count(each, best);
    if (count == 0) return false;
    const double behind = statistics_.gap(each, best) - statistics_.size_doubt(each, best);
    if (count == 1) return each.entered.doubtful && behind > clear_after_one;
    // By their best timings too, so that a few disturbed ones cannot drop the true winner.
    double quickest = HUGE_VAL;
    for (const race_timing& taken : each.timings)
      quickest = std::min(quickest, statistics_.at_reference_size(taken));
    return behind > (count == 2 ? clear_after_two : margin_) +
                        errors_to_drop * statistics_.uncertainty(count) &&
           quickest > statistics_.typical(best, count);
  }

  void judge() {
    constexpr std::size_t enough_for_a_tie = 4;  // fewer can agree by chance
    const runner& best = fastest();
    statistics_.fit_noise(runners_, best);
    std::size_t left = 0;
    for (runner& each : runners_) {
      each.dropped = each.dropped || has_lost(each, best);
      left += each.dropped ? 0 : 1;
    }
    const std::size_t rounds = fewest_timings();
    if (left == 1 || rounds >= most_timings ||
        (rounds >= enough_for_a_tie &&
         errors_to_lead * statistics_.uncertainty(rounds) < margin_)) {
      end();
    }
  }

  std::vector<runner> runners_;
  double margin_;
  race_statistics statistics_;
  bool over_ = false;
  std::size_t winner_ = 0;
};

}  // namespace blockfit::detail
