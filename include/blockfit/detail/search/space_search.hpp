#pragma once

#include <algorithm>
#include <blockfit/detail/search/standings.hpp>
#include <cstddef>
#include <vector>

namespace blockfit::detail {

/// The points of the axes' product that a declaration allows.
struct point_space {
  axis_lengths lengths;
  std::vector<bool> is_allowed;  ///< by point
};

/// A point that was compiled.
struct tried_point {
  std::size_t point;
  double ns;  ///< 0 if it did not build, did not fit or failed
};

/// A search of a space that is too large to compile. Each batch of points takes a build.
struct space_search {
  static constexpr std::size_t usual_batch = 24;

  const point_space& space;
  std::vector<tried_point> tried;  ///< in the order of their tries
  /// Those that did best on like problems, the likeliest first. They may not be allowed.
  std::vector<std::size_t> favourites{};

  /// Up to `most` allowed points that are neither tried nor `excluded`, the most promising first.
  std::vector<std::size_t> ask(std::size_t most, const std::vector<std::size_t>& excluded) const {
    standings known{{}, {space.lengths}, {}};
    for (std::size_t point = 0; point < space.is_allowed.size(); ++point) {
      if (space.is_allowed[point] && std::count(excluded.begin(), excluded.end(), point) == 0)
        known.entrants.push_back({point});
    }
    for (const tried_point& each : tried)
      known.times.push_back({each.point, each.ns != 0 ? each.ns : 1e9});
    return known.untried(most, SIZE_MAX);
  }

  /// Whether another batch is likely to pay.
  bool is_promising() const { return tried.size() < 150; }
};

}  // namespace blockfit::detail
