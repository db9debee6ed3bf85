#pragma once

#include <algorithm>
#include <blockfit/detail/records/tuning_text.hpp>
#include <blockfit/detail/tuning/agreement.hpp>
#include <blockfit/detail/tuning/problem_state.hpp>
#include <list>
#include <map>
#include <memory>
#include <vector>

namespace blockfit::detail {

/// A tuner's records and tables, and the choices that follow from them. Not thread-safe.
class knowledge {
 public:
  std::list<tuned_table> tables;
  std::list<problem_state> problems;
  bool is_frozen = false;
  agreement* agreed = nullptr;     ///< only the program's tuner has one
  std::uint64_t record_count = 0;  ///< records that this process has made

  /// GPUs of the same model share a table, and therefore its results.
  tuned_table& table_for(const snapshot& loaded) {
    tuned_table*& known = entry(by_snapshot_, &loaded);
    if (known == nullptr) known = &find_or_add_table(loaded);
    if (loaded.is_whole && !known->is_whole()) known->complete(loaded);
    return *known;
  }

  bool has_met(const snapshot& loaded) const { return by_snapshot_.count(&loaded) != 0; }

  /// Makes the kernel use records without learning.
  void hold(const kernel_state* kernel) { held_.push_back(kernel); }

  /// From now on, all copies of the table use one candidate for each problem: the one that any copy
  /// last launched, or else the first that any copy chooses.
  void note_plan(std::uint64_t declaration) {
    if (std::count(heard_plans_.begin(), heard_plans_.end(), declaration) != 0) return;
    heard_plans_.push_back(declaration);
    agreed->add_plan(declaration);
    reopen([&](problem_state& each) {
      if (each.table->declaration != declaration) return false;
      if (each.by_runs != nullptr) each.by_runs->is_planned = true;
      if (const std::uint64_t last = each.last_launch; last != 0)
        agreed->note_launch(common_key(each), last);
      return true;
    });
  }

  bool is_planned(const tuned_table& table) const {
    return agreed != nullptr && agreed->is_planned(table.declaration);
  }

  bool may_learn(const tuned_table& table) const {
    return !is_frozen && std::find(held_.begin(), held_.end(), table.kernel) == held_.end();
  }

  /// Sets the answer for plain work, if that needs no candidate's resources.
  bool resolve_at_once(problem_state& problem, const work_class& work) {
    tuned_table& table = *problem.table;
    if (may_learn(table) || table.has_failures()) return false;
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

    const bool refines = is_frozen && is_taken && known.basis >= evidence::other_sizes &&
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
    return orders.begin(table, posed, common_key(problem), usable,
                        is_planned(table) || problem.key.is_invariant(), [&](std::size_t index) {
                          const std::uint32_t held = agree(problem, index);
                          return problem.answer = has_index(usable, held)
                                                      ? held
                                                      : static_cast<std::uint32_t>(index);
                        });
  }

  /// Stores a new record, dated after all that it must outrank, whatever this machine's clock says.
  shared_record keep(tuned_table& table, record added) {
    shared_record kept = dated(std::move(added), table);
    own_.add({kept});
    ++record_count;
    for (tuned_table& each : tables) {
      if (!kept->is_verdict() && each.declaration != table.declaration) continue;
      each.add(kept);
      if (kept->is_verdict()) each.judge();
    }
    return kept;
  }

  /// Records a check's verdict. A failure applies to every GPU.
  void note_check(tuned_table& table, record_kind verdict, const std::vector<std::size_t>& indices,
                  const work_class& work) {
    if (indices.empty()) return;
    record added = table.verdict_on(verdict, indices);
    added.work = work;
    const std::vector<ban> before = table.bans;
    keep(table, std::move(added));
    if (table.bans == before) return;
    reopen([&](const problem_state& each) {
      return each.table->own().table.function() == table.own().table.function();
    });
  }

  void note_starved(tuned_table& table, std::size_t index) {
    table.bans[index] = std::max(table.bans[index], ban::starved);
    reopen([&](const problem_state& each) {
      return each.table == &table && !each.key.is_invariant();
    });
  }

  /// Imports records, which replace this process's own times for the same problems.
  void adopt(const std::shared_ptr<const tuning_text>& given) {
    reopen([](const problem_state&) { return true; });
    own_.give_way_to(given->records);
    if (given_ == nullptr) {
      given_ = given;
    } else if (given_ != given) {
      const std::shared_ptr<tuning_text> both = share(new tuning_text{given_->records, {}, {}, {}});
      both->records.merge(given->records, true);
      given_ = both;
    }
    for (tuned_table& each : tables) read_into(each);
  }

  /// Saves the problem's best so far as a record, and makes its next launch consult the records
  /// again.
  void reopen_one(problem_state& problem) {
    if (std::optional<record> found = problem.so_far()) keep(*problem.table, std::move(*found));
    problem.probed.reset();
    problem.must_learn_again = false;
    problem.enter(phase::unresolved);
  }

  template <class Condition>
  void reopen(Condition condition) {
    for (problem_state& each : problems) {
      if (condition(each)) reopen_one(each);
    }
  }

  /// Describing a build is slow, so that is put off until the records are wanted.
  const record_set& own_records() {
    for (tuned_table& table : tables) {
      if (std::optional<record> build = table.describe_build()) keep(table, std::move(*build));
    }
    return own_;
  }

  record_set all_records() {
    record_set all = given_ != nullptr ? given_->records : record_set{};
    all.merge(own_records());
    return all;
  }

  /// Adds the best so far of unsettled problems, and the candidates that a baked table would need.
  void add_unfinished(record_set& all) {
    for (const problem_state& each : problems) {
      if (std::optional<record> found = each.so_far())
        all.add({dated(std::move(*found), *each.table)});
    }
    for (const auto& [met, table] : by_snapshot_) {
      for (const snapshot* each = met->kernel->snapshots; each != nullptr; each = each->next) {
        for (std::size_t index = 0; each->context == met->context && index < table->bans.size();
             ++index) {
          if (each->functions[index].was_pinned) table->is_needed[index] = 1;
        }
      }
    }
    for (tuned_table& table : tables) {
      std::vector<std::size_t> needed;
      for (std::size_t index = 0; table.is_whole() && index < table.bans.size(); ++index) {
        if (table.is_needed[index] != 0) needed.push_back(index);
      }
      if (std::optional<record> build = table.describe_build())
        all.add({keep(table, std::move(*build))});
      if (!needed.empty())
        all.add({share(new record{table.verdict_on(record_kind::needed, needed)})});
    }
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
    const bool holds = agreed != nullptr && (is_planned(table) || held_run::is_resumed(known));
    if (!learns || !holds || usable.size() == 1 || problem.basis == evidence::settled ||
        !held_run::can_continue(known, problem.key))
      return nullptr;
    auto run = std::make_unique<held_run>(
        table, usable, answer != untuned_choice ? answer : problem.untuned, known);
    run->is_planned = is_planned(table);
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

  tuned_table& find_or_add_table(const snapshot& loaded) {
    const std::string gpu = gpu_of(loaded.profile.device);
    for (tuned_table& each : tables) {
      if (each.kernel == loaded.kernel && each.own().gpu == gpu) return each;
    }
    tuned_table& fresh = tables.emplace_back(loaded);
    read_into(fresh);
    for (tuned_table& each : tables) {
      if (each.declaration == fresh.declaration && each.kernel != fresh.kernel)
        each.has_copies = fresh.has_copies = true;
    }
    return fresh;
  }

  void read_into(tuned_table& table) const {
    table.forget_records();
    const auto add = [&](const record_set::line& each) { table.add(each.facts); };
    if (given_ != nullptr) given_->records.for_each(add, table.own().table.function());
    own_.for_each(add, table.own().table.function());
    table.judge();
  }

  shared_record dated(record added, const tuned_table& table) const {
    const std::shared_ptr<record> fresh = share(new record{std::move(added)});
    const std::int64_t latest_ms =
        fresh->is_verdict() ? table.last_judged_ms()
                            : std::max({fresh->date_ms, own_.latest_ms(fresh),
                                        given_ != nullptr ? given_->records.latest_ms(fresh) : 0});
    fresh->date_ms = std::max(now_ms(), latest_ms + 1);
    return fresh;
  }

  static std::uint64_t common_key(const problem_state& problem) {
    return stable_hash{}
        .add(static_cast<std::int64_t>(problem.table->declaration))
        .add_text(problem.table->own().gpu)
        .add(static_cast<std::int64_t>(problem.common_digest))
        .value();
  }

  /// The answer that a planned table's copies have agreed on; for any other table, `proposed`.
  std::uint32_t agree(const problem_state& problem, std::size_t proposed) const {
    if (is_planned(*problem.table))
      proposed = agreed->hold(common_key(problem), proposed) & untuned_choice;
    return static_cast<std::uint32_t>(proposed);
  }

  std::list<refinement> refinements_;
  record_set own_;
  std::shared_ptr<const tuning_text>
      given_;  ///< may be shared with other tuners; null until an import
  std::map<const snapshot*, tuned_table*> by_snapshot_;
  std::vector<const kernel_state*> held_;
  std::vector<std::uint64_t> heard_plans_;  ///< the declarations known to be planned
};

}  // namespace blockfit::detail
