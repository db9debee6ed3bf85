#pragma once

#include <blockfit/detail/support/hide_macros.inc>

// For users' tests: blockfit may launch any candidate, so all of them must be right.
#include <algorithm>
#include <blockfit/blockfit.hpp>
#include <blockfit/detail/declare/parts.hpp>
#include <blockfit/detail/dispatch/check_verdicts.hpp>
#include <blockfit/detail/support/same_output.hpp>
#include <functional>
#include <ostream>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace blockfit {

template <class Members>
class family;
template <class... Parameters>
class tuner;

/// What `compare_candidates` found. It prints with `<<`.
struct comparison {
  std::size_t candidates_run = 0;

  /// The candidates outside the largest group. Of two equally large groups, the earlier counts.
  std::vector<candidate_view> differing;

  /// The candidates with equal output, largest group first. The largest can be the wrong one.
  std::vector<std::vector<candidate_view>> groups{};

  bool all_agree() const { return differing.empty(); }

  friend std::ostream& operator<<(std::ostream& out, const comparison& found) {
    if (found.all_agree()) return out << "all " << found.candidates_run << " candidates agree";
    out << found.differing.size() << " of " << found.candidates_run << " candidates differ:";
    for (const candidate_view& candidate : found.differing) out << ' ' << candidate.label();
    out << "\nThese groups agree within themselves; check one of each against a reference:";
    for (const std::vector<candidate_view>& group : found.groups) {
      out << "\n ";
      for (const candidate_view& candidate : group) out << ' ' << candidate.label();
    }
    return out;
  }
};

/// Runs every plan that fits, and groups them by their output. `output_of(plan)` sets up the input,
/// launches, waits, and returns the output. `same(a, b)` compares two outputs; by default it is
/// `==`, but a NaN equals a NaN.
///
/// Under BLOCKFIT_TUNE, the tuning file records that the differing candidates failed, and that a
/// majority passed. If a `tuner` is passed in place of the kernel, that tuner records the verdicts.
///
///     const auto found = blockfit::compare_candidates(kernel, work, [&](const auto& plan) {
///       plan.launch(nullptr, in, out, n);
///       return copy_to_host(out, n);
///     });
template <class... Parameters, class OutputOf, class Same = detail::same_output>
BLOCKFIT_RAISES comparison compare_candidates(const kernel_handle<Parameters...>& kernel,
                                              const work& problem, OutputOf output_of,
                                              Same same = {}) {
  const auto plans = kernel.plans(problem);
  using output = std::decay_t<decltype(output_of(plans.front()))>;
  static_assert(!std::is_pointer_v<output> || !std::is_same_v<Same, detail::same_output>,
                "blockfit: the output is a pointer, so only addresses would be compared; return a "
                "copy of the data, such as a std::vector.");
  std::vector<output> group_outputs;
  comparison found{plans.size(), {}};
  for (const auto& plan : plans) {
    output result = output_of(plan);
    std::size_t group = 0;
    while (group < group_outputs.size() && !same(std::as_const(group_outputs)[group], result))
      ++group;
    if (group == group_outputs.size()) {
      group_outputs.push_back(std::move(result));
      found.groups.emplace_back();
    }
    found.groups[group].push_back(plan.candidate());
  }

  std::sort(found.groups.begin(), found.groups.end(), [](const auto& a, const auto& b) {
    return a.size() != b.size() ? a.size() > b.size() : a.front().index() < b.front().index();
  });
  const std::vector<candidate_view>& largest = found.groups.front();
  for (const auto& plan : plans) {
    if (std::count(largest.begin(), largest.end(), plan.candidate()) == 0)
      found.differing.push_back(plan.candidate());
  }
  const detail::kernel_state* state = detail::access::kernel_of(kernel);
  detail::or_raise(state, [&](std::string& why) {
    return detail::note_verdicts(state, detail::access::data(problem), detail::verdicts_in(found),
                                 why);
  });
  return found;
}

template <class... Parameters, class OutputOf, class Same = detail::same_output>
BLOCKFIT_RAISES auto compare_candidates(const tuner<Parameters...>& tuned, const work& problem,
                                        OutputOf output_of, Same same = {})
    -> decltype(tuned.kernel(), comparison{}) {
  comparison found = blockfit::compare_candidates(tuned.kernel(), problem, output_of, same);
  detail::or_raise(detail::access::kernel_of(tuned), [&](std::string& why) {
    return detail::note_comparison(detail::access::data(tuned), detail::access::data(problem),
                                   detail::verdicts_in(found), why);
  });
  return found;
}

/// What `compare_candidates` found in each member of a family. It prints with `<<`.
struct family_comparison {
  struct member {
    std::string name;
    comparison found;
  };
  std::vector<member> members;

  bool all_agree() const {
    return std::all_of(members.begin(), members.end(),
                       [](const member& each) { return each.found.all_agree(); });
  }

  friend std::ostream& operator<<(std::ostream& out, const family_comparison& all) {
    for (const member& each : all.members)
      out << (&each == all.members.data() ? "" : "\n") << each.name << ": " << each.found;
    return out;
  }
};

/// Compares the candidates of every member among themselves. `output_of` gets one constant per
/// switch and then the plan. `problem` is a `work`, or a callable of those constants that returns
/// one.
template <class Members, class Problem, class OutputOf, class Same = detail::same_output>
BLOCKFIT_RAISES family_comparison compare_candidates(const family<Members>& members,
                                                     const Problem& problem, OutputOf output_of,
                                                     Same same = {}) {
  family_comparison all;
  const auto compare = [&](const auto& kernel, auto... constants) {
    const auto own_output = [&](const auto& plan) { return output_of(constants..., plan); };
    if constexpr (std::is_same_v<Problem, work>) {
      all.members.push_back(
          {kernel.name(), blockfit::compare_candidates(kernel, problem, own_output, same)});
    } else {
      all.members.push_back({kernel.name(), blockfit::compare_candidates(
                                                kernel, problem(constants...), own_output, same)});
    }
  };
  members.for_each([&](const auto&... parts) { detail::with_last_first(compare, parts...); });
  return all;
}

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
