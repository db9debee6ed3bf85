#pragma once

#include <algorithm>
#include <blockfit/detail/planner/choose.hpp>
#include <blockfit/detail/search/landscape.hpp>
#include <cstddef>
#include <string>
#include <vector>

namespace blockfit::detail {

/// The candidates that fit, in `best_fit`'s order, but with the baked or the best preferred one
/// first.
inline cudaError_t rank_by_model(const planning_input& input, std::vector<entrant>& ranked,
                                 std::string& why) {
  constexpr double doubtful_cost_ratio = 1.25;
  struct costed {
    std::size_t index;
    double ns;
  };
  std::vector<costed> all;
  const modelled_work work = model_of(input);
  const cudaError_t status =
      for_each_fit(input, why, [&](const candidate_profile& candidate, const fit& found) {
        all.push_back({candidate.spec->index, model_ns(input, candidate, work, found)});
      });
  std::sort(all.begin(), all.end(), [&](const costed& a, const costed& b) {
    const auto& candidates = input.profile.candidates;
    return a.ns != b.ns ? a.ns < b.ns
                        : wins_tie(*candidates[a.index].spec, *candidates[b.index].spec);
  });
  for (const costed& each : all) {
    ranked.push_back({each.index, each.ns > doubtful_cost_ratio * all.front().ns, each.ns});
  }
  choice baked;
  const bool is_baked = has_baked_choice(input, baked);
  const auto preferred = std::find_if(ranked.begin(), ranked.end(), [&](const entrant& each) {
    return is_baked ? each.index == baked.index
                    : is_preferred(input.profile, input.work, each.index);
  });
  if (preferred != ranked.end()) {
    preferred->doubtful = false;
    std::rotate(ranked.begin(), preferred, preferred + 1);
  }
  return status;
}

inline table_layout layout_of(const candidate_table& table) {
  table_layout layout;
  for (const axis_points& axis : table.axes()) layout.lengths.push_back(axis.count);
  if (table.lists_every_point()) return layout;
  for (const candidate_spec& spec : table.candidates()) layout.points.push_back(spec.point);
  return layout;
}

}  // namespace blockfit::detail
