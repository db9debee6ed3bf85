#pragma once

#include <blockfit/detail/search/trial_race.hpp>

#include "archive.hpp"
#include "workshop.hpp"

namespace tune {

/// A problem as the present build has it.
struct live_problem {
  tuned_member* member = nullptr;
  tuned_table* table = nullptr;  ///< null with `problem`, if only the check has launched it
  tuned_problem* problem = nullptr;
  std::vector<point> entrants{};  ///< of its latest run
  bool is_held = false;
};

/// Reads the journals of runs. A table's name, signature and problems all depend on which
/// candidates were compiled, so each build's are matched to those that are known.
class observer {
 public:
  member_list members;
  std::map<std::uint64_t, live_problem> live;  ///< by the journals' numbers
  std::set<std::string> skipping;              ///< members that skip some of this build's points

  observer(const request& asked, const workshop& shop, archive& stored)
      : asked_{asked}, shop_{shop}, stored_{stored} {}

  void begin_build() {
    live.clear();
    skipping.clear();
    tables_.clear();
    for (tuned_member& member : members) {
      for (tuned_table& table : member.tables) table.compiled.clear();
    }
  }

  /// Takes in the tables and the problems, and no times.
  void read(const step_outcome& run) {
    for (std::size_t place = 0; place < run.journals.size(); ++place) {
      for (const trial_note& note : run.journals[place]) read(note, place < run.program_journals);
    }
  }

  /// The race of each problem that has these timings, which are `timed` notes of one build.
  template <class Visit>
  void for_each_race(const note_list& timings, Visit visit) {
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

  /// The program's timings, until any candidate ran that has since failed. Those of a held problem
  /// count as one, their median, since they share the run's clock.
  note_list timings_in(const step_outcome& run) const {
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

 private:
  void read(const trial_note& note, bool is_programs) {
    if (note.kind == note_kind::skips) skipping.insert(note.text);
    if (note.kind == note_kind::held && live.count(note.problem) != 0)
      live[note.problem].is_held = true;
    if (note.kind != note_kind::table && note.kind != note_kind::problem) return;
    const detail::record_reader reader{note.text};
    const record& facts = reader.facts;
    if (!reader.flaw.empty())
      throw refusal{"the program's blockfit is of another version: {}.", {reader.flaw}};
    if (!is_wanted(facts)) return;
    if (facts.mode != detail::run_mode::ordinary) {
      throw refusal{
          "{} was built with -G, or runs under a tool or with CUDA_LAUNCH_BLOCKING. Tune the build "
          "that ships.",
          {shown(facts.table.name)}};
    }
    if (note.kind == note_kind::table) return is_programs ? meet_table(facts) : void();
    tuned_member* member = find_member(facts);
    if (member == nullptr) return;
    live_problem& known = live[note.problem];
    known.member = member;
    if (!is_programs) return;
    known.table = tables_.at(key_of(facts));
    if (known.problem == nullptr) known.problem = &meet_problem(known, facts, note.candidate);
    known.entrants.clear();
    for (const detail::candidate_record& each : facts.candidates)
      known.entrants.push_back(each.candidate);
  }

  bool is_wanted(const record& facts) const {
    const text_list& names = asked_.baking.kernels;
    return names.empty() || std::any_of(names.begin(), names.end(), [&](const std::string& name) {
             return detail::is_called(facts.table.name, name) ||
                    detail::is_called(detail::member_name(facts.table), name);
           });
  }

  static std::string key_of(const record& facts) {
    return facts.table.name + '\n' + facts.table.signature + '\n' + facts.gpu;
  }

  tuned_member* find_member(const record& facts) {
    const std::string name = detail::member_name(facts.table);
    const auto found = std::find_if(members.begin(), members.end(),
                                    [&](const tuned_member& each) { return each.name == name; });
    return found != members.end() ? &*found : nullptr;
  }

  void meet_table(const record& built) {
    tuned_table*& table = tables_[key_of(built)];
    if (table != nullptr) return;
    tuned_member* member = find_member(built);
    if (member == nullptr)
      member = &members.emplace_back(tuned_member{detail::member_name(built.table)});
    for (tuned_table& each : member->tables) {
      if (each.compiled.empty() && each.built.gpu == built.gpu &&
          each.built.values == built.values && is_like_table(each.built, built) &&
          (table == nullptr || each.built.table.name == built.table.name))
        table = &each;
    }
    if (table == nullptr) {
      table = &member->tables.emplace_back(tuned_table{built, space_of(built)});
      const std::vector<bool>& is_allowed = table->space.is_allowed;
      table->allowed_count =
          static_cast<std::size_t>(std::count(is_allowed.begin(), is_allowed.end(), true));
      stored_.recall(*member, *table);
    }
    add_build(*table, built);
  }

  detail::point_space space_of(const record& built) const {
    detail::point_space space;
    std::size_t size = 1;
    for (const auto& axis : built.values) size *= space.lengths.emplace_back(axis.size());
    if (built.is_baked && !shop_.can_build()) {
      throw refusal{
          "{} has a baked header, so its other candidates need a build. Give --build, or leave it "
          "out with --kernel.",
          {shown(built.table.name)}};
    }
    const std::string bits =
        built.is_baked ? bake::text_of(shop_.path_of(detail::space_file(built))) : "";
    space.is_allowed.assign(size, built.is_baked);
    for (std::size_t place = 0; place < std::min(size, 8 * bits.size()); ++place)
      space.is_allowed[place] = (bits[place / 8] >> place % 8 & 1) != 0;
    for (const detail::candidate_record& each : built.candidates)
      space.is_allowed[detail::place_in(built.values, each.candidate).value_or(0)] = true;
    return space;
  }

  /// The more that varies among its candidates, the fewer template arguments its name has.
  static void add_build(tuned_table& table, const record& built) {
    record& all = table.built;
    std::set<point> known;
    for (const detail::candidate_record& each : all.candidates) known.insert(each.candidate);
    for (std::size_t at = 0; at < built.candidates.size(); ++at) {
      table.compiled.insert(built.candidates[at].candidate);
      if (known.count(built.candidates[at].candidate) != 0) continue;
      all.candidates.push_back(built.candidates[at]);
      all.builds.push_back(built.builds[at]);
    }
    table.present_code = built.code;
    if (built.table.name.size() < all.table.name.size()) all.table = built.table;
    if (!all.table.is_cut() && !built.table.is_cut())
      detail::merge_signatures(all.table.signature, built.table.signature.c_str());
  }

  /// Its dynamic bytes are those of the first candidate that fits, and a custom grid's size may be
  /// what the candidates cover. So both can differ from build to build.
  tuned_problem& meet_problem(const live_problem& met, const record& facts,
                              const point& first_fit) {
    const auto is_taken = [&](const tuned_problem& each) {
      return std::any_of(live.begin(), live.end(),
                         [&](const auto& other) { return other.second.problem == &each; });
    };
    const detail::size_sides sides = detail::sized_work::of(facts).sides();
    tuned_problem* found = nullptr;
    std::pair least{HUGE_VAL, 0};
    for (tuned_problem& each : met.table->problems) {
      const std::pair distance{
          detail::distance_between(sides, detail::sized_work::of(each.facts).sides()),
          std::abs(each.facts.dynamic_class - facts.dynamic_class)};
      const bool is_custom = facts.problem_class().kind == detail::work_kind::custom &&
                             each.facts.problem_class().kind == detail::work_kind::custom;
      const bool is_near =
          each.facts.work == facts.work || (is_custom && each.is_launched && distance.first < 1);
      if (!is_near || each.facts.rules != facts.rules || distance >= least || is_taken(each))
        continue;
      found = &each;
      least = distance;
    }
    if (found == nullptr) found = &met.table->problems.emplace_back(tuned_problem{facts});
    if (const std::size_t place = met.table->place_of(first_fit).value_or(SIZE_MAX);
        place < found->first_fit) {
      found->first_fit = place;
      found->facts.dynamic_class = facts.dynamic_class;
    }
    if (std::exchange(found->is_launched, true)) return *found;
    found->favourites = stored_.favourites_for(facts);
    for (const point& each : met.member->ran) {
      if (found->ns_of(each) != 0) found->verified.insert(each);
    }
    // Failures count as the earliest tries, since the file does not say when they came.
    const auto earlier = static_cast<std::ptrdiff_t>(found->tried.size());
    for (const auto& each : met.member->failures) {
      if (met.table->place_of(each.first)) found->note(each.first, 0);
    }
    std::rotate(found->tried.begin(), found->tried.begin() + earlier, found->tried.end());
    return *found;
  }

  const request& asked_;
  const workshop& shop_;
  archive& stored_;
  std::map<std::string, tuned_table*> tables_;  ///< of the present build
};

}  // namespace tune
