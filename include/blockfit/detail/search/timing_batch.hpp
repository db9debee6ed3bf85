#pragma once

#include <algorithm>
#include <blockfit/detail/search/race_statistics.hpp>
#include <cmath>
#include <cstddef>
#include <optional>
#include <vector>

namespace blockfit::detail {

/// Timings that were decided on in advance, and their results.
class timing_batch {
 public:
  /// Requests `repeats` timings of each candidate, interleaved.
  void add(const std::vector<std::size_t>& indices, std::size_t repeats) {
    for (; repeats != 0; --repeats) wanted_.insert(wanted_.end(), indices.begin(), indices.end());
  }

  std::optional<std::size_t> next() const {
    return wanted_.empty() ? std::nullopt : std::optional{wanted_.front()};
  }

  bool is_done() const { return wanted_.empty() && in_flight_ == 0; }

  /// Whether this timing is wanted. If so, `tell` or `cancel` must follow.
  bool start(std::size_t index) {
    const auto found = std::find(wanted_.begin(), wanted_.end(), index);
    if (found == wanted_.end()) return false;
    wanted_.erase(found);
    ++in_flight_;
    return true;
  }

  void cancel(std::size_t index) {
    --in_flight_;
    wanted_.push_back(index);
  }

  void tell(std::size_t index, double ns, double items) {
    --in_flight_;
    auto timed = std::find_if(runners_.begin(), runners_.end(),
                              [&](const runner& each) { return each.entered.index == index; });
    if (timed == runners_.end()) timed = runners_.insert(timed, runner{entrant{index}});
    if (timed->timings.size() == race_statistics::most_timings) return;
    timed->timings.push_back({std::log(ns), std::log(std::max(items, 1.0))});
    statistics_.note(timed->timings.back());
    statistics_.fit_size_exponent(runners_);
  }

  /// The times, scaled to the size that was timed first.
  std::vector<timed_candidate> times() const {
    std::vector<timed_candidate> all;
    all.reserve(runners_.size());
    for (const runner& each : runners_)
      all.push_back({each.entered.index, std::exp(statistics_.typical(each, each.timings.size()))});
    return all;
  }

 private:
  std::vector<std::size_t> wanted_;
  std::size_t in_flight_ = 0;
  std::vector<runner> runners_;
  race_statistics statistics_;
};

}  // namespace blockfit::detail
