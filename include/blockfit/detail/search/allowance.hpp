#pragma once

#include <algorithm>

// What learning may cost. Amounts are in launches of the problem's leading candidate.
namespace blockfit::detail {

/// A shorter timing needs the stream held while it is queued, or it would mostly show the host.
constexpr double short_timing_ns = 16'000;
constexpr double holding_ns = 12'000;

/// What a pair of events adds to a busy stream.
constexpr double event_pair_ns = 3'500;

/// What all the problems of one kernel share.
struct allowance {
  explicit allowance(double share_of_time) : share{share_of_time}, advance{1400 * share_of_time} {}

  double share;    ///< that each launch earns for its problem
  double advance;  ///< lent once, so that the first problems need not wait to learn
  bool is_waived = false;

  /// What first trials have lately cost beyond the leader's time: of those that the model or a like
  /// problem favours, and of the others. Until timings come in, they are feared to be slow.
  double favourites_loss = 1;
  double others_loss = 3;
};

/// One problem's earnings and debts.
class account {
 public:
  void earn(double launches) { balance_ += launches; }

  bool can_afford(double launches, const allowance& shared, double launch_ns) const {
    return shared.is_waived || launches <= balance_ + shared.advance / rate(launch_ns);
  }

  /// A negative amount is a refund.
  void charge(double launches, allowance& shared, double launch_ns) {
    if (shared.is_waived) return;
    balance_ -= launches;
    const double borrowed = std::clamp(-balance_ * rate(launch_ns), 0.0, shared.advance);
    shared.advance -= borrowed;
    balance_ += borrowed / rate(launch_ns);
  }

 private:
  /// A timing costs a short kernel several launches, so for those the advance is a fixed time.
  static double rate(double launch_ns) {
    constexpr double unit_ns = 300'000;
    return launch_ns > 0 && launch_ns < short_timing_ns ? launch_ns / unit_ns : 1;
  }

  double balance_ = 0;
};

}  // namespace blockfit::detail
