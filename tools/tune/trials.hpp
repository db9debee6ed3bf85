#pragma once

#include "batch_build.hpp"
#include "observer.hpp"

namespace tune {

/// Builds and runs the program with given candidates, and finds those that are to blame when that
/// fails. A failure is saved only once the same step has passed without the candidate, so that a
/// full disk or a lost GPU condemns none.
class trials {
 public:
  trials(const request& asked, workshop& shop, archive& stored, const progress& shown_as)
      : shop_{shop},
        stored_{stored},
        progress_{shown_as},
        seen_{asked, shop, stored},
        run_seconds_{asked.run_seconds.value_or(HUGE_VAL)} {}

  member_list& members() { return seen_.members; }
  note_list shipping_notes() const { return {{note_kind::starts, 0, {1}, 0, start_note_.items}}; }

  /// The first build. The file's results may not suit the source any more, and a starting point may
  /// not compile. So it tries others, until it is plain that no candidate is the cause.
  void build_first() {
    constexpr int most_attempts = 12;
    const bake::outcome stored = shop_.baked({});
    step_outcome first;
    std::string last_output;
    for (int attempt = stored.kept.empty() ? 0 : -1; attempt < most_attempts; ++attempt) {
      const int start = attempt < 0 ? stored.start : attempt;
      if (shop_.can_build())
        progress_.say(first.has_failed() ? "building with other starting points" : "building");
      start_note_ = {attempt < 0 ? note_kind::starts : note_kind::starts_afresh, 0, {1}, 0, start};
      step_outcome step = shop_.build({start_note_});
      // The compiler itself may never finish a candidate.
      build_seconds_ = 600 + 10 * shop_.builds.last_seconds;
      if (!step.has_failed()) return;
      if (!first.has_failed()) first = step;
      // Two attempts with no whole table, and other starting points.
      if (attempt > 0 && attempt % 2 == 0 &&
          std::exchange(last_output, step.output) == step.output && attempt > 2)
        break;
    }
    start_note_.items = stored.start;
    throw dead_end{first};
  }

  /// The first run, in which every kernel takes the choice that it would without a tuner. Where
  /// that is new and the run fails, others take its place for a few more.
  void run_first(double most_seconds) {
    constexpr int most_runs = 6;
    const double limit = std::isinf(run_seconds_) ? most_seconds : run_seconds_;
    pick_list avoided;
    step_outcome first;
    for (int runs = 1;; ++runs) {
      note_list orders;
      for (const pick& each : avoided) orders.push_back(each.as(note_kind::avoided));
      step_outcome step = shop_.run(orders, limit);
      take(step);
      if (!step.has_failed()) {
        take_first_times(step);
        break;
      }
      const std::size_t known = avoided.size();
      if (seen_.starving.empty()) add_picks(avoided, seen_.suspects_in(step));
      if (!first.has_failed()) first = std::move(step);
      if (runs == most_runs || (!widen(avoided) && avoided.size() == known)) throw dead_end{first};
    }
    start_note_.kind = note_kind::starts;
    verify(avoided);
  }

  static bool is_compiled(const pick& wanted) {
    const auto& tables = wanted.member->tables;
    return std::any_of(tables.begin(), tables.end(), [&](const tuned_table& each) {
      return each.compiled.count(wanted.candidate) != 0;
    });
  }

  /// Makes sure that the program has these candidates, but for those that do not compile. It gets
  /// `spare` too, if it has to be built.
  void provide(const pick_list& wanted, const pick_list& spare = {}) {
    if (std::all_of(wanted.begin(), wanted.end(), is_compiled) || !shop_.can_build()) return;
    pick_list all = leaders();
    add_picks(all, wanted);
    add_picks(all, spare);
    pick_list sound;
    pick_list fresh;
    for (const pick& each : all) (was_built(each) ? sound : fresh).push_back(each);
    build({start_note_}, sound, fresh);
  }

  /// Races the candidates against the leaders, in as many runs as that takes, or until `deadline`.
  void race(const pick_list& challengers, double deadline) {
    pick_list entrants = leaders();
    add_picks(entrants, challengers);
    note_list timings;
    // A program may launch other sizes in every run.
    for (std::size_t runs_left = 4 * entrants.size() + 16; runs_left != 0; --runs_left) {
      const std::size_t known = timings.size();
      const step_outcome step = run(entrants, timings);
      if (step.has_failed() && !find_culprit(step)) continue;
      for (trial_note& each : seen_.timings_in(step)) timings.push_back(std::move(each));
      if (step.has_failed()) continue;
      const bool has_enough = take_times(timings);
      note_unfit(challengers);
      save();
      if (has_enough || timings.size() == known || now_seconds() > deadline) break;
    }
    confirm();
  }

  /// Runs each alone, since a program may check only the last result of each kernel. One run serves
  /// all members.
  void verify(pick_list left) {
    while (!(left = without_failed(left)).empty()) {
      pick_list alone;
      pick_list later;
      for (const pick& each : left) {
        const auto is_rival = [&](const pick& other) { return other.member == each.member; };
        (std::any_of(alone.begin(), alone.end(), is_rival) ? later : alone).push_back(each);
      }
      const step_outcome step = run(alone);
      if (step.has_failed()) {
        find_culprit(step);
        continue;
      }
      for (const pick& each : alone) note_pass(each);
      left = later;
      save();
    }
    confirm();
  }

  /// The build and the run of what ships. Returns the members that took no table from a header.
  std::set<std::string> end() {
    if (shop_.can_build()) progress_.say("building with the winners");
    step_outcome step = shop_.build(shipping_notes());
    if (!step.has_failed() && shop_.can_build()) step = shop_.run({}, time_limit({}));
    if (step.has_failed()) throw dead_end{step};
    std::set<std::string> unbaked;
    for (const note_list& journal : step.journals) {
      for (const trial_note& note : journal) {
        if (note.kind != note_kind::table) continue;
        const record built = detail::record_reader{note.text}.facts;
        if (!built.is_baked) unbaked.insert(detail::member_name(built.table));
      }
    }
    return unbaked;
  }

  void save() { stored_.save(seen_.members, static_cast<int>(start_note_.items)); }

 private:
  pick_list leaders() {
    pick_list all;
    for (tuned_member& member : seen_.members) {
      member.for_each_problem([&](tuned_table&, const tuned_problem& problem) {
        if (problem.leader) add_picks(all, {{&member, *problem.leader}});
      });
    }
    return all;
  }

  static bool was_built(const pick& wanted) {
    const auto& built = wanted.member->tables.front().built.candidates;
    return std::any_of(built.begin(), built.end(),
                       [&](const auto& each) { return each.candidate == wanted.candidate; });
  }

  void build(const note_list& notes, const pick_list& sound, const pick_list& fresh) {
    batch_build building{shop_, progress_, notes, sound, build_seconds_};
    for (const pick& each : building.build(fresh))
      each.member->fail(each.candidate, "the build failed");
    seen_.begin_build();
  }

  /// Builds with a batch more for each member that has nothing left to run. False if there is none.
  bool widen(const pick_list& avoided) {
    note_list notes{start_note_};
    pick_list sound;
    pick_list fresh;
    for (tuned_member& member : seen_.members) {
      const tuned_table& table = member.tables.front();
      if (table.is_whole()) continue;
      notes.push_back({note_kind::table, 0, {1}, 0, 0, detail::write_record(table.built)});
      pick_list built;
      std::vector<std::size_t> excluded;
      for (const auto& each : table.built.candidates) add_picks(built, {{&member, each.candidate}});
      for (const pick& each : built) excluded.push_back(table.place_of(each.candidate).value_or(0));
      const auto is_spare = [&](const point& each) { return !has(avoided, {&member, each}); };
      for (const point& each : table.compiled) sound.push_back({&member, each});
      if (seen_.starving.count(member.name) == 0 &&
          std::any_of(table.compiled.begin(), table.compiled.end(), is_spare))
        continue;
      for (const std::size_t place :
           detail::space_search{table.space, {}}.ask(detail::space_search::usual_batch, excluded))
        add_picks(fresh, {{&member, detail::point_at(table.built.values, place)}});
    }
    if (!fresh.empty()) build(notes, sound, fresh);
    return !fresh.empty();
  }

  void take_first_times(const step_outcome& step) {
    first_run_seconds_ = shop_.runs.last_seconds;
    if (step.journals.empty()) {
      throw refusal{
          "the program launched no kernel that can be tuned. Link blockfit::autotune, or include "
          "<blockfit/autotune.hpp> in one of its files, and let BLOCKFIT_TUNE and BLOCKFIT_TRIALS "
          "reach it."};
    }
    take_times(seen_.timings_in(step));
    for (auto& [id, each] : seen_.live) {
      if (each.problem == nullptr || each.problem->ns_of(each.entrants.front()) == 0) continue;
      each.problem->before = each.entrants.front();
      // The file's may be of other instructions, so those that ship are verified again.
      each.problem->verified = {each.entrants.front()};
      each.problem->review();
    }
  }

  /// The winner at one size may be known to take far longer at another, and has not hung there.
  double time_limit(const pick_list& entrants) const {
    if (!std::isinf(run_seconds_)) return run_seconds_;
    double slowdown = 1;
    for (const pick& each : entrants) {
      each.member->for_each_problem([&](tuned_table&, const tuned_problem& problem) {
        if (const double ns = problem.ns_of(problem.before); ns != 0)
          slowdown = std::max(slowdown, problem.ns_of(each.candidate) / ns);
      });
    }
    return 10 + (9 + slowdown) * first_run_seconds_;
  }

  void take(const step_outcome& step) {
    seen_.read(step);
    if (step.has_failed()) return;
    unconfirmed_ = 0;
    for (tuned_member& member : seen_.members) stored_.take_from_program(member, step.saved);
  }

  step_outcome run(const pick_list& entrants, note_list orders = {}) {
    for (const pick& each : without_failed(entrants)) orders.push_back(each.as(note_kind::enters));
    for (const pick& each : leaders()) orders.push_back(each.as(note_kind::stands_by));
    for (const auto& [id, each] : seen_.live) {
      if (each.is_held) orders.push_back({note_kind::held, id});
    }
    step_outcome step = shop_.run(orders, time_limit(entrants));
    take(step);
    return step;
  }

  /// Whether every problem has enough.
  bool take_times(const note_list& timings) {
    bool has_enough = true;
    seen_.for_each_race(timings, [&](live_problem& raced, const auto& times, bool is_decided) {
      raced.problem->note_race(times);
      raced.problem->review();
      has_enough = has_enough && is_decided;
    });
    return has_enough;
  }

  /// After a run that passed, in which these were to race wherever they fit.
  void note_unfit(const pick_list& challengers) {
    for (auto& [id, each] : seen_.live) {
      for (const pick& wanted : without_failed(challengers)) {
        if (each.problem == nullptr || wanted.member != each.member ||
            !each.table->allows(wanted.candidate) || each.fitting.count(wanted.candidate) != 0)
          continue;
        each.problem->note(wanted.candidate, 0);
        if (each.table->compiled.count(wanted.candidate) != 0) continue;
        if (seen_.skipping.count(each.member->name) != 0) {
          each.member->skipped.insert(wanted.candidate);
          continue;
        }
        throw refusal{
            "the build did not give {} its new candidates. See that it takes the table of its own "
            "name, or of --name, "
            "from the header that -o names or that is baked from this file. Or leave it out with "
            "--kernel.",
            {shown(each.member->name)}};
      }
    }
  }

  static void note_pass(const pick& alone) {
    alone.member->for_each_problem([&](const tuned_table& table, tuned_problem& problem) {
      // An edit may have made `describe` skip it since it was timed.
      if (!table.compiled.empty() && table.compiled.count(alone.candidate) == 0 &&
          problem.ns_of(alone.candidate) != 0)
        problem.note(alone.candidate, 0);
      problem.verified.insert(alone.candidate);
      problem.review();
    });
  }

  /// Needs no build. False if the failure did not come again, which may happen a few times.
  bool find_culprit(const step_outcome& failed) {
    constexpr int most_mysteries = 3;
    constexpr int most_unconfirmed = 3;
    const pick_list suspects = seen_.suspects_in(failed);
    if (suspects.empty()) throw dead_end{failed};
    if (!fails_alone(suspects.front()) && !halve({suspects.begin() + 1, suspects.end()})) {
      if (++mysteries_ == most_mysteries) throw dead_end{failed};
      return false;
    }
    mysteries_ = 0;
    if (++unconfirmed_ >= most_unconfirmed) confirm();
    return true;
  }

  bool fails_alone(const pick& suspect) {
    const step_outcome step = run({suspect});
    if (!step.has_failed()) note_pass(suspect);
    if (!step.has_failed() || !has(seen_.suspects_in(step), suspect)) return false;
    suspect.member->fail(suspect.candidate, step.failure);
    progress_.say(format("{} {} failed: {}",
                         {shown(suspect.member->name), label(suspect.candidate), step.failure}));
    return true;
  }

  bool halve(const pick_list& suspects) {
    if (suspects.size() <= 1) return !suspects.empty() && fails_alone(suspects.front());
    const auto [likelier, others] = halves_of(suspects);
    // If the one half passes, the other needs no run of its own.
    return ((likelier.size() == 1 || run(likelier).has_failed()) && halve(likelier)) ||
           halve(others);
  }

  /// That the program passes without those that were blamed.
  void confirm() {
    while (unconfirmed_ != 0) {
      const step_outcome step = run({});
      if (!step.has_failed()) return save();
      const pick_list suspects = seen_.suspects_in(step);
      if (suspects.empty() || !fails_alone(suspects.front())) throw dead_end{step};
    }
  }

  workshop& shop_;
  archive& stored_;
  const progress& progress_;
  observer seen_;
  double run_seconds_;  ///< infinite unless the user has set it
  double first_run_seconds_ = 0;

  double build_seconds_ = HUGE_VAL;
  trial_note start_note_{note_kind::starts};
  int unconfirmed_ = 0;  ///< candidates that were blamed since the last run that passed
  int mysteries_ = 0;
};

}  // namespace tune
