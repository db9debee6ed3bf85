#pragma once

#include <algorithm>
#include <blockfit/detail/support/timed_candidate.hpp>
#include <cmath>
#include <cstddef>
#include <optional>
#include <vector>

namespace blockfit::detail {

/// A candidate as it enters a race.
struct entrant {
  std::size_t index = 0;  ///< in the kernel's table
  bool doubtful = false;  ///< expected to lose clearly, so one bad timing is enough to drop it
  double model_ns = 1;
  bool is_favourite = false;  ///< did well on a similar problem
  bool is_finalist = false;   ///< a survey chose it, so all its timings may be queued at once
};

struct race_timing {
  double log_ns;
  double log_items;
};

struct runner {
  entrant entered;
  std::vector<race_timing> timings{};
  std::size_t in_flight = 0;
  bool dropped = false;
  bool is_stale = false;  ///< timed at another clock speed, so the next timing replaces its timings

  std::size_t started() const { return timings.size() + in_flight; }
};

inline std::size_t common_count(const runner& a, const runner& b) {
  return std::min(a.timings.size(), b.timings.size());
}

/// Estimates the gaps between runners and their uncertainty, from noisy timings at differing sizes.
class race_statistics {
 public:
  /// The limit per runner. Runners that this many timings cannot separate are too close to matter.
  static constexpr std::size_t most_timings = 15;

  /// The least error assumed for a timing, however well the timings agree.
  static constexpr double jitter_ns = 32;

  /// The first timing gives the size that all others are scaled to.
  void note(const race_timing& taken) {
    if (!reference_) reference_ = taken;
  }

  double at_reference_size(const race_timing& taken) const {
    return taken.log_ns - size_exponent_ * (taken.log_items - reference_.value_or(taken).log_items);
  }

  /// The logarithm of the `rank`th smallest of a runner's first `count` times, counting from 0.
  double ranked(const runner& each, std::size_t count, std::size_t rank) const {
    double values[most_timings];
    for (std::size_t i = 0; i < count; ++i) values[i] = at_reference_size(each.timings[i]);
    std::nth_element(values, values + rank, values + count);
    return values[rank];
  }

  /// Disturbances mostly add time, so the lower quartile is steadier than the median.
  double typical(const runner& each, std::size_t count) const {
    return ranked(each, count, (count - 1) / 4);
  }

  /// The median, which a few lucky timings cannot lower, such as quiet moments beside a busy
  /// stream.
  double usual(const runner& each, std::size_t count) const {
    return ranked(each, count, count / 2);
  }

  /// Whether the runner's three fastest timings agree, which disturbed ones seldom do.
  bool has_floor(const runner& each) const {
    constexpr double agreement = 0.025;
    const std::size_t count = each.timings.size();
    return count > 2 && ranked(each, count, 2) - ranked(each, count, 0) < agreement;
  }

  /// The lead of `faster`, less what differing sizes could explain. Only rounds that both have run
  /// count, so that clock drift favours neither. If they share just the first round, which may have
  /// met cold caches, all timings count. With `is_wary`, the median of `faster` must show the lead.
  double lead(const runner& faster, const runner& slower, bool is_wary) const {
    const std::size_t count = common_count(slower, faster);
    if (count == 0) return 0;
    const std::size_t own = count > 1 ? count : faster.timings.size();
    return typical(slower, count > 1 ? count : slower.timings.size()) -
           (is_wary ? usual(faster, own) : typical(faster, own)) - size_doubt(faster, slower);
  }

  /// Fits time as size to a power: 0 where launch overhead dominates, and 1 where the work does.
  /// Slopes are taken between timings of the same candidate, so that only the size differs.
  void fit_size_exponent(const std::vector<runner>& runners) {
    constexpr double least_size_step = 0.05;  // over a smaller one, noise decides the slope
    constexpr std::size_t fewest_slopes = 3;  // for their median to survive one outlier
    constexpr double steepest = 3;            // a matrix product, against its side
    std::vector<double> slopes;
    for (const runner& each : runners) {
      for (std::size_t i = 1; i < each.timings.size(); ++i) {
        const race_timing& before = each.timings[i - 1];
        const double step = each.timings[i].log_items - before.log_items;
        if (std::abs(step) < least_size_step) continue;
        slopes.push_back((each.timings[i].log_ns - before.log_ns) / step);
      }
    }
    knows_exponent_ = slopes.size() >= fewest_slopes;
    if (knows_exponent_) size_exponent_ = std::clamp(quartile(slopes, 2), 0.0, steepest);
  }

  /// How much of a gap could be due to differing sizes, while the exponent is only a guess.
  double size_doubt(const runner& a, const runner& b) const {
    double doubt = 0;
    for (std::size_t i = 0; i < common_count(a, b) && !knows_exponent_; ++i) {
      doubt = std::max(doubt, std::abs(a.timings[i].log_items - b.timings[i].log_items));
    }
    return doubt;
  }

  /// Estimates the noise from differences of successive timings, which drift does not affect. Using
  /// the upper quartile also catches launches that alternate between two costs.
  void fit_noise(const std::vector<runner>& runners, const runner& best) {
    // For normal noise, the upper quartile of such a step is 1.15 × sqrt(2) deviations.
    constexpr double deviation_per_step = 0.615;
    constexpr std::size_t fewest_steps = 4;  // to have quartiles
    std::vector<double> steps;
    for (const runner& each : runners) {
      for (std::size_t i = 1; i < each.timings.size(); ++i) {
        steps.push_back(
            std::abs(at_reference_size(each.timings[i]) - at_reference_size(each.timings[i - 1])));
      }
    }
    knows_noise_ = steps.size() >= fewest_steps;
    if (knows_noise_) noise_ = deviation_per_step * quartile(steps, 3);
    if (!best.timings.empty())
      noise_ = std::max(noise_, jitter_ns / std::exp(typical(best, best.timings.size())));
  }

  double size_exponent() const { return size_exponent_; }
  double noise() const { return noise_; }
  bool knows_noise() const { return knows_noise_; }

  /// The standard error of a gap between two typical times, each of `count` timings.
  double uncertainty(std::size_t count) const {
    constexpr double quantile_over_mean = 1.25;  // sqrt(pi / 2), exact for the median
    return quantile_over_mean * noise_ * std::sqrt(2 / static_cast<double>(count));
  }

 private:
  /// Used until the timings show their own spread. It is high, so that early gaps must be wide.
  static constexpr double assumed_noise = 0.05;

  static double quartile(std::vector<double> values, std::size_t which) {
    double* place = &values[(values.size() - 1) * which / 4];
    std::nth_element(values.data(), place, values.data() + values.size());
    return *place;
  }

  std::optional<race_timing> reference_;
  double size_exponent_ = 1;
  bool knows_exponent_ = false;
  bool knows_noise_ = false;
  double noise_ = assumed_noise;
};

}  // namespace blockfit::detail
