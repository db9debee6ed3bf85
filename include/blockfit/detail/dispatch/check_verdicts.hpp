#pragma once

#include <driver_types.h>

#include <blockfit/detail/support/compiler.hpp>
#include <cstddef>
#include <string>
#include <vector>

namespace blockfit::detail {

/// What a comparison of outputs says of candidates, by their indices.
struct check_verdicts {
  std::vector<std::size_t> passed;
  std::vector<std::size_t> failed;
};

/// Converts a `comparison`. The largest group can be the wrong one, so only a majority passes.
template <class Comparison>
check_verdicts verdicts_in(const Comparison& found) {
  check_verdicts verdicts;
  for (const auto& each : found.differing) verdicts.failed.push_back(each.index());
  for (const auto& each : found.groups.front()) verdicts.passed.push_back(each.index());
  if (verdicts.passed.size() <= verdicts.failed.size()) verdicts.passed.clear();
  return verdicts;
}

struct keyed_tuner;
struct work_data;

/// Defined with the tuner's bodies.
BLOCKFIT_PER_LIBRARY cudaError_t note_comparison(const keyed_tuner& tuner, const work_data& work,
                                                 const check_verdicts& verdicts, std::string& why);

}  // namespace blockfit::detail
