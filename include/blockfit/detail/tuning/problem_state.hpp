#pragma once

#include <algorithm>
#include <atomic>
#include <blockfit/detail/estimate/local_estimate.hpp>
#include <blockfit/detail/search/live_search.hpp>
#include <blockfit/detail/search/rank_search.hpp>
#include <blockfit/detail/search/shift_watch.hpp>
#include <blockfit/detail/tuning/entrants.hpp>
#include <blockfit/detail/tuning/held_run.hpp>
#include <blockfit/detail/tuning/neighbour_list.hpp>
#include <blockfit/detail/tuning/trials.hpp>
#include <cstdint>
#include <memory>
#include <optional>

namespace blockfit::detail {

/// Stands for the untuned choice in place of an index. That choice may vary within a size class.
constexpr std::uint32_t untuned_choice = 0xFFFF;

enum class phase {
  unresolved,  ///< the next launch consults the records
  waiting,     ///< a search is not affordable yet
  searching,
  sampling,  ///< timing a batch, for a search that is spread over runs or ranks
  trying,    ///< timing what blockfit-tune has ordered
  watched,   ///< settled, but timed now and then
  fixed,
};

/// The estimate by which a frozen tuner chooses within a size class that was not tuned.
struct refinement {
  local_estimate estimate;
  std::uint32_t id = next_id();  ///< keys the threads' caches, which can outlive the tuner

  BLOCKFIT_PER_LIBRARY static std::uint32_t next_id() {
    static std::atomic<std::uint32_t> last{0};
    return ++last;
  }
};

/// A timing of one launch, for `learner::take`.
struct ticket {
  struct problem_state* problem = nullptr;
  std::uint32_t round = 0;  ///< the problem's round, so that stale timings are dropped
  std::size_t index = 0;
  double items = 0;
  bool holds_stream = false;
  std::optional<live_search::ticket> trial;  ///< empty when timing the current choice
};

/// The state of one problem in one tuner, which lasts as long as the tuner. A launch reads the
/// atomic members without a lock, and takes the tuner's lock only when `launches` reaches
/// `next_visit`.
struct problem_state {
  static constexpr std::uint64_t never = UINT64_MAX;

  problem_state(tuned_table& owner, std::string key_text, allowance& shared)
      : table{&owner}, tag{std::move(key_text)}, funds{shared} {}

  std::atomic<std::uint32_t> answer{untuned_choice};
  std::atomic<const refinement*> refined{nullptr};  ///< if not null, overrides `answer`
  std::atomic<std::uint64_t> launches{0};
  std::atomic<std::uint64_t> next_visit{0};
  std::atomic<std::uint64_t> last_launch{0};  ///< sequence number << 16 | answer; or 0

  tuned_table* table;
  std::string tag;
  problem_key key;
  std::uint64_t common_digest = 0;
  bool is_posed = false;  ///< if false, the answer needed no resources and `key` is blank

  phase now = phase::unresolved;
  evidence basis = evidence::none;
  shared_record source;
  std::size_t untuned = 0;
  std::size_t usable_count = 0;

  double ns = 0;          ///< of one launch; a guess until `is_timed`
  double untuned_ns = 0;  ///< 0 if unknown
  bool is_timed = false;
  std::optional<std::size_t> probed;  ///< the candidate that `ns` timed, if not yet recorded

  account funds;
  std::unique_ptr<live_search> search;
  std::vector<timed_candidate> earlier_times;  ///< from the search that this one continues
  std::vector<char> may_invite;                ///< by index: safe to try here, and not yet invited
  neighbour_list neighbours;
  bool has_met_neighbours = false;
  timing_batch batch;
  std::unique_ptr<held_run> by_runs;
  std::unique_ptr<rank_search> by_ranks;
  std::unique_ptr<trial> on_trial;
  bool is_shared = false;                     ///< a warm-up shares the search with other ranks
  std::optional<std::uint32_t> ranks_choice;  ///< valid for as long as `source` is unchanged
  std::size_t runs_left = 0;                  ///< after this run, if each run times one candidate
  std::optional<shift_watch> watch;
  std::uint32_t round = 0;
  int shifts = 0;
  bool must_learn_again = false;
  bool awaits_timing = false;  ///< a timing of the current choice is pending
  bool outlasts_waits = false;
  int failed_timings = 0;

  // These give the problem's share of the program's time.
  std::uint64_t counted_launches = 0;
  double counted_ns = 0;
  double first_seen_ns = 0;

  /// The same for every copy of the table on this model of GPU.
  std::uint64_t common_key() const {
    return stable_hash{}
        .add(static_cast<std::int64_t>(table->declaration))
        .add_text(table->own().gpu)
        .add(static_cast<std::int64_t>(common_digest))
        .value();
  }

  bool is_learning() const {
    return now == phase::waiting || now == phase::searching || now == phase::sampling ||
           now == phase::trying;
  }

  /// Whether a later launch in this process may get another candidate, even if no time shifts.
  bool may_change() const {
    return now == phase::unresolved ||
           (is_learning() && by_runs == nullptr && (on_trial == nullptr || !on_trial->is_held));
  }

  BLOCKFIT_OUT_OF_LINE void enter(phase next) {
    now = next;
    ++round;
    search.reset();
    earlier_times = {};
    may_invite = std::vector<char>{};
    batch = {};
    by_runs.reset();
    by_ranks.reset();
    on_trial.reset();
    watch.reset();
    awaits_timing = false;
    next_visit.store(next == phase::fixed ? never : 0, std::memory_order_release);
  }

  void visit_after(std::uint64_t gap) {
    next_visit.store(launches.load(std::memory_order_relaxed) + gap, std::memory_order_release);
  }

  /// What one timing costs, in launches.
  double timing_cost() const {
    return (event_pair_ns + timing_host_ns + (ns < short_timing_ns ? holding_ns : 0)) / ns;
  }

  /// A search that stalls after a few timings has only cost time.
  bool can_afford_search() const {
    constexpr std::size_t first_racers = 6;
    const double rounds = ns < short_timing_ns ? 4 : 2;  // short timings are noisier
    return funds.can_afford(
        rounds * static_cast<double>(std::min(usable_count, first_racers)) * timing_cost(), ns);
  }

  /// Takes `ns` and `untuned_ns` from the times, where the answer is among them.
  void note_times(const std::vector<timed_candidate>& times) {
    const double found = ns_of(times, answer.load(std::memory_order_relaxed));
    if (found == 0) return;
    ns = found;
    untuned_ns = ns_of(times, untuned);
    is_timed = true;
    probed.reset();
  }

  std::vector<timed_candidate> search_times() const {
    std::vector<timed_candidate> times = search->times();
    pool_times(times, earlier_times);
    return times;
  }

  record record_of(std::size_t winner, const std::vector<timed_candidate>& times,
                   search_stage stage) const {
    return table->times_of(key, tag, winner, times, usable_count, stage);
  }

  /// A record of the measurements that are not yet recorded, if there are any.
  BLOCKFIT_COLD std::optional<record> so_far() const {
    if (by_runs != nullptr) return by_runs->result(*table, key, tag, usable_count, batch.times());
    if (by_ranks != nullptr && ns_of(by_ranks->times(), by_ranks->leader()) != 0)
      return record_of(by_ranks->leader(), by_ranks->times(), search_stage::unfinished);
    const std::vector<timed_candidate> times =
        search != nullptr ? search_times() : std::vector<timed_candidate>{};
    if (search != nullptr && ns_of(times, search->leader()) != 0) {
      const bool confirms = basis == evidence::unfinished && !earlier_times.empty() &&
                            earlier_times.front().index == search->leader();
      const search_stage stage = search->has_finished()            ? search_stage::settled
                                 : search->has_finalists(confirms) ? search_stage::finalists
                                                                   : search_stage::unfinished;
      return record_of(search->leader(), times, stage);
    }
    if (!probed || basis <= evidence::same_size) return {};
    return record_of(*probed, {{*probed, ns}}, search_stage::unfinished);
  }
};

}  // namespace blockfit::detail
