#pragma once

#include <array>
#include <blockfit/detail/records/table_id.hpp>
#include <blockfit/detail/space/work_shape.hpp>
#include <blockfit/detail/support/counts.hpp>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

// Tuning results as values. docs/formats.md describes each field.
namespace blockfit::detail {

/// The exponent of the nearest power of two, so that sizes around a round number share a class.
/// Zero has class -1.
constexpr int size_class(std::int64_t count) {
  return count == 0 ? -1 : floor_log2(count + count / 3);
}

constexpr std::int64_t middle_of(int size_class) {
  return size_class < 0 ? 0 : std::int64_t{1} << size_class;
}

/// A problem's x, y, z and row length. In batch-invariant work, x is 0.
using problem_size = std::array<std::int64_t, 4>;

/// Work whose sizes are close enough to share a choice.
struct work_class {
  work_kind kind = work_kind::elements;
  std::array<int, 4> sizes{};

  static work_class of(work_kind kind, const problem_size& size) {
    return {kind,
            {size_class(size[0]), size_class(size[1]), size_class(size[2]), size_class(size[3])}};
  }
  problem_size middle() const {
    return {middle_of(sizes[0]), middle_of(sizes[1]), middle_of(sizes[2]), middle_of(sizes[3])};
  }

  friend bool operator==(const work_class& a, const work_class& b) {
    return a.kind == b.kind && a.sizes == b.sizes;
  }
  friend bool operator!=(const work_class& a, const work_class& b) { return !(a == b); }
  friend bool operator<(const work_class& a, const work_class& b) {
    return a.kind != b.kind ? a.kind < b.kind : a.sizes < b.sizes;
  }
};

enum class record_kind {
  failed,  ///< the candidates failed a check
  passed,
  needed,  ///< a baked table must keep the candidates
  built,   ///< the candidates' resources, so that baking needs no binary

  timed,
};

/// Timings apply only to runs in the same mode.
enum class run_mode { ordinary, debug, blocking, tool };

/// How far a search got. At `finalists`, only the fastest few candidates still have to race.
enum class search_stage { unfinished, finalists, settled };

/// Flags for the work's options that affect which candidates fit or which is chosen.
enum work_rule_bit : unsigned {
  where_rule = 1,
  shared_rule = 2,
  cluster_rule = 4,
  cooperative_rule = 8,
  prefer_rule = 16,
  invariant_rule = 32,
};

/// The bits that decide what fits.
constexpr unsigned rules_of_fit = where_rule | shared_rule | cluster_rule | cooperative_rule;

/// A compiled candidate on one GPU.
struct candidate_build {
  extent threads;
  extent tile;
  std::int64_t rows_per_block = 0;
  std::int64_t dynamic_bytes = 0;
  std::int64_t registers = 0;
  std::int64_t static_bytes = 0;
  std::int64_t local_bytes = 0;
  std::int64_t max_threads = 0;
  std::int64_t blocks_per_sm = 0;
};

struct candidate_record {
  point candidate;
  std::int64_t ns = 0;  ///< 0 unless it was timed
};

/// One line of a tuning file: the times of some candidates on one problem, their resources, or a
/// verdict on them.
struct record {
  record_kind kind = record_kind::timed;
  table_id table;
  std::vector<candidate_record> candidates;  ///< if timed, the search's winner comes first
  std::int64_t date_ms = 0;                  ///< since 1970; 0 if unknown

  // The code that ran.
  std::string source;
  std::uint64_t code = 0;
  std::uint64_t binary = 0;  ///< a hash of all the device code that was checked; 0 if unknown
  bool is_baked = false;

  // Set only in `built` records.
  std::vector<candidate_build> builds;  ///< one for each candidate
  axis_values values;
  int threads_per_sm = 0;
  /// Set only by blockfit-tune, whose record combines all its builds: the attempt whose starting
  /// candidates worked.
  std::optional<int> start;

  std::string cause;  ///< why the candidates failed, if blockfit-tune found it

  // The problem. A verdict has at most its `work` and `rules`.
  std::string gpu;
  run_mode mode = run_mode::ordinary;
  std::string tag;
  std::optional<work_class> work;
  int dynamic_class = -1;
  std::uint64_t fits = 0;
  std::optional<problem_size> size;
  std::optional<unsigned> rules;
  unsigned tiled_sides = 0;  ///< a bit for each dimension that a custom grid divides into tiles

  // The search.
  point best;
  search_stage stage = search_stage::settled;
  int timed_count = 0;
  int searched_count = 0;
  /// Set only if each run times one candidate: the runs left to confirm each candidate's time.
  std::vector<int> rechecks;
  /// Set only by blockfit-tune: this many leading candidates have each passed a run alone.
  std::optional<int> verified_count;

  std::string unknown_fields;  ///< as they were written
  std::string damaged_line;    ///< the damaged line that a failure was read from; saved unchanged
  bool is_own = false;         ///< this process made the record

  bool is_verdict() const { return kind < record_kind::built; }
  bool is_settled() const { return stage == search_stage::settled; }
  bool is_invariant() const { return (rules.value_or(0) & invariant_rule) != 0; }

  /// Whether `best` is not the winner that was measured.
  bool is_edited() const { return !candidates.empty() && candidates.front().candidate != best; }

  /// Whether `best` is imposed, because it was edited or the record has no times.
  bool is_fixed() const { return candidates.empty() || is_edited(); }

  /// Whether the candidate is among the first `verified_count`.
  bool has_verified(const point& candidate) const {
    for (std::size_t at = 0;
         at < smaller(candidates.size(), static_cast<std::size_t>(verified_count.value_or(0)));
         ++at) {
      if (candidates[at].candidate == candidate) return true;
    }
    return false;
  }

  /// Whether all searched candidates are listed, so that a missing one did not fit.
  bool is_complete() const {
    return searched_count != 0 && candidates.size() >= static_cast<std::size_t>(searched_count);
  }

  /// Meaningful only for a timed record.
  work_class problem_class() const { return work.value_or(work_class{}); }
  problem_size timed_size() const { return size.value_or(problem_class().middle()); }

  /// The key by which records are merged. Records with equal keys answer the same question.
  auto question() const {
    return std::tie(table.name, kind, tag, gpu, mode, work, dynamic_class, code, fits,
                    table.signature, source, damaged_line);
  }

  /// Among records with the same `question()`, the higher rank takes precedence.
  auto rank() const {
    return std::tuple{stage, date_ms, kind == record_kind::timed && is_edited(), candidates.size()};
  }
};

/// Records never change, so sets share them.
using shared_record = std::shared_ptr<const record>;

/// Whether a later pass shows that the code was repaired. A pass on other work shows that only if
/// the table itself has changed, since a candidate can be wrong at only one size.
inline bool clears(const record& pass, const record& failure) {
  if (pass.date_ms <= failure.date_ms || !failure.damaged_line.empty()) return false;
  return pass.code != failure.code ||
         (failure.binary != 0 && pass.binary != failure.binary && pass.work == failure.work);
}

}  // namespace blockfit::detail
