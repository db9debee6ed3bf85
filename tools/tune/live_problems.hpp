#pragma once

#include <blockfit/detail/search/trial_race.hpp>

#include "findings.hpp"
#include "workshop.hpp"

// The problems of the current build, and what a run's journals show about their candidates.
namespace tune {

/// A problem as it appears in the current build.
struct live_problem {
  tuned_member* member = nullptr;
  tuned_table* table = nullptr;  ///< null, like `problem`, if only --check has launched it
  tuned_problem* problem = nullptr;
  std::vector<point> entrants{};  ///< the candidates that raced in the latest run
  std::set<point> fitting{};
  bool is_held = false;
};

/// By the problem's id in the journals.
using live_problems = std::map<std::uint64_t, live_problem>;

/// Replays `timings`, the `timed` notes of one build, as one race per problem. Calls `visit` with
/// the problem, the candidates' typical times, and whether the race has enough timings.
template <class Visit>
void for_each_race(live_problems& live, const note_list& timings, Visit visit) {
  std::map<std::uint64_t, std::vector<const trial_note*>> by_problem;
  for (const trial_note& each : timings) by_problem[each.problem].push_back(&each);
  for (const auto& [id, notes] : by_problem) {
    live_problem& raced = live.at(id);
    std::map<point, std::size_t> indices;
    std::vector<std::size_t> order;
    for (const point& each : raced.entrants) {
      if (raced.member->failures.count(each) == 0) order.push_back(indices[each] = order.size());
    }
    if (order.empty()) continue;
    detail::trial_race race{order};
    for (const trial_note* each : notes) {
      if (const auto found = indices.find(each->candidate); found != indices.end())
        race.tell(found->second, static_cast<double>(each->ns), static_cast<double>(each->items));
    }
    std::map<point, double> times;
    for (const auto& [candidate, index] : indices) {
      if (race.typical_ns(index) != 0) times[candidate] = race.typical_ns(index);
    }
    visit(raced, times, race.has_enough());
  }
}

/// The program's timings, up to the first launch of a candidate that has since failed. A held
/// problem uses one candidate for a whole run, so its timings share that run's clock speed and
/// count as one timing, their median.
inline note_list timings_in(const live_problems& live, const step_outcome& run) {
  note_list timings;
  std::map<std::pair<std::uint64_t, point>, std::multimap<std::int64_t, const trial_note*>> held;
  for (std::size_t place = 0; place < run.program_journals; ++place) {
    for (const trial_note& note : run.journals[place]) {
      const auto found = live.find(note.problem);
      if (found == live.end() || found->second.problem == nullptr) continue;
      if (note.kind == note_kind::ran && pick{found->second.member, note.candidate}.has_failed())
        break;
      if (note.kind != note_kind::timed) continue;
      if (found->second.is_held) held[{note.problem, note.candidate}].emplace(note.ns, &note);
      if (!found->second.is_held) timings.push_back(note);
    }
  }
  for (const auto& each : held) {
    const auto middle = static_cast<std::ptrdiff_t>((each.second.size() - 1) / 2);
    timings.push_back(*std::next(each.second.begin(), middle)->second);
  }
  return timings;
}

/// The unverified candidates that ran, the likeliest culprit first: those that were never timed,
/// as after a crash or a hang, and then the most recently launched.
inline pick_list suspects_in(const live_problems& live, const step_outcome& failed) {
  pick_list untimed;
  pick_list latest;
  for (const note_list& journal : failed.journals) {
    pick_list ran;
    pick_list timed;
    for (const trial_note& note : journal) {
      const auto found = live.find(note.problem);
      if (found == live.end()) continue;
      tuned_member* member = found->second.member;
      const tuned_problem* problem = found->second.problem;
      if (problem != nullptr ? problem->verified.count(note.candidate) != 0
                             : member->has_verified(note.candidate))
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

}  // namespace tune
