#pragma once

#include <algorithm>
#include <blockfit/detail/records/record.hpp>
#include <blockfit/detail/support/lines.hpp>
#include <blockfit/detail/support/unloadable.hpp>
#include <chrono>
#include <map>
#include <string>
#include <vector>

namespace blockfit::detail {

/// The present, as a record's `date_ms`.
inline std::int64_t now_ms() {
  return std::chrono::duration_cast<std::chrono::milliseconds>(
             std::chrono::system_clock::now().time_since_epoch())
      .count();
}

/// The comments that users have written above and beside a record.
struct comments {
  std::string above;  ///< whole lines
  std::string beside;

  void add(const comments& more) {
    add_lines(above, more.above);
    if (beside.empty()) beside = more.beside;
    if (!more.beside.empty() && more.beside != beside) add_lines(above, more.beside + '\n');
  }

  /// Skips lines that are already there, as when a file is merged with itself.
  static void add_lines(std::string& text, const std::string& lines) {
    constexpr std::size_t most_searched = 4096;
    if (text != lines && (text.size() > most_searched || text.find(lines) == std::string::npos))
      text += lines;
  }
};

/// A set of merged records, which is the same in whatever order they are added. A record that adds
/// nothing to a later answer to the same question is dropped, and its comments move to that answer.
class record_set {
 public:
  struct line {
    shared_record facts;
    comments notes{};
  };

  /// If two records have equal rank, as after a second edit, the existing one takes precedence
  /// unless `wins_tie`.
  void add(line added, bool wins_tie = false) {
    constexpr std::size_t most_answers = 8;
    std::vector<line>& answers = entry(by_question_, added.facts);
    const auto place = std::find_if(answers.begin(), answers.end(), [&](const line& held) {
      return wins_tie ? held.facts->rank() <= added.facts->rank()
                      : held.facts->rank() < added.facts->rank();
    });
    answers.insert(place, std::move(added));
    // Verdicts are never dropped for lack of room.
    const bool is_timed = answers.front().facts->kind == record_kind::timed;
    for (std::size_t lower = 1; lower < answers.size();) {
      std::size_t higher = 0;
      while (higher < lower && !covers(*answers[higher].facts, *answers[lower].facts)) ++higher;
      if (higher == lower && (lower < most_answers || !is_timed)) {
        ++lower;
        continue;
      }
      answers[higher % lower].notes.add(answers[lower].notes);
      answers.erase(answers.begin() + static_cast<std::ptrdiff_t>(lower));
    }
  }

  void merge(const record_set& other, bool wins_ties = false) {
    other.for_each([&](const line& each) { add(each, wins_ties); });
  }

  /// Drops this set's times for the problems that `given` has, unless this set's search got
  /// further.
  void give_way_to(const record_set& given) {
    // A line may omit its table's signature or source, but the code hash identifies both.
    const auto problem_of = [](const record& facts) {
      return std::tie(facts.code, facts.work, facts.dynamic_class, facts.tag, facts.gpu, facts.mode,
                      facts.table.given, facts.table.cases);
    };
    const auto is_less = [&](const record* a, const record* b) {
      return problem_of(*a) < problem_of(*b);
    };
    std::vector<const record*> answers;
    given.for_each([&](const line& each) {
      if (!by_question_.empty() && each.facts->kind == record_kind::timed)
        answers.push_back(each.facts.get());
    });
    std::sort(answers.begin(), answers.end(), is_less);
    const auto gives_way = [&](const line& held) {
      const record& own = *held.facts;

      const auto [first, end] = std::equal_range(answers.begin(), answers.end(), &own, is_less);
      return std::any_of(first, end, [&](const record* other) {
        return other->stage >= own.stage && (other->fits == own.fits || other->candidates.empty());
      });
    };
    for (auto& [question, own] : by_question_)
      own.erase(std::remove_if(own.begin(), own.end(), gives_way), own.end());
  }

  /// The latest date of an answer to the same question.
  std::int64_t latest_ms(const shared_record& asked) const {
    std::int64_t latest = 0;
    if (const auto found = by_question_.find(asked); found != by_question_.end()) {
      for (const line& each : found->second) latest = std::max(latest, each.facts->date_ms);
    }
    return latest;
  }

  /// Calls `visit(line)` in the file's order, for the tables whose names start with `prefix`.
  template <class Visit>
  void for_each(Visit visit, std::string_view prefix = {}) const {
    const auto end = prefix.empty() ? by_question_.end()
                                    : by_question_.lower_bound(std::string{prefix} + '\xFF');
    for (auto at = by_question_.lower_bound(prefix); at != end; ++at) {
      for (const line& each : at->second) visit(each);
    }
  }

 private:
  struct question_order {
    using is_transparent = void;
    bool operator()(const shared_record& a, const shared_record& b) const {
      return a->question() < b->question();
    }
    bool operator()(const shared_record& a, std::string_view name) const {
      return a->table.name < name;
    }
  };

  static bool covers(const record& higher, const record& lower) {
    if (higher.candidates.size() < lower.candidates.size()) return false;
    std::vector<const point*> known;
    known.reserve(higher.candidates.size());
    for (const candidate_record& each : higher.candidates) known.push_back(&each.candidate);
    const auto is_less = [](const point* a, const point* b) { return *a < *b; };
    std::sort(known.begin(), known.end(), is_less);
    return std::all_of(lower.candidates.begin(), lower.candidates.end(), [&](const auto& each) {
      return std::binary_search(known.begin(), known.end(), &each.candidate, is_less);
    });
  }

  std::map<shared_record, std::vector<line>, question_order> by_question_;  ///< highest rank first
};

}  // namespace blockfit::detail
