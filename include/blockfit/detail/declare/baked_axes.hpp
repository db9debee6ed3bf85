#pragma once

#include <blockfit/detail/declare/case_names.hpp>
#include <blockfit/detail/space/baked_source.hpp>
#include <cstddef>
#include <cstdint>

// Matches a baked header's axes to the declared ones. The declared names are run-time values, so
// the order is guessed from the axes' values, and `is_misnamed` checks it later.
namespace blockfit::detail {

/// Whether "1,2,-4" lists the axis's values, in any order.
constexpr bool lists_exactly(const char* values, const axis_points& axis) {
  std::size_t count = 0;
  for (bool has_more = *values != '\0'; has_more; has_more = skip_text(values, ",")) {
    if (position_of(axis, static_cast<std::int64_t>(read_integer(values)), count++) == axis.count)
      return false;
  }
  return count == axis.count;
}

template <std::size_t Count>
struct axis_order {
  std::size_t columns[Count] = {};  ///< for each declared axis, its index in the header
  const char* names[Count] = {};    ///< for each declared axis, its name in the header
  bool moves_unnamed = false;       ///< an unnamed axis moved, which no name can confirm
};

template <class Results, class... Axes>
constexpr auto order_axes() {
  constexpr std::size_t count = sizeof...(Axes);
  axis_order<count> order;
  for (std::size_t axis = 0; axis < count; ++axis) order.columns[axis] = axis;
  if constexpr (Results::version != 1) {
    const axis_points axes[] = {{Axes::numbers, Axes::count}...};
    const bool is_named[] = {Axes::is_named...};
    const auto suits = [&](std::size_t column, std::size_t axis) {
      return lists_exactly(Results::axes[column].values, axes[axis]);
    };
    for (std::size_t axis = 1; axis < count; ++axis) {
      for (std::size_t other = 1; other < count && !suits(order.columns[axis], axis); ++other) {
        const std::size_t column = order.columns[other];
        if (suits(column, other) || !suits(column, axis)) continue;
        order.columns[other] = order.columns[axis];
        order.columns[axis] = column;
      }
    }
    for (std::size_t axis = 0; axis < count; ++axis) {
      order.names[axis] = Results::axes[order.columns[axis]].name;
      if (order.columns[axis] != axis && (!is_named[axis] || *order.names[axis] == '\0'))
        order.moves_unnamed = true;
    }
  }
  return order;
}

template <class Results, class... Axes>
struct BLOCKFIT_PER_LIBRARY baked_axes {
  static constexpr axis_order<sizeof...(Axes)> order = order_axes<Results, Axes...>();

  /// The point of one kept row, or SIZE_MAX if one of its values is not on the declared axis.
  static constexpr std::size_t point_of_row(std::size_t row) {
    const axis_points axes[] = {{Axes::numbers, Axes::count}...};
    std::size_t point = 0;
    for (std::size_t axis = 0; axis < sizeof...(Axes); ++axis) {
      const std::size_t position =
          position_of(axes[axis], Results::kept[row][1 + order.columns[axis]]);
      if (position == axes[axis].count) return SIZE_MAX;
      point = point * axes[axis].count + position;
    }
    return point;
  }

  static constexpr bool has_misnamed(const table_labels& labels) {
    const bool is_named[] = {Axes::is_named...};
    for (std::size_t axis = 1; axis < sizeof...(Axes); ++axis) {
      if (is_named[axis] &&
          is_misnamed({order.names, sizeof...(Axes)}, axis, labels.axis_names[axis - 1]))
        return true;
    }
    return false;
  }
};

}  // namespace blockfit::detail
