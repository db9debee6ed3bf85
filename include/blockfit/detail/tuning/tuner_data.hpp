#pragma once

#include <blockfit/detail/dispatch/stored_plan.hpp>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

// What the tuner's public classes hold.
namespace blockfit::detail {

class tuner_state;

/// A tuner with one of the user's keys.
struct keyed_tuner {
  const kernel_state* kernel = nullptr;
  std::shared_ptr<tuner_state> state;
  std::string tag;
  std::uint64_t tag_hash = 0;
};

/// What a `tuned_plan` adds to its base.
struct plan_teaching {
  std::shared_ptr<tuner_state> tuner;
  timing_target target;
  bool is_learning = false;
};

/// Enqueues one trial of a plan.
using trial_runner = std::function<void(const stored_plan&)>;

}  // namespace blockfit::detail
