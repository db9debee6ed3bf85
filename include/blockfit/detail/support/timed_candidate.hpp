#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

namespace blockfit::detail {

struct timed_candidate {
  std::size_t index;  ///< in its table
  double ns;
};

/// 0 if the candidate is not in `times`.
inline double ns_of(const std::vector<timed_candidate>& times, std::size_t index) {
  for (const timed_candidate& each : times) {
    if (each.index == index) return each.ns;
  }
  return 0;
}

/// Infinite if there are none.
inline double least_ns(const std::vector<timed_candidate>& times) {
  double least = HUGE_VAL;
  for (const timed_candidate& each : times) least = std::fmin(least, each.ns);
  return least;
}

/// Adds the candidates that only `earlier` has. Clocks drift, so its times are scaled by those that
/// both have. Returns the scale, or 0 if they have none in common.
inline double pool_times(std::vector<timed_candidate>& times,
                         const std::vector<timed_candidate>& earlier) {
  double log_sum = 0;
  double common = 0;
  std::vector<timed_candidate> added;
  for (const timed_candidate& each : earlier) {
    const double ns = ns_of(times, each.index);
    if (ns == 0) added.push_back(each);
    log_sum += ns != 0 ? std::log(ns / each.ns) : 0;
    common += ns != 0 ? 1 : 0;
  }
  if (common == 0) return 0;
  const double scale = std::exp(log_sum / common);
  for (const timed_candidate& each : added) times.push_back({each.index, scale * each.ns});
  return scale;
}

}  // namespace blockfit::detail
