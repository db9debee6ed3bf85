#pragma once

#include <algorithm>
#include <blockfit/detail/search/allowance.hpp>
#include <blockfit/detail/search/search.hpp>
#include <cstddef>
#include <optional>
#include <vector>

namespace blockfit::detail {

/// Runs a search on the program's own launches, and allows the trials that its budget covers.
class live_search {
 public:
  static constexpr std::size_t most_racers = search_options{}.most_finalists;

  /// What `start` hands to `tell` or `cancel`.
  struct ticket {
    std::size_t index;
    double loss;  ///< the expected loss, in launches of the leader
    double charged;
    bool holds_stream;
    double* usual_loss;  ///< the estimate that a first trial updates; otherwise null
  };

  /// The first entrant is the incumbent, and any favourites come next. `untuned` is what would run
  /// with no tuner. `funds` must outlive the search. `is_final` says that the entrants are the
  /// finalists of an earlier run's survey.
  live_search(const std::vector<entrant>& entrants, const table_layout& layout, std::size_t untuned,
              account& funds, double expected_ns, bool is_final = false)
      : search_{entrants, layout, {}},
        funds_{&funds},
        untuned_{untuned},
        expected_ns_{expected_ns},
        is_final_{is_final} {
    review();
  }

  bool is_over() const { return search_.is_over(); }
  /// False if the search ran out of budget with too few timings to trust.
  bool has_finished() const { return is_over() && !is_starved_; }

  std::size_t leader() const { return leader_; }
  /// 0 until the leader has been timed.
  double leader_ns() const { return leader_ns_; }

  /// Whether a later run need only race the fastest few. Timings can arrive a thousand launches
  /// late, so a short program may never finish a survey. It is then enough that this run found
  /// nothing better than the last run did.
  bool has_finalists(bool confirms_last_run) const {
    const survey* surveyed = search_.surveyed();
    if (surveyed == nullptr) return is_final_;
    return search_.is_racing() || surveyed->has_seen_all() ||
           (confirms_last_run && surveyed->has_seen_enough());
  }

  std::vector<timed_candidate> times() const { return search_.times(); }

  void invite(std::size_t index) { search_.invite(index); }

  /// The candidate for the next launch: a trial if one is wanted and affordable, or else the
  /// leader.
  std::size_t ask() const {
    const std::optional<ticket> trial = affordable(std::nullopt);
    return trial ? trial->index : leader_;
  }

  /// Call this for each launch, and time the launch if it returns a ticket. A race that runs out of
  /// budget ends after as many launches as all its timings would have taken.
  std::optional<ticket> start(std::size_t index) {
    constexpr double kept_of_savings = 0.5;
    funds_->earn(funds_->shared().share + kept_of_savings * std::min(savings_, 2.0));
    if (search_.is_racing()) ++racing_launches_;
    std::optional<ticket> trial = affordable(index);
    if (trial && !search_.start(index)) trial.reset();
    if (trial) {
      funds_->charge(trial->charged, leader_ns_);
      ++in_flight_;
    } else if (in_flight_ == 0 && racing_launches_ >= most_racers * race::most_timings &&
               !affordable(std::nullopt)) {
      is_starved_ = !search_.has_evidence();
      search_.end();
    }
    return trial;
  }

  void cancel(const ticket& trial) {
    search_.cancel(trial.index);
    --in_flight_;
    review();
  }

  void tell(const ticket& trial, double ns, double items) {
    search_.tell(trial.index, ns, items);
    --in_flight_;
    review();
    const double loss = loss_of(search_.typical_ns(trial.index));
    funds_->charge(loss + overhead(trial.holds_stream) - trial.charged, leader_ns_);
    constexpr double weight = 0.15;
    if (trial.usual_loss != nullptr) *trial.usual_loss += weight * (loss - *trial.usual_loss);
  }

 private:
  void review() {
    leader_ = search_.leader();
    leader_ns_ = search_.typical_ns(leader_);
    savings_ = loss_of(search_.typical_ns(untuned_));
  }

  double loss_of(double ns) const {
    return leader_ns_ > 0 ? std::max(ns / leader_ns_ - 1, 0.0) : 0;
  }

  double overhead(bool holds_stream) const {
    constexpr double while_unknown = 0.2;
    return leader_ns_ > 0 ? (event_pair_ns + (holds_stream ? holding_ns : 0)) / leader_ns_
                          : while_unknown;
  }

  /// An untried candidate is assumed to cost as much as recent first trials did.
  ticket priced(const proposal& wanted) const {
    allowance& shared = funds_->shared();
    double* usual_loss = !wanted.is_new       ? nullptr
                         : wanted.is_doubtful ? &shared.others_loss
                                              : &shared.favourites_loss;
    const bool holds_stream = (leader_ns_ > 0 ? leader_ns_ : expected_ns_) < short_timing_ns;
    const double loss = std::max(loss_of(wanted.expected_ns), wanted.is_new ? *usual_loss : 0);
    return {wanted.index, loss, loss + overhead(holds_stream), holds_stream, usual_loss};
  }

  /// The first trial that is wanted and affordable. `only` restricts it to one candidate.
  std::optional<ticket> affordable(std::optional<std::size_t> only) const {
    if (!funds_->can_afford(priced({leader_}).charged, leader_ns_)) return {};
    for (const proposal& wanted : search_.wanted()) {
      const ticket trial = priced(wanted);
      if (only.value_or(trial.index) == trial.index &&
          funds_->can_afford(trial.charged, leader_ns_))
        return trial;
      // Later proposals wait for this one, unless it is expected to lose.
      if (!only && !wanted.is_doubtful) break;
    }
    return {};
  }

  search search_;
  account* funds_;
  std::size_t untuned_;
  double expected_ns_;
  bool is_final_;
  std::size_t leader_ = 0;
  double leader_ns_ = 0;
  double savings_ = 0;  ///< per launch, compared with `untuned_`

  std::size_t racing_launches_ = 0;
  std::size_t in_flight_ = 0;
  bool is_starved_ = false;
};

}  // namespace blockfit::detail
