#pragma once

#include <blockfit/detail/search/landscape.hpp>
#include <cstddef>
#include <vector>

namespace blockfit::detail {

/// The points of the axes' product that a declaration allows.
struct point_space {
  axis_lengths lengths;
  std::vector<bool> is_allowed;  ///< by point

  bool allows(std::size_t point) const { return point < is_allowed.size() && is_allowed[point]; }
};

/// One axis of a product. It reads and changes a point's position along that axis.
struct point_axis {
  std::size_t length;
  std::size_t stride;

  std::size_t position(std::size_t point) const { return point / stride % length; }
  std::size_t moved(std::size_t point, std::size_t to) const {
    return point - position(point) * stride + to * stride;
  }
};

/// The axes that have more than one value, the last axis first.
inline std::vector<point_axis> varying_axes(const axis_lengths& lengths) {
  std::vector<point_axis> axes;
  std::size_t stride = 1;
  for (auto length = lengths.rbegin(); length != lengths.rend(); stride *= *length++) {
    if (*length > 1) axes.push_back({*length, stride});
  }
  return axes;
}

}  // namespace blockfit::detail
