#pragma once

#include <algorithm>
#include <blockfit/detail/tuning/build.hpp>
#include <blockfit/detail/tuning/problem.hpp>
#include <chrono>
#include <cmath>
#include <ctime>
#include <string>
#include <vector>

namespace blockfit::detail {

/// What a search has found, by `tune` or by learning.
struct finding {
  std::size_t winner = 0;
  std::vector<timed_candidate> times;
  std::size_t candidates = 0;  ///< that it could have timed
  bool is_settled = true;
  bool has_finalists =
      false;  ///< of an unsettled search: only its close finishers are still to race
  std::size_t timed_before = 0;  ///< by the search that this one carries on

  std::size_t timed() const { return std::max(times.size(), timed_before); }

  double ns_of(std::size_t index) const {
    const auto found = std::find_if(times.begin(), times.end(), [&](const timed_candidate& each) {
      return each.index == index;
    });
    return found != times.end() ? found->ns : 0;
  }
};

/// "2026-01-31T12:00:00.000Z", which sorts as text.
inline std::string date_field() {
  const auto ms = std::chrono::duration_cast<std::chrono::milliseconds>(
                      std::chrono::system_clock::now().time_since_epoch())
                      .count();
  const std::time_t seconds = ms / 1000;
  std::tm parts{};
  char text[32];
  std::strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", ::gmtime_r(&seconds, &parts));
  return format("{}.{}Z", {text, format("{}", {1000 + ms % 1000}).c_str() + 1});
}

/// The winner's time, then those of the close finishers, fastest first.
inline std::string times_field(const tuned_build& build, finding found) {
  constexpr double close_ratio = 1.25;
  constexpr std::size_t most_kept = 32;
  constexpr std::size_t most_bytes = 4096;
  const double winner_ns = found.ns_of(found.winner);
  std::sort(found.times.begin(), found.times.end(),
            [&](const timed_candidate& a, const timed_candidate& b) {
              return std::tuple{a.index != found.winner, a.ns, a.index} <
                     std::tuple{b.index != found.winner, b.ns, b.index};
            });
  found.times.resize(std::min(found.times.size(), most_kept));
  std::string text;
  for (const timed_candidate& each : found.times) {
    if (each.ns > close_ratio * winner_ns || text.size() > most_bytes) break;
    append(text, text.empty() ? "{}@{}" : ",{}@{}",
           {label(build.spec(each.index)), std::llround(std::clamp(each.ns, 1.0, 1e18))});
  }
  return text;
}

/// The winner has been timed.
inline stored_result result_of(const tuned_build& build, const tuning_problem& problem,
                               const finding& found) {
  return {
      label(build.spec(found.winner)), true,
      result_details{
          size_field(problem.key.kind, problem.size),
          found.is_settled      ? "settled"
          : found.has_finalists ? "finalists"
                                : "unfinished",
          format("{}/{}", {found.timed(), found.candidates}), times_field(build, found),
          problem.rules, build.fields.axes, build.fields.table,
          format("{}/{}", {build.profile->table->member(), build.profile->table->member_count()}),
          date_field()}};
}

/// For batch-invariant work, from its findings at several counts: the candidate with the least
/// geometric mean of its times. The incumbent keeps its place within the margin.
inline finding across_counts(const std::map<int, finding>& by_count, const finding& latest,
                             std::size_t incumbent, double margin) {
  finding overall{incumbent, {}, latest.candidates};
  for (const timed_candidate& each : latest.times) {
    double log_sum = 0;
    for (const auto& count : by_count) log_sum += std::log(count.second.ns_of(each.index));
    if (std::isfinite(log_sum))
      overall.times.push_back(
          {each.index, std::exp(log_sum / static_cast<double>(by_count.size()))});
  }
  if (by_count.size() == 1 || overall.times.empty()) return latest;
  const timed_candidate best =
      *std::min_element(overall.times.begin(), overall.times.end(),
                        [](const auto& a, const auto& b) { return a.ns < b.ns; });
  const double incumbent_ns = overall.ns_of(incumbent);
  if (incumbent_ns == 0 || incumbent_ns > best.ns * (1 + margin)) overall.winner = best.index;
  return overall;
}

}  // namespace blockfit::detail
