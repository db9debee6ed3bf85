#pragma once

#include <blockfit/detail/declare/axes.hpp>
#include <blockfit/detail/space/table_source.hpp>
#include <cstddef>

// Which points of a table are instantiated: all of them, unless <blockfit/baked.hpp> says
// otherwise.
namespace blockfit::detail {

template <class... Parameters>
struct signature {};

/// The switches of a plain kernel, which is the one member of its family.
struct no_switches {
  static constexpr std::size_t switch_count = 0;
  static constexpr std::size_t member_count = 1;

  template <std::size_t Member>
  using constants = signature<>;
};

/// Where a point of the axes' product lies on one of them. The last varies fastest.
template <class... Axes>
constexpr std::size_t position_on(std::size_t index, std::size_t axis) {
  const std::size_t counts[] = {Axes::count...};
  for (std::size_t later = sizeof...(Axes) - 1; later > axis; --later) index /= counts[later];
  return index % counts[axis];
}

using state_finder = const kernel_state* (*)(const table_labels&);

template <class... Axes>
struct BLOCKFIT_PER_LIBRARY every_point {
  static constexpr std::size_t count = (Axes::count * ...);
  static constexpr std::size_t index_at(std::size_t place) { return place; }
  static constexpr const baked_outline* outline() { return nullptr; }

  /// What the handle of a constant with these labels calls on its first use.
  static constexpr state_finder finder(const table_labels&, state_finder usual) { return usual; }
};

struct not_baked {
  template <std::size_t Members, class... Axes>
  static constexpr bool check() {
    return true;
  }

  template <class Describe, class Product, std::size_t Member, class... Axes>
  using selection = every_point<Axes...>;
};

/// Whether an argument of a declaration is a baked table, and what it does to the points.
template <class Part>
struct baked_part {
  using pruning = not_baked;
  static constexpr bool is_one = false;
};

/// Only the first flaw gets its sentence.
template <class Baked, std::size_t Members, class... Axes>
constexpr bool check_table() {
  if constexpr (check_axes<Axes...>()) {
    return Baked::template check<Members, Axes...>();
  } else {
    return false;
  }
}

}  // namespace blockfit::detail
