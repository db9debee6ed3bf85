#pragma once

#include <blockfit/model/choice.hpp>
#include <blockfit/model/cost.hpp>
#include <blockfit/model/fit.hpp>
#include <blockfit/model/policy.hpp>
#include <blockfit/model/refusal.hpp>
#include <cfloat>
#include <string>

namespace blockfit::detail {

/// The items in the work. A custom grid does not say, so the most that any candidate's grid
/// covers stands in.
inline double estimate_items(const table_profile& profile, const work_data& work) {
  if (work.shape.kind != work_kind::custom) return static_cast<double>(item_count(work.shape));
  std::int64_t items = 0;
  for (const candidate_profile& candidate : profile.candidates) {
    const fit found = assess(profile, candidate, work);
    if (found.blocked_by != obstacle::none) continue;
    items = larger(items, saturating_product(found.grid.volume(), candidate.spec->tile.volume()));
  }
  return static_cast<double>(items);
}

BLOCKFIT_COLD inline double score_without_model(const table_profile& profile,
                                                const candidate_profile& candidate,
                                                const fit& found, const policy_data& rule) {
  const plan_summary plan{profile, choice_of(candidate, found)};
  if (rule.ranks_by == ranking::max_occupancy) {
    return static_cast<double>(candidate.threads * found.blocks_per_sm) * (2 * max_block_threads) +
           candidate.threads;
  }
  const double score = rule.score(plan);
  return score >= -DBL_MAX ? score : -DBL_MAX;  // NaN ranks last
}

/// The candidate that fits and scores highest; the first among equals. Pure.
inline cudaError_t choose(const table_profile& profile, const work_data& work,
                          const policy_data& rule, choice& chosen, std::string& why) {
  if (const cudaError_t status = check_work(work.shape, why)) return status;
  const double items = estimate_items(profile, work);
  bool any = false;
  double best_score = 0;
  for (const candidate_profile& candidate : profile.candidates) {
    if (!matches(rule.pinned, *candidate.spec)) continue;
    const fit found = assess(profile, candidate, work);
    if (found.blocked_by == obstacle::query_failed) return found.query_status;
    if (found.blocked_by != obstacle::none) continue;
    const double score = rule.ranks_by == ranking::best_fit
                             ? -estimate_cost(profile, candidate, work.shape, found, items).total_ns
                             : score_without_model(profile, candidate, found, rule);
    if (any && score <= best_score) continue;
    any = true;
    best_score = score;
    chosen = choice_of(candidate, found);
  }
  return any ? cudaSuccess : refuse(profile, work, rule.pinned, why);
}

/// Calls `visit(candidate, fit)` for each candidate that fits, in table order. Fails as `choose`
/// does when there is none.
template <class Visit>
cudaError_t for_each_fit(const table_profile& profile, const work_data& work, std::string& why,
                         Visit visit) {
  if (const cudaError_t status = check_work(work.shape, why)) return status;
  bool any = false;
  for (const candidate_profile& candidate : profile.candidates) {
    const fit found = assess(profile, candidate, work);
    if (found.blocked_by == obstacle::query_failed) return found.query_status;
    if (found.blocked_by != obstacle::none) continue;
    any = true;
    visit(candidate, found);
  }
  return any ? cudaSuccess : refuse(profile, work, {}, why);
}

}  // namespace blockfit::detail
