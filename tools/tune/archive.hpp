#pragma once

#include <blockfit/detail/dispatch/baked_table.hpp>
#include <blockfit/detail/estimate/modelled_size.hpp>

#include "../bake/files.hpp"
#include "findings.hpp"
#include "likeness.hpp"

// Loads the search's findings from the tuning file, and saves them to it.
namespace tune {

class archive {
 public:
  explicit archive(std::string path) : path_{std::move(path)} {
    bake::read_file(path_, true, stored_);
    stored_.for_each(
        [&](const auto& each) { latest_ms_ = std::max(latest_ms_, each.facts->date_ms); });
  }

  bool has_saved() const { return has_saved_; }

  /// Loads the file's results for the same code into a table that has just had its first build.
  void recall(tuned_member& member, tuned_table& table) {
    record& built = table.built;
    const record* newest = nullptr;
    for_each_like(built, [&](const record& each) {
      if (each.kind == record_kind::built && each.gpu == built.gpu && !each.is_baked &&
          each.mode == built.mode && (newest == nullptr || newest->date_ms < each.date_ms))
        newest = &each;
    });
    const likeness found = newest != nullptr ? compare_code(*newest, built) : likeness::unknown;
    if (found == likeness::same) {
      take_build(table, *newest);
    } else if (built.is_baked) {
      // The record will combine several builds, so it needs a code hash that no binary has.
      built.code = detail::stable_hash{}
                       .add(static_cast<std::int64_t>(built.code))
                       .add(detail::now_ms())
                       .value();
    }
    built.is_baked = false;
    const std::uint64_t old_code = found == likeness::different ? newest->code : 0;
    for_each_like(built, [&](const record& each) {
      // After the kernel is edited, candidates that failed in an earlier search get another try.
      if (each.cause.empty() || each.code != old_code) return take_verdict(member, table, each);
      for (const detail::candidate_record& failed : each.candidates)
        member.forgiven.insert(failed.candidate);
      disown(each);
    });
    for_each_like(built, [&](const record& each) {
      if (each.kind == record_kind::timed && each.code == built.code && each.gpu == built.gpu &&
          each.mode == built.mode && each.tag.empty())
        take_problem(table, each);
    });
  }

  /// The best candidates of the nearest sizes, GPUs and older builds.
  std::vector<point> favourites_for(const record& problem) const {
    std::multimap<double, const record*> near;
    for_each_like(problem, [&](const record& each) {
      if (each.kind != record_kind::timed ||
          each.problem_class().kind != problem.problem_class().kind)
        return;
      const double distance = detail::distance_between(detail::sized_work::of(each).sides(),
                                                       detail::sized_work::of(problem).sides());
      near.emplace(distance + (each.gpu == problem.gpu ? 0 : 1), &each);
    });
    constexpr std::size_t most_favourites = 12;
    std::vector<point> favourites;
    std::size_t share = most_favourites / 2;
    for (auto at = near.begin(); at != near.end() && favourites.size() < most_favourites; ++at) {
      favourites.push_back(at->second->best);
      std::vector<detail::candidate_record> ranked = at->second->candidates;
      std::sort(ranked.begin(), ranked.end(),
                [](const auto& a, const auto& b) { return a.ns < b.ns; });
      for (std::size_t rank = 0; rank < std::min(share, ranked.size()); ++rank) {
        if (ranked[rank].candidate != at->second->best)
          favourites.push_back(ranked[rank].candidate);
      }
      share = (share + 1) / 2;
    }
    return favourites;
  }

  /// Reads the program's copy of the tuning file. Only two things are taken: the verdicts of the
  /// program's own checks, and the `needed` records, which depend on the compiled candidates.
  void take_from_program(tuned_member& member, const detail::record_set& saved) {
    saved.for_each(
        [&](const detail::record_set::line& line) {
          const record& facts = *line.facts;
          if (facts.kind == record_kind::failed || facts.kind == record_kind::passed) {
            if (facts.cause.empty()) checks_.add(line);
          } else if (facts.kind == record_kind::needed) {
            for (tuned_table& table : member.tables) take_needs(table, facts);
          }
        },
        std::string{member.tables.front().built.table.function()});
  }

  /// Replaces the lines that this archive has read or written before, and keeps their comments.
  void save(member_list& members, int start) {
    latest_ms_ = std::max(detail::now_ms(), latest_ms_ + 1);
    std::map<std::string, record> fresh;
    std::set<std::string> old = std::exchange(own_lines_, {});
    for (tuned_member& member : members) {
      for (tuned_table& table : member.tables) {
        table.built.start = start;
        for (record& each : records_of(member, table, old)) {
          std::string line = detail::write_record(each);
          if (each.kind != record_kind::timed) own_lines_.insert(line);
          fresh.emplace(std::move(line), std::move(each));
        }
      }
    }
    std::string why;
    if (detail::edit_tuning(
            path_, [&](detail::tuning_text& all) { replace(all, old, fresh); }, why))
      throw refusal{"{}: {}", {path_, why}};
    has_saved_ = true;
  }

 private:
  template <class Visit>
  void for_each_like(const record& own, Visit visit) const {
    stored_.for_each(
        [&](const detail::record_set::line& each) {
          if (is_like_table(*each.facts, own)) visit(*each.facts);
        },
        own.table.function());
  }

  void disown(const record& replaced) { own_lines_.insert(detail::write_record(replaced)); }

  void take_build(tuned_table& table, const record& stored) {
    const record first = std::exchange(table.built, stored);
    table.built.values = first.values;
    table.built.table.member = first.table.member;
    table.built.table.member_count = first.table.member_count;
    disown(stored);
  }

  void take_verdict(tuned_member& member, tuned_table& table, const record& facts) {
    const bool is_own = facts.code == table.built.code;
    for (const detail::candidate_record& each : facts.candidates) {
      if (facts.kind == record_kind::needed && is_own) table.needed.insert(each.candidate);
      if (facts.cause.empty()) continue;
      if (is_own) member.failures[each.candidate] = facts.cause;
      if (!is_own) table.disallow(each.candidate);
    }
    if (facts.kind == record_kind::needed && is_own) table.needed_rules = facts.rules;
    if (is_own && (!facts.cause.empty() || facts.kind == record_kind::needed)) disown(facts);
  }

  static void take_needs(tuned_table& table, const record& facts) {
    if (facts.code != table.present_code) return;
    table.needed.clear();
    for (const detail::candidate_record& each : facts.candidates)
      table.needed.insert(each.candidate);
    table.needed_rules = facts.rules;
  }

  /// Records arrive in order of precedence, so only the first for each problem is used. The order
  /// in which candidates were tried comes from the build's record. None counts as verified, because
  /// the code or the check may have changed.
  static void take_problem(tuned_table& table, const record& stored) {
    for (const tuned_problem& each : table.problems) {
      if (each.facts.work == stored.work && each.facts.dynamic_class == stored.dynamic_class &&
          each.facts.fits == stored.fits)
        return;
    }
    tuned_problem& problem = table.problems.emplace_back(tuned_problem{stored});
    problem.saved_line = detail::write_record(stored);
    std::map<point, double> times;
    for (const detail::candidate_record& each : stored.candidates)
      times[each.candidate] = static_cast<double>(each.ns);
    const bool is_untimed_unfit =
        stored.is_settled() && (stored.rules.value_or(0) & detail::rules_of_fit) != 0;
    for (std::size_t at = 0; at < table.built.candidates.size(); ++at) {
      const point& candidate = table.built.candidates[at].candidate;
      const std::optional<std::size_t> place = table.place_of(candidate);
      const double ns = times[candidate];
      if (!place || (ns == 0 && !is_untimed_unfit && table.built.builds[at].blocks_per_sm != 0))
        continue;
      problem.note(candidate, table.allows(candidate) ? ns : 0);
      if (ns != 0) problem.first_fit = std::min(problem.first_fit, *place);
    }
    if (problem.ns_of(stored.best) != 0) problem.leader = stored.best;
  }

  /// Adds to `replaced` the old line of each problem that gets a new record.
  std::vector<record> records_of(const tuned_member& member, tuned_table& table,
                                 std::set<std::string>& replaced) const {
    table.built.date_ms = latest_ms_;
    std::vector<record> records;
    bool has_times = false;
    for (tuned_problem& problem : table.problems) {
      has_times = has_times || problem.leader || !problem.saved_line.empty();
      if (!problem.is_launched || !problem.leader || problem.is_fixed()) continue;
      records.push_back(times_of(table, problem, *problem.leader));
      replaced.insert(std::exchange(problem.saved_line, detail::write_record(records.back())));
    }
    if (!has_times) return {};
    records.push_back(table.built);
    const auto add = [&](record_kind kind, const std::set<point>& candidates) -> record* {
      record result = identity_of(table, {});
      result.kind = kind;
      // A value that has left its axis may come back.
      for (const point& each : candidates) {
        if (each.size() == table.built.values.size()) result.candidates.push_back({each});
      }
      return result.candidates.empty() ? nullptr : &records.emplace_back(std::move(result));
    };
    if (record* result = add(record_kind::needed, table.needed)) result->rules = table.needed_rules;
    std::map<std::string, std::set<point>> by_cause;
    for (const auto& [candidate, cause] : member.failures) by_cause[cause].insert(candidate);
    for (const auto& [cause, candidates] : by_cause) {
      if (record* result = add(record_kind::failed, candidates)) result->cause = cause;
    }
    return records;
  }

  record identity_of(const tuned_table& table, record result) const {
    result.table = table.built.table;
    result.source = table.built.source;
    result.code = table.built.code;
    result.is_baked = false;
    result.date_ms = latest_ms_;
    return result;
  }

  record times_of(const tuned_table& table, const tuned_problem& problem,
                  const point& leader) const {
    record result = identity_of(table, problem.facts);
    result.best = leader;
    // Sorts the leader first, then the verified candidates, then the others.
    std::set<std::tuple<int, double, point>> order;
    for (const auto& [candidate, ns] : problem.times) {
      if (ns != 0)
        order.emplace(candidate == leader                      ? 0
                      : problem.verified.count(candidate) != 0 ? 1
                                                               : 2,
                      ns, candidate);
    }
    result.candidates.clear();
    int verified_count = 0;
    for (const auto& [standing, ns, candidate] : order) {
      result.candidates.push_back({candidate, std::llround(std::max(ns, 1.0))});
      verified_count += standing < 2 ? 1 : 0;
    }
    result.verified_count = verified_count;
    result.timed_count = result.searched_count = static_cast<int>(order.size());
    result.stage =
        problem.is_open ? detail::search_stage::unfinished : detail::search_stage::settled;
    result.rechecks.clear();
    return result;
  }

  void replace(detail::tuning_text& all, const std::set<std::string>& old,
               const std::map<std::string, record>& fresh) const {
    const auto subject_of = [](const record& facts) {
      return std::tuple{facts.code, facts.kind, facts.work, facts.fits, facts.cause};
    };
    std::map<decltype(subject_of({})), detail::comments> notes;
    detail::record_set kept = checks_;
    all.records.for_each([&](const detail::record_set::line& each) {
      if (old.count(detail::write_record(*each.facts)) == 0) return kept.add(each);
      notes[subject_of(*each.facts)].add(each.notes);
    });
    for (const auto& each : fresh)
      kept.add({detail::share(new record{each.second}),
                std::exchange(notes[subject_of(each.second)], {})});
    for (const auto& each : notes) {
      all.ending += each.second.above;
      if (!each.second.beside.empty()) all.ending += each.second.beside + '\n';
    }
    all.records = std::move(kept);
  }

  std::string path_;
  detail::record_set stored_;  ///< as the file was when the command began
  detail::record_set checks_;
  std::set<std::string> own_lines_;  ///< lines that the next save replaces, besides `saved_line`s
  std::int64_t latest_ms_ = 0;
  bool has_saved_ = false;
};

}  // namespace tune
