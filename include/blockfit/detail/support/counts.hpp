#pragma once

#include <blockfit/detail/support/host_only.hpp>
#include <cstdint>
#include <type_traits>

// Arithmetic on counts that never wraps.
namespace blockfit::detail {

/// Counts stay below this, so that adding two of them cannot overflow.
constexpr std::int64_t count_limit = std::int64_t{1} << 62;

/// A count of any arithmetic type. One too large for 64 signed bits becomes `count_limit`, which
/// planning refuses; it never wraps into a legal value.
struct amount {
  std::int64_t value;

  template <
      class T,
      std::enable_if_t<std::is_convertible_v<T, std::int64_t> && !std::is_arithmetic_v<T>, int> = 0>
  constexpr amount(T given) : value{saturate(+given)} {}

  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  BLOCKFIT_HOST_ONLY constexpr amount(T given) : value{saturate(+given)} {}

 private:
  template <class T>
  BLOCKFIT_HOST_ONLY static constexpr std::int64_t saturate(T given) {
    if constexpr (std::is_floating_point_v<T>) {
      if (given < 0) return -1;
    }
    if constexpr (sizeof(T) >= sizeof(std::int64_t) || std::is_floating_point_v<T>) {
      if (!(given < static_cast<T>(count_limit))) return count_limit;
    }
    return static_cast<std::int64_t>(given);
  }
};

/// For non-negative values below `count_limit`.
constexpr std::int64_t ceil_div(std::int64_t count, std::int64_t unit) {
  return (count + unit - 1) / unit;
}

constexpr std::int64_t round_up(std::int64_t count, std::int64_t unit) {
  return ceil_div(count, unit) * unit;
}

/// For non-negative factors; gives `count_limit` in place of anything larger.
constexpr std::int64_t saturating_product(std::int64_t a, std::int64_t b) {
  if (((a | b) >> 31) == 0) return a * b;
  return b != 0 && a > (count_limit - 1) / b ? count_limit : a * b;
}

// <algorithm> would add a tenth to the compile time of every file that launches a kernel.
template <class T>
constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

constexpr int floor_log2(std::int64_t count) {
  return count > 0 ? 63 - __builtin_clzll(static_cast<std::uint64_t>(count)) : 0;
}

}  // namespace blockfit::detail
