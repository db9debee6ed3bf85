#pragma once

#include <algorithm>
#include <blockfit/detail/estimate/estimator.hpp>
#include <vector>

namespace blockfit::detail {

/// Carries the expected time of every candidate to a nearby size, as `local_estimate` does for a
/// few.
inline void move_to_size(expectation& expected, const table_profile& profile,
                         const problem_size& size) {
  const std::vector<double> before = modelled_times(&profile, expected.ns.size(), expected.work);
  expected.work.size = size;
  const std::vector<double> after = modelled_times(&profile, expected.ns.size(), expected.work);
  for (std::size_t index = 0; index < after.size(); ++index) {
    expected.ns[index] =
        estimator::launch_ns + (expected.ns[index] - estimator::launch_ns) *
                                   std::exp(expected.model_power * (after[index] - before[index]));
  }
}

/// Adapts an expectation to each nearby size. How a size fills the tiles and the last wave matters,
/// so the model is run again for the likeliest few candidates.
class local_estimate {
 public:
  /// `usable` holds the expected times of the candidates that may be chosen.
  local_estimate(const table_profile& profile, const expectation& expected,
                 std::vector<timed_candidate> usable)
      : work_{expected.work} {
    constexpr std::size_t most_weighed = 12;
    constexpr double out_of_reach = 1.3;
    std::sort(usable.begin(), usable.end(), [](const timed_candidate& a, const timed_candidate& b) {
      return std::pair{a.ns, a.index} < std::pair{b.ns, b.index};
    });
    work_data plain;
    plain.shape = work_.shape();
    for (const timed_candidate& each : usable) {
      if (weighed_.size() == most_weighed || each.ns > out_of_reach * usable.front().ns) break;
      const double own_ns = std::pow(each.ns - estimator::launch_ns, 1 / expected.model_power);
      weighed_.push_back(
          {each.index, own_ns / modelled_ns({profile, plain}, profile.candidates[each.index])});
    }
  }

  /// Whether the size can change the choice at all.
  bool has_rivals() const { return weighed_.size() > 1; }

  std::size_t choice_at(const table_profile& profile, const problem_size& size) const {
    sized_work asked = work_;
    asked.size = size;
    work_data plain;
    plain.shape = asked.shape();
    timed_candidate best{weighed_.front().index, HUGE_VAL};
    for (const auto& [index, factor] : weighed_) {
      const double ns = factor * modelled_ns({profile, plain}, profile.candidates[index]);
      if (ns < best.ns) best = {index, ns};
    }
    return best.index;
  }

 private:
  struct weighed_candidate {
    std::size_t index;
    double factor;  ///< on the model's time
  };

  sized_work work_;
  std::vector<weighed_candidate> weighed_;
};

}  // namespace blockfit::detail
