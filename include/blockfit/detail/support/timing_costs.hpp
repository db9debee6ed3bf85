#pragma once

// What timers tell a search, and what their timings cost.
namespace blockfit::detail {

/// A shorter kernel needs the stream held back while it is queued, or its timing is mostly host
/// time.
constexpr double short_timing_ns = 16'000;
constexpr double holding_ns = 12'000;

/// What a pair of events adds to a busy stream, and what the host spends on them.
constexpr double event_pair_ns = 3'500;
constexpr double timing_host_ns = 8'000;

/// What one of `tune`'s trials took.
struct trial_time {
  double ns = 0;            ///< between its events
  double host_ns = 0;       ///< to enqueue it
  double wall_ns = 0;       ///< in all
  bool is_delayed = false;  ///< the host was unusually slow, which shows in `ns`
};

}  // namespace blockfit::detail
