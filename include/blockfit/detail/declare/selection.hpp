#pragma once

#include <blockfit/baked.hpp>
#include <blockfit/detail/declare/axes.hpp>
#include <blockfit/detail/space/table_source.hpp>
#include <cstddef>
#include <cstdint>
#include <type_traits>

// Which points of a table are instantiated: all of them, or those that a baked table has kept.
namespace blockfit::detail {

struct not_baked {};

template <class Part>
struct baked_part {
  using results = not_baked;
  static constexpr bool is_one = false;
};

template <class Results>
struct baked_part<baked_table<Results>> {
#ifdef BLOCKFIT_IGNORE_BAKED
  using results = not_baked;
#else
  using results = typename baked_table<Results>::results;
#endif
  static constexpr bool is_one = true;
};

/// Where a point of the axes' product lies on one of them. The last varies fastest.
template <class... Axes>
constexpr std::size_t position_on(std::size_t index, std::size_t axis) {
  const std::size_t counts[] = {Axes::count...};
  for (std::size_t later = sizeof...(Axes) - 1; later > axis; --later) index /= counts[later];
  return index % counts[axis];
}

template <class... Axes>
struct BLOCKFIT_PER_LIBRARY every_point {
  static constexpr std::size_t count = (Axes::count * ...);
  static constexpr std::size_t index_at(std::size_t place) { return place; }
  static constexpr const baked_outline* outline() { return nullptr; }
};

template <class Results>
constexpr std::size_t kept_rows = sizeof(Results::kept) / sizeof(Results::kept[0]);

/// The candidate of one kept row; SIZE_MAX if a value of it is on no axis.
template <class Results, class... Axes>
constexpr std::size_t index_of_row(std::size_t row) {
  const axis_points axes[] = {{Axes::numbers, Axes::count}...};
  std::size_t index = 0;
  std::size_t column = 0;
  for (const axis_points& axis : axes) {
    const std::int64_t value = Results::kept[row][++column];
    std::size_t position = 0;
    while (position < axis.count && axis.points[position] != value) ++position;
    if (position == axis.count) return SIZE_MAX;
    index = index * axis.count + position;
  }
  return index;
}

template <class Results>
constexpr std::size_t rows_of_member(std::size_t member) {
  std::size_t count = 0;
  for (std::size_t row = 0; row < kept_rows<Results>; ++row)
    count += static_cast<std::size_t>(Results::kept[row][0]) == member ? 1 : 0;
  return count;
}

template <class T, std::size_t Count>
struct constant_array {
  T items[Count];
};

/// Copied, because the header's own arrays would be shared between libraries, and keep them loaded.
template <class Results>
struct BLOCKFIT_PER_LIBRARY baked_choices {
  static constexpr std::size_t count = sizeof(Results::choices) / sizeof(baked_choice);

  static constexpr auto copy() {
    constant_array<baked_choice, count> all{};
    for (std::size_t each = 0; each < count; ++each) all.items[each] = Results::choices[each];
    return all;
  }

  static constexpr constant_array<baked_choice, count> all = copy();
};

template <class Results, std::size_t Member, class... Axes>
struct BLOCKFIT_PER_LIBRARY kept_points {
  static constexpr std::size_t count = rows_of_member<Results>(Member);

  static constexpr auto list_indices() {
    constant_array<std::size_t, kept_rows<Results>> all{};
    for (std::size_t row = 0; row < kept_rows<Results>; ++row)
      all.items[row] = static_cast<std::size_t>(Results::kept[row][0]) == Member
                           ? index_of_row<Results, Axes...>(row)
                           : SIZE_MAX;
    return all;
  }

  static constexpr constant_array<std::size_t, kept_rows<Results>> indices = list_indices();
  static constexpr baked_outline whole{baked_choices<Results>::all.items,
                                       baked_choices<Results>::count, indices.items};

  static constexpr std::size_t index_at(std::size_t place) {
    std::size_t row = 0;
    while (indices.items[row] == SIZE_MAX || place-- != 0) ++row;
    return indices.items[row];
  }

  static constexpr const baked_outline* outline() { return &whole; }
};

/// A member that the baked table does not know keeps all its points.
template <class Results, std::size_t Member, class... Axes>
constexpr auto select_points() {
  if constexpr (std::is_same_v<Results, not_baked>) {
    return every_point<Axes...>{};
  } else {
    return std::conditional_t<rows_of_member<Results>(Member) == 0, every_point<Axes...>,
                              kept_points<Results, Member, Axes...>>{};
  }
}

template <class Results, std::size_t Member, class... Axes>
using selection = decltype(select_points<Results, Member, Axes...>());

template <class Results, class... Axes>
constexpr bool has_every_value() {
  for (std::size_t row = 0; row < kept_rows<Results>; ++row) {
    if (index_of_row<Results, Axes...>(row) == SIZE_MAX) return false;
  }
  return true;
}

/// Says in one sentence why a baked table does not suit the declaration.
template <class Results, std::size_t Members, class... Axes>
constexpr bool check_baked() {
  if constexpr (std::is_same_v<Results, not_baked>) {
    return true;
  } else if constexpr (Results::version != 1) {
    static_assert(Results::version == 1,
                  "blockfit: the baked header is of a newer version; upgrade blockfit, or bake "
                  "again with this one.");
    return false;
  } else {
    constexpr bool has_axes = std::extent_v<decltype(Results::kept), 1> == 1 + sizeof...(Axes);
    static_assert(has_axes,
                  "blockfit: the baked header has another number of axes; tune with "
                  "-DBLOCKFIT_IGNORE_BAKED, and bake again.");
    constexpr bool has_members = static_cast<std::size_t>(Results::members) == Members;
    static_assert(has_members || !has_axes,
                  "blockfit: the baked header is for another number of members; tune with "
                  "-DBLOCKFIT_IGNORE_BAKED, and bake again.");
    if constexpr (has_axes && has_members) {
      static_assert(has_every_value<Results, Axes...>(),
                    "blockfit: the baked header keeps a value that is gone from its axis; tune "
                    "with -DBLOCKFIT_IGNORE_BAKED, and bake again.");
      return has_every_value<Results, Axes...>();
    } else {
      return false;
    }
  }
}

/// Only the first flaw gets its sentence.
template <class Results, std::size_t Members, class... Axes>
constexpr bool check_table() {
  if constexpr (check_axes<Axes...>()) {
    return check_baked<Results, Members, Axes...>();
  } else {
    return false;
  }
}

}  // namespace blockfit::detail
