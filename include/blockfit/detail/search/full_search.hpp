#pragma once

#include <algorithm>
#include <blockfit/detail/search/landscape.hpp>
#include <blockfit/detail/search/race.hpp>
#include <blockfit/detail/support/timing_costs.hpp>
#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

namespace blockfit::detail {

/// `tune`'s search. It times every entrant once, and then the close ones in rounds, each for fewer,
/// until it has used about 2.5 × (one launch of each + 10 ms).
class full_search {
 public:
  /// The first entrant is the incumbent, and any favourites come next.
  full_search(std::vector<entrant> entrants, axis_lengths lengths, double margin,
              std::size_t most_timed = SIZE_MAX)
      : entrants_{std::move(entrants)},
        lengths_{std::move(lengths)},
        margin_{margin},
        most_timed_{most_timed},
        is_tried_(entrants_.size()) {}

  /// There may not be time for all, so from now on the most promising come first.
  void hurry() {
    if (land_) return;
    land_.emplace(entrants_, lengths_);
    for (std::size_t place = 0; place < entrants_.size(); ++place) {
      if (is_tried_[place]) land_->visit(place);
    }
    for (const first_timing& each : firsts_) land_->learn(each.place, std::log(each.time.ns));
  }

  /// The candidate to time next; none when it is over. `tell` or `pass_over` follows.
  std::optional<std::size_t> ask() {
    if (stage_ == stage::first_pass && !find_untried()) end_first_pass();
    if (firsts_.empty() && stage_ != stage::first_pass) return {};
    if (stage_ == stage::first_pass) return entrants_[place_].index;
    if (stage_ == stage::recheck && find_unconfirmed()) return index_of(firsts_[rechecked_]);
    if (round_.empty()) next_round();
    return round_.empty() ? std::nullopt : std::optional{round_.back()};
  }

  void tell(const trial_time& time) {
    left_ns_ -= time.wall_ns;
    if (stage_ == stage::first_pass) {
      pass_over();
      firsts_.push_back({place_, time});
      left_ns_ += allowed_factor * time.ns;
      if (land_) land_->learn(place_, std::log(time.ns));
    } else if (stage_ == stage::recheck) {
      recheck(time);
    } else {
      race_->finish(round_.back(), time.ns, 1);
      round_.pop_back();
    }
  }

  /// In the first pass, for a candidate that is wrong or cannot run.
  void pass_over() {
    is_tried_[place_] = true;
    if (land_) land_->visit(place_);
  }

  bool is_first_pass() const { return stage_ == stage::first_pass; }
  void end_first_pass() { stage_ = stage::recheck; }

  /// Counts time that went on anything else.
  void spend(double ns) { left_ns_ -= ns; }

  std::size_t timed_count() const { return firsts_.size(); }

  // These two need a timing.

  std::size_t leader() {
    if (!race_) begin_race();
    return race_->leader();
  }

  /// The incumbent's comes first.
  std::vector<timed_candidate> times() const {
    std::vector<timed_candidate> all;
    all.reserve(firsts_.size());
    for (const first_timing& each : firsts_) all.push_back({index_of(each), each.time.ns});
    if (race_) race_->update(all);
    return all;
  }

 private:
  static constexpr double allowed_factor = 2.5;

  struct first_timing {
    std::size_t place;
    trial_time time;
    double second_ns = 0;  ///< if it was timed again, and agreed
  };

  enum class stage { first_pass, recheck, race };

  bool find_untried() {
    place_ = static_cast<std::size_t>(std::find(is_tried_.begin(), is_tried_.end(), false) -
                                      is_tried_.begin());
    if (place_ == entrants_.size() || firsts_.size() >= most_timed_) return false;
    if (land_ && !firsts_.empty() && !entrants_[place_].is_favourite) {
      if (const auto guess = land_->most_promising(fastest_first().place)) place_ = guess->place;
    }
    return true;
  }

  /// If the clock has changed during the first pass, as when a GPU throttles, its earliest timings
  /// are off. So they are taken again, in order, until two in a row agree.
  bool find_unconfirmed() {
    constexpr std::size_t enough_agreeing = 2;
    constexpr double out_of_reach = 1.7;
    const double fastest_ns = fastest_first().time.ns;
    while (rechecked_ != 0 && rechecked_ < firsts_.size() &&
           firsts_[rechecked_].time.ns > out_of_reach * fastest_ns)
      ++rechecked_;
    return agreeing_ < enough_agreeing && rechecked_ < firsts_.size() && firsts_.size() > 1;
  }

  /// One slower timing may be a disturbance, so it counts only after another.
  void recheck(const trial_time& time) {
    constexpr double far_ratio = 1.05;
    constexpr double noise_ns = 600;
    first_timing& first = firsts_[rechecked_];
    const bool is_slower = time.ns > first.time.ns * far_ratio + noise_ns;
    if (is_slower && !std::exchange(has_slowed_, true)) return;
    has_slowed_ = is_slower;
    if (is_slower || first.time.ns > time.ns * far_ratio + noise_ns) {
      first.time = time;
      agreeing_ = 0;
    } else {
      first.second_ns = time.ns;
      ++agreeing_;
    }
    ++rechecked_;
  }

  void next_round() {
    constexpr std::size_t fewest_racers = 3;
    if (!race_) {
      begin_race();
    } else {
      race_->judge();
      // Half of what is left goes to each round.
      if (left_ns_ < static_cast<double>(fewest_racers) * trial_wall_ns_) race_->end();
      race_->thin_to(std::max(affordable(left_ns_ / 2), fewest_racers));
    }
    for (const entrant& each : race_->waiting()) round_.insert(round_.begin(), each.index);
  }

  std::size_t index_of(const first_timing& each) const { return entrants_[each.place].index; }

  const first_timing& fastest_first() const {
    return *std::min_element(firsts_.begin(), firsts_.end(),
                             [](const auto& a, const auto& b) { return a.time.ns < b.time.ns; });
  }

  std::size_t affordable(double ns) const {
    return static_cast<std::size_t>(std::max(ns, 0.0) / trial_wall_ns_);
  }

  double median_of(double (*part)(const trial_time&)) const {
    std::vector<double> values;
    values.reserve(firsts_.size());
    for (const first_timing& each : firsts_) values.push_back(part(each.time));
    const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
    std::nth_element(values.begin(), middle, values.end());
    return *middle;
  }

  /// One timing drops a candidate that is far behind. It may have been disturbed, so the fastest's
  /// neighbours along the axes, and those that the host was slow to enqueue, get the benefit of the
  /// doubt.
  void begin_race() {
    constexpr double far_behind = 1.3;
    constexpr double cold_start_ns = 1000;
    constexpr double neighbours_benefit = 2;
    constexpr std::size_t fewest_racers = 6;
    const first_timing& fastest = fastest_first();
    const double usual_host_ns = median_of([](const trial_time& time) { return time.host_ns; });
    trial_wall_ns_ =
        fastest.time.ns +
        std::max(median_of([](const trial_time& time) { return time.wall_ns - time.ns; }), 0.0);

    const lattice table{entrants_, lengths_};
    std::vector<std::pair<double, const first_timing*>> close;
    for (const first_timing& each : firsts_) {
      const bool is_neighbour = table.between(each.place, fastest.place).steps == 1;
      const double at_best_ns =
          std::max(each.time.ns - std::max(each.time.host_ns - usual_host_ns, 0.0),
                   std::min(each.time.ns, fastest.time.ns * 1.01));
      const double behind_ns =
          (at_best_ns - fastest.time.ns) / (is_neighbour ? neighbours_benefit : 1);
      if (&each != &firsts_.front() &&
          behind_ns < (far_behind - 1) * fastest.time.ns + cold_start_ns)
        close.emplace_back(behind_ns, &each);
    }
    std::sort(close.begin(), close.end());
    close.resize(std::min(close.size(), std::max(affordable(left_ns_ / 2), fewest_racers)));
    close.insert(close.begin(), {0, &firsts_.front()});

    std::vector<entrant> racers;
    racers.reserve(close.size());
    for (const auto& each : close) racers.push_back({index_of(*each.second)});
    race_ = std::make_unique<race>(racers, margin_, venue::quiet);
    stage_ = stage::race;
    for (const auto& [behind_ns, each] : close) {
      race_->finish(index_of(*each), each->time.ns, 1);
      if (each->second_ns != 0) race_->finish(index_of(*each), each->second_ns, 1);
    }
  }

  std::vector<entrant> entrants_;
  axis_lengths lengths_;
  double margin_;
  std::size_t most_timed_;
  stage stage_ = stage::first_pass;
  std::vector<bool> is_tried_;
  std::size_t place_ = 0;
  std::vector<first_timing> firsts_;
  std::optional<landscape> land_;
  std::size_t rechecked_ = 0;
  std::size_t agreeing_ = 0;
  bool has_slowed_ = false;
  std::unique_ptr<race> race_;
  std::vector<std::size_t> round_;  ///< those still to be timed in it, the next one last
  double left_ns_ = allowed_factor * 10e6;
  double trial_wall_ns_ = 1;
};

}  // namespace blockfit::detail
