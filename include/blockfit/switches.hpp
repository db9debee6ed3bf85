#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/detail/declare/switches.hpp>

// The switches of a family. Unlike an axis, a switch changes the result, so the caller sets it and
// blockfit never tunes it.
//
//     blockfit::make_family(blockfit::types<float, __half>, blockfit::up_to<64, 128>, sizes,
//     describe)
namespace blockfit {

/// A switch over types, selected by `type<T>`, or in `visit` also by a zero-based index. `describe`
/// gets a constant whose `decltype(constant)::type` is the type.
template <class... Types>
constexpr detail::type_switch<Types...> types{};

template <class T>
constexpr detail::type_constant<T> type{};

/// A switch over bools, integers or enums of one type, selected by an equal value. `describe` gets
/// a `std::integral_constant`.
template <auto... Cases>
constexpr detail::case_switch<Cases...> cases{};

/// A switch over integer upper bounds. A number selects the smallest bound that is at least as
/// large.
template <auto... Bounds>
constexpr detail::bound_switch<Bounds...> up_to{};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
