#pragma once

#include <blockfit/detail/declare/parts.hpp>
#include <blockfit/detail/hardware/limits.hpp>
#include <blockfit/detail/space/labels.hpp>
#include <blockfit/detail/space/table_source.hpp>
#include <blockfit/detail/support/compiler.hpp>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace blockfit::detail {

template <auto... Points>
struct block_axis {};

template <auto... Points>
struct named_axis {
  const char* name;
};

template <auto... Points>
struct value_axis {
  constexpr named_axis<Points...> named(const char* name) const {
    return {name != nullptr ? name : ""};
  }
};

template <auto... Points>
constexpr role role_of<block_axis<Points...>> = role::blocks;
template <auto... Points>
constexpr role role_of<value_axis<Points...>> = role::values;
template <auto... Points>
constexpr role role_of<named_axis<Points...>> = role::values;

template <class T>
constexpr bool is_axis_type = std::is_integral_v<T> || std::is_enum_v<T>;

template <class T>
constexpr std::int64_t axis_number(T point) {
  if constexpr (is_axis_type<T>) {
    return static_cast<std::int64_t>(point);
  } else {
    return 0;
  }
}

template <std::size_t Count>
constexpr bool all_of(const bool (&facts)[Count]) {
  for (const bool fact : facts) {
    if (!fact) return false;
  }
  return true;
}

/// An axis's values, both as numbers and as the constants that `describe` receives.
template <class T, auto... Points>
struct BLOCKFIT_PER_LIBRARY axis_of {
  using value_type = T;
  static constexpr bool is_named = false;
  static constexpr std::size_t count = sizeof...(Points);
  // Clang 14 cannot read a template's constant array unless its bound is written.
  static constexpr std::int64_t numbers[count + 1] = {detail::axis_number(Points)..., 0};

  template <std::size_t Index>
  using constant = std::integral_constant<T, static_cast<T>(numbers[Index])>;

  static constexpr bool within(std::int64_t low, std::int64_t high) {
    for (std::size_t i = 0; i < count; ++i) {
      if (numbers[i] < low || numbers[i] > high) return false;
    }
    return true;
  }

  /// Uses a hash set, because comparing all pairs of a long axis exceeds constexpr step limits.
  static constexpr bool distinct() {
    constexpr std::size_t slots = 2 * count + 1;
    std::size_t holder[slots] = {};
    for (std::size_t i = 0; i < count; ++i) {
      std::size_t slot = static_cast<std::uint64_t>(numbers[i]) % slots;
      for (; holder[slot] != 0; slot = (slot + 1) % slots) {
        if (numbers[holder[slot] - 1] == numbers[i]) return false;
      }
      holder[slot] = i + 1;
    }
    return true;
  }
};

template <class NotAnAxis>
struct BLOCKFIT_PER_LIBRARY axis_traits : axis_of<int> {
  static constexpr bool well_typed = true;
};

template <auto... Points>
struct axis_traits<block_axis<Points...>> : axis_of<int, Points...> {
  static constexpr bool well_typed = all_of({true, std::is_integral_v<decltype(Points)>...});
};

template <auto First, auto... Rest>
struct axis_traits<value_axis<First, Rest...>> : axis_of<decltype(First), First, Rest...> {
  static constexpr bool well_typed =
      all_of({is_axis_type<decltype(First)>, std::is_same_v<decltype(First), decltype(Rest)>...});
};

template <auto... Points>
struct axis_traits<named_axis<Points...>> : axis_traits<value_axis<Points...>> {
  static constexpr bool is_named = true;
};

/// The names of the `values` axes among a declaration's arguments.
template <class... Parts>
constexpr table_labels labels_of([[maybe_unused]] const Parts&... parts) {
  table_labels labels;
  std::size_t axis = 0;
  [[maybe_unused]] const auto note = [&]([[maybe_unused]] const auto& part) {
    using type = std::decay_t<decltype(part)>;
    if constexpr (axis_traits<type>::is_named) labels.axis_names[axis] = part.name;
    if constexpr (role_of<type> == role::values) ++axis;
  };
  (note(parts), ...);
  return labels;
}

template <class... Values>
constexpr bool has_room_for_names() {
  const bool is_named[] = {Values::is_named..., false};
  std::size_t axis = 0;
  for (const bool has_name : is_named) {
    if (axis++ >= most_named_axes && has_name) return false;
  }
  return true;
}

/// Reports any mistake in the axes in one sentence, before Hana can fail on it.
template <class Blocks, class... Values>
constexpr bool check_axes() {
  constexpr bool filled = Blocks::count > 0 && ((Values::count > 0) && ...);
  static_assert(Blocks::count > 0, "blockfit: block_sizes<> needs at least one size.");
  static_assert(((Values::count > 0) && ...), "blockfit: values<> needs at least one value.");

  constexpr bool typed = Blocks::well_typed && (Values::well_typed && ...);
  static_assert(typed, "blockfit: an axis holds integers, or values of one integer or enum type.");

  constexpr bool in_range = !typed || Blocks::within(1, max_block_threads);
  static_assert(in_range, "blockfit: a block size must be from 1 to 1024 threads.");

  constexpr bool distinct = !typed || (Blocks::distinct() && (Values::distinct() && ...));
  static_assert(distinct, "blockfit: an axis lists the same value twice; remove the duplicate.");

  constexpr bool small = (static_cast<double>(Blocks::count) * ... *
                          static_cast<double>(Values::count)) <= most_space_points &&
                         ((Values::count <= most_compiled_points) && ...);
  static_assert(small,
                "blockfit: the axes make more than 2^30 points, or one has more than 4096 "
                "values; shorten them.");
  static_assert(has_room_for_names<Values...>(),
                "blockfit: only the first eight values<> axes can have names.");
  return has_room_for_names<Values...>() && filled && typed && in_range && distinct && small;
}

}  // namespace blockfit::detail
