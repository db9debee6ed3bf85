#pragma once

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "selection.hpp"

// Groups one kernel's records by member and table, and drops those that are out of date. A whole
// build is one that was compiled without a baked header.
namespace bake {

struct table_records {
  const record* newest;  ///< from a whole build, if there is one
  record_list times{};
  record_list builds{};             ///< of any GPU, the newest whole one first
  std::set<std::uint64_t> codes{};  ///< of all its builds that have records, older ones too
  std::set<point> compiled{};       ///< the candidates of the first of `builds`

  /// The starting attempt, set only if blockfit-tune recorded the newest build. Such a record lists
  /// only the candidates that were tried.
  std::optional<int> start() const { return builds.empty() ? std::nullopt : builds.front()->start; }

  /// Whether the newest declaration has the candidate, as far as is known.
  bool declares(const point& candidate) const {
    if (builds.empty()) return true;
    if (!builds.front()->is_baked && !start()) return compiled.count(candidate) != 0;
    const auto& values = builds.front()->values;
    return std::equal(candidate.begin(), candidate.end(), values.begin(),
                      [](auto value, const auto& axis) {
                        return std::find(axis.begin(), axis.end(), value) != axis.end();
                      });
  }
};

/// A plain kernel, or one member of a family. The newest table comes first.
using member_records = std::vector<table_records>;

/// Whether a point means the same on both lists of axes. An unnamed axis matches any axis.
inline bool are_alike(const text_list& axes, const text_list& others) {
  return std::equal(axes.begin(), axes.end(), others.begin(), others.end(),
                    [](const auto& a, const auto& b) { return a.empty() || b.empty() || a == b; });
}

/// Whether the kernel is local to its file, so that a namesake elsewhere is a different kernel.
inline bool is_private(const record& facts) {
  return contains(facts.table.signature, "(anonymous namespace)");
}

/// Whether the record belongs to the table. Fewer arguments vary in a baked build, so its signature
/// is narrower and its derived name may differ.
inline bool is_of_table(const record& facts, const table_records& table) {
  const detail::table_id& own = facts.table;
  const detail::table_id& other = table.newest->table;
  if (own.signature.empty()) return table.codes.count(facts.code) != 0;
  if (own.given != other.given) return false;
  const detail::likeness alike = detail::likeness_of(other, own);
  if (alike == detail::likeness::unknown) return own.name == other.name;
  std::string pattern = other.signature;
  return alike == detail::likeness::same ||
         (facts.is_baked && !other.is_cut() &&
          detail::merge_signatures(pattern, own.signature.c_str()));
}

/// Finds a record's table through an index, since a member may have thousands, one per lambda.
class table_finder {
 public:
  explicit table_finder(const member_records& tables) : tables_{tables} {}

  /// The index of the first table that the record belongs to, or the number of tables if none.
  std::size_t find(const record& facts) {
    while (all_.size() < tables_.size()) add(all_.size());
    std::size_t first = tables_.size();
    const auto search = [&](const index_list& places) {
      const auto found = std::find_if(places.begin(), places.end(), [&](std::size_t place) {
        return is_of_table(facts, tables_[place]);
      });
      if (found != places.end()) first = std::min(first, *found);
    };
    const detail::table_id& id = facts.table;
    search(by_given_[id.given]);
    if (!id.given.empty() && !id.signature.empty()) return first;
    search(lambdas_[id.name]);
    search(lambdas_[id.signature]);
    if (first == tables_.size() && (facts.is_baked || !is_named_after_lambda(id))) search(all_);
    return first;
  }

 private:
  static bool is_named_after_lambda(const detail::table_id& id) {
    return id.given.empty() && contains(id.name, "#");
  }

  void add(std::size_t place) {
    all_.push_back(place);
    const detail::table_id& id = tables_[place].newest->table;
    if (!is_named_after_lambda(id)) return by_given_[id.given].push_back(place);
    lambdas_[id.name].push_back(place);
    lambdas_[id.signature].push_back(place);
  }

  const member_records& tables_;  ///< may grow between calls
  index_list all_;
  /// tables named after a lambda, by name and signature
  std::map<std::string, index_list> lambdas_;
  std::map<std::string, index_list> by_given_;  ///< the others
};

inline std::string older_build(const record& newest, const record& other) {
  if (other.table.signature.empty() && newest.table.signature.empty()) {
    throw refusal{
        "{} has results from several builds that name no table, and so cannot be told apart. "
        "Choose with --code {} or --code {}.",
        {shown(kernel_of(other)), detail::hash_text(other.code), detail::hash_text(newest.code)}};
  }
  if (is_private(other) && other.source != newest.source) {
    throw refusal{"{} is one kernel in {} and another in {}. Bake each with --source and --name.",
                  {shown(kernel_of(other)), shown(other.source), shown(newest.source)}};
  }
  std::string reason =
      format("of {} on {} from an older build (--code {})",
             {shown(other.table.name), shown(other.gpu), detail::hash_text(other.code)});
  if (!other.table.signature.empty() && other.source != newest.source)
    append(reason, ", or from a namesake (--source {})", {shown(other.source)});
  return reason;
}

/// Keeps, for each GPU, the build that was tuned last. A baked build has timed only a few
/// candidates, so it replaces no other. Its records add to those of a whole build, unless the whole
/// build is newer.
inline void keep_newest_builds(table_records& table, omissions& omitted) {
  record_list all = std::exchange(table.times, {});
  std::set<std::pair<std::string, std::uint64_t>> tuned;
  for (const record* each : all) {
    if (is_timed(each)) tuned.emplace(each->gpu, each->code);
  }
  std::map<std::string, const record*> newest_on;
  pass_over(all, omitted, [&](const record& each) {
    if (!are_alike(each.table.axes, table.newest->table.axes))
      return older_build(*table.newest, each);
    if (each.is_baked) {
      const auto whole = newest_on.find(each.gpu);
      const bool is_older = whole != newest_on.end() && each.date_ms < whole->second->date_ms;
      return is_older ? older_build(*whole->second, each) : "";
    }
    if (tuned.count({each.gpu, each.code}) == 0) return std::string{};
    const record& newest = *newest_on.try_emplace(each.gpu, &each).first->second;
    return newest.code == each.code ? "" : older_build(newest, each);
  });
  for (const record* each : all) (is_timed(each) ? table.times : table.builds).push_back(each);
  if (table.builds.empty()) return;
  for (const detail::candidate_record& each : table.builds.front()->candidates)
    table.compiled.insert(each.candidate);
}

/// Groups one member's records, sorted as in `members_of`, by table. A record that names no table
/// goes to the table with the same code, or else to the newest.
inline member_records tables_of(const record_list& records, omissions& omitted) {
  member_records tables;
  std::map<text_list, std::size_t> known;
  table_finder finder{tables};
  for (const record* each : records) {
    const detail::table_id& id = each->table;
    const text_list key{id.name, id.given, id.signature,
                        id.signature.empty() ? detail::hash_text(each->code) : ""};
    const auto [place, is_new] = known.try_emplace(key, tables.size());
    if (is_new) {
      place->second = finder.find(*each);
      if (id.signature.empty() && place->second == tables.size()) place->second = 0;
      if (place->second == tables.size()) tables.push_back({each});
    }
    tables[place->second].times.push_back(each);
    tables[place->second].codes.insert(each->code);
  }
  for (table_records& table : tables) keep_newest_builds(table, omitted);
  const auto is_untuned = [](const table_records& table) { return table.times.empty(); };
  tables.erase(std::remove_if(tables.begin(), tables.end(), is_untuned), tables.end());
  return tables;
}

/// Refuses records that disagree on the axes or the key, since a baked table has one of each.
inline void refuse_mixtures(const std::vector<member_records>& members) {
  const record& newest = *members.front().front().newest;
  std::set<std::string> keys;
  for (const member_records& member : members) {
    for (const table_records& table : member) {
      for (const record* each : table.times) keys.insert(each->tag);
      if (are_alike(table.newest->table.axes, newest.table.axes)) continue;
      throw refusal{"{} has tables with differing axes: {}. Choose with --table.",
                    {shown(kernel_of(newest)),
                     quoted_list(text_list{table_text(newest), table_text(*table.newest)})}};
    }
  }
  if (keys.size() > 1) {
    throw refusal{"{} has results under the keys {}. Choose one with --key.",
                  {shown(kernel_of(newest)), quoted_list(keys)}};
  }
}

/// Groups the records by member, newest first. The result is empty if only an older declaration has
/// times.
inline std::vector<member_records> members_of(record_list records, omissions& omitted) {
  sort_stably(records, [](const record* a, const record* b) {
    return std::tuple{a->is_baked, a->table.signature.empty(), b->date_ms} <
           std::tuple{b->is_baked, b->table.signature.empty(), a->date_ms};
  });
  const record& newest = *records.front();
  pass_over(records, omitted, [&](const record& each) {
    return each.table.cases == newest.table.cases || are_alike(each.table.axes, newest.table.axes)
               ? ""
               : older_build(newest, each);
  });
  std::map<std::string, std::size_t> places;
  std::vector<record_list> by_member;
  for (const record* each : records) {
    const auto [place, is_new] = places.try_emplace(each->table.cases, by_member.size());
    (is_new ? by_member.emplace_back() : by_member[place->second]).push_back(each);
  }
  std::vector<member_records> members;
  for (const record_list& each : by_member) {
    if (member_records tables = tables_of(each, omitted); !tables.empty())
      members.push_back(std::move(tables));
  }
  if (!members.empty()) refuse_mixtures(members);
  return members;
}

}  // namespace bake
