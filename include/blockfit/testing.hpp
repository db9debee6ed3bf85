#pragma once

// For users' tests: blockfit may launch any candidate, so all of them must be right.
#include <algorithm>
#include <blockfit/blockfit.hpp>
#include <functional>
#include <ostream>
#include <string>
#include <type_traits>
#include <vector>

namespace blockfit {

struct comparison {
  std::size_t candidates_run = 0;

  /// Those outside the largest group of candidates with equal output.
  std::vector<candidate_view> differing;

  bool all_agree() const { return differing.empty(); }

  friend std::ostream& operator<<(std::ostream& out, const comparison& found) {
    if (found.all_agree()) return out << "all " << found.candidates_run << " candidates agree";
    out << found.differing.size() << " of " << found.candidates_run << " candidates differ:";
    for (const candidate_view& candidate : found.differing) out << ' ' << candidate.label();
    return out;
  }
};

/// Runs every plan that fits. `output_of(plan)` sets up the input, launches, waits, and returns
/// the output; `same(a, b)` compares two outputs. Between groups of equal size the one with the
/// earliest candidate counts as right, so check one output against a reference too.
template <class... Parameters, class OutputOf, class Same = std::equal_to<>>
BLOCKFIT_RAISES comparison compare_candidates(const kernel_handle<Parameters...>& kernel,
                                              const work& problem, OutputOf output_of,
                                              Same same = {}) {
  const auto plans = kernel.plans(problem);
  using output = std::decay_t<decltype(output_of(plans.front()))>;
  std::vector<output> group_outputs;
  std::vector<std::size_t> group_sizes;
  std::vector<std::size_t> group_of;
  for (const auto& plan : plans) {
    output result = output_of(plan);
    std::size_t group = 0;
    while (group < group_outputs.size() && !same(group_outputs[group], result)) ++group;
    if (group == group_outputs.size()) {
      group_outputs.push_back(std::move(result));
      group_sizes.push_back(0);
    }
    ++group_sizes[group];
    group_of.push_back(group);
  }

  const auto largest = static_cast<std::size_t>(
      std::max_element(group_sizes.begin(), group_sizes.end()) - group_sizes.begin());
  comparison found{plans.size(), {}};
  for (std::size_t i = 0; i < plans.size(); ++i) {
    if (group_of[i] != largest) found.differing.push_back(plans[i].candidate());
  }
  return found;
}

}  // namespace blockfit
