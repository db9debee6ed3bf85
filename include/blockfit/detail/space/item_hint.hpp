#pragma once

#include <cfloat>
#include <cstdint>
#include <cstring>

namespace blockfit::detail {

/// The arguments of `per_item`, stored as the bits of floats because shapes are compared as bytes.
class item_hint {
 public:
  item_hint() = default;
  item_hint(double flops, double bytes) : flops_{bits_of(flops)}, bytes_{bits_of(bytes)} {}

  constexpr bool is_given() const { return (flops_ | bytes_) != 0; }
  constexpr bool is_valid() const { return flops_ != invalid && bytes_ != invalid; }

  double flops() const { return value_of(flops_); }
  double bytes() const { return value_of(bytes_); }
  std::int64_t bits() const {
    return static_cast<std::int64_t>(std::uint64_t{flops_} << 32 | bytes_);
  }

 private:
  static constexpr std::uint32_t invalid = 0xFFFFFFFF;

  static std::uint32_t bits_of(double value) {
    const bool is_in_range = value >= 0 && value <= double{FLT_MAX};  // NaN is not
    if (!is_in_range) return invalid;
    const float narrow = value > 0 ? static_cast<float>(value) : 0;  // never -0
    std::uint32_t bits = 0;
    std::memcpy(&bits, &narrow, sizeof bits);
    return bits;
  }

  static double value_of(std::uint32_t bits) {
    float value = 0;
    std::memcpy(&value, &bits, sizeof value);
    return value;
  }

  std::uint32_t flops_ = 0;
  std::uint32_t bytes_ = 0;
};

}  // namespace blockfit::detail
