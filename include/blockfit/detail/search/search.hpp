#pragma once

#include <algorithm>
#include <blockfit/detail/search/race.hpp>
#include <blockfit/detail/search/survey.hpp>
#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

namespace blockfit::detail {

/// Finds the fastest entrant: a survey picks the finalists, and a race decides among them. Several
/// timings may be in flight, and come in late. The caller decides what they may cost.
///
///     while (const auto wanted = finder.ask()) {
///       finder.start(wanted->index);
///       finder.tell(wanted->index, time(wanted->index));
///     }
class search {
 public:
  /// The first entrant is the incumbent, and any favourites come next.
  search(const std::vector<entrant>& entrants, const table_layout& layout,
         const search_options& options)
      : options_{options} {
    if (options.tries_all || entrants.size() > options.most_finalists) {
      survey_ = std::make_unique<survey>(entrants, layout, options);
    } else {
      race_ = std::make_unique<race>(entrants, options.margin, options.noise);
    }
  }

  /// The timings wanted now, the most urgent first. Empty while the search waits, or once it is
  /// over.
  std::vector<proposal> wanted() const {
    std::vector<proposal> all;
    if (!race_) {
      if (survey_->next()) all.push_back(*survey_->next());
      return all;
    }
    const std::size_t leading = leader();
    for (const entrant& each : race_->waiting()) {
      const double ns = typical_ns(each.index);
      const bool is_new = ns == 0 && each.index != leading && !each.is_finalist;
      all.push_back({each.index, ns, is_new, each.doubtful});
    }
    return all;
  }

  std::optional<proposal> ask() const {
    const std::vector<proposal> all = wanted();
    return all.empty() ? std::nullopt : std::optional{all.front()};
  }

  /// Whether this timing is wanted. If so, `tell`, `cancel` or `rule_out` must follow.
  bool start(std::size_t index) { return race_ ? race_->start(index) : survey_->start(index); }

  void tell(std::size_t index, double ns, double items = 1) {
    if (race_) {
      race_->finish(index, ns, items);
      race_->judge();
    } else {
      survey_->finish(index, ns, items);
    }
    advance();
  }

  void cancel(std::size_t index) {
    race_ ? race_->cancel(index) : survey_->cancel(index);
    advance();
  }

  /// Excludes a candidate whose first try in the survey shows that it is wrong or cannot run. If
  /// all are excluded, the search ends with no times and no leader.
  void rule_out(std::size_t index) {
    survey_->rule_out(index);
    advance();
  }

  /// Has the candidate timed at least once, however unpromising, unless the caller ends the search
  /// first. The candidate need not be an entrant.
  void invite(std::size_t index) {
    if (typical_ns(index) > 0) return;
    race_ ? race_->admit({index, true}) : survey_->invite(index);
  }

  /// Stops trying new candidates, which leaves the remaining time for the fastest few.
  void stop_trying() {
    if (!race_) survey_->stop_trying();
    advance();
  }

  /// Makes the best so far the winner. No timing may be in flight.
  void end() {
    if (!race_) begin_race();
    if (race_) race_->end();
  }

  bool is_racing() const { return race_ != nullptr; }
  bool is_over() const { return race_ ? race_->is_over() : survey_->is_over(); }

  /// Whether the race has timed its likely winners often enough to judge them.
  bool has_evidence() const { return race_ && race_->has_evidence(); }

  /// Null for a table that went straight to the race.
  const survey* surveyed() const { return survey_.get(); }

  std::size_t leader() const { return race_ ? race_->leader() : survey_->leader(); }

  /// 0 if the candidate was never timed.
  double typical_ns(std::size_t index) const {
    const double raced = race_ ? race_->typical_ns(index) : 0;
    return raced > 0 || !survey_ ? raced : survey_->typical_ns(index);
  }

  /// The incumbent's time comes first.
  std::vector<timed_candidate> times() const {
    std::vector<timed_candidate> all = survey_ ? survey_->times() : std::vector<timed_candidate>{};
    if (race_) race_->update(all);
    return all;
  }

 private:
  void advance() {
    if (!race_ && survey_->is_over()) begin_race();
  }

  /// With noisy timings, the survey's best are partly the luckiest, so the race discards its times.
  void begin_race() {
    const std::vector<entrant> finalists = survey_->finalists();
    if (finalists.empty()) return;
    race_ = std::make_unique<race>(finalists, options_.margin, options_.noise);
    if (survey_->has_left_incumbent()) race_->waive_margin();
    if (options_.is_noisy()) return;
    for (const entrant& each : finalists) {
      if (const double ns = survey_->typical_ns(each.index); ns > 0)
        race_->finish(each.index, ns, 1);
    }
  }

  search_options options_;
  std::unique_ptr<survey> survey_;
  std::unique_ptr<race> race_;
};

}  // namespace blockfit::detail
