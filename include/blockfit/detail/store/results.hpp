#pragma once

#include <blockfit/detail/store/result_line.hpp>
#include <blockfit/detail/support/unloadable.hpp>
#include <iterator>
#include <map>
#include <set>
#include <string>

namespace blockfit::detail {

struct stored_mark {
  std::set<std::string> labels;
  remarks kept;
};

/// The contents of a tuning file.
struct result_set {
  remarks header;
  std::map<mark_key, stored_mark> marks;
  std::map<result_key, stored_result> results;
  std::string lines_after;

  using place = std::map<result_key, stored_result>::iterator;

  /// The results that answer the same question as `key`: itself, and its twins of the other
  /// version.
  std::vector<place> rivals_of(const result_key& key) {
    result_key first = key;
    first.source.clear();
    std::vector<place> rivals;
    for (auto at = results.lower_bound(first);
         at != results.end() && at->first.problem() == key.problem(); ++at) {
      if (key.source.empty() || at->first.source.empty() || key.source == at->first.source)
        rivals.push_back(at);
    }
    return rivals;
  }

  /// A result replaces one of an earlier stage, and never the other way. Within a stage it replaces
  /// its rivals if it `prevails`, or if neither is settled and it is the later. Their comments
  /// stay.
  void offer(const result_key& key, stored_result result, bool prevails) {
    if (names_failure(key, result)) return;
    const std::vector<place> rivals = rivals_of(key);
    for (const place& rival : rivals) {
      const stored_result& held = rival->second;
      const bool is_later = !held.is_settled() && result.date() > held.date();
      if (result.stage() != held.stage() ? result.stage() < held.stage() : !prevails && !is_later)
        return;
    }
    result.kept = {};
    for (const place& rival : rivals) {
      take_remarks(result.kept, rival->second.kept);
      results.erase(rival);
    }
    results.emplace(key, std::move(result));
  }

  /// Adds what `other` has that this lacks, and takes its fresh answers.
  void merge(const result_set& other) {
    merge_marks(other);
    for (const auto& [key, result] : other.results) offer(key, result, result.is_fresh);
  }

  /// Takes all its answers. With `is_fresh` they will replace a file's too.
  void cover_with(const result_set& other, bool is_fresh) {
    merge_marks(other);
    for (const auto& [key, result] : other.results) {
      stored_result offered = result;
      offered.is_fresh = offered.is_fresh || is_fresh;
      offer(key, std::move(offered), true);
    }
  }

  /// Marks only ever add up. A result whose winner has failed a check goes.
  void merge_marks(const result_set& other) {
    for (const auto& [key, mark] : other.marks)
      entry(marks, key).labels.insert(mark.labels.begin(), mark.labels.end());
    for (auto at = results.begin(); at != results.end() && !marks.empty();) {
      const bool has_failed = names_failure(at->first, at->second);
      if (has_failed) lines_after += at->second.kept.lines_before;
      at = has_failed ? results.erase(at) : std::next(at);
    }
  }

  /// All but its failures, which hold for every build.
  void drop_build(const std::string& kernel, const std::string& code) {
    const auto is_of_it = [&](const auto& key) { return key.kernel == kernel && key.code == code; };
    for (auto at = results.begin(); at != results.end();)
      at = is_of_it(at->first) ? results.erase(at) : std::next(at);
    for (auto at = marks.begin(); at != marks.end();)
      at =
          is_of_it(at->first) && at->first.verdict != failed_mark ? marks.erase(at) : std::next(at);
  }

  static void take_remarks(remarks& into, const remarks& from) {
    into.lines_before += from.lines_before;
    if (from.comment.empty()) return;
    if (!into.comment.empty()) into.lines_before += into.comment + '\n';
    into.comment = from.comment;
  }

 private:
  bool names_failure(const result_key& key, const stored_result& result) const {
    for (auto at = marks.lower_bound({key.kernel, {}, {}, {}, {}, {}});
         at != marks.end() && at->first.kernel == key.kernel; ++at) {
      const mark_key& marked = at->first;
      if (marked.verdict == failed_mark && marked.code == key.code &&
          (key.source.empty() || marked.source == key.source) &&
          at->second.labels.count(result.best) != 0)
        return true;
    }
    return false;
  }
};

}  // namespace blockfit::detail
