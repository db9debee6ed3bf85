#pragma once

#include <algorithm>
#include <blockfit/detail/records/record.hpp>
#include <blockfit/detail/support/extents.hpp>
#include <cmath>
#include <vector>

// Infers what a work's callables do from the candidates that fit. Baking cannot call them, so the
// records store these inferences.
namespace blockfit::detail {

struct fitting_candidate {
  const candidate_spec* spec;
  extent grid;
  std::int64_t shared_bytes;
};

using fitting_candidates = std::vector<fitting_candidate>;

template <class Measure>
const fitting_candidate& least_by(const fitting_candidates& fitting, Measure measure) {
  return *std::min_element(fitting.begin(), fitting.end(),
                           [&](const auto& a, const auto& b) { return measure(a) < measure(b); });
}

/// The candidates most likely to fit larger work under the same rules.
inline std::vector<std::size_t> fallbacks_for(const fitting_candidates& fitting, unsigned rules) {
  std::vector<std::size_t> indices;
  const auto smallness = [](const fitting_candidate& each) {
    return std::pair{-each.spec->tile.x, -each.spec->tile.volume()};
  };
  if ((rules & rules_of_fit & ~shared_rule) != 0)
    indices.push_back(least_by(fitting, smallness).spec->index);
  const fitting_candidate& leanest =
      least_by(fitting, [](const auto& each) { return each.shared_bytes; });
  const auto needs_more = [&](const auto& each) {
    return each.shared_bytes > leanest.shared_bytes;
  };
  if ((rules & shared_rule) != 0 &&
      (fitting.size() == 1 || std::any_of(fitting.begin(), fitting.end(), needs_more)))
    indices.push_back(leanest.spec->index);
  return indices;
}

/// A custom grid with no given size takes, in each dimension, the least that any candidate's grid
/// covers. Adds the candidates that decide this, without which a baked table would see another
/// size.
inline void add_least_covering(const fitting_candidates& fitting,
                               std::vector<std::size_t>& deciding) {
  for (const auto part : {&extent::x, &extent::y, &extent::z}) {
    const auto covered = [&](const fitting_candidate& each) {
      return saturating_product(each.grid.*part, each.spec->tile.*part);
    };
    const fitting_candidate& least = least_by(
        fitting, [&](const auto& each) { return std::pair{covered(each), each.spec->tile.*part}; });
    const auto covers_more = [&](const auto& each) {
      return size_class(covered(each)) != size_class(covered(least));
    };
    if (std::any_of(fitting.begin(), fitting.end(), covers_more))
      deciding.push_back(least.spec->index);
  }
}

/// A bit mask of the dimensions whose tiling explains every candidate's custom grid, as x and y do
/// for a matrix product with `size(width, height, depth)`. It is 0 if none do.
inline unsigned tiled_sides_of(const fitting_candidates& fitting, const problem_size& size) {
  constexpr double tolerance = 0.25;
  for (const unsigned sides : {7U, 3U, 5U, 6U, 1U, 2U, 4U}) {
    const auto is_explained = [&](const fitting_candidate& each) {
      const auto blocks = [&](unsigned side, std::int64_t tile) {
        return (sides >> side & 1) != 0 ? static_cast<double>(ceil_div(size[side], tile)) : 1.0;
      };
      const extent& tile = each.spec->tile;
      const double all = blocks(0, tile.x) * blocks(1, tile.y) * blocks(2, tile.z);
      return std::abs(static_cast<double>(each.grid.volume()) - all) <= tolerance * all;
    };
    if (std::all_of(fitting.begin(), fitting.end(), is_explained)) return sides;
  }
  return 0;
}

}  // namespace blockfit::detail
