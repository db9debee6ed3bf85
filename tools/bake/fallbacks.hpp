#pragma once

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "chart.hpp"

// Finds the fallbacks: candidates that are kept so that baking does not turn a launch that works
// with the whole table into an error.
namespace bake {

/// A requirement that at least one of `options` be kept.
struct need {
  const char* reason;
  index_list options;
};

/// A candidate that a chart may keep.
struct fallback : detail::candidate_profile {
  std::size_t number;
};

using fallback_list = std::vector<fallback>;

/// A need whose options are the candidates with the highest `measure`.
template <class Measure>
need need_highest(const char* reason, const fallback_list& all, Measure measure) {
  auto highest = measure(all.front());
  for (const fallback& each : all) highest = std::max(highest, measure(each));
  need found{reason, {}};
  for (const fallback& each : all) {
    if (measure(each) == highest) found.options.push_back(each.number);
  }
  return found;
}

/// Ranks a candidate by how likely it is to fit another GPU. Every GPU gives a block 48 KB, and 255
/// registers to each of 256 threads. Code for another architecture may use more registers, unless
/// launch bounds limit them.
inline std::pair<std::int64_t, bool> portability_of(const fallback& each) {
  constexpr std::int64_t common_bytes = std::int64_t{48} * 1024;
  const bool has_registers = each.threads <= 256 ||
                             2 * each.resources.registers * each.threads <= 65'536 ||
                             each.resources.max_threads == each.threads;
  return {-std::max(each.static_bytes() + each.dynamic_bytes, common_bytes), has_registers};
}

/// Highest for the smallest axis values, which divide the most sizes. The block size is ignored.
inline double smallness_of(const fallback& each) {
  double sum = 0;
  for (std::size_t axis = 1; axis <= each.spec->value_count; ++axis)
    sum += std::log1p(std::abs(static_cast<double>(each.spec->point_on(axis))));
  return -sum;
}

/// The condition of a `where` is not recorded, so this keeps fallbacks for the usual conditions:
/// - An axis value must divide the size. Each value that no smaller one divides is needed.
/// - One value of a two-valued axis is allowed only for some sizes. Both values are needed.
/// - One tile must span the size, which is assumed if candidates were ruled out at a tuned size. An
///   axis then needs its value of 1 together with the longest tile.
inline void add_where_needs(const chart& served, const fallback_list& all,
                            std::vector<need>& needs) {
  const char* reason = "for odd sizes under a where";
  const bool rules_some_out =
      std::any_of(served.samples.begin(), served.samples.end(), [&](const sample& each) {
        return each.problem != nullptr &&
               static_cast<std::size_t>(each.problem->searched_count) < all.size();
      });
  for (std::size_t axis = 0; axis <= all.front().spec->value_count; ++axis) {
    std::set<std::int64_t> values;
    for (const fallback& each : all) values.insert(each.spec->point_on(axis));
    const bool has_two_values = axis != 0 && values.size() == 2;
    for (const std::int64_t value : values) {
      const auto divides = [&](std::int64_t less) { return less > 0 && value % less == 0; };
      if (!has_two_values && std::any_of(values.begin(), values.find(value), divides)) continue;
      needs.push_back(need_highest(reason, all, [&](const fallback& each) {
        return std::tuple{each.spec->point_on(axis) == value, smallness_of(each),
                          -each.spec->block_size};
      }));
    }
    if (!rules_some_out || values.count(1) == 0 || *values.rbegin() == 1) continue;
    needs.push_back(need_highest(reason, all, [&](const fallback& each) {
      return std::pair{each.spec->point_on(axis) == 1, each.spec->tile.x};
    }));
  }
}

/// Adds the fallbacks that a chart needs. The chart's source must have a profile.
inline void add_needs(const chart& served, std::vector<need>& needs) {
  const bool is_rows = contains(served.work, "rows");
  const bool has_where = (served.rules & detail::where_rule) != 0;
  fallback_list all;
  for (const detail::candidate_profile* each : served.source->profile()->runnable()) {
    const std::size_t number = served.numbers[each->spec->index];
    if (number != SIZE_MAX && (is_rows || each->spec->rows_per_block == 0))
      all.push_back({*each, number});
  }
  if (all.empty()) return;
  needs.push_back(need_highest("for a GPU with fewer resources", all, portability_of));
  if (has_where) add_where_needs(served, all, needs);
  if (is_rows || served.work == "grid_stride") return;

  // A grid has at most 65,535 blocks in y and z, and a tall size may also be odd.
  for (const auto side : {&blockfit::extent::y, &blockfit::extent::z}) {
    const auto height_of = [&](const fallback& each) {
      return std::pair{each.spec->tile.*side, has_where ? smallness_of(each) : 0};
    };
    const char* reason = side == &blockfit::extent::y ? "for a taller grid" : "for a deeper grid";
    needs.push_back(need_highest(reason, all, height_of));
  }
}

}  // namespace bake
