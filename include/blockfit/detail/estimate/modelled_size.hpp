#pragma once

#include <blockfit/detail/planner/choose.hpp>
#include <blockfit/detail/records/record.hpp>
#include <cmath>
#include <vector>

// The model's view of a problem of which only the records' facts are known.
namespace blockfit::detail {

/// A size in the form that a baked table uses. For rows: the row count, then the row length.
using size_sides = std::array<std::int64_t, 3>;

/// The sum over the dimensions, in powers of two.
inline double distance_between(const size_sides& a, const size_sides& b) {
  double ratio = 1;
  for (std::size_t side = 0; side < a.size(); ++side)
    ratio *= static_cast<double>(larger(a[side], b[side])) /
             static_cast<double>(smaller(a[side], b[side]));
  return std::log2(ratio);
}

/// A size, and what else a record says of its work.
struct sized_work {
  work_kind kind = work_kind::elements;
  problem_size size{};
  bool is_invariant = false;
  unsigned tiled_sides = 0;
  int dynamic_class = -1;

  static sized_work of(const record& facts) {
    return {facts.problem_class().kind, facts.timed_size(), facts.is_invariant(), facts.tiled_sides,
            facts.dynamic_class};
  }

  size_sides sides() const {
    const auto side = [&](std::size_t place) { return larger<std::int64_t>(size[place], 1); };
    if (kind != work_kind::rows) return {side(0), side(1), side(2)};
    return {extent{side(0), side(1), side(2)}.volume(), side(3), 1};
  }

  sized_work with_sides(const size_sides& given) const {
    sized_work other = *this;
    other.size = kind == work_kind::rows ? problem_size{given[0], 1, 1, given[1]}
                                         : problem_size{given[0], given[1], given[2], 0};
    return other;
  }

  bool is_modelled() const { return kind != work_kind::custom || tiled_sides != 0; }

  /// Plain work. A custom grid's callable is gone, so `elements` over its tiled sides stand in.
  work_shape shape() const {
    work_shape plain;
    const auto side = [&](std::size_t place) {
      const bool counts = kind != work_kind::custom || (tiled_sides >> place & 1) != 0;
      return counts ? larger<std::int64_t>(size[place], 1) : 1;
    };
    plain.kind = kind != work_kind::custom ? kind : work_kind::elements;
    plain.modifiers = is_invariant ? is_batch_invariant : 0;
    plain.count = {side(0), side(1), side(2)};
    plain.row_length = size[3];
    return plain;
  }
};

/// The model's time; NaN if the candidate does not fit. The input is plain.
inline double modelled_ns(const planning_input& input, const candidate_profile& candidate) {
  constexpr double least_ns = 300;
  const fit found = assess(input, candidate);
  const bool fits =
      found.has_request && found.resident.blocks != 0 && found.blocked_by != obstacle::grid_limit;
  return fits ? least_ns + model_ns(input, candidate, model_of(input), found) : double{NAN};
}

/// The logarithm of `modelled_ns` for each candidate. With no `profile`, or a custom grid that is
/// not made of tiles, the model knows nothing, and all are equal.
inline std::vector<double> modelled_times(const table_profile* profile, std::size_t count,
                                          const sized_work& asked) {
  work_data work;
  work.shape = asked.shape();
  const bool is_known = profile != nullptr && asked.is_modelled() && flaw_of(work.shape) == nullptr;
  std::vector<double> times(count, is_known ? NAN : 0);
  if (!is_known) return times;
  for (const candidate_profile* each : profile->runnable())
    times[each->spec->index] = std::log(modelled_ns(for_any_count({*profile, work}), *each));
  return times;
}

}  // namespace blockfit::detail
