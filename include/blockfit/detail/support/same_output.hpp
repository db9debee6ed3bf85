#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <tuple>
#include <type_traits>
#include <utility>

namespace blockfit::detail {

template <class T, class = void>
struct is_range : std::false_type {};
template <class T>
struct is_range<T, std::void_t<decltype(std::begin(std::declval<const T&>()))>> : std::true_type {};

template <class T, class = void>
struct is_tuple : std::false_type {};
template <class T>
struct is_tuple<T, std::void_t<decltype(std::get<0>(std::declval<const T&>())),
                               decltype(sizeof(std::tuple_size<T>))>> : std::true_type {};

template <class T, class = void>
struct has_equality : std::false_type {};
template <class T>
struct has_equality<T, std::void_t<decltype(std::declval<const T&>() == std::declval<const T&>())>>
    : std::true_type {};

/// As `==`, but a NaN equals a NaN, also within containers and tuples.
struct same_output {
  template <class T>
  bool operator()(const T& a, const T& b) const {
    return static_cast<bool>(a == b) || differ_only_in_nans(a, b);
  }

 private:
  template <class T>
  static bool same_part(const T& a, const T& b) {
    if constexpr (has_equality<T>::value && !std::is_array_v<T>) {
      if (a == b) return true;
    }
    return differ_only_in_nans(a, b);
  }

  template <class T>
  static bool differ_only_in_nans([[maybe_unused]] const T& a, [[maybe_unused]] const T& b) {
    if constexpr (is_range<T>::value) {
      return std::equal(std::begin(a), std::end(a), std::begin(b), std::end(b),
                        [](const auto& x, const auto& y) { return same_part(x, y); });
    } else if constexpr (is_tuple<T>::value) {
      return same_parts(a, b, std::make_index_sequence<std::tuple_size_v<T>>{});
    } else if constexpr (std::is_convertible_v<T, double>) {
      return std::isnan(static_cast<double>(a)) && std::isnan(static_cast<double>(b));
    } else {
      return false;
    }
  }

  template <class T, std::size_t... Index>
  static bool same_parts(const T& a, const T& b, std::index_sequence<Index...>) {
    return (same_part(std::get<Index>(a), std::get<Index>(b)) && ...);
  }
};

}  // namespace blockfit::detail
