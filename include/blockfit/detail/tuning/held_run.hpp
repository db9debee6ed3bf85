#pragma once

#include <algorithm>
#include <blockfit/detail/search/run_search.hpp>
#include <blockfit/detail/tuning/entrants.hpp>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

namespace blockfit::detail {

/// This run's part in the search for a planned kernel's problem: the run uses one candidate
/// throughout, and times it. The new record repeats the times of all earlier runs, and replaces
/// theirs.
class held_run {
 public:
  static constexpr std::size_t timings = 9;

  /// Whether the kernel was planned in an earlier run, so that this run must hold one candidate
  /// too.
  static bool is_resumed(const recollection& known) {
    return known.basis == evidence::unfinished && !known.source->rechecks.empty();
  }

  /// Nothing shows how time grows with size, so only nearly equal sizes can be compared.
  static bool is_like_size(double a, double b) { return std::abs(a - b) <= 0.02 * std::max(a, b); }

  /// False if earlier runs timed a different size in the same size class.
  static bool can_continue(const recollection& known, const problem_key& key) {
    if (known.basis != evidence::unfinished) return true;
    const problem_size size = known.source->timed_size();
    return std::equal(size.begin(), size.end(), key.size.begin(), [](auto a, auto b) {
      return is_like_size(static_cast<double>(a), static_cast<double>(b));
    });
  }

  /// `first` is the choice that the records give.
  held_run(tuned_table& table, const std::vector<entrant>& usable, std::size_t first,
           const recollection& known)
      : search_{{live_entrants(table, usable, first, known), layout_of(*table.kernel->table), {}},
                std::vector<int>(table.bans.size(), int{run_search::most_rechecks})} {
    if (known.basis != evidence::unfinished) return;
    const record& earlier = *known.source;
    search_.known.times = known.times;
    size_ = earlier.size;
    stage_ = earlier.stage;
    is_new_run_ = !earlier.is_own;
    was_planned_ = !earlier.rechecks.empty();
    for (std::size_t at = 0; at < std::min(earlier.rechecks.size(), earlier.candidates.size());
         ++at) {
      for (const std::size_t index : table.indices_of(earlier.candidates[at].candidate, earlier))
        search_.rechecks[index] = std::min(earlier.rechecks[at], int{run_search::most_rechecks});
    }
  }

  bool is_planned = false;  ///< if false, the next run searches as for any other kernel

  /// The candidate to hold, or nothing to hold the choice that the records give.
  std::optional<std::size_t> proposal() const {
    if (search_.known.times.empty()) return {};
    const std::vector<std::size_t> agenda = search_.agenda();
    return agenda.empty() ? std::nullopt : std::optional{agenda.front()};
  }

  /// `timed` has this run's time, or is empty.
  std::size_t runs_left(const std::vector<timed_candidate>& timed) const {
    return after(timed).agenda().size();
  }

  /// The record to save, whose `best` is the best of all runs. Returns nothing if nothing is new.
  std::optional<record> result(tuned_table& table, problem_key key, const std::string& tag,
                               std::size_t usable_count,
                               const std::vector<timed_candidate>& timed) const {
    const run_search now = after(timed);
    const std::size_t leader = now.known.leader();
    if (ns_of(now.known.times, leader) == 0 || (timed.empty() && was_planned_)) return {};
    key.size = size_.value_or(key.size);
    record run_record = table.times_of(key, tag, leader, now.known.times, usable_count,
                                       now.agenda().empty() ? search_stage::settled : stage_);
    if (run_record.is_settled() || !is_planned) return run_record;
    for (const candidate_record& each : run_record.candidates)
      run_record.rechecks.push_back(
          now.rechecks[table.indices_of(each.candidate, run_record).front()]);
    return run_record;
  }

 private:
  run_search after(const std::vector<timed_candidate>& timed) const {
    run_search now = search_;
    for (const timed_candidate& each : timed) now.tell(each, is_new_run_);
    return now;
  }

  run_search search_;
  std::optional<problem_size> size_;
  search_stage stage_ = search_stage::unfinished;  ///< no lower than that of the record it replaces
  bool is_new_run_ = true;
  bool was_planned_ = false;
};

}  // namespace blockfit::detail
