#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/detail/planner/policy_data.hpp>
#include <blockfit/detail/support/access.hpp>
#include <blockfit/plan_summary.hpp>
#include <type_traits>

namespace blockfit {

/// The type of `best_fit` and `max_occupancy`.
enum class builtin_policy { best_fit, max_occupancy };

/// The lowest cost in the model of docs/choosing.md. A later version may choose better.
constexpr builtin_policy best_fit = builtin_policy::best_fit;

/// The most resident threads, with ties going to the largest block, as in
/// `cudaOccupancyMaxPotentialBlockSize`.
constexpr builtin_policy max_occupancy = builtin_policy::max_occupancy;

/// How to choose among the candidates that fit. The same binary, device and work always give the
/// same choice.
///
///     kernel.plan(work, blockfit::pinned(256));
///     kernel.plan(work, [](const blockfit::plan_summary& plan) { return -plan.block_size(); });
class policy {
 public:
  policy(builtin_policy builtin = best_fit) {
    if (builtin == max_occupancy) data_.ranks_by = detail::ranking::max_occupancy;
  }

  /// `score(plan_summary)` returns a number. The highest score wins, and ties go to the first.
  template <class F, std::enable_if_t<std::is_invocable_v<F&, const plan_summary&>, int> = 0>
  policy(F score) {
    data_.ranks_by = detail::ranking::user;
    data_.score.hold(
        [score](const plan_summary& plan) { return static_cast<double>(score(plan)); });
  }

 private:
  friend detail::access;
  policy(detail::access, const detail::pin& wanted) { data_.pinned = wanted; }

  detail::policy_data data_;
};

/// Chooses this candidate, and fails if it does not fit. `best_fit` chooses any omitted axes.
template <class... Values>
policy pinned(detail::amount block_size, Values... values) {
  return detail::access::make<policy>(detail::pin_of(block_size, values...));
}

/// The candidate of an earlier plan, with a grid for the new work.
inline policy pinned(const plan_summary& plan) {
  return detail::access::make<policy>(detail::pin_of(*detail::access::data(plan).spec_or_blank()));
}

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
