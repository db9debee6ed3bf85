#pragma once

#include "trials.hpp"

namespace tune {

/// Brings the program to its first run that passes. Every later failure is judged against that run.
class opening {
 public:
  opening(workshop& shop, observer& seen, builder& built_by, trials& later,
          const progress& shown_as)
      : shop_{shop}, seen_{seen}, builder_{built_by}, trials_{later}, progress_{shown_as} {}

  /// The first build. The file's results may no longer suit the source, and a starting candidate
  /// may not compile. Other starting candidates are tried until it is clear that none is the cause.
  void build_first() {
    constexpr int most_attempts = 12;
    const bake::outcome stored = shop_.baked({});
    step_outcome first;
    std::string last_output;
    for (int attempt = stored.kept.empty() ? 0 : -1; attempt < most_attempts; ++attempt) {
      const int start = attempt < 0 ? stored.start : attempt;
      if (shop_.can_build())
        progress_.say(first.has_failed() ? "building with other starting points" : "building");
      builder_.start = {
          attempt < 0 ? note_kind::starts : note_kind::starts_afresh, 0, {1}, 0, start};
      step_outcome step = shop_.build({builder_.start});
      // Later builds get a time limit, because a candidate can make the compiler hang.
      builder_.most_seconds = 600 + 10 * shop_.builds.last_seconds;
      if (!step.has_failed()) return;
      is_stored_outdated_ = is_stored_outdated_ || attempt < 0;
      if (!first.has_failed()) first = step;
      // Gives up when two attempts that compile no whole table, and start from different points,
      // print the same errors.
      if (attempt > 0 && attempt % 2 == 0 &&
          std::exchange(last_output, step.output) == step.output && attempt > 2)
        break;
    }
    builder_.start.items = stored.start;
    throw dead_end{first};
  }

  /// The first run, in which every kernel uses the candidate that it would without a tuner. If the
  /// run fails with unverified candidates, it is repeated a few times with others.
  void run_first(const request& asked) {
    trials_.most_run_seconds = asked.run_seconds;
    const double limit = asked.run_seconds.value_or(asked.most_seconds);
    pick_list avoided;
    step_outcome first;
    for (std::size_t runs = 1;; ++runs) {
      note_list orders;
      for (const pick& each : avoided) orders.push_back(each.as(note_kind::avoided));
      step_outcome step = shop_.run(orders, limit);
      trials_.take(step);
      if (!step.has_failed()) {
        take_first_times(step);
        break;
      }
      const std::size_t known = avoided.size();
      if (seen_.starving.empty()) add_picks(avoided, suspects_in(seen_.live, step));
      if (!asked.run_seconds && shop_.runs.last_seconds >= limit)
        step.failure += " (without --timeout, --max-time limits the first run)";
      if (!first.has_failed()) first = std::move(step);
      // A crash shows only one culprit, so each member adds to the limit.
      const std::size_t most_runs = 4 + 2 * seen_.members.size();
      if (runs >= most_runs || (!widen(avoided) && avoided.size() == known)) throw dead_end{first};
    }
    if (!is_stored_outdated_) builder_.start.kind = note_kind::starts;
    trials_.verify(avoided);
  }

 private:
  /// Compiles another batch for each member that has no candidate left to run. Returns false if
  /// there was nothing to add.
  bool widen(const pick_list& avoided) {
    pick_list wanted;
    bool has_more = false;
    for (tuned_member& member : seen_.members) {
      const tuned_table& table = member.tables.front();
      if (table.is_whole()) continue;
      std::vector<std::size_t> excluded;
      const auto exclude = [&](const point& each) {
        if (const auto place = table.place_of(each)) excluded.push_back(*place);
      };
      for (const point& each : table.compiled) exclude(each);
      for (const auto& each : member.failures) exclude(each.first);
      const auto is_spare = [&](const point& each) { return !has(avoided, {&member, each}); };
      for (const point& each : table.compiled) wanted.push_back({&member, each});
      if (seen_.starving.count(member.name) == 0 &&
          std::any_of(table.compiled.begin(), table.compiled.end(), is_spare))
        continue;
      for (const std::size_t place :
           detail::space_search{table.space, {}}.ask(detail::space_search::usual_batch, excluded)) {
        wanted.push_back({&member, detail::point_at(table.built.values, place)});
        has_more = true;
      }
    }
    if (has_more) builder_.build(wanted);
    return has_more;
  }

  void take_first_times(const step_outcome& step) {
    trials_.first_run_seconds = shop_.runs.last_seconds;
    if (step.journals.empty()) {
      throw refusal{
          "the program launched no kernel that can be tuned. Link blockfit::autotune, or include "
          "<blockfit/autotune.hpp> in one of its files, and let BLOCKFIT_TUNE and BLOCKFIT_TRIALS "
          "reach it."};
    }
    trials_.take_times(timings_in(seen_.live, step));
    for (auto& [id, each] : seen_.live) {
      if (each.problem == nullptr || each.problem->ns_of(each.entrants.front()) == 0) continue;
      each.problem->before = each.entrants.front();
      each.problem->verified.insert(each.entrants.front());
      each.problem->review();
    }
  }

  workshop& shop_;
  observer& seen_;
  builder& builder_;
  trials& trials_;
  const progress& progress_;
  bool is_stored_outdated_ = false;  ///< the program did not build with the file's results
};

}  // namespace tune
