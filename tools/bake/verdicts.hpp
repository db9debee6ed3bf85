#pragma once

#include <algorithm>
#include <map>
#include <set>

#include "builds.hpp"

namespace bake {

/// What the verdicts say of the candidates of one kernel or member. Its tables and GPUs share their
/// kept candidates, so a failure in one counts for all.
class verdicts {
 public:
  std::set<point> needed;
  std::optional<unsigned> needed_rules = 0;  ///< of the work that needs them; empty if unknown

  verdicts(const record_list& marks, const member_records& tables, const filter& selected,
           const request& asked)
      : axes_{tables.front().newest->table.axes} {
    std::set<std::uint64_t> current;
    std::set<std::uint64_t> dated;
    std::set<std::string> sources;
    std::map<std::string, std::size_t> by_signature;
    for (const table_records& table : tables) {
      by_signature.emplace(table.newest->table.signature, codes_.size());
      std::set<std::uint64_t>& codes = codes_.emplace_back();
      for (const record* each : table.times) {
        codes.insert(each->code);
        sources.insert(each->source);
      }
      current.insert(codes.begin(), codes.end());
      dated.insert(table.codes.begin(), table.codes.end());
    }
    table_finder finder{tables};
    for (const record* each : marks) {
      const bool is_current = current.count(each->code) != 0;
      const bool is_alike = are_alike(each->table.axes, axes_);
      verdict found{each, finder.find(*each), is_current};
      // The table may have been named or renamed since, so look for its signature.
      if (const auto same = by_signature.find(each->table.signature);
          found.table == tables.size() && same != by_signature.end())
        found.table = same->second;
      const bool is_foreign = !selected.admits(*each) ||
                              (found.table == tables.size() && !is_alike) ||
                              (is_private(*each) && sources.count(each->source) == 0);
      if (!is_current && is_foreign) continue;
      // A build that left only verdicts has no date, so it may be the newest.
      if (each->kind != record_kind::needed ||
          (is_alike && (is_current || (dated.count(each->code) == 0 && asked.codes.empty()))))
        take(found);
    }
  }

  /// A failure in another build is forgiven if the candidate has passed in every build of that
  /// table whose times are being baked.
  bool has_failed(const point& candidate) const {
    return std::any_of(failures_.begin(), failures_.end(), [&](const auto& each) {
      const verdict& failure = each.second;
      return each.first.matches([&](std::size_t axis) { return candidate[axis]; }) &&
             !is_repaired(failure, candidate) &&
             (failure.is_current || failure.table == codes_.size() ||
              count_passes(codes_[failure.table], candidate) < codes_[failure.table].size());
    });
  }

  /// Whether the candidate has passed in some build of every table.
  bool has_passed(const point& candidate) const {
    return std::all_of(codes_.begin(), codes_.end(),
                       [&](const auto& codes) { return count_passes(codes, candidate) != 0; });
  }

 private:
  struct verdict {
    const record* facts;
    std::size_t table;  ///< the number of tables if the record matches none
    bool is_current;
  };

  void take(const verdict& found) {
    const record& facts = *found.facts;
    for (const detail::candidate_record& each : facts.candidates) {
      if (facts.kind == record_kind::failed)
        failures_.emplace_back(detail::point_pattern{each.candidate, facts.table.axes, axes_},
                               found);
      if (facts.kind == record_kind::passed) {
        passes_.emplace(each.candidate, found);
        passed_in_.emplace(facts.code, each.candidate);
      }
      if (facts.kind == record_kind::needed) needed.insert(each.candidate);
    }
    if (facts.kind == record_kind::needed && needed_rules)
      needed_rules = facts.rules ? std::optional{*needed_rules | *facts.rules} : std::nullopt;
  }

  /// A failure in a build whose times are being baked is cleared only by a pass in that same build.
  bool is_repaired(const verdict& failure, const point& candidate) const {
    const auto [first, end] = passes_.equal_range(candidate);
    return std::any_of(first, end, [&](const auto& each) {
      const record& pass = *each.second.facts;
      const bool is_same_table = failure.table != codes_.size()
                                     ? each.second.table == failure.table
                                     : pass.table.signature == failure.facts->table.signature;
      return is_same_table && are_alike(pass.table.axes, axes_) &&
             (!failure.is_current || pass.code == failure.facts->code) &&
             detail::clears(pass, *failure.facts);
    });
  }

  /// In how many of these builds the candidate has passed.
  std::size_t count_passes(const std::set<std::uint64_t>& codes, const point& candidate) const {
    std::size_t count = 0;
    for (const std::uint64_t code : codes) count += passed_in_.count({code, candidate});
    return count;
  }

  text_list axes_;
  /// for each table, the builds whose times are baked
  std::vector<std::set<std::uint64_t>> codes_;
  std::multimap<point, verdict> passes_;
  std::set<std::pair<std::uint64_t, point>> passed_in_;  ///< the same, by code
  std::vector<std::pair<detail::point_pattern, verdict>> failures_;
};

}  // namespace bake
