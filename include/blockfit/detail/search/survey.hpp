#pragma once

#include <algorithm>
#include <blockfit/detail/search/landscape.hpp>
#include <blockfit/detail/search/race_statistics.hpp>
#include <blockfit/detail/search/search_options.hpp>
#include <cmath>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace blockfit::detail {

/// The first stage of a search. It times candidates once each, the most promising first, to find
/// the few that are worth a race. The first entrant that is not ruled out is the incumbent.
class survey {
 public:
  /// How far behind the best a finalist may be, as a difference of log times.
  static constexpr double finalists_reach = 0.12;

  survey(std::vector<entrant> entrants, const table_layout& layout, const search_options& options)
      : entrants_{std::move(entrants)}, options_{options}, land_{entrants_, layout} {
    propose();
  }

  /// The next timing to take. Empty while the survey waits for timings, or once it is over.
  const std::optional<proposal>& next() const { return proposed_; }

  bool is_over() const { return !proposed_ && in_flight_ == 0; }

  bool has_seen_enough() const {
    return order_.size() >= fewest_tries || order_.size() >= entrants_.size();
  }

  /// Whether the only timings still wanted are those that confirm the leaders.
  bool has_seen_all() const {
    return has_seen_enough() && order_.size() == runners_.size() && !worth_a_first_try();
  }

  // The next six functions behave like their counterparts in `search`.

  bool start(std::size_t index) {
    if (!proposed_ || proposed_->index != index) return false;
    if (slot_of(index) == runners_.size()) enter(place_of(index));
    ++runners_[slot_of(index)].in_flight;
    ++in_flight_;
    propose();
    return true;
  }

  void cancel(std::size_t index) {
    --runners_[slot_of(index)].in_flight;
    --in_flight_;
    propose();
  }

  void finish(std::size_t index, double ns, double items) {
    const std::size_t slot = slot_of(index);
    const race_timing taken{std::log(ns), std::log(std::max(items, 1.0))};
    statistics_.note(taken);
    if (runners_[slot].timings.empty()) {
      add_first(slot, taken);
    } else if (slot != 0 || options_.is_noisy() || follow_clock(taken)) {
      add_repeat(slot, taken);
    }
    cancel(index);
  }

  void rule_out(std::size_t index) {
    const std::size_t slot = slot_of(index);
    runners_.erase(runners_.begin() + static_cast<std::ptrdiff_t>(slot));
    if (slot != runners_.size()) rank_all();
    --in_flight_;
    propose();
  }

  void invite(std::size_t index) {
    if (std::find(invited_.begin(), invited_.end(), index) != invited_.end()) return;
    invited_.push_back(index);
    propose();
  }

  void stop_trying() {
    options_.most_tries = 0;
    invited_.clear();
    propose();
  }

  std::size_t leader() const {
    return runners_.empty() ? entrants_.front().index : leading(1).entered.index;
  }

  bool has_left_incumbent() const { return &leading(2) != &runners_.front(); }

  double typical_ns(std::size_t index) const {
    const std::size_t slot = slot_of(index);
    const bool is_timed = slot != runners_.size() && !runners_[slot].timings.empty();
    return is_timed ? std::exp(level(runners_[slot])) : 0;
  }

  std::vector<timed_candidate> times() const {
    std::vector<timed_candidate> all;
    for (const runner& each : runners_) {
      if (!each.timings.empty()) all.push_back({each.entered.index, std::exp(level(each))});
    }
    return all;
  }

  /// The entrants of the race: the leader, those within reach, and any invited candidates. The
  /// incumbent remains the leader unless it has been beaten more than once.
  std::vector<entrant> finalists() const {
    if (runners_.empty()) return {};
    const runner& first = leading(2);
    std::vector<entrant> entrants{{first.entered.index}};
    for (std::size_t rank = 0; is_within_reach(rank); ++rank) {
      if (&ranked(rank) != &first && entrants.size() < options_.most_finalists)
        entrants.push_back({ranked(rank).entered.index});
    }
    for (entrant& each : entrants) each.is_finalist = true;
    for (const std::size_t index : invited_) {
      if (place_of(index) == entrants_.size()) entrants.push_back({index, true});
    }
    return entrants;
  }

 private:
  static constexpr std::size_t trusted_timings = 3;
  static constexpr std::size_t fewest_tries = 24;

  /// A guess takes time proportional to the table's size, so later tries follow the entrants'
  /// order.
  static constexpr std::size_t most_guesses = 200;

  bool is_guessing() const { return runners_.size() < most_guesses || !options_.tries_all; }

  double level(const runner& each) const { return statistics_.typical(each, each.timings.size()); }

  const runner& ranked(std::size_t rank) const { return runners_[order_[rank].second]; }

  bool is_within_reach(std::size_t rank) const {
    return rank < std::min(order_.size(), options_.most_finalists) &&
           order_[rank].first <=
               order_.front().first + finalists_reach + 2 * statistics_.uncertainty(1);
  }

  // `slot_of` and `place_of` return their list's size if the candidate is absent.

  std::size_t slot_of(std::size_t index) const {
    for (std::size_t slot = runners_.size(); slot-- != 0;) {
      if (runners_[slot].entered.index == index) return slot;
    }
    return runners_.size();
  }

  std::size_t place_of(std::size_t index) const {
    std::size_t place = 0;
    while (place < entrants_.size() && entrants_[place].index != index) ++place;
    return place;
  }

  void enter(std::size_t place) {
    land_.visit(place, is_guessing());
    runners_.push_back({entrants_[place]});
    while (first_untried_ < entrants_.size() && land_.is_visited(first_untried_)) ++first_untried_;
  }

  void add_first(std::size_t slot, const race_timing& taken) {
    runner& timed = runners_[slot];
    timed.timings.push_back(taken);
    if (is_guessing()) land_.learn(place_of(timed.entered.index), level(timed));
    insert_in_order(slot);
    is_clock_unchecked_ = is_clock_unchecked_ || slot != 0;
  }

  void add_repeat(std::size_t slot, const race_timing& taken) {
    runner& timed = runners_[slot];
    if (std::exchange(timed.is_stale, false)) timed.timings.clear();
    timed.timings.push_back(taken);
    const double exponent = statistics_.size_exponent();
    statistics_.fit_size_exponent(runners_);
    statistics_.fit_noise(runners_, runners_.front());
    if (statistics_.size_exponent() != exponent) return rank_all();
    order_.erase(std::find_if(order_.begin(), order_.end(),
                              [&](const auto& each) { return each.second == slot; }));
    insert_in_order(slot);
  }

  void insert_in_order(std::size_t slot) {
    const std::pair added{level(runners_[slot]), slot};
    order_.insert(std::upper_bound(order_.begin(), order_.end(), added), added);
  }

  void rank_all() {
    order_.clear();
    for (std::size_t slot = 0; slot < runners_.size(); ++slot) {
      if (!runners_[slot].timings.empty()) insert_in_order(slot);
    }
  }

  /// The incumbent's time shifts when the clock speed does, as when a GPU throttles. All earlier
  /// timings are then rescaled and marked stale. Those since the last check may be from either
  /// clock, so they get the faster reading. Returns false for a first slower timing, which may be a
  /// disturbance.
  bool follow_clock(const race_timing& taken) {
    constexpr double least_shift = 0.05;
    constexpr double noise_ns = 600;
    const double before = level(runners_.front());
    const double shift = statistics_.at_reference_size(taken) - before;
    const bool has_shifted = std::abs(shift) > least_shift + noise_ns / std::exp(before);
    suspects_slowing_ = has_shifted && shift > 0 && !suspects_slowing_;
    if (suspects_slowing_) return false;
    if (has_shifted) {
      for (std::size_t slot = 0; slot < runners_.size(); ++slot) {
        runners_[slot].is_stale = slot != 0 && !runners_[slot].timings.empty();
        for (race_timing& each : runners_[slot].timings)
          each.log_ns += slot < checked_slots_ ? shift : std::min(shift, 0.0);
      }
      rank_all();
    }
    checked_slots_ = runners_.size();
    is_clock_unchecked_ = has_shifted;
    return true;
  }

  /// With noise, the fastest runner whose median is clearly below the incumbent's best time.
  /// Without noise, the incumbent, which only the race can replace.
  const runner& leading(std::size_t fewest_timings) const {
    constexpr double clear_lead = 0.03;
    const runner& incumbent = runners_.front();
    const runner* best = &incumbent;
    if (!options_.is_noisy() || incumbent.timings.size() < trusted_timings) return incumbent;
    const double least = statistics_.ranked(incumbent, incumbent.timings.size(), 0);
    const double scatter = statistics_.usual(incumbent, incumbent.timings.size()) - least;
    double best_usual = least;
    for (const auto& [log_ns, slot] : order_) {
      if (log_ns >= best_usual) break;
      const runner& each = runners_[slot];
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
    const runner* again = due_again();
    proposed_ = again == nullptr ? first_try() : std::nullopt;
    if (again == nullptr && !proposed_) again = due_at_end();
    if (again != nullptr) proposed_ = {again->entered.index, typical_ns(again->entered.index)};
  }

  /// The runner to time again, if any. The incumbent is timed periodically, to track the noise and
  /// the clock speed. With noise, so is any runner that seems to beat it, since the program uses
  /// the leader meanwhile.
  const runner* due_again() const {
    constexpr std::size_t most_confirmed = 2;
    if (runners_.empty()) return nullptr;
    const std::size_t tries = runners_.size();
    const std::size_t gap =
        std::max<std::size_t>(12, options_.tries_all ? entrants_.size() / 8 : 0);
    // Without noise, the second timing comes at once, because the first may have met cold caches.
    const std::size_t due = options_.is_noisy() ? std::min(tries, trusted_timings + 1 + tries / gap)
                                                : std::min(entrants_.size(), 2 + tries / gap);
    if (runners_.front().started() < std::min(due, std::size_t{race_statistics::most_timings}))
      return &runners_.front();
    for (std::size_t rank = 0; rank < std::min(most_confirmed, order_.size()); ++rank) {
      if (options_.is_noisy() && ranked(rank).started() < trusted_timings) return &ranked(rank);
    }
    return nullptr;
  }

  /// When a single timing decides who races, those that could mislead are repeated: stale timings
  /// within reach, the incumbent's to check the clock, and those of the fastest runner's neighbours
  /// on the axes, in case the true winner's was disturbed.
  const runner* due_at_end() const {
    if (options_.is_noisy() || order_.empty()) return nullptr;
    for (std::size_t rank = 0; is_within_reach(rank); ++rank) {
      if (ranked(rank).is_stale && ranked(rank).in_flight == 0) return &ranked(rank);
    }
    if (in_flight_ != 0) return nullptr;
    const runner& incumbent = runners_.front();
    if (is_clock_unchecked_ && incumbent.started() < race_statistics::most_timings)
      return &incumbent;
    const std::size_t fastest = place_of(ranked(0).entered.index);
    for (std::size_t place = 0; place < entrants_.size(); ++place) {
      if (!land_.are_neighbours(place, fastest)) continue;
      const std::size_t slot = slot_of(entrants_[place].index);
      if (slot != runners_.size() && runners_[slot].started() == 1) return &runners_[slot];
    }
    return nullptr;
  }

  /// The incumbent and the favourites go first, and then the invited candidates.
  std::optional<proposal> first_try() const {
    const bool has_room =
        first_untried_ < entrants_.size() && runners_.size() < options_.most_tries;
    if (has_room && (runners_.empty() || entrants_[first_untried_].is_favourite))
      return proposal{entrants_[first_untried_].index};
    for (const std::size_t index : invited_) {
      const std::size_t place = place_of(index);
      const std::size_t slot = slot_of(index);
      if (place == entrants_.size()) continue;
      if (slot != runners_.size() ? runners_[slot].started() == 0 : !land_.is_visited(place))
        return proposal{index, 0, true, true};
    }
    if (has_room && !is_guessing()) return proposal{entrants_[first_untried_].index, 0, true, true};
    return worth_a_first_try();
  }

  std::optional<proposal> worth_a_first_try() const {
    constexpr double worth_a_try = 0.1;
    if (first_untried_ == entrants_.size() || runners_.size() >= options_.most_tries) return {};
    const auto guess = land_.most_promising(order_.empty() ? 0 : place_of(ranked(0).entered.index));
    if (!guess || (!options_.tries_all && order_.size() >= fewest_tries &&
                   guess->at_best() > order_.front().first + worth_a_try))
      return {};
    const double expected_ns = order_.empty() ? 0 : std::exp(guess->log_ns);
    return proposal{entrants_[guess->place].index, expected_ns, true, true};
  }

  // An entrant has a place in `entrants_`, and from its first try a slot in `runners_`.
  std::vector<entrant> entrants_;
  search_options options_;
  landscape land_;
  std::vector<runner> runners_;
  std::vector<std::pair<double, std::size_t>> order_;  ///< the timed runners' levels and slots
  std::vector<std::size_t> invited_;
  race_statistics statistics_;
  std::optional<proposal> proposed_;
  std::size_t first_untried_ = 0;
  std::size_t in_flight_ = 0;

  std::size_t checked_slots_ = 1;  ///< runners timed before the clock was last checked
  bool is_clock_unchecked_ = false;
  bool suspects_slowing_ = false;
};

}  // namespace blockfit::detail
