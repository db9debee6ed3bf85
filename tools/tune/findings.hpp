#pragma once

#include <array>
#include <blockfit/detail/search/margin.hpp>
#include <blockfit/detail/search/space_search.hpp>
#include <list>
#include <map>
#include <set>

#include "request.hpp"

// What the search knows of a program's kernels, from all its builds together.
namespace tune {

struct tuned_problem {
  record facts;  ///< describes the problem; the times are kept below

  std::vector<point> tried{};       ///< in the order of trying
  std::map<point, double> times{};  ///< 0 for a candidate that failed or did not fit
  std::set<point> verified{};       ///< passed a run alone on this problem
  std::optional<point> leader{};    ///< the best verified candidate
  std::optional<point> before{};    ///< what ran when the command began
  std::vector<point> favourites{};
  std::size_t first_fit = SIZE_MAX;  ///< index of the candidate whose dynamic bytes `facts` holds

  bool is_launched = false;  ///< false if the problem is only in the tuning file
  bool is_open = true;       ///< further tries may find a faster candidate
  std::string saved_line{};

  /// Whether the user has chosen the winner by editing the tuning file.
  bool is_fixed() const { return !saved_line.empty() && facts.is_fixed(); }

  double ns_of(const std::optional<point>& candidate) const {
    const auto found = candidate ? times.find(*candidate) : times.end();
    return found != times.end() ? found->second : 0;
  }

  void note(const point& candidate, double ns) {
    if (times.insert_or_assign(candidate, ns).second) tried.push_back(candidate);
    if (ns == 0 && leader == candidate) leader.reset();
  }

  /// Merges the times of one race. GPU clocks drift, so the older times are rescaled through a
  /// candidate that has both an old and a new time, preferably the leader.
  void note_race(const std::map<point, double>& raced) {
    double scale = 1;
    for (const auto& [candidate, ns] : raced) {
      if (ns_of(candidate) != 0 && (scale == 1 || candidate == leader))
        scale = ns / ns_of(candidate);
    }
    for (auto& each : times) each.second *= scale;
    for (const auto& [candidate, ns] : raced) note(candidate, ns);
  }

  /// The fastest candidate that qualifies, if it takes less than `least_ns`.
  template <class Condition>
  std::optional<point> fastest(Condition qualifies, double least_ns = HUGE_VAL) const {
    std::optional<point> found;
    for (const auto& [candidate, ns] : times) {
      if (ns == 0 || ns >= least_ns || !qualifies(candidate)) continue;
      found = candidate;
      least_ns = ns;
    }
    return found;
  }

  /// The same, if it beats the leader by the margin.
  template <class Condition>
  std::optional<point> challenger(Condition qualifies) const {
    return fastest(qualifies, leader ? ns_of(leader) / (1 + detail::default_margin) : HUGE_VAL);
  }

  /// Updates the leader, which must be a verified candidate.
  void review() {
    if (auto faster = challenger([&](const point& each) { return verified.count(each) != 0; }))
      leader = std::move(faster);
  }
};

/// One table on one model of GPU.
struct tuned_table {
  record built;  ///< as if one build had all the candidates that were ever compiled
  detail::point_space space;
  std::size_t allowed_count = 0;
  std::list<tuned_problem> problems{};
  std::set<point> compiled{};  ///< in the present build; empty until it has been launched there
  std::uint64_t present_code = 0;
  std::set<point> needed{};
  std::optional<unsigned> needed_rules{};

  bool is_whole() const { return compiled.size() >= allowed_count; }

  std::optional<std::size_t> place_of(const point& candidate) const {
    return detail::place_in(built.values, candidate);
  }

  bool allows(const point& candidate) const {
    const std::optional<std::size_t> place = place_of(candidate);
    return place && space.is_allowed[*place];
  }

  void disallow(const point& candidate) {
    if (!allows(candidate)) return;
    space.is_allowed[place_of(candidate).value_or(0)] = false;
    --allowed_count;
  }
};

/// A plain kernel, or one member of a family. All its tables compile the same candidates, so a
/// failure applies to all of them.
struct tuned_member {
  std::string name;
  std::list<tuned_table> tables{};
  std::map<point, std::string> failures{};  ///< with their causes
  std::set<point> known_to_compile{};       ///< in this search, since the source may have changed
  std::set<point> forgiven{};               ///< failed before the kernel was edited
  std::set<point> skipped{};                ///< tried, but skipped by `describe`

  template <class Visit>
  void for_each_problem(Visit visit) {
    for (tuned_table& table : tables) {
      for (tuned_problem& problem : table.problems) {
        if (problem.is_launched) visit(table, problem);
      }
    }
  }

  /// Whether the candidate is verified on every problem that the program launches.
  bool has_verified(const point& candidate) {
    bool is_verified = true;
    for_each_problem([&](tuned_table&, const tuned_problem& problem) {
      is_verified = is_verified && problem.verified.count(candidate) != 0;
    });
    return is_verified;
  }

  void fail(const point& candidate, const std::string& cause) {
    failures[candidate] = cause;
    for_each_problem([&](tuned_table& table, tuned_problem& problem) {
      if (table.place_of(candidate)) problem.note(candidate, 0);
      problem.review();
    });
  }
};

/// A candidate of one member.
struct pick {
  tuned_member* member;
  point candidate;

  bool has_failed() const { return member->failures.count(candidate) != 0; }

  trial_note as(note_kind kind) const { return {kind, 0, candidate, 0, 0, member->name}; }

  friend bool operator==(const pick& a, const pick& b) {
    return a.member == b.member && a.candidate == b.candidate;
  }
};

using pick_list = std::vector<pick>;

inline bool has(const pick_list& picks, const pick& wanted) {
  return std::find(picks.begin(), picks.end(), wanted) != picks.end();
}

/// Appends the candidates that are not yet in `picks` and have not failed.
inline void add_picks(pick_list& picks, const pick_list& more) {
  for (const pick& each : more) {
    if (!each.has_failed() && !has(picks, each)) picks.push_back(each);
  }
}

inline pick_list without(pick_list picks, const pick_list& left_out) {
  const auto is_out = [&](const pick& each) { return has(left_out, each); };
  picks.erase(std::remove_if(picks.begin(), picks.end(), is_out), picks.end());
  return picks;
}

inline std::array<pick_list, 2> halves_of(const pick_list& picks) {
  const auto middle = picks.begin() + static_cast<std::ptrdiff_t>(picks.size() / 2);
  return {pick_list{picks.begin(), middle}, pick_list{middle, picks.end()}};
}

inline pick_list without_failed(pick_list picks) {
  const auto has_failed = [](const pick& each) { return each.has_failed(); };
  picks.erase(std::remove_if(picks.begin(), picks.end(), has_failed), picks.end());
  return picks;
}

using member_list = std::list<tuned_member>;

inline pick_list leaders_of(member_list& members) {
  pick_list all;
  for (tuned_member& member : members) {
    member.for_each_problem([&](tuned_table&, const tuned_problem& problem) {
      if (problem.leader) add_picks(all, {{&member, *problem.leader}});
    });
  }
  return all;
}

}  // namespace tune
