#pragma once

#include <blockfit/detail/space/candidate_spec.hpp>
#include <blockfit/detail/support/small_list.hpp>
#include <cstdint>
#include <string>

namespace blockfit::detail {

/// A block size, then the leading values, that a candidate must have. Empty allows all.
using pin = small_list<std::int64_t, 4>;

inline std::string label(const pin& wanted) {
  return label(*wanted.begin(), wanted.begin() + 1, wanted.size() - 1);
}

template <class... Values>
pin pin_of(amount block_size, Values... values) {
  pin wanted;
  for (const std::int64_t point : {block_size.value, static_cast<std::int64_t>(values)...}) {
    wanted.add() = point;
  }
  return wanted;
}

inline pin pin_of(const candidate_spec& spec) {
  pin wanted;
  wanted.add() = spec.block_size;
  for (std::size_t axis = 0; axis < spec.value_count; ++axis) wanted.add() = spec.values[axis];
  return wanted;
}

}  // namespace blockfit::detail
