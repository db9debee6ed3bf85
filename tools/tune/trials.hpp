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
  int start() const { return start_; }

  /// The first build and run, in which every kernel takes the choice that it would without a tuner.
  /// The file's results may not suit the source any more, and a starting point may be a bad one. So
  /// it tries others, until it is plain that no candidate is the cause.
  void begin() {
    constexpr int most_attempts = 10;
    const bool has_results = !shop_.baked({{note_kind::starts}}).kept.empty();
    step_outcome first;
    std::string last_output;
    for (int attempt = has_results ? -1 : 0; attempt < most_attempts; ++attempt) {
      start_ = std::max(attempt, 0);
      const note_kind kind = attempt < 0 ? note_kind::starts : note_kind::starts_afresh;
      if (shop_.can_build())
        progress_.say(first.has_failed() ? "building with other starting points" : "building");
      step_outcome step = timed_build({{kind, 0, {1}, 0, start_}});
      const bool has_built = !step.has_failed();
      if (has_built) step = first_run();
      if (!step.has_failed()) return;
      if (!first.has_failed() || has_built) first = step;
      const bool is_repeated =
          std::exchange(last_output, step.output) == step.output && attempt > 1;
      if (!shop_.can_build() ||
          (has_built ? attempt < 0 || !ran_starting_point(step) : is_repeated))
        break;
    }
    throw dead_end{first};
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
    batch_build building{
        shop_, progress_, {note_kind::starts, 0, {1}, 0, start_}, sound, build_seconds_};
    for (const pick& each : building.build(fresh))
      each.member->fail(each.candidate, "the build failed");
    seen_.begin_build();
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

  /// The build and the run of what ships.
  void end(const note_list& notes) {
    if (shop_.can_build()) progress_.say("building with the winners");
    step_outcome step = shop_.build(notes);
    if (!step.has_failed() && shop_.can_build()) step = shop_.run({}, run_seconds_);
    if (step.has_failed()) throw dead_end{step};
  }

  void save() { stored_.save(seen_.members, start_); }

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

  step_outcome timed_build(const note_list& notes) {
    const double began = now_seconds();
    step_outcome step = shop_.build(notes);
    // The compiler itself may never finish a candidate.
    build_seconds_ = 600 + 10 * (now_seconds() - began);
    return step;
  }

  step_outcome first_run() {
    const double began = now_seconds();
    step_outcome step = shop_.run({}, run_seconds_);
    if (step.has_failed()) return step;
    if (std::isinf(run_seconds_)) run_seconds_ = 10 + 10 * (now_seconds() - began);
    if (step.journals.empty()) {
      throw refusal{
          "the program launched no kernel that can be tuned. Link blockfit::autotune, or include "
          "<blockfit/autotune.hpp> in one of its files, and let BLOCKFIT_TUNE and BLOCKFIT_TRIALS "
          "reach it."};
    }
    take(step);
    take_times(seen_.timings_in(step));
    for (auto& [id, each] : seen_.live) {
      if (each.problem == nullptr || each.problem->ns_of(each.entrants.front()) == 0) continue;
      each.problem->verified.insert(*(each.problem->before = each.entrants.front()));
      each.problem->review();
    }
    return step;
  }

  static bool ran_starting_point(const step_outcome& step) {
    return std::any_of(step.journals.begin(), step.journals.end(), [](const note_list& journal) {
      return std::any_of(journal.begin(), journal.end(), [](const trial_note& note) {
        return note.kind == note_kind::table && detail::record_reader{note.text}.facts.is_baked;
      });
    });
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
    step_outcome step = shop_.run(orders, run_seconds_);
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
      bool lacks_some = false;
      for (const pick& wanted : without_failed(challengers)) {
        if (each.problem == nullptr || wanted.member != each.member ||
            !each.table->allows(wanted.candidate))
          continue;
        if (each.table->compiled.count(wanted.candidate) == 0) {
          lacks_some = true;
          each.table->disallow(wanted.candidate);
        } else if (std::count(each.entrants.begin(), each.entrants.end(), wanted.candidate) == 0) {
          each.problem->note(wanted.candidate, 0);
        }
      }
      if (!lacks_some || seen_.skipping.count(each.member->name) != 0) continue;
      throw refusal{
          "the build did not give {} its new candidates. See that it depends on the header that -o "
          "names, or "
          "bakes this tuning file; or leave the kernel out with --kernel.",
          {shown(each.member->name)}};
    }
  }

  static void note_pass(const pick& alone) {
    alone.member->ran.insert(alone.candidate);
    alone.member->for_each_problem([&](const tuned_table& table, tuned_problem& problem) {
      // An edit may have made `describe` skip it since it was timed.
      if (!table.compiled.empty() && table.compiled.count(alone.candidate) == 0 &&
          problem.ns_of(alone.candidate) != 0)
        problem.note(alone.candidate, 0);
      problem.verified.insert(alone.candidate);
      problem.review();
    });
  }

  /// The unverified candidates that ran, the likeliest first: any that was never timed, as after a
  /// crash or a hang, and then the latest.
  pick_list suspects_in(const step_outcome& failed) const {
    pick_list untimed;
    pick_list latest;
    for (const note_list& journal : failed.journals) {
      pick_list ran;
      pick_list timed;
      for (const trial_note& note : journal) {
        const auto found = seen_.live.find(note.problem);
        if (found == seen_.live.end()) continue;
        const auto& [member, table, problem, entrants, is_held] = found->second;
        if ((problem != nullptr ? problem->verified : member->ran).count(note.candidate) != 0)
          continue;
        if (note.kind == note_kind::ran) ran.push_back({member, note.candidate});
        if (note.kind == note_kind::timed) add_picks(timed, {{member, note.candidate}});
      }
      for (const pick& each : ran) {
        if (!has(timed, each)) add_picks(untimed, {each});
      }
      add_picks(latest, {ran.rbegin(), ran.rend()});
    }
    add_picks(untimed, latest);
    return untimed;
  }

  /// Needs no build. False if the failure did not come again, which may happen a few times.
  bool find_culprit(const step_outcome& failed) {
    constexpr int most_mysteries = 3;
    constexpr int most_unconfirmed = 3;
    const pick_list suspects = suspects_in(failed);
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
    if (!step.has_failed() || !has(suspects_in(step), suspect)) return false;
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
      const pick_list suspects = suspects_in(step);
      if (suspects.empty() || !fails_alone(suspects.front())) throw dead_end{step};
    }
  }

  workshop& shop_;
  archive& stored_;
  const progress& progress_;
  observer seen_;
  double run_seconds_;
  double build_seconds_ = HUGE_VAL;
  int start_ = 0;
  int unconfirmed_ = 0;  ///< candidates that were blamed since the last run that passed
  int mysteries_ = 0;
};

}  // namespace tune
