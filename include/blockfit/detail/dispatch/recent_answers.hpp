#pragma once

#include <blockfit/detail/space/work_shape.hpp>
#include <cstdint>

namespace blockfit::detail {

/// One thread's cache of pure decisions, keyed by the decider and the shape of the work. A shape
/// leaves out the work's callables: see `where_mask_of`.
template <class Decider, class Answer>
class recent_answers {
 public:
  struct slot {
    Decider decider{};
    work_shape shape;
    Answer answer{};

    bool answers(const Decider& asked, const work_shape& work) const {
      return decider == asked && shape == work;
    }
  };

  slot& slot_for(const void* owner, const work_shape& shape) {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    auto hash = std::uint64_t{reinterpret_cast<std::uintptr_t>(owner)} ^ shape.preference;
    for (const std::int64_t part : {shape.count.x, shape.count.y, shape.row_length}) {
      hash = (hash ^ static_cast<std::uint64_t>(part)) * golden_ratio;
    }
    return slots_[hash >> (64 - slot_bits)];
  }

 private:
  static constexpr int slot_bits = 5;
  slot slots_[1 << slot_bits];
};

}  // namespace blockfit::detail
