#pragma once

#include <algorithm>
#include <map>
#include <set>

#include "selection.hpp"

namespace bake {

/// What the marks say of the candidates of one kernel or member. Its tables and architectures share
/// their kept candidates, so a failure in one counts for all.
class verdicts {
 public:
  /// `used` are its results that are baked, newest first.
  verdicts(const records& all, const result_list& used, const request& asked)
      : axes_{used.front()->axes} {
    const result& newest = *used.front();
    for (const result* each : used) builds_[each->table].insert(each->code);
    std::set<std::string> dated;
    for (const result& each : all.results) {
      if (each.kernel == newest.kernel) dated.insert(each.code);
    }
    const filter tables = table_filter(asked);
    const std::set<std::string> codes = all_of(used, &result::code);
    const std::set<std::string> sources = all_of(used, &result::source);
    for (const mark& each : all.marks) {
      if (each.kernel != newest.kernel || each.cases != newest.cases) continue;
      const bool is_current = codes.count(each.code) != 0;
      const bool is_alike = are_alike(each.axes, axes_);
      const bool is_foreign = !tables.admits(each.table) ||
                              (builds_.count(each.table) == 0 && !is_alike) ||
                              (each.is_private() && sources.count(each.source) == 0);
      if (!is_current && is_foreign) continue;
      if (each.facts->kind == record_kind::failed) {
        failures_.push_back({&each, is_current});
      } else if (each.facts->kind == record_kind::passed) {
        passes_[each.code].insert(each.candidate);
        passes_of_.emplace(each.candidate, &each);
      } else if (is_alike && (is_current || (dated.count(each.code) == 0 && asked.codes.empty()))) {
        // A build that left only marks has no date, so it may be the newest.
        needed_.insert(each.candidate);
      }
    }
  }

  /// A failure in another build is forgiven by a pass in every build of that table that is baked.
  bool has_failed(const point& candidate) const {
    return std::any_of(failures_.begin(), failures_.end(), [&](const failure& each) {
      return names(*each.line, candidate) && !is_repaired(each, candidate) &&
             (each.is_current || !has_passed_everywhere(each.line->table, candidate));
    });
  }

  /// In some build of each table.
  bool has_passed(const point& candidate) const {
    return std::all_of(builds_.begin(), builds_.end(), [&](const auto& table) {
      return std::any_of(table.second.begin(), table.second.end(),
                         [&](const std::string& code) { return has_passed_in(code, candidate); });
    });
  }

  const std::set<point>& needed() const { return needed_; }

 private:
  struct failure {
    const mark* line;
    bool is_current;
  };

  bool names(const mark& line, const point& candidate) const {
    return store::point_pattern{line.candidate, line.axes, axes_}.matches(
        [&](std::size_t axis) { return candidate[axis]; });
  }

  /// A build that is baked must have passed itself.
  bool is_repaired(const failure& failed, const point& candidate) const {
    const auto [first, end] = passes_of_.equal_range(candidate);
    return std::any_of(first, end, [&](const auto& each) {
      const mark& pass = *each.second;
      return pass.table == failed.line->table && are_alike(pass.axes, axes_) &&
             (!failed.is_current || pass.code == failed.line->code) &&
             store::clears(*pass.facts, *failed.line->facts);
    });
  }

  bool has_passed_in(const std::string& code, const point& candidate) const {
    const auto passed = passes_.find(code);
    return passed != passes_.end() && passed->second.count(candidate) != 0;
  }

  bool has_passed_everywhere(const std::string& table, const point& candidate) const {
    const auto codes = builds_.find(table);
    return codes != builds_.end() &&
           std::all_of(codes->second.begin(), codes->second.end(),
                       [&](const std::string& code) { return has_passed_in(code, candidate); });
  }

  text_list axes_;
  std::map<std::string, std::set<std::string>> builds_;  ///< the codes of each table
  std::map<std::string, std::set<point>> passes_;        ///< by code
  std::multimap<point, const mark*> passes_of_;
  std::vector<failure> failures_;
  std::set<point> needed_;
};

}  // namespace bake
