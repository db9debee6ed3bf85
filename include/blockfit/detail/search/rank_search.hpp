#pragma once

#include <algorithm>
#include <blockfit/detail/search/standings.hpp>
#include <blockfit/detail/search/survey.hpp>
#include <blockfit/detail/search/timing_batch.hpp>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace blockfit::detail {

/// One rank's copy of a search that several ranks share. Each round's candidates are divided among
/// the ranks. Their GPU clocks differ, so all ranks also time one reference candidate. The survey's
/// rounds come first, and then a semifinal and a final among the fastest candidates.
class rank_search {
 public:
  /// Fills `batch` for the first round.
  rank_search(standings known, timing_batch& batch) : known_{std::move(known)} {
    batch.add({leader_}, 3);
  }

  bool is_over() const { return stage_ == stage::over; }
  std::size_t leader() const { return leader_; }
  const std::vector<timed_candidate>& times() const { return known_.times; }

  /// Takes the times of every rank's batch, with this rank's at index `place`, and fills `batch`
  /// for the next round.
  void advance(const std::vector<std::vector<timed_candidate>>& batches, std::size_t place,
               timing_batch& batch) {
    if (rounds_ == 0) take_incumbent(batches.front().front().index);
    std::vector<timed_candidate> times = batches.front();
    for (const std::vector<timed_candidate>& each : batches) pool_times(times, each);
    // This rank's reference may differ from the others', in the first round or if it joined late.
    if (ns_of(times, batches[place].front().index) == 0) times = batches[place];
    pool_times(times, known_.times);
    known_.times = std::move(times);
    leader_ = known_.leader();

    const auto own_part = [&](const std::vector<std::size_t>& indices) {
      std::vector<std::size_t> own;
      for (std::size_t at = place; at < indices.size(); at += batches.size())
        own.push_back(indices[at]);
      return own;
    };
    if (stage_ == stage::survey && ++rounds_ <= most_rounds) {
      const std::vector<std::size_t> untried =
          known_.untried(std::max(std::size_t{most_racers}, 2 * batches.size()), enough_tries);
      if (!untried.empty()) {
        batch.add({known_.entrants.front().index}, 1);
        batch.add(own_part(untried), known_.is_narrow() ? 2 : 1);
        return;
      }
    }
    const std::vector<std::size_t> rivals =
        stage_ == stage::survey ? semifinalists() : known_.fastest(most_finalists, final_reach);
    stage_ = rivals.size() < 2 || stage_ == stage::final ? stage::over
             : rivals.size() > most_finalists            ? stage::semifinal
                                                         : stage::final;
    if (is_over()) return;
    std::vector<std::size_t> own = own_part({rivals.begin() + 1, rivals.end()});
    own.insert(own.begin(), rivals.front());
    batch = {};
    batch.add(own, stage_ == stage::semifinal ? 3 : 4);
  }

 private:
  enum class stage { survey, semifinal, final, over };

  static constexpr std::size_t enough_tries = 36;
  static constexpr std::size_t most_rounds = 12;
  static constexpr std::size_t most_racers = search_options{}.most_finalists;
  static constexpr std::size_t most_finalists = 3;
  static constexpr double final_reach = 1.03;

  /// Sorted fastest first. A wide survey times each candidate only once, so the fastest one's
  /// neighbours on the axes are included, in case the true winner's timing was disturbed.
  std::vector<std::size_t> semifinalists() const {
    constexpr double reach_after_two_timings = 1.05;
    if (known_.is_narrow()) return known_.fastest(most_racers, reach_after_two_timings);
    std::vector<std::size_t> close = known_.fastest(most_racers, std::exp(survey::finalists_reach));
    if (close.empty()) return close;
    for (const entrant& each : known_.entrants) {
      const lattice pair{{{close.front()}, each}, known_.layout};
      if (pair.between(0, 1).steps == 1 && std::count(close.begin(), close.end(), each.index) == 0)
        close.push_back(each.index);
    }
    return close;
  }

  /// Ranks whose sizes differ a little may have started with different incumbents.
  void take_incumbent(std::size_t index) {
    std::vector<entrant>& all = known_.entrants;
    const auto found = std::find_if(all.begin(), all.end(),
                                    [&](const entrant& each) { return each.index == index; });
    if (found != all.end()) std::rotate(all.begin(), found, found + 1);
  }

  standings known_;
  std::size_t leader_ = known_.entrants.front().index;
  stage stage_ = stage::survey;
  std::size_t rounds_ = 0;
};

}  // namespace blockfit::detail
