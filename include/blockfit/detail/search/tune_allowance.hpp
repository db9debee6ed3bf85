#pragma once

#include <blockfit/detail/support/timing_costs.hpp>

namespace blockfit::detail {

/// When `tune` ends its race: after about 2.5 × (one launch of each candidate + 10 ms).
class tune_allowance {
 public:
  /// `set_up_ns` has been spent already.
  explicit tune_allowance(double set_up_ns = 0) : left_ns_{factor * 10e6 - set_up_ns} {}

  void note(const trial_time& taken, bool is_first_try, bool is_racing) {
    left_ns_ += (is_first_try ? factor * taken.ns : 0) - taken.wall_ns;
    trial_ns_ = taken.wall_ns;
    raced_ns_ += is_racing ? taken.wall_ns : 0;
  }

  /// A survey of thousands of short kernels can use the whole allowance, so the race has a minimum.
  bool is_spent() const {
    constexpr double shortest_race_ns = 2e6;
    constexpr double fewest_trials = 2;  // to compare anything
    return left_ns_ < fewest_trials * trial_ns_ && raced_ns_ >= shortest_race_ns;
  }

 private:
  static constexpr double factor = 2.5;

  double left_ns_;
  double trial_ns_ = 0;  ///< wall time of the latest trial
  double raced_ns_ = 0;
};

}  // namespace blockfit::detail
