#pragma once

#include <boost/hana/at.hpp>
#include <boost/hana/basic_tuple.hpp>
#include <cstddef>
#include <utility>

// Argument lists whose parts have different roles.
namespace blockfit::detail {

template <class... Parts>
constexpr auto pack_parts(const Parts&... parts) {
  return boost::hana::basic_tuple<Parts...>{parts...};
}

template <std::size_t Index, class Packed>
constexpr auto part_at(const Packed& packed) {
  return boost::hana::at_c<Index>(packed);
}

template <std::size_t Index, class Packed>
using part_type = decltype(detail::part_at<Index>(std::declval<const Packed&>()));

template <class Use, class... Parts, std::size_t... Index>
decltype(auto) rotate_parts(Use use, std::index_sequence<Index...>, Parts&... parts) {
  const auto pointers = detail::pack_parts(__builtin_addressof(parts)...);
  return use(*detail::part_at<sizeof...(Index)>(pointers), *detail::part_at<Index>(pointers)...);
}

/// Calls `use(last, others...)`, since a callable reads best at the end of a call.
template <class Use, class First, class... Rest>
decltype(auto) with_last_first(Use use, First& first, Rest&... rest) {
  return detail::rotate_parts(use, std::index_sequence_for<Rest...>{}, first, rest...);
}

}  // namespace blockfit::detail
