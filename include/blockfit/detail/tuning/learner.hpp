#pragma once

#include <algorithm>
#include <blockfit/detail/tuning/neighbourhood.hpp>
#include <blockfit/detail/tuning/resolver.hpp>
#include <blockfit/learning_options.hpp>
#include <vector>

namespace blockfit::detail {

/// A waiting problem is visited at least once in this many launches.
constexpr std::uint64_t longest_wait = 64;

/// Moves problems through their phases, as their launches and timings come in. Not thread-safe.
///
///     unresolved ─▶ waiting ─▶ searching ─▶ watched or fixed
///                      ▲                       │ its time has shifted
///                      └───────────────────────┘
///
/// `sampling` replaces `searching` where ranks share the search. A planned kernel's problem goes
/// straight to `sampling`. Under blockfit-tune, every problem goes to `trying` and then to `fixed`.
class learner {
 public:
  /// With `always_watches`, settled problems are timed occasionally, at a cost of 1% of their time.
  learner(knowledge& known, const learning_options& options, bool always_watches)
      : funds{options.exploring_share},
        answers{known},
        known_{known},
        recheck_every_{options.recheck_every},
        always_watches_{always_watches} {}

  allowance funds;
  resolver answers;
  trial_orders* orders = nullptr;  ///< set under blockfit-tune; never freed

  /// Counts the problem's launches since its last visit. Now and then it counts those of all
  /// problems, since settled ones are never visited.
  void catch_up(problem_state& problem) {
    if (++visits_ > known_.problems.size()) {
      visits_ = 0;
      entrants_ = 0;
      for (problem_state& each : known_.problems) {
        count_launches(each);
        entrants_ += each.now == phase::searching ? each.usable_count : 0;
      }
    }
    count_launches(problem);
    problem.funds.set_time_share(problem.counted_ns /
                                 std::max(program_ns_ - problem.first_seen_ns, 1.0));
  }

  /// A first launch shows nothing of a problem's share of the time.
  bool wants_search(const problem_state& problem) const {
    constexpr std::size_t most_entrants = std::size_t{1}
                                          << 21;  // over all searches, to bound their memory
    return problem.now == phase::waiting && entrants_ < most_entrants &&
           (funds.is_waived || (problem.counted_launches > 1 && problem.can_afford_search()));
  }

  /// Resolves an unresolved problem, or with `searches` starts the search of one that
  /// `wants_search`. Returns false if every candidate is banned.
  bool open(problem_state& problem, const posed_problem& posed, bool may_learn, bool searches) {
    tuned_table& table = *problem.table;
    // A past lack of memory must not change a batch-invariant choice.
    const std::vector<entrant> usable =
        table.without_bans(posed.ranked, posed.key.is_invariant() ? ban::starved : ban::none);
    if (usable.empty()) return false;
    if (orders != nullptr && may_learn && known_.may_learn(table))
      return begin_trial(problem, posed, usable);
    may_learn = may_learn && known_.may_learn(table) && !posed.key.is_invariant() &&
                problem.failed_timings < most_failures;
    std::unique_ptr<held_run> run;
    const recollection known = answers.resolve(problem, posed, usable, may_learn, run);
    if (run != nullptr) {
      begin_run(problem, std::move(run));
    } else if (!may_learn || usable.size() == 1 || known_.is_planned(table) ||
               problem.ranks_choice == problem.answer.load()) {
      problem.enter(phase::fixed);
    } else if (problem.basis == evidence::settled && !problem.must_learn_again) {
      settle(problem);
    } else if (searches) {
      begin_search(problem, usable, known);
    } else {
      problem.enter(phase::waiting);
    }
    return true;
  }

  /// The candidate for a launch that could be timed. Sets `wants_timing`.
  std::uint32_t ask(problem_state& problem, bool& wants_timing) {
    if (problem.now == phase::searching) {
      wants_timing = true;
      return static_cast<std::uint32_t>(problem.search->ask());
    }
    if (problem.now == phase::trying) {
      const std::optional<std::size_t> wanted = problem.on_trial->race.ask();
      wants_timing = wanted.has_value();
      problem.on_trial->note_run(wanted.value_or(problem.answer));
      return static_cast<std::uint32_t>(problem.on_trial->last_run);
    }
    if (problem.now == phase::sampling) {
      wants_timing = problem.batch.next().has_value();
      if (wants_timing && problem.by_ranks != nullptr)
        return static_cast<std::uint32_t>(*problem.batch.next());
    } else if (problem.now == phase::waiting) {
      // The guessed time can be far off, so one timing shows how much the problem matters.
      wants_timing = !problem.is_timed && problem.counted_launches > 1 && funds.share > 0 &&
                     (problem.counted_launches >= longest_wait / 2 ||
                      problem.funds.can_afford(problem.timing_cost(), problem.ns));
      wait_a_while(problem);
    } else if (problem.now == phase::watched) {
      wants_timing = problem.launches >= problem.next_visit;
      if (wants_timing) problem.visit_after(gap_to_watch(problem));
    }
    wants_timing = wants_timing && !problem.awaits_timing;
    return problem.answer;
  }

  /// Whether the launch is to be timed. If so, `take` or `cancel` must follow.
  bool start(ticket& timed) {
    problem_state& problem = *timed.problem;
    timed.round = problem.round;
    if (problem.now == phase::searching) {
      timed.trial = problem.search->start(timed.index);
      timed.holds_stream = timed.trial && timed.trial->holds_stream;
      review(problem);
      return timed.trial.has_value();
    }
    if (problem.now == phase::sampling) return start_sample(timed);
    if (problem.now == phase::trying)
      return timed.holds_stream = problem.awaits_timing = problem.on_trial->race.start(timed.index);
    const bool is_choice = problem.answer == timed.index || problem.answer == untuned_choice;
    if (!is_choice || problem.awaits_timing ||
        (problem.now != phase::watched && (problem.now != phase::waiting || problem.is_timed)))
      return false;
    timed.holds_stream = problem.now == phase::watched && problem.ns < short_timing_ns;
    if (problem.now == phase::waiting) problem.funds.charge(event_pair_ns / problem.ns, problem.ns);
    return problem.awaits_timing = true;
  }

  /// Charges the host time of a timing. It is capped, since a long one is probably a descheduling.
  static void charge_host(problem_state& problem, double ns) {
    constexpr double most_ns = 100'000;
    if (problem.is_learning()) problem.funds.charge(std::min(ns, most_ns) / problem.ns, problem.ns);
  }

  void take(const ticket& timed, double ns) {
    problem_state& problem = *timed.problem;
    if (ns <= 0 && problem.on_trial != nullptr) problem.on_trial->note_fault(timed.index);
    if (ns <= 0) return cancel(timed, true);
    if (timed.round != problem.round) return;
    problem.awaits_timing = false;
    if (timed.trial) {
      neighbourhood::invite_leaders(problem);
      problem.search->tell(*timed.trial, ns, timed.items);
      review(problem);
    } else if (problem.now == phase::sampling) {
      take_sample(timed, ns);
    } else if (problem.now == phase::trying) {
      problem.on_trial->tell(timed.index, ns, timed.items);
      if (problem.on_trial->race.is_over()) problem.enter(phase::fixed);
    } else if (problem.now == phase::waiting) {
      problem.ns = ns;
      problem.is_timed = true;
      problem.probed = timed.index;
      problem.visit_after(0);
    } else if (problem.watch && problem.watch->has_shifted(ns, timed.items)) {
      learn_again(problem, ns);
    } else if (problem.watch && problem.watch->is_suspicious()) {
      problem.visit_after(2);
    }
  }

  void cancel(const ticket& timed, bool has_failed) {
    problem_state& problem = *timed.problem;
    if (timed.round != problem.round) return;
    problem.awaits_timing = false;
    // A survey proposes each candidate once, so one that never ran is asked for again.
    if (timed.trial && !has_failed) problem.search->invite(timed.index);
    if (timed.trial) problem.search->cancel(*timed.trial);
    if (problem.now == phase::sampling) problem.batch.cancel(timed.index);
    if (problem.now == phase::trying) problem.on_trial->race.cancel(timed.index);
    if (has_failed && ++problem.failed_timings >= most_failures) {
      known_.reopen_one(problem);
    } else if (timed.trial) {
      review(problem);
    }
  }

 private:
  static constexpr int most_failures = 8;

  void wait_a_while(problem_state& problem) const {
    problem.visit_after(funds.is_waived ? 0 : std::min(problem.counted_launches / 4, longest_wait));
  }

  BLOCKFIT_COLD bool begin_trial(problem_state& problem, const posed_problem& posed,
                                 const std::vector<entrant>& usable) {
    std::unique_ptr<trial> begun = answers.put_on_trial(problem, posed, usable, *orders);
    const bool is_over = begun->race.is_over() || problem.failed_timings >= most_failures;
    problem.enter(is_over ? phase::fixed : phase::trying);
    if (!is_over) problem.on_trial = std::move(begun);
    return true;
  }

  BLOCKFIT_COLD static void begin_run(problem_state& problem, std::unique_ptr<held_run> run) {
    problem.enter(phase::sampling);
    problem.batch.add({problem.answer != untuned_choice ? problem.answer.load() : problem.untuned},
                      held_run::timings);
    problem.runs_left = run->runs_left({});
    problem.by_runs = std::move(run);
  }

  /// The stream is always held back during the launch, so that all runs and ranks time alike.
  bool start_sample(ticket& timed) {
    problem_state& problem = *timed.problem;
    catch_up(problem);
    const double cost = (event_pair_ns + holding_ns) / problem.ns;
    const bool is_comparable =
        problem.by_runs == nullptr || held_run::is_like_size(timed.items, problem.key.items);
    if (!is_comparable || !problem.funds.can_afford(cost, problem.ns) ||
        !problem.batch.start(timed.index)) {
      wait_a_while(problem);
      return false;
    }
    problem.funds.charge(cost, problem.ns);
    return timed.holds_stream = true;
  }

  BLOCKFIT_COLD void take_sample(const ticket& timed, double ns) {
    problem_state& problem = *timed.problem;
    problem.batch.tell(timed.index, ns, timed.items);
    if (problem.by_runs == nullptr) return;
    const std::vector<timed_candidate> times = problem.batch.times();
    problem.ns = times.front().ns;
    problem.is_timed = true;
    problem.runs_left = problem.by_runs->runs_left(times);
    if (!problem.batch.is_done()) return;
    keep_result(problem);
    // The problem's record depends on whether a plan is still to come.
    const bool is_final = problem.by_runs->is_planned;
    is_final ? problem.enter(phase::fixed) : problem.next_visit.store(problem_state::never);
  }

  /// Stores the problem's best so far as a record, which becomes the evidence for its answer.
  void keep_result(problem_state& problem) {
    std::optional<record> found = problem.so_far();
    if (!found) return;
    problem.source = known_.keep(*problem.table, std::move(*found));
    problem.basis = problem.source->is_settled() ? evidence::settled : evidence::unfinished;
  }

  void count_launches(problem_state& problem) {
    const std::uint64_t launches = problem.launches.load(std::memory_order_relaxed);
    if (launches <= problem.counted_launches) return;
    if (problem.counted_launches == 0) problem.first_seen_ns = program_ns_;
    const auto count =
        static_cast<double>(launches - std::exchange(problem.counted_launches, launches));
    program_ns_ += count * problem.ns;
    problem.counted_ns += count * problem.ns;
    if (problem.now == phase::waiting || problem.now == phase::sampling)
      problem.funds.earn(count * funds.share);
  }

  BLOCKFIT_COLD void begin_search(problem_state& problem, const std::vector<entrant>& usable,
                                  const recollection& known) {
    const std::size_t first =
        problem.answer != untuned_choice ? problem.answer.load() : problem.untuned;
    const std::vector<entrant> entrants = live_entrants(*problem.table, usable, first, known);
    problem.enter(entrants.size() > 1 ? phase::searching : phase::fixed);
    if (entrants.size() <= 1) return;
    problem.answer = static_cast<std::uint32_t>(first);
    if (problem.is_shared) {
      problem.enter(phase::sampling);
      problem.by_ranks = std::make_unique<rank_search>(
          standings{entrants, layout_of(*problem.table->kernel->table), {}}, problem.batch);
      return;
    }
    entrants_ += usable.size();
    if (known.basis == evidence::unfinished) problem.earlier_times = known.times;
    problem.search = std::make_unique<live_search>(
        entrants, layout_of(*problem.table->kernel->table), problem.untuned, problem.funds,
        problem.ns, has_finalists(known));
    problem.may_invite.resize(problem.table->bans.size());
    for (const entrant& each : usable)
      problem.may_invite[each.index] =
          is_safe_to_try(*problem.table, each.index, problem.untuned) ? 1 : 0;
    sizes_.meet(problem);
    neighbourhood::invite_leaders(problem);
  }

  /// Call this after any change to the problem's search.
  void review(problem_state& problem) {
    const live_search& search = *problem.search;
    problem.answer = static_cast<std::uint32_t>(search.leader());
    if (search.leader_ns() > 0) problem.ns = search.leader_ns();
    if (!search.is_over()) return;
    problem.note_times(problem.search_times());
    keep_result(problem);
    problem.probed.reset();
    problem.must_learn_again = false;
    problem.table->last_winner = search.leader();
    search.has_finished() && problem.source != nullptr ? settle(problem)
                                                       : problem.enter(phase::fixed);
  }

  /// A choice that the user has fixed in the file is not watched.
  BLOCKFIT_COLD void settle(problem_state& problem) {
    const record& source = *problem.source;
    sizes_.meet(problem);
    const bool watches = (recheck_every_ != 0 || always_watches_) && !source.is_fixed();
    problem.enter(watches ? phase::watched : phase::fixed);
    if (!watches) return;
    double items = problem.key.items;
    const problem_size size = source.size.value_or(problem.key.size);
    for (std::size_t side = 0; side < size.size(); ++side) {
      if (size[side] != problem.key.size[side] && problem.key.size[side] != 0)
        items *= static_cast<double>(size[side]) / static_cast<double>(problem.key.size[side]);
    }
    problem.watch.emplace(problem.ns, items);
    // A result from an earlier run is rechecked sooner, so that a short run also notices a shift.
    problem.visit_after(1 + gap_to_watch(problem) / (source.is_own ? 1 : 8));
  }

  /// The launches until the next recheck. The gap is random, so that no pattern in the launches
  /// escapes it, and grows for a problem that keeps shifting.
  std::uint64_t gap_to_watch(const problem_state& problem) {
    constexpr double least_gap = 64;
    constexpr double share_of_time = 0.01;
    constexpr int most_doublings = 10;
    const double mean = recheck_every_ != 0
                            ? recheck_every_
                            : std::ldexp(std::max(least_gap, problem.timing_cost() / share_of_time),
                                         std::min(problem.shifts, most_doublings));
    random_ = random_ * 6364136223846793005 + 1442695040888963407;
    return static_cast<std::uint64_t>(mean * (0.5 + std::ldexp(static_cast<double>(random_), -64)));
  }

  static void learn_again(problem_state& problem, double ns) {
    if (problem.shifts++ == 0) problem.funds.cancel_debt();
    problem.ns = ns;
    problem.untuned_ns = 0;
    problem.must_learn_again = true;
    problem.enter(phase::waiting);
  }

  knowledge& known_;
  std::uint32_t recheck_every_;
  bool always_watches_;
  double program_ns_ = 0;  ///< the total time of all counted launches
  std::size_t visits_ = 0;
  std::size_t entrants_ = 0;
  std::uint64_t random_ = 1;
  neighbourhood sizes_;
};

}  // namespace blockfit::detail
