#pragma once

#include <boost/hana/at.hpp>
#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/type.hpp>
#include <cstddef>
#include <type_traits>
#include <utility>

// Argument lists whose parts have different roles.
namespace blockfit::detail {

/// A list of types.
template <class... Parameters>
struct signature {};

/// The role of an argument of `make_kernel` or `make_family`, in the required order.
enum class role { a_switch, blocks, values, constraint, baked, describe };

template <class Part>
constexpr role role_of = role::describe;

template <std::size_t Place, class... Types>
using type_at = typename std::decay_t<decltype(boost::hana::at_c<Place>(
    boost::hana::basic_tuple<boost::hana::basic_type<Types>...>{}))>::type;

template <class... Parts>
constexpr auto& last_of(Parts&... parts) {
  return *boost::hana::at_c<sizeof...(Parts) - 1>(
      boost::hana::basic_tuple<Parts*...>{__builtin_addressof(parts)...});
}

template <class Use, class... Parts, std::size_t... Index>
decltype(auto) rotate_parts(Use use, std::index_sequence<Index...>, Parts&... parts) {
  [[maybe_unused]] const boost::hana::basic_tuple<Parts*...> pointers{
      __builtin_addressof(parts)...};
  return use(detail::last_of(parts...), *boost::hana::at_c<Index>(pointers)...);
}

/// Calls `use(last, others...)`, since a callable reads best at the end of a call.
template <class Use, class First, class... Rest>
decltype(auto) with_last_first(Use use, First& first, Rest&... rest) {
  return detail::rotate_parts(use, std::index_sequence_for<Rest...>{}, first, rest...);
}

}  // namespace blockfit::detail
