#pragma once

#include <algorithm>
#include <blockfit/detail/records/record.hpp>
#include <blockfit/detail/support/timed_candidate.hpp>
#include <cmath>
#include <functional>
#include <vector>

// Combines the records of one problem into times for the candidates of one table.
namespace blockfit::detail {

/// Finds the table's candidates that match a recorded one: none if it is gone, and several if an
/// axis has been added.
using candidate_finder = std::function<std::vector<std::size_t>(const point&, const record&)>;

struct observation {
  const record* leading = nullptr;
  std::vector<timed_candidate> times;  ///< scaled to the clock speed of `leading`
  std::vector<std::size_t> winners;    ///< the candidates that match the recorded choice
};

/// Whether two records timed the same instructions on the same problem, as far as they show. A
/// baked build has fewer candidates, and so its own code hash, but it matches any earlier whole
/// build.
inline bool can_pool(const record& a, const record& b) {
  const auto is_baked_from = [](const record& baked, const record& whole) {
    return baked.is_baked && !whole.is_baked && baked.date_ms >= whole.date_ms;
  };
  return a.work == b.work && a.dynamic_class == b.dynamic_class && a.gpu == b.gpu &&
         a.mode == b.mode && (a.code == b.code || is_baked_from(a, b) || is_baked_from(b, a));
}

inline observation observe(const record& facts, const candidate_finder& find) {
  observation seen{&facts, {}, find(facts.best, facts)};
  for (const candidate_record& each : facts.candidates) {
    for (const std::size_t index : find(each.candidate, facts))
      seen.times.push_back({index, static_cast<double>(each.ns)});
  }
  return seen;
}

/// The first record leads, and those that `can_pool` with it add the candidates that it lacks.
/// Another run's winner that the first never timed takes over if it is clearly faster.
inline observation observe(const std::vector<const record*>& records,
                           const candidate_finder& find) {
  constexpr double clear_lead = 1.03;
  observation seen = observe(*records.front(), find);
  for (const record* facts : records) {
    if (facts == seen.leading || !can_pool(*seen.leading, *facts)) continue;
    const observation other = observe(*facts, find);
    const bool competes = !other.winners.empty() && !seen.winners.empty() &&
                          !seen.leading->is_fixed() && ns_of(seen.times, other.winners[0]) == 0;
    if (pool_times(seen.times, other.times) == 0 || !competes) continue;
    const double ns = ns_of(seen.times, other.winners[0]);
    if (ns != 0 && clear_lead * ns < ns_of(seen.times, seen.winners[0]))
      seen.winners = other.winners;
  }
  return seen;
}

}  // namespace blockfit::detail
