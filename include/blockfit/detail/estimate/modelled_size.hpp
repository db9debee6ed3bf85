#pragma once

#include <blockfit/detail/planner/choose.hpp>
#include <blockfit/detail/records/record.hpp>
#include <cmath>
#include <vector>

// The model's view of a problem of which only the records' facts are known.
namespace blockfit::detail {

/// As a baked table has a size. For rows: the count, then the length.
using size_sides = std::array<std::int64_t, 3>;

/// The sum over the sides, in powers of two.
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

/// For each candidate, the logarithm of the model's time; NaN where it does not fit. With no
/// `profile`, or a custom grid that is not made of tiles, the model knows nothing, and all are
/// equal.
inline std::vector<double> modelled_times(const table_profile* profile, std::size_t count,
                                          const sized_work& asked) {
  constexpr double launch_ns = 1500;  // which the model leaves out, as it is the same for all
  work_data work;
  work.shape = asked.shape();
  if (profile == nullptr || (asked.kind == work_kind::custom && asked.tiled_sides == 0) ||
      flaw_of(work.shape) != nullptr)
    return std::vector<double>(count, std::log(launch_ns));
  std::vector<double> times(count, NAN);
  const planning_input input = for_any_count({*profile, work});
  const work_size size = size_of(input);
  for (const candidate_profile* candidate : profile->runnable()) {
    const fit found = assess(input, *candidate);
    if (found.has_request && found.resident.blocks != 0 && found.blocked_by != obstacle::grid_limit)
      times[candidate->spec->index] =
          std::log(launch_ns + model_ns(input, *candidate, size, found));
  }
  return times;
}

}  // namespace blockfit::detail
