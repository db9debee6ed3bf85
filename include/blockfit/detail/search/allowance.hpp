#pragma once

#include <algorithm>
#include <blockfit/detail/support/timing_costs.hpp>

// What learning may cost. Amounts are in launches of the problem's leading candidate.
namespace blockfit::detail {

/// What all the problems of a tuner share, and so under BLOCKFIT_TUNE those of the program.
struct allowance {
  explicit allowance(double share_of_time) : share{share_of_time} {}

  /// It is lent once, so that the first problems need not wait to learn.
  double whole_loan() const { return 1400 * share; }

  double share;  ///< that each launch earns for its problem
  double lent = 0;
  bool is_waived = false;

  /// What first trials have lately cost beyond the leader's time: of those that the model or a like
  /// problem favours, and of the others. Until timings come in, they are feared to be slow.
  double favourites_loss = 1;
  double others_loss = 3;
};

/// One problem's earnings and debts.
class account {
 public:
  explicit account(allowance& shared) : shared_{&shared} {}

  allowance& shared() const { return *shared_; }

  /// A problem may borrow as much of the loan as it takes of the program's time.
  void set_time_share(double share) { time_share_ = share; }

  void earn(double launches) { balance_ += launches; }

  bool can_afford(double launches, double launch_ns) const {
    return shared_->is_waived || launches <= balance_ + credit() / rate(launch_ns);
  }

  /// A negative amount is a refund.
  void charge(double launches, double launch_ns) {
    if (shared_->is_waived) return;
    balance_ -= launches;
    const double borrowed = std::clamp(-balance_ * rate(launch_ns), 0.0, credit());
    shared_->lent += borrowed;
    borrowed_ += borrowed;
    balance_ += borrowed / rate(launch_ns);
  }

  /// For a problem that must be learnt again.
  void cancel_debt() {
    shared_->lent -= borrowed_;
    borrowed_ = 0;
  }

 private:
  double credit() const {
    const double whole = shared_->whole_loan();
    return std::max(std::min(whole - shared_->lent, whole * time_share_ - borrowed_), 0.0);
  }

  /// A timing costs a short kernel several launches, so for those the loan is a fixed time.
  static double rate(double launch_ns) {
    constexpr double unit_ns = 300'000;
    return launch_ns > 0 && launch_ns < short_timing_ns ? launch_ns / unit_ns : 1;
  }

  allowance* shared_;
  double balance_ = 0;
  double borrowed_ = 0;
  double time_share_ = 1;
};

}  // namespace blockfit::detail
