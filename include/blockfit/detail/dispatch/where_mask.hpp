#pragma once

#include <blockfit/detail/planner/profile.hpp>
#include <blockfit/detail/space/work_data.hpp>
#include <cstddef>
#include <cstdint>

namespace blockfit::detail {

/// One bit for each runnable candidate that the work's `where` rules allow. Callables cannot be
/// compared, but two works with the same shape and mask are planned alike. The mask is 0 if the
/// work has other callables, or the table is too large.
BLOCKFIT_WARM BLOCKFIT_OUT_OF_LINE inline std::uint64_t where_mask_of(const table_profile& profile,
                                                                      const work_data& work) {
  constexpr std::size_t most_candidates = 64;
  if (profile.runnable().count > most_candidates) return 0;
  for (const work_rule& rule : work.rules) {
    if (rule.stage != rule_stage::filter) return 0;
  }
  std::uint64_t passed = 0;
  for (const candidate_profile* candidate : profile.runnable()) {
    demand asked;
    for (const work_rule& rule : work.rules) {
      if (asked.ruled_out == nullptr) rule.apply(*candidate->spec, asked);
    }
    passed = passed << 1 | (asked.ruled_out == nullptr ? 1U : 0U);
  }
  return passed;
}

}  // namespace blockfit::detail
