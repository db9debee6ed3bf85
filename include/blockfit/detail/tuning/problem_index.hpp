#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

namespace blockfit::detail {

struct problem_state;

/// A tuner's problems by their hashes. Nothing is ever removed. Any thread may call `find` without
/// a lock, but `add` needs the tuner's lock.
class problem_index {
 public:
  /// Never 0.
  static std::uint64_t hash_of(const void* owner, std::uint64_t digest, std::uint64_t tag_hash) {
    const auto mixed = [](std::uint64_t value) {
      value *= 0x9E3779B97F4A7C15;
      return value ^ value >> 29;
    };
    return mixed(mixed(mixed(reinterpret_cast<std::uintptr_t>(owner)) ^ tag_hash) ^ digest) |
           std::uint64_t{1} << 63;
  }

  problem_state* find(std::uint64_t hash) const {
    const table* current = published_.load(std::memory_order_acquire);
    for (std::uint64_t place = hash; current != nullptr; ++place) {
      const slot& each = current->all[place & (current->size - 1)];
      const std::uint64_t held = each.hash.load(std::memory_order_acquire);
      if (held == hash) return each.problem;
      if (held == 0) break;
    }
    return nullptr;
  }

  /// The hash must not be in the index yet.
  void add(std::uint64_t hash, problem_state* problem) {
    constexpr std::size_t first_size = 64;
    if (owned_ == nullptr || 2 * count_ >= owned_->size) {
      auto larger = std::make_unique<table>(owned_ != nullptr ? 2 * owned_->size : first_size);
      for (std::size_t place = 0; owned_ != nullptr && place < owned_->size; ++place) {
        const slot& each = owned_->all[place];
        if (each.problem != nullptr) larger->put(each.hash, each.problem);
      }
      larger->smaller = std::move(owned_);
      owned_ = std::move(larger);
      published_.store(owned_.get(), std::memory_order_release);
    }
    owned_->put(hash, problem);
    ++count_;
  }

 private:
  struct slot {
    std::atomic<std::uint64_t> hash{0};
    problem_state* problem = nullptr;
  };

  struct table {
    explicit table(std::size_t slot_count) : size{slot_count}, all{new slot[slot_count]} {}

    void put(std::uint64_t hash, problem_state* problem) const {
      std::uint64_t place = hash;
      while (all[place & (size - 1)].problem != nullptr) ++place;
      all[place & (size - 1)].problem = problem;
      all[place & (size - 1)].hash.store(hash, std::memory_order_release);
    }

    std::size_t size;
    std::unique_ptr<slot[]> all;
    std::unique_ptr<table> smaller;  ///< the previous table, which a thread may still be reading
  };

  std::unique_ptr<table> owned_;
  std::atomic<const table*> published_{nullptr};
  std::size_t count_ = 0;
};

}  // namespace blockfit::detail
