#pragma once

#include <atomic>
#include <blockfit/detail/planner/choice.hpp>
#include <blockfit/detail/space/work_shape.hpp>
#include <cstdint>

namespace blockfit::detail {

struct known_choice {
  choice chosen;
  // For tuners: the work's problem, and the answer that this choice follows.
  std::uint64_t digest = 0;
  std::uint32_t answer = 0;
  std::uint32_t refinement = 0;  ///< the estimate that adapted the answer to this size, or 0
  struct problem_state* problem = nullptr;  ///< set only for the autotuner, which is never freed
};

/// Caches the choices for a kernel's first few works, which any thread reads without a lock. Most
/// kernels see only one or two, so a program of many kernels does not depend on `recent_answers`.
class first_answers {
 public:
  /// If a shape has two entries, returns the later one.
  const known_choice* find(const work_shape& shape) const {
    for (int place = count_.load(std::memory_order_acquire) / 2; place-- > 0;) {
      const slot& each = slots_[place];
      if (each.shape.count.x == shape.count.x && each.shape == shape) return &each.answer;
    }
    return nullptr;
  }

  void add(const work_shape& shape, const known_choice& answer) {
    int count = count_.load(std::memory_order_relaxed);
    if (count == 2 * slot_count || count % 2 != 0 ||
        !count_.compare_exchange_strong(count, count + 1))
      return;
    slots_[count / 2] = {shape, answer};
    count_.store(count + 2, std::memory_order_release);
  }

 private:
  struct slot {
    work_shape shape;
    known_choice answer;
  };

  static constexpr int slot_count = 2;
  std::atomic<int> count_{0};  ///< twice the number of slots in use, plus one while one is written
  slot slots_[slot_count];
};

}  // namespace blockfit::detail
