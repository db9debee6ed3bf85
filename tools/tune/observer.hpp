#pragma once

#include "archive.hpp"
#include "live_problems.hpp"
#include "workshop.hpp"

namespace tune {

/// Reads tables and problems from the program's journals. A table's name, signature and problems
/// depend on which candidates were compiled, so those of each build are matched to the known ones.
class observer {
 public:
  member_list members;
  live_problems live;
  std::set<std::string> skipping;  ///< members that skip some of this build's points

  std::set<std::string> starving;  ///< members that had a work that no candidate fits

  observer(const request& asked, const workshop& shop, archive& stored)
      : asked_{asked}, shop_{shop}, stored_{stored} {}

  void begin_build() {
    live.clear();
    skipping.clear();
    starving.clear();
    tables_.clear();
    for (tuned_member& member : members) {
      for (tuned_table& table : member.tables) table.compiled.clear();
    }
  }

  /// Reads a run's tables and problems, but not its timings.
  void read(const step_outcome& run) {
    for (std::size_t place = 0; place < run.journals.size(); ++place) {
      for (const trial_note& note : run.journals[place]) read(note, place < run.program_journals);
    }
  }

  tuned_member* find_member(const record& facts) {
    const std::string name = detail::member_name(facts.table);
    const auto found = std::find_if(members.begin(), members.end(),
                                    [&](const tuned_member& each) { return each.name == name; });
    return found != members.end() ? &*found : nullptr;
  }

 private:
  void read(const trial_note& note, bool is_programs) {
    if (note.kind == note_kind::skips) skipping.insert(note.text);
    if (note.kind == note_kind::starves) starving.insert(note.text);
    if (const auto found = live.find(note.problem); found != live.end() && is_programs) {
      if (note.kind == note_kind::held) found->second.is_held = true;
      if (note.kind == note_kind::prefers) favour(found->second, note.candidate);
    }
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
    known.entrants.clear();
    known.fitting.clear();
    for (const detail::candidate_record& each : facts.candidates) {
      if (static_cast<std::int64_t>(known.entrants.size()) < note.items)
        known.entrants.push_back(each.candidate);
      known.fitting.insert(each.candidate);
    }
    if (known.problem == nullptr) known.problem = &meet_problem(known, facts, note.candidate);
  }

  /// Puts the first allowed point that starts with these values at the front of the favourites.
  static void favour(const live_problem& met, point start) {
    const detail::axis_values& axes = met.table->built.values;
    std::size_t count = 1;
    for (; start.size() < axes.size(); start.push_back(axes[start.size()].front()))
      count *= axes[start.size()].size();
    const std::optional<std::size_t> first = met.table->place_of(start);
    for (std::size_t step = 0; first && step < count; ++step) {
      if (!met.table->space.is_allowed[*first + step]) continue;
      std::vector<point>& favourites = met.problem->favourites;
      const point preferred = detail::point_at(axes, *first + step);
      if (std::count(favourites.begin(), favourites.end(), preferred) == 0)
        favourites.insert(favourites.begin(), preferred);
      return;
    }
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
    member->known_to_compile.insert(table->compiled.begin(), table->compiled.end());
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

  /// Merges a build into the table's record. The shortest name is kept, because a name omits the
  /// template arguments that vary among that build's candidates.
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

  /// Counts the candidates that fit exactly one of the two problems.
  static std::size_t misfits_between(const live_problem& met, const tuned_problem& known) {
    std::size_t count = 0;
    for (const auto& [candidate, ns] : known.times) {
      if (met.table->compiled.count(candidate) != 0 && met.member->failures.count(candidate) == 0)
        count += (ns != 0) != (met.fitting.count(candidate) != 0) ? 1U : 0U;
    }
    return count;
  }

  /// The most similar known problem that this build has not matched yet, or null. An exact match is
  /// not possible: the candidates that fit, the dynamic bytes and a custom grid's size all depend
  /// on the build.
  tuned_problem* find_problem(const live_problem& met, const record& facts) const {
    const auto is_custom = [](const record& each) {
      return each.problem_class().kind == detail::work_kind::custom;
    };
    tuned_problem* found = nullptr;
    std::tuple least{SIZE_MAX, 0.0, 0};
    for (tuned_problem& each : met.table->problems) {
      const double apart = detail::distance_between(detail::sized_work::of(facts).sides(),
                                                    detail::sized_work::of(each.facts).sides());
      const bool is_near =
          each.facts.work == facts.work ||
          (is_custom(facts) && is_custom(each.facts) && each.is_launched && apart < 1);
      const auto has_it = [&](const auto& other) { return other.second.problem == &each; };
      if (!is_near || each.facts.rules != facts.rules ||
          std::any_of(live.begin(), live.end(), has_it))
        continue;
      const std::tuple distance{misfits_between(met, each), apart,
                                std::abs(each.facts.dynamic_class - facts.dynamic_class)};
      if (distance < least) found = &each;
      least = std::min(least, distance);
    }
    return found;
  }

  /// The file tells problems of one size apart by `fits`. With few candidates compiled, two
  /// problems can have the same value, so it is made unique here.
  static tuned_problem& add_problem(tuned_table& table, record facts) {
    const auto clashes = [&](const tuned_problem& each) {
      return each.facts.work == facts.work && each.facts.fits == facts.fits;
    };
    while (std::any_of(table.problems.begin(), table.problems.end(), clashes)) ++facts.fits;
    return table.problems.emplace_back(tuned_problem{std::move(facts)});
  }

  tuned_problem& meet_problem(const live_problem& met, const record& facts,
                              const point& first_fit) {
    tuned_problem* found = find_problem(met, facts);
    if (found == nullptr) found = &add_problem(*met.table, facts);
    if (const std::size_t place = met.table->place_of(first_fit).value_or(SIZE_MAX);
        place < found->first_fit) {
      found->first_fit = place;
      found->facts.dynamic_class = facts.dynamic_class;
    }
    if (std::exchange(found->is_launched, true)) return *found;
    found->favourites = stored_.favourites_for(facts);
    // Failures count as the earliest tries, since the file does not say when they happened.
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
