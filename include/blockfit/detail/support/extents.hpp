#pragma once

#include <blockfit/extent.hpp>

namespace blockfit::detail {

constexpr std::int64_t shortest_side(const extent& size) {
  return smaller(size.x, smaller(size.y, size.z));
}

constexpr bool fits_within(const extent& size, const extent& limit) {
  return size.x <= limit.x && size.y <= limit.y && size.z <= limit.z;
}

/// For an extent already checked against the grid or block limits.
constexpr dim3 to_dim3(const extent& size) {
  return {static_cast<unsigned>(size.x), static_cast<unsigned>(size.y),
          static_cast<unsigned>(size.z)};
}

}  // namespace blockfit::detail
