#pragma once

#include <algorithm>
#include <blockfit/detail/support/timing_costs.hpp>

// The budget for trials at run time. The unit is one launch of the problem's leading candidate.
namespace blockfit::detail {

/// The budget that all problems of a tuner share. Under BLOCKFIT_TUNE, that is the whole program.
struct allowance {
  explicit allowance(double share_of_time) : share{share_of_time} {}

  /// A one-time start-up loan, so that the first problems can start their trials at once.
  double whole_loan() const { return 1400 * share; }

  double share;  ///< the budget that each launch earns for its problem
  double lent = 0;
  bool is_waived = false;

  /// The recent cost of a first trial beyond the leader's time, for candidates that the model or a
  /// similar problem favours, and for the others. The initial values assume slow candidates.
  double favourites_loss = 1;
  double others_loss = 3;
};

/// One problem's earnings and debts.
class account {
 public:
  explicit account(allowance& shared) : shared_{&shared} {}

  allowance& shared() const { return *shared_; }

  /// A problem may borrow the same fraction of the loan as it takes of the program's time.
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

  /// Converts launches to units of the loan. A timing costs a short kernel several launches, so for
  /// short kernels the loan is a fixed time.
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
