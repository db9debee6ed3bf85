#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

namespace blockfit::detail {

/// The choices of a tuner's settled problems, for any thread to read with no lock. A word holds 51
/// bits of a problem's hash and the answer. Only `find` may run without the tuner's lock.
class settled_answers {
 public:
  static std::uint64_t hash_of(const void* snapshot, std::uint64_t key_digest,
                               std::uint64_t tag_hash) {
    const auto mixed = [](std::uint64_t value) {
      value *= 0x9E3779B97F4A7C15;
      return value ^ value >> 29;
    };
    return mixed(mixed(mixed(reinterpret_cast<std::uintptr_t>(snapshot)) ^ tag_hash) ^ key_digest) |
           std::uint64_t{1} << 63;
  }

  std::optional<std::size_t> find(std::uint64_t hash) const {
    const word* words = published_.load(std::memory_order_acquire);
    for (std::size_t probe = 0; words != nullptr && probe < most_probes; ++probe) {
      const std::uint64_t held = words[(hash + probe) % size].load(std::memory_order_relaxed);
      if (held == 0) break;
      if ((held ^ hash) <= answer_mask) return held & answer_mask;
    }
    return {};
  }

  /// When its neighbourhood is full it takes another's place, which then needs the lock once more.
  void add(std::uint64_t hash, std::size_t answer) {
    if (owned_ == nullptr) {
      owned_ = std::make_unique<word[]>(size);
      published_.store(owned_.get(), std::memory_order_release);
    }
    std::size_t probe = 0;
    for (; probe < most_probes; ++probe) {
      const std::uint64_t held = owned_[(hash + probe) % size].load(std::memory_order_relaxed);
      if (held == 0 || (held ^ hash) <= answer_mask) break;
    }
    owned_[(hash + probe % most_probes) % size].store((hash & ~answer_mask) | answer,
                                                      std::memory_order_relaxed);
  }

  void clear() {
    for (std::size_t place = 0; owned_ != nullptr && place < size; ++place)
      owned_[place].store(0, std::memory_order_relaxed);
  }

 private:
  using word = std::atomic<std::uint64_t>;
  static constexpr std::size_t size = 4096;
  static constexpr std::size_t most_probes = 32;
  static constexpr std::uint64_t answer_mask = 0x1FFF;

  std::unique_ptr<word[]> owned_;
  std::atomic<const word*> published_{nullptr};
};

}  // namespace blockfit::detail
