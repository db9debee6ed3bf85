#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/detail/declare/switches.hpp>

// The switches of a family. Unlike an axis, a switch changes the result, so it is the caller's to
// set and never the tuner's.
//
//     blockfit::make_family(blockfit::types<float, __half>, blockfit::up_to<64, 128>, sizes,
//     describe)
namespace blockfit {

/// Selected by `type<T>`, or in `visit` also by a position from 0. `describe` gets a constant whose
/// `decltype(constant)::type` is the type.
template <class... Types>
constexpr detail::type_switch<Types...> types{};

template <class T>
constexpr detail::type_constant<T> type{};

/// Bools, integers or enums of one type. Selected by a value that is one of them. `describe` gets a
/// `std::integral_constant`.
template <auto... Cases>
constexpr detail::case_switch<Cases...> cases{};

/// Integers of one type. A number selects the smallest of them that is no less than it.
template <auto... Bounds>
constexpr detail::bound_switch<Bounds...> up_to{};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
