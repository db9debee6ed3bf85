#pragma once

#include <blockfit/extent.hpp>
#include <cstdint>
#include <string_view>

namespace blockfit::detail {

/// FNV-1a's step, on whole numbers and with a fold, so that the hash is the same on every platform.
/// Tuning files store its values, so it must never change.
class stable_hash {
 public:
  stable_hash& add(std::int64_t number) {
    value_ = (value_ ^ static_cast<std::uint64_t>(number)) * 0x100000001B3;
    value_ ^= value_ >> 32;
    return *this;
  }
  stable_hash& add(const extent& size) { return add(size.x).add(size.y).add(size.z); }
  stable_hash& add_text(std::string_view text) {
    for (const char letter : text) add(std::int64_t{static_cast<unsigned char>(letter)});
    return add(std::int64_t{-1});
  }

  std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0xCBF29CE484222325;
};

}  // namespace blockfit::detail
