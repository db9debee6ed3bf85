#pragma once

#include <algorithm>
#include <blockfit/detail/tuning/knowledge.hpp>
#include <list>
#include <memory>
#include <vector>

namespace blockfit::detail {

/// Turns a tuner's records into each problem's answer. Not thread-safe.
class resolver {
 public:
  explicit resolver(const knowledge& store) : store_{store} {}

  /// Sets the answer for plain work, if that needs no candidate's resources.
  bool resolve_at_once(problem_state& problem, const work_class& work) {
    tuned_table& table = *problem.table;
    if (store_.may_learn(table) || table.has_failures()) return false;
    const std::optional<std::size_t> index = undisputed_choice(table, work, problem.tag);
    if (!index && !table.times.empty()) return false;
    problem.basis = index ? evidence::settled : evidence::none;
    problem.answer = agree(problem, index.value_or(untuned_choice));
    problem.refined = nullptr;
    problem.enter(phase::fixed);
    return true;
  }

  /// Sets the answer, and returns the evidence for it. `usable` must not be empty. Sets `run` if
  /// the answer is to be held for the whole run and timed.
  recollection resolve(problem_state& problem, const posed_problem& posed,
                       const std::vector<entrant>& usable, bool learns,
                       std::unique_ptr<held_run>& run) {
    tuned_table& table = *problem.table;
    take_posed(problem, posed, usable);
    recollection known = recaller{table, problem.key, problem.tag, usable}.recall();
    // Only a measurement at this size overrides a preference, and only one from this GPU overrides
    // a baked choice.
    const bool keeps_first_choice =
        problem.untuned == posed.ranked.front().index &&
        (posed.follows_preference || (posed.follows_baked && known.basis >= evidence::other_gpu));
    const bool is_taken = known.basis <= evidence::same_size ||
                          (known.basis != evidence::none && !keeps_first_choice &&
                           is_safe_to_try(table, known.index, problem.untuned));
    if (known.source != problem.source.get() ||
        !has_index(usable, problem.ranks_choice.value_or(untuned_choice)))
      problem.ranks_choice.reset();
    problem.basis = is_taken ? known.basis : evidence::none;
    problem.source = is_taken ? table.shared(known.source) : nullptr;
    std::size_t answer = is_taken ? known.index : untuned_choice;
    if (!is_taken && usable.size() != posed.ranked.size())  // the default policy ignores bans
      answer = keeps_first_choice ? problem.untuned : best_in_class(table, problem.key, usable);
    answer = problem.ranks_choice.value_or(answer);
    run = run_for(problem, usable, answer, known, learns);
    if (run != nullptr) answer = run->proposal().value_or(answer);
    const std::uint32_t held = agree(problem, answer);
    const bool can_agree =
        held == untuned_choice ? usable.size() == posed.ranked.size() : has_index(usable, held);
    problem.answer = can_agree ? held : static_cast<std::uint32_t>(answer);

    const bool refines = store_.is_frozen && is_taken && known.basis >= evidence::other_sizes &&
                         posed.has_size && can_agree && held == answer;
    problem.refined = refines ? refine(problem, known.expected, usable) : nullptr;

    guess_time(problem, known, usable.front());
    table.is_tuned = table.is_tuned || learns;
    if (problem.key.is_invariant() && problem.basis != evidence::settled)
      table.is_needed[is_taken ? known.index : problem.untuned] = 1;
    return known;
  }

  /// Replaces `resolve` under blockfit-tune.
  std::unique_ptr<trial> put_on_trial(problem_state& problem, const posed_problem& posed,
                                      const std::vector<entrant>& usable, trial_orders& orders) {
    tuned_table& table = *problem.table;
    take_posed(problem, posed, usable);
    guess_time(problem, {}, usable.front());
    return orders.begin(
        table, posed, problem.common_key(), usable,
        store_.is_planned(table) || problem.key.is_invariant(), [&](std::size_t index) {
          const std::uint32_t held = agree(problem, index);
          return problem.answer =
                     has_index(usable, held) ? held : static_cast<std::uint32_t>(index);
        });
  }

 private:
  static void take_posed(problem_state& problem, const posed_problem& posed,
                         const std::vector<entrant>& usable) {
    if (!problem.is_posed) problem.key = posed.key;
    problem.is_posed = true;
    problem.untuned = usable.front().index;
    problem.usable_count = usable.size();
    problem.table->note_needs(posed);
  }

  static bool has_index(const std::vector<entrant>& usable, std::size_t index) {
    return std::any_of(usable.begin(), usable.end(),
                       [&](const entrant& each) { return each.index == index; });
  }

  /// Null unless the problem is searched one candidate per run. `answer` is the records' choice.
  std::unique_ptr<held_run> run_for(const problem_state& problem,
                                    const std::vector<entrant>& usable, std::size_t answer,
                                    const recollection& known, bool learns) const {
    tuned_table& table = *problem.table;
    const bool holds =
        store_.agreed != nullptr && (store_.is_planned(table) || held_run::is_resumed(known));
    if (!learns || !holds || usable.size() == 1 || problem.basis == evidence::settled ||
        !held_run::can_continue(known, problem.key))
      return nullptr;
    auto run = std::make_unique<held_run>(
        table, usable, answer != untuned_choice ? answer : problem.untuned, known);
    run->is_planned = store_.is_planned(table);
    return run;
  }

  static void guess_time(problem_state& problem, const recollection& known,
                         const entrant& untuned) {
    constexpr double least_launch_ns = 3000;
    const double guess_ns =
        known.basis <= evidence::same_size && !known.times.empty() ? least_ns(known.times)
        : known.expected.sources.empty() || std::isinf(known.expected.ns[known.index])
            ? untuned.model_ns
            : known.expected.ns[known.index];
    if (!problem.is_timed) problem.ns = std::max(guess_ns, least_launch_ns);
    if (known.basis <= evidence::unfinished && !problem.must_learn_again)
      problem.note_times(known.times);
  }

  /// Returns null if a refinement would change nothing. None is ever freed, because a launch may
  /// still be reading an earlier one.
  const refinement* refine(const problem_state& problem, const expectation& expected,
                           const std::vector<entrant>& usable) {
    constexpr std::size_t most_refinements = 65'536;
    if (problem.key.is_invariant() || !expected.work.is_modelled() ||
        refinements_.size() >= most_refinements)
      return nullptr;
    std::vector<timed_candidate> times;
    for (const entrant& each : usable) {
      if (std::isfinite(expected.ns[each.index]) &&
          is_safe_to_try(*problem.table, each.index, problem.untuned))
        times.push_back({each.index, expected.ns[each.index]});
    }
    local_estimate estimate{problem.table->profile(), expected, std::move(times)};
    return estimate.has_rivals() ? &refinements_.emplace_back(refinement{std::move(estimate)})
                                 : nullptr;
  }

  /// The model's choice for the middle of the class, so that it does not depend on which size came
  /// first.
  static std::size_t best_in_class(const tuned_table& table, const problem_key& key,
                                   const std::vector<entrant>& usable) {
    const sized_work middle{key.work.kind, key.work.middle(), key.is_invariant(), key.tiled_sides};
    const std::vector<double> times = modelled_times(&table.profile(), table.bans.size(), middle);
    std::size_t best = usable.front().index;
    for (const entrant& each : usable) {
      if (times[each.index] < times[best]) best = each.index;
    }
    return best;
  }

  /// The answer that a planned table's copies have agreed on; for any other table, `proposed`.
  std::uint32_t agree(const problem_state& problem, std::size_t proposed) const {
    if (store_.is_planned(*problem.table))
      proposed = store_.agreed->hold(problem.common_key(), proposed) & untuned_choice;
    return static_cast<std::uint32_t>(proposed);
  }

  const knowledge& store_;
  std::list<refinement> refinements_;
};

}  // namespace blockfit::detail
