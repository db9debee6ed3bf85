#pragma once

#include <algorithm>
#include <blockfit/detail/search/allowance.hpp>
#include <blockfit/detail/search/margin.hpp>
#include <blockfit/detail/search/race.hpp>
#include <blockfit/detail/search/survey.hpp>
#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

namespace blockfit::detail {

/// Learns one problem from the program's own launches, within an allowance: a survey if the table
/// is wide, and then a race.
class live_search {
 public:
  static constexpr std::size_t most_racers = 12;

  /// What `start` hands to `tell` or `cancel`.
  struct ticket {
    std::size_t index;
    double charged;
    bool holds_stream;
    double* usual_loss;  ///< that a first trial is to update; null for any other
  };

  /// The first entrant is the incumbent, and any favourites come next. `untuned` is what would run
  /// with no tuner. `funds` outlive the search. With `is_final`, an earlier run's survey chose
  /// them.
  live_search(const std::vector<entrant>& entrants, const axis_lengths& lengths,
              std::size_t untuned, account& funds, double expected_ns, bool is_final = false)
      : funds_{&funds}, untuned_{untuned}, expected_ns_{expected_ns}, is_final_{is_final} {
    if (entrants.size() > most_racers) {
      survey_ = std::make_unique<survey>(entrants, lengths);
    } else {
      race_ = std::make_unique<race>(entrants, default_margin, venue::live);
    }
    review();
  }

  bool is_over() const { return race_ && race_->is_over(); }
  /// False also where it ended for want of means, with too few timings to trust.
  bool has_finished() const { return is_over() && !is_starved_; }

  std::size_t leader() const { return leader_; }
  /// 0 until it has been timed.
  double leader_ns() const { return leader_ns_; }

  /// Whether a later run need only race its close finishers. Timings can be a thousand launches
  /// late, so a short program may end in every survey. It is then enough that a run finds nothing
  /// better than the last.
  bool has_finalists(bool confirms_last_run) const {
    if (!survey_) return is_final_;
    return race_ || survey_->has_seen_all() || (confirms_last_run && survey_->has_seen_enough());
  }

  std::vector<timed_candidate> times() const {
    std::vector<timed_candidate> all = survey_ ? survey_->times() : std::vector<timed_candidate>{};
    if (race_) race_->update(all);
    return all;
  }

  /// The candidate for the next launch: a trial if one is wanted and can be paid for, or the
  /// leader.
  std::size_t ask() const {
    const std::optional<ticket> trial = affordable(std::nullopt);
    return trial ? trial->index : leader_;
  }

  /// For each launch. It is to be timed if it gets a ticket. A race that cannot pay ends when it
  /// would have had all its timings.
  std::optional<ticket> start(std::size_t index) {
    constexpr double kept_of_savings = 0.5;
    funds_->earn(funds_->shared().share + kept_of_savings * std::min(savings_, 2.0));
    ++launches_;
    std::optional<ticket> trial = affordable(index);
    if (trial && !(race_ ? race_->start(index) : survey_->start(index))) trial.reset();
    if (trial) {
      funds_->charge(trial->charged, leader_ns_);
      ++in_flight_;
    } else if (race_ && in_flight_ == 0 && launches_ >= most_racers * race::most_timings &&
               !affordable(std::nullopt)) {
      is_starved_ = !race_->has_evidence();
      race_->end();
    }
    return trial;
  }

  void cancel(const ticket& trial) {
    race_ ? race_->cancel(trial.index) : survey_->cancel(trial.index);
    --in_flight_;
    review();
  }

  void tell(const ticket& trial, double ns, double items) {
    if (race_) {
      race_->finish(trial.index, ns, items);
      race_->judge();
    } else {
      survey_->finish(trial.index, ns, items);
    }
    --in_flight_;
    review();
    const double loss =
        leader_ns_ > 0 ? std::max(typical_ns(trial.index) / leader_ns_ - 1, 0.0) : 0;
    funds_->charge(loss + overhead(trial.holds_stream) - trial.charged, leader_ns_);
    constexpr double weight = 0.15;
    if (trial.usual_loss != nullptr) *trial.usual_loss += weight * (loss - *trial.usual_loss);
  }

 private:
  double typical_ns(std::size_t index) const {
    const double raced = race_ ? race_->typical_ns(index) : 0;
    return raced > 0 || !survey_ ? raced : survey_->typical_ns(index);
  }

  void review() {
    if (!race_ && survey_->is_over()) {
      race_ = std::make_unique<race>(survey_->finalists(most_racers), default_margin, venue::live);
      if (survey_->has_left_incumbent()) race_->open_up();
      launches_ = 0;
    }
    leader_ = race_ ? race_->leader() : survey_->leader();
    leader_ns_ = typical_ns(leader_);
    savings_ = leader_ns_ > 0 ? std::max(typical_ns(untuned_) / leader_ns_ - 1, 0.0) : 0;
  }

  double overhead(bool holds_stream) const {
    constexpr double while_unknown = 0.2;
    return leader_ns_ > 0 ? (event_pair_ns + (holds_stream ? holding_ns : 0)) / leader_ns_
                          : while_unknown;
  }

  /// `expected_ns` is 0 if unknown. An untried candidate costs what the last ones have.
  ticket priced(std::size_t index, double expected_ns, double* usual_loss) const {
    const bool holds_stream = (leader_ns_ > 0 ? leader_ns_ : expected_ns_) < short_timing_ns;
    const double expected = leader_ns_ > 0 ? expected_ns / leader_ns_ - 1 : 0;
    return {index,
            std::max(expected, usual_loss != nullptr ? *usual_loss : 0) + overhead(holds_stream),
            holds_stream, usual_loss};
  }

  /// The first trial that is wanted and can be paid for; with `only`, of that candidate.
  std::optional<ticket> affordable(std::optional<std::size_t> only) const {
    const auto suits = [&](const ticket& trial) {
      return only.value_or(trial.index) == trial.index &&
             funds_->can_afford(trial.charged, leader_ns_);
    };
    if (!race_) {
      const auto& wanted = survey_->next();
      if (!wanted) return {};
      const ticket trial = priced(wanted->index, wanted->expected_ns,
                                  wanted->is_new ? &funds_->shared().others_loss : nullptr);
      return suits(trial) ? std::optional{trial} : std::nullopt;
    }
    if (!suits(priced(only.value_or(leader_), 0, nullptr))) return {};
    for (const entrant& each : race_->waiting()) {
      const double ns = typical_ns(each.index);
      const ticket trial = priced(each.index, ns,
                                  ns > 0 || each.index == leader_ || each.is_finalist ? nullptr
                                  : each.doubtful ? &funds_->shared().others_loss
                                                  : &funds_->shared().favourites_loss);
      if (suits(trial)) return trial;
      // The others wait their turn, but not for one that is expected to lose.
      if (!only && !each.doubtful) break;
    }
    return {};
  }

  account* funds_;
  std::unique_ptr<survey> survey_;
  std::unique_ptr<race> race_;
  std::size_t untuned_;
  double expected_ns_;
  bool is_final_;
  std::size_t leader_ = 0;
  double leader_ns_ = 0;
  double savings_ = 0;  ///< of each launch, over `untuned_`

  std::size_t launches_ = 0;  ///< in this stage
  std::size_t in_flight_ = 0;
  bool is_starved_ = false;
};

}  // namespace blockfit::detail
