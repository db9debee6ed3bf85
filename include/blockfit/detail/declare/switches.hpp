#pragma once

#include <blockfit/detail/declare/axes.hpp>
#include <blockfit/detail/declare/options.hpp>
#include <blockfit/detail/space/labels.hpp>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

// One switch of a family: its cases, the constants that stand for them, and what may select one.
namespace blockfit::detail {

template <class T>
struct type_constant {
  using type = T;
};

template <class... Types>
struct type_switch {};

template <auto... Cases>
struct case_switch {};

template <auto... Bounds>
struct bound_switch {};

template <class... Types>
constexpr role role_of<type_switch<Types...>> = role::a_switch;
template <auto... Cases>
constexpr role role_of<case_switch<Cases...>> = role::a_switch;
template <auto... Bounds>
constexpr role role_of<bound_switch<Bounds...>> = role::a_switch;

/// A string that contains the type's name, even without RTTI.
template <class T>
constexpr const char* function_name_with() {
  return __PRETTY_FUNCTION__;
}

template <auto Value>
constexpr const char* function_name_at() {
  return __PRETTY_FUNCTION__;
}

/// Stands for a position that is known only at run time.
constexpr std::size_t any_position = SIZE_MAX;

template <class Switch>
struct BLOCKFIT_PER_LIBRARY switch_traits;

template <class Positions, class... Types>
struct BLOCKFIT_PER_LIBRARY type_cases;

template <std::size_t... Position, class... Types>
struct BLOCKFIT_PER_LIBRARY type_cases<std::index_sequence<Position...>, Types...> {
  static constexpr switch_kind kind = switch_kind::types;
  static constexpr std::size_t count = sizeof...(Types);
  static constexpr bool well_typed = true;
  static constexpr std::int64_t numbers[] = {Position..., 0};
  static constexpr switch_outline::name_function names[] = {function_name_with<Types>..., nullptr};

  static constexpr bool distinct() { return ((times_among<Types, Types...> == 1) && ...); }
  static constexpr switch_outline outline() { return {kind, count, numbers, false, names}; }

  template <std::size_t Index>
  using constant = type_constant<type_at<Index, Types...>>;

  /// The position that an argument of type `Given` selects. It is `count` for a `type<T>` that is
  /// not a case, and for any other type that is not a number.
  template <class Given>
  static constexpr std::size_t fixed_position() {
    const bool matches[] = {std::is_same_v<Given, type_constant<Types>>..., true};
    std::size_t position = 0;
    while (!matches[position]) ++position;
    return position == count && is_axis_type<Given> ? any_position : position;
  }
};

template <class... Types>
struct BLOCKFIT_PER_LIBRARY
switch_traits<type_switch<Types...>> : type_cases<std::index_sequence_for<Types...>, Types...> {};

template <switch_kind Kind, auto... Cases>
struct BLOCKFIT_PER_LIBRARY number_cases : axis_traits<value_axis<Cases...>> {
  using cases = axis_traits<value_axis<Cases...>>;
  using case_type = typename cases::template constant<0>::value_type;
  static constexpr switch_kind kind = Kind == switch_kind::bounds       ? Kind
                                      : std::is_enum_v<case_type>       ? switch_kind::enums
                                      : std::is_same_v<case_type, bool> ? switch_kind::bools
                                                                        : Kind;
  static constexpr switch_outline::name_function names[] = {
      (std::is_enum_v<case_type> ? &function_name_at<Cases> : nullptr)..., nullptr};
  static constexpr bool well_typed =
      cases::well_typed && (Kind != switch_kind::bounds || std::is_integral_v<case_type>);

  static constexpr switch_outline outline() {
    return {kind, cases::count, cases::numbers, std::is_unsigned_v<case_type>, names};
  }

  /// An enum switch accepts only its own type. An integer switch accepts anything that converts to
  /// an integer, except floating point.
  template <class Given>
  static constexpr std::size_t fixed_position() {
    const bool is_number =
        std::is_convertible_v<Given, std::int64_t> && !std::is_floating_point_v<Given>;
    return (std::is_enum_v<case_type> ? std::is_convertible_v<Given, case_type> : is_number)
               ? any_position
               : cases::count;
  }
};

template <auto... Cases>
struct BLOCKFIT_PER_LIBRARY
switch_traits<case_switch<Cases...>> : number_cases<switch_kind::numbers, Cases...> {};

template <auto... Bounds>
struct BLOCKFIT_PER_LIBRARY
switch_traits<bound_switch<Bounds...>> : number_cases<switch_kind::bounds, Bounds...> {};

/// Says in one sentence what is wrong with the switches.
template <class... Switches>
constexpr bool check_switches(signature<Switches...>) {
  constexpr bool filled = ((switch_traits<Switches>::count > 0) && ...);
  static_assert(filled, "blockfit: a switch needs at least one case.");
  constexpr bool typed = (switch_traits<Switches>::well_typed && ...);
  static_assert(typed,
                "blockfit: cases<> holds bools, integers or enums of one type, and up_to<> "
                "integers of one type.");
  constexpr bool distinct = !typed || (switch_traits<Switches>::distinct() && ...);
  static_assert(distinct, "blockfit: a switch lists the same case twice; remove the duplicate.");
  constexpr bool few = (1.0 * ... * static_cast<double>(switch_traits<Switches>::count)) <= 1024;
  static_assert(few, "blockfit: the switches make more than 1024 members; shorten them.");
  return filled && typed && distinct && few;
}

}  // namespace blockfit::detail
