#pragma once

#include "builder.hpp"

namespace tune {

/// Runs the program with given candidates, and finds the candidates that make it fail. A
/// failure is saved only once the same step has passed without the candidate, so that a full disk
/// or a lost GPU is not blamed on a candidate.
class trials {
 public:
  trials(workshop& shop, archive& stored, observer& seen, const builder& built_by,
         const progress& shown_as)
      : shop_{shop}, stored_{stored}, progress_{shown_as}, seen_{seen}, builder_{built_by} {}

  // The first run sets these.
  std::optional<double> most_run_seconds;  ///< only if the user has given a limit
  double first_run_seconds = 0;

  std::set<std::string> unexplained;  ///< the causes of failures that did not recur

  /// Races the candidates against the leaders, in as many runs as that takes, or until `deadline`.
  void race(const pick_list& challengers, double deadline) {
    pick_list entrants = leaders_of(seen_.members);
    add_picks(entrants, challengers);
    note_list timings;
    // A program may launch other sizes in every run.
    for (std::size_t runs_left = 4 * entrants.size() + 16; runs_left != 0; --runs_left) {
      const std::size_t known = timings.size();
      const step_outcome step = run(entrants, timings);
      if (step.has_failed() && !find_culprit(step)) continue;
      for (trial_note& each : timings_in(seen_.live, step)) timings.push_back(std::move(each));
      if (step.has_failed()) continue;
      const bool has_enough = take_times(timings);
      note_unfit(challengers);
      save();
      if (has_enough || timings.size() == known || now_seconds() > deadline) break;
    }
    confirm();
  }

  /// Runs each candidate alone, since a program may check only the last result of each kernel. One
  /// run verifies one candidate of every member.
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
        // A race fails only now and then, so a later pass does not clear those that ran.
        const pick_list suspects = suspects_in(seen_.live, step);
        if (find_culprit(step)) continue;
        for (const pick& each : suspects) {
          if (has(alone, each)) blame(each, step.failure + ", though not every time");
        }
        continue;
      }
      for (const pick& each : alone) note_pass(each);
      left = later;
      save();
    }
    confirm();
  }

  /// Runs the final program as it will ship. Returns the members that took no table from a header.
  std::set<std::string> run_as_shipped() {
    const step_outcome step =
        shop_.can_build() ? shop_.run({}, time_limit({}), true) : step_outcome{};
    std::set<std::string> unbaked;
    for (const note_list& journal : step.journals) {
      for (const trial_note& note : journal) {
        if (note.kind != note_kind::table) continue;
        const record built = detail::record_reader{note.text}.facts;
        if (!built.is_baked) unbaked.insert(detail::member_name(built.table));
        if (built.is_baked || step.has_failed()) refuse_failed_candidates(built);
      }
    }
    if (step.has_failed()) throw dead_end{step};
    return unbaked;
  }

  void save() { stored_.save(seen_.members, static_cast<int>(builder_.start.items)); }

  void take(const step_outcome& step) {
    seen_.read(step);
    if (step.has_failed()) return;
    unconfirmed_ = 0;
    for (tuned_member& member : seen_.members) stored_.take_from_program(member, step.saved);
  }

  /// Records the times, and returns whether every problem has enough of them.
  bool take_times(const note_list& timings) {
    bool has_enough = true;
    for_each_race(seen_.live, timings,
                  [&](live_problem& raced, const auto& times, bool is_decided) {
                    raced.problem->note_race(times);
                    raced.problem->review();
                    has_enough = has_enough && is_decided;
                  });
    return has_enough;
  }

 private:
  static constexpr char header_advice[] =
      "See that the build depends on the header that -o names or that is baked from this file, "
      "and that the kernel takes the table of its own name, or of --name. Or leave it out with "
      "--kernel.";

  /// How long a run may take before it counts as hung. The limit allows for entrants that are known
  /// to be slow on some problem.
  double time_limit(const pick_list& entrants) const {
    if (most_run_seconds) return *most_run_seconds;
    double slowdown = 1;
    for (const pick& each : entrants) {
      each.member->for_each_problem([&](tuned_table&, const tuned_problem& problem) {
        if (const double ns = problem.ns_of(problem.before); ns != 0)
          slowdown = std::max(slowdown, problem.ns_of(each.candidate) / ns);
      });
    }
    return 10 + (9 + slowdown) * first_run_seconds;
  }

  step_outcome run(const pick_list& entrants, note_list orders = {}) {
    for (const pick& each : without_failed(entrants)) orders.push_back(each.as(note_kind::enters));
    for (const pick& each : leaders_of(seen_.members))
      orders.push_back(each.as(note_kind::stands_by));
    for (const auto& [id, each] : seen_.live) {
      if (each.is_held) orders.push_back({note_kind::held, id});
    }
    step_outcome step = shop_.run(orders, time_limit(entrants));
    take(step);
    return step;
  }

  /// After a run that passed, records which challengers did not fit each problem.
  void note_unfit(const pick_list& challengers) {
    for (auto& [id, each] : seen_.live) {
      for (const pick& wanted : without_failed(challengers)) {
        if (each.problem == nullptr || wanted.member != each.member ||
            !each.table->allows(wanted.candidate) || each.fitting.count(wanted.candidate) != 0)
          continue;
        each.problem->note(wanted.candidate, 0);
        if (is_skipped(wanted, *each.table)) each.member->skipped.insert(wanted.candidate);
      }
    }
  }

  /// For an allowed candidate that the build was asked for. If it is missing and `describe` skips
  /// nothing, the build is at fault.
  bool is_skipped(const pick& wanted, const tuned_table& table) const {
    if (table.compiled.count(wanted.candidate) != 0) return false;
    if (seen_.skipping.count(wanted.member->name) != 0) return true;
    throw refusal{"the build did not give {} its new candidates. {}",
                  {shown(wanted.member->name), header_advice}};
  }

  void refuse_failed_candidates(const record& built) const {
    const tuned_member* member = seen_.find_member(built);
    for (const detail::candidate_record& each : built.candidates) {
      if (member == nullptr || member->failures.count(each.candidate) == 0) continue;
      throw refusal{"after the last build, {} still has the candidate {}, which failed. {}",
                    {shown(member->name), label(each.candidate), header_advice}};
    }
  }

  void note_pass(const pick& alone) const {
    alone.member->for_each_problem([&](const tuned_table& table, tuned_problem& problem) {
      // An edit may have excluded the candidate since it was timed.
      if (!table.compiled.empty() && problem.ns_of(alone.candidate) != 0 &&
          (!table.allows(alone.candidate) || is_skipped(alone, table)))
        problem.note(alone.candidate, 0);
      problem.verified.insert(alone.candidate);
      problem.review();
    });
  }

  /// Finds the candidate that made a run fail, without rebuilding. Returns false if the failure
  /// does not recur, and ends the search if that happens several times in a row.
  bool find_culprit(const step_outcome& failed) {
    constexpr int most_unreproduced = 3;
    constexpr int most_unconfirmed = 3;
    const pick_list suspects = suspects_in(seen_.live, failed);
    if (suspects.empty()) throw dead_end{failed};
    if (!fails_alone(suspects.front()) && !halve({suspects.begin() + 1, suspects.end()})) {
      if (++unreproduced_ == most_unreproduced) throw dead_end{failed};
      unexplained.insert(failed.failure);
      return false;
    }
    unreproduced_ = 0;
    if (unconfirmed_ >= most_unconfirmed) confirm();
    return true;
  }

  bool fails_alone(const pick& suspect) {
    const step_outcome step = run({suspect});
    if (!step.has_failed()) note_pass(suspect);
    if (!step.has_failed() || !has(suspects_in(seen_.live, step), suspect)) return false;
    blame(suspect, step.failure);
    return true;
  }

  void blame(const pick& culprit, const std::string& cause) {
    culprit.member->fail(culprit.candidate, cause);
    ++unconfirmed_;
    progress_.say(
        format("{} {} failed: {}", {shown(culprit.member->name), label(culprit.candidate), cause}));
  }

  bool halve(const pick_list& suspects) {
    for (std::vector<pick_list> left{suspects}; !left.empty();) {
      const pick_list group = std::move(left.back());
      left.pop_back();
      if (group.size() == 1 && fails_alone(group.front())) return true;
      if (group.size() <= 1) continue;
      // If the first half passes, the second needs no run of its own.
      const auto [likelier, others] = halves_of(group);
      left.push_back(others);
      if (likelier.size() == 1 || run(likelier).has_failed()) left.push_back(likelier);
    }
    return false;
  }

  /// Checks that the program passes without the candidates that were blamed.
  void confirm() {
    while (unconfirmed_ != 0) {
      const step_outcome step = run({});
      if (!step.has_failed()) return save();
      const pick_list suspects = suspects_in(seen_.live, step);
      if (suspects.empty() || !fails_alone(suspects.front())) throw dead_end{step};
    }
  }

  workshop& shop_;
  archive& stored_;
  const progress& progress_;
  observer& seen_;
  const builder& builder_;
  int unconfirmed_ = 0;  ///< candidates that were blamed since the last run that passed
  int unreproduced_ = 0;
};

}  // namespace tune
