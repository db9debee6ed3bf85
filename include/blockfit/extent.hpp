#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <vector_types.h>

#include <blockfit/detail/support/counts.hpp>
#include <cstdint>
#include <type_traits>

namespace blockfit {

/// A size in up to three dimensions, in 64-bit counts, constructed from numbers of any arithmetic
/// type or from a `dim3`. A number of 2^62 or more becomes 2^62, which planning refuses.
///
///     blockfit::rows(blockfit::extent{heads, batch}, length)
struct extent {
  std::int64_t x = 1;
  std::int64_t y = 1;
  std::int64_t z = 1;

  constexpr extent() = default;
  constexpr extent(detail::amount width, detail::amount height = 1, detail::amount depth = 1)
      : x{width.value}, y{height.value}, z{depth.value} {}
  template <class Dim3, std::enable_if_t<std::is_same_v<Dim3, dim3>, int> = 0>
  constexpr extent(Dim3 size) : x{size.x}, y{size.y}, z{size.z} {}

  /// x × y × z, or 2^62 if that is larger.
  constexpr std::int64_t volume() const {
    return detail::saturating_product(detail::saturating_product(x, y), z);
  }

  friend constexpr bool operator==(const extent& a, const extent& b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
  }
  friend constexpr bool operator!=(const extent& a, const extent& b) { return !(a == b); }
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
