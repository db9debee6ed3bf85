#pragma once

#include <blockfit/detail/declare/axes.hpp>
#include <blockfit/detail/declare/constant.hpp>
#include <cstddef>
#include <type_traits>
#include <utility>

// The product of a table's axes, and which of its points `such_that` allows. Nothing is
// instantiated for a point here.
namespace blockfit::detail {

/// What `such_that` returns. `Predicate` is void for a declaration without one.
template <class Predicate>
struct constraint {};

template <class Predicate>
constexpr role role_of<constraint<Predicate>> = role::constraint;

/// The index on one axis of a point of the axes' product. The last axis varies fastest.
template <class... Axes>
constexpr std::size_t position_on(std::size_t point, std::size_t axis) {
  const std::size_t counts[] = {Axes::count...};
  for (std::size_t later = sizeof...(Axes) - 1; later > axis; --later) point /= counts[later];
  return point % counts[axis];
}

/// A member's case as the predicate gets it.
template <class T, T Value>
constexpr T plain_case(std::integral_constant<T, Value>) {
  return Value;
}
template <class Type>
constexpr Type plain_case(Type type) {
  return type;
}

/// `Cases` are the constants of a family's member, and `Axes` are traits.
template <class Constraint, class Cases, class Positions, class... Axes>
struct space_with;

template <class Constraint, class Cases, class... Axes>
using space_of = space_with<Constraint, Cases, std::index_sequence_for<Axes...>, Axes...>;

template <class Predicate, class... Cases, std::size_t... Position, class... Axes>
struct BLOCKFIT_PER_LIBRARY
space_with<constraint<Predicate>, signature<Cases...>, std::index_sequence<Position...>, Axes...> {
  static constexpr std::size_t size = (Axes::count * ...);
  static constexpr bool is_constrained = !std::is_void_v<Predicate>;

  /// Whether the table has a row for every point, including those that are not compiled.
  static constexpr bool is_dense = !is_constrained && size <= most_compiled_points;

  template <std::size_t Axis>
  static constexpr std::size_t stride = ((Position > Axis ? Axes::count : 1) * ...);

  static constexpr bool allows([[maybe_unused]] std::size_t point) {
    if constexpr (is_constrained) {
      return stateless<Predicate>::make()(
          detail::plain_case(Cases{})...,
          static_cast<typename Axes::value_type>(
              Axes::numbers[point / stride<Position> % Axes::count])...);
    } else {
      return true;
    }
  }

  template <class Callable = Predicate>
  static constexpr bool takes_values =
      std::is_invocable_r_v<bool, const Callable&, decltype(detail::plain_case(Cases{}))...,
                            typename Axes::value_type...>;

  /// `is_described` and `is_skipped` both instantiate the point's kernel, if it has one.
  template <class Describe, std::size_t Point>
  static constexpr bool is_described = std::is_invocable_v<
      Describe&, Cases...,
      typename Axes::template constant<position_on<Axes...>(Point, Position)>...>;

  template <class Describe, std::size_t Point>
  static constexpr bool is_skipped = std::is_invocable_r_v<
      skipped_point, Describe&, Cases...,
      typename Axes::template constant<position_on<Axes...>(Point, Position)>...>;
};

// Compilers limit the steps of one constant evaluation, so points are tested a chunk at a time.
// Such evaluation is also slow, so the total is limited too.
constexpr std::size_t chunk_points = 256;
constexpr std::size_t most_scanned_points = 65'536;

template <class Space>
constexpr std::size_t chunk_count =
    (smaller(Space::size, most_scanned_points) + chunk_points - 1) / chunk_points;

struct allowed_chunk {
  std::size_t count = 0;
  std::size_t points[chunk_points] = {};
};

/// Walk 0 takes the points in order. Every other walk strides over the whole space.
template <class Space>
constexpr allowed_chunk scan_chunk(std::size_t walk, std::size_t chunk) {
  constexpr std::size_t prime = 2'654'435'761;  // above any size, so that no point repeats
  allowed_chunk found;
  const std::size_t end = smaller((chunk + 1) * chunk_points, Space::size);
  for (std::size_t step = chunk * chunk_points; step != end; ++step) {
    const std::size_t point = walk == 0 ? step : (step + walk * 104'729) * prime % Space::size;
    if (Space::allows(point)) found.points[found.count++] = point;
  }
  return found;
}

template <class Space, class = void>
constexpr bool is_constant_space = false;
template <class Space>
constexpr bool
    is_constant_space<Space, std::void_t<std::bool_constant<scan_chunk<Space>(0, 0).count == 0>>> =
        true;

/// Says in one sentence what is wrong with the predicate.
template <class Space, class Predicate>
constexpr bool check_constraint(constraint<Predicate>) {
  if constexpr (std::is_void_v<Predicate>) {
    return true;
  } else if constexpr (!is_stateless<Predicate>) {
    static_assert(sizeof(Space) == 0, "blockfit: such_that takes a lambda that captures nothing.");
    return false;
  } else if constexpr (!Space::template takes_values<>) {
    static_assert(sizeof(Space) == 0,
                  "blockfit: such_that's lambda must take one value for each switch and each "
                  "axis, and return bool.");
    return false;
  } else {
    static_assert(is_constant_space<Space>,
                  "blockfit: such_that's lambda must be able to run at compile time, for every "
                  "combination of values.");
    return is_constant_space<Space>;
  }
}

template <class Space, std::size_t Walk, std::size_t Chunk>
constexpr allowed_chunk allowed_in = scan_chunk<Space>(Walk, Chunk);

/// The number of allowed points, or any number above `Most` if there may be more than that.
template <class Space, std::size_t Most, std::size_t First = 0,
          std::size_t Chunks = chunk_count<Space>>
constexpr std::size_t count_allowed() {
  if constexpr (!Space::is_constrained || Space::size > most_scanned_points) {
    return Space::size;
  } else if constexpr (Chunks == 1) {
    return allowed_in<Space, 0, First>.count;
  } else if constexpr (constexpr std::size_t early =
                           count_allowed<Space, Most, First, Chunks / 2>();
                       early > Most) {
    return early;
  } else {
    return early + count_allowed<Space, Most - early, First + Chunks / 2, Chunks - Chunks / 2>();
  }
}

}  // namespace blockfit::detail
