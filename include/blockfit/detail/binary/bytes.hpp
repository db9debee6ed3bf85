#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace blockfit::detail {

/// Reads from untrusted bytes. A read out of bounds gives zero or nothing and is remembered, so a
/// parser checks `overran()` once after a group of reads. Numbers are little-endian, as every CUDA
/// host is.
class byte_reader {
 public:
  explicit byte_reader(std::string_view bytes) : bytes_{bytes} {}

  std::string_view slice(std::uint64_t offset, std::uint64_t size) {
    if (offset <= bytes_.size() && size <= bytes_.size() - offset)
      return bytes_.substr(offset, size);
    overran_ = true;
    return {};
  }

  template <class Plain>
  Plain value(std::uint64_t offset) {
    Plain read{};
    const std::string_view field = slice(offset, sizeof read);
    if (!field.empty()) std::memcpy(&read, field.data(), field.size());
    return read;
  }

  std::uint8_t u8(std::uint64_t offset) { return value<std::uint8_t>(offset); }
  std::uint16_t u16(std::uint64_t offset) { return value<std::uint16_t>(offset); }
  std::uint32_t u32(std::uint64_t offset) { return value<std::uint32_t>(offset); }
  std::uint64_t u64(std::uint64_t offset) { return value<std::uint64_t>(offset); }

  /// Up to the next NUL, which must come within 64 KB.
  std::string_view text(std::uint64_t offset) {
    constexpr std::size_t longest = std::size_t{64} * 1024;
    const std::string_view rest = offset < bytes_.size() ? bytes_.substr(offset, longest) : "";
    const std::size_t end = rest.find('\0');
    if (end != std::string_view::npos) return rest.substr(0, end);
    overran_ = true;
    return {};
  }

  std::size_t size() const { return bytes_.size(); }
  bool overran() const { return overran_; }

 private:
  std::string_view bytes_;
  bool overran_ = false;
};

}  // namespace blockfit::detail
