#pragma once

#include <blockfit/detail/planner/baked.hpp>
#include <blockfit/detail/planner/cost.hpp>
#include <blockfit/detail/planner/fit.hpp>
#include <blockfit/detail/planner/policy_data.hpp>
#include <blockfit/detail/planner/refusal.hpp>
#include <blockfit/detail/planner/siblings.hpp>
#include <cfloat>
#include <string>

namespace blockfit::detail {

/// A custom grid does not count its items, so the most that any candidate's covers stands in.
BLOCKFIT_COLD inline void count_custom_items(const planning_input& input, modelled_work& work) {
  work.same_grid = true;
  std::int64_t first_blocks = -1;
  for (const candidate_profile& candidate : input.profile.candidates) {
    const fit found = assess(input, candidate);
    if (found.blocked_by != obstacle::none) continue;
    const std::int64_t blocks = found.grid.volume();
    if (first_blocks < 0) first_blocks = blocks;
    work.same_grid = work.same_grid && blocks == first_blocks;
    work.items = larger(work.items, saturating_product(blocks, candidate.costs.items_per_trip));
  }
  work.items = smaller(work.items, count_limit - 1);
}

inline modelled_work model_of(const planning_input& input) {
  modelled_work work{input.work.shape, item_load(input.profile, input.work.shape)};
  work_shape& shape = work.shape;
  if (shape.kind != work_kind::custom) {
    shape.count.x = rounded_size(shape.count.x);
    shape.row_length = rounded_size(shape.row_length);
  } else if (!shape.has(has_size)) {
    count_custom_items(input, work);
    return work;
  }
  work.items = item_count(shape);
  return work;
}

/// The work's items, not rounded.
inline std::int64_t items_of(const planning_input& input) {
  const work_shape& shape = input.work.shape;
  return shape.kind == work_kind::custom ? model_of(input).items : item_count(shape);
}

inline std::int64_t modelled_blocks(const modelled_work& work, const candidate_profile& candidate,
                                    std::int64_t resident_blocks) {
  const extent grid = grid_for(work.shape, candidate.costs, resident_blocks);
  return grid.x * grid.y * grid.z;
}

inline cost_terms cost_of(const table_profile& profile, const candidate_profile& candidate,
                          const modelled_work& work, const fit& found) {
  const block_costs& costs = candidate.costs;
  const work_shape& shape = work.shape;
  const std::int64_t blocks = shape.kind == work_kind::custom || found.request.is_clustered()
                                  ? found.grid.volume()
                                  : modelled_blocks(work, candidate, found.resident.blocks);
  const std::int64_t dynamic_bytes = found.request.dynamic_bytes;
  if (dynamic_bytes == candidate.dynamic_bytes && shape.fixed_bytes == 0 &&
      found.resident.blocks_per_sm == candidate.blocks_per_sm)
    return cost_of_grid(profile, costs, costs.rates, work, blocks);
  const block_rates rates = rates_of(profile, candidate, candidate.static_bytes() + dynamic_bytes,
                                     candidate.traits.fixed_shared_bytes + shape.fixed_bytes,
                                     found.resident.blocks_per_sm);
  return cost_of_grid(profile, costs, rates, work, blocks);
}

/// The geometric mean of the cost of a few rows, of a wave or so, and of many waves.
BLOCKFIT_OUT_OF_LINE inline double cost_at_any_count(const table_profile& profile,
                                                     const candidate_profile& candidate,
                                                     modelled_work work, fit found) {
  double product = 1;
  for (const int rows_per_sm : {1, 8, 64, 512}) {
    work.shape.count = {std::int64_t{rows_per_sm} * profile.device.sm_count};
    found.grid = grid_for(work.shape, candidate.costs, found.resident.blocks);
    product *= cost_of(profile, candidate, work, found).total_ns;
  }
  return std::sqrt(std::sqrt(product));
}

/// What `best_fit` ranks by.
inline double model_ns(const planning_input& input, const candidate_profile& candidate,
                       const modelled_work& work, const fit& found) {
  if (input.ignores_count) return cost_at_any_count(input.profile, candidate, work, found);
  return cost_of(input.profile, candidate, work, found).total_ns;
}

BLOCKFIT_COLD inline double score_without_model(const table_profile& profile,
                                                const candidate_profile& candidate,
                                                const fit& found, const policy_data& rule) {
  if (rule.ranks_by == ranking::max_occupancy) {
    return static_cast<double>(candidate.threads * found.resident.blocks_per_sm) *
               (2 * max_block_threads) +
           candidate.threads;
  }
  const double score =
      rule.score(access::make<plan_summary>(summary_of(profile, choice_of(candidate, found))));
  return score >= -DBL_MAX ? score : -DBL_MAX;  // NaN ranks last
}

/// Whether the work can rule a candidate out, but cannot change its residency or its grid.
inline bool only_rules_out(const table_profile& profile, const work_data& work) {
  for (const work_rule& rule : work.rules) {
    // With no lower bounds to spare estimates, a wrong guess would double the work.
    if (rule.stage != rule_stage::filter || work.shape.kind != work_kind::elements) return false;
  }
  const work_shape& shape = work.shape;
  return (shape.fixed_bytes | shape.bytes_per_thread | shape.clustered) == 0 &&
         !shape.has(is_batch_invariant) && shape.carveout_percent == no_carveout &&
         !profile.has_clusters;
}

/// For such work, the index of the lowest cost whether it fits or not. If it does fit it is
/// `best_fit`'s choice, found without assessing the others. For `elements` with no hint, lower
/// bounds spare most estimates too.
BLOCKFIT_WARM BLOCKFIT_OUT_OF_LINE inline std::size_t rank_unchecked(const table_profile& profile,
                                                                     const modelled_work& work) {
  const auto bound_of =
      [&, items = static_cast<double>(work.items)](const candidate_profile& candidate) {
        return larger(candidate.costs.least_ns, items * candidate.costs.least_ns_per_item);
      };
  const auto blocks_of = [&](const candidate_profile& candidate) {
    return modelled_blocks(work, candidate,
                           std::int64_t{candidate.blocks_per_sm} * profile.device.sm_count);
  };

  const candidate_profile* likeliest = nullptr;
  double least_ns = DBL_MAX;
  if (work.shape.kind == work_kind::elements && !uses_hint(work.shape)) {
    for (const candidate_profile* each : profile.runnable()) {
      likeliest = bound_of(*each) < least_ns ? each : likeliest;
      least_ns = smaller(least_ns, bound_of(*each));
    }
    if (likeliest == nullptr) return cheapest_cache::none;
    const block_costs& costs = likeliest->costs;
    least_ns = cost_of_grid(profile, costs, costs.rates, work, blocks_of(*likeliest)).total_ns;
  }

  const candidate_profile* cheapest = likeliest;
  const double within_reach = least_ns;
  for (const candidate_profile* each : profile.runnable()) {
    if (each == likeliest || bound_of(*each) >= within_reach) continue;
    const double ns =
        estimate_cost(profile, each->costs, each->costs.rates, work, blocks_of(*each)).total_ns;
    if (ns == least_ns && wins_tie(*each->spec, *cheapest->spec)) cheapest = each;
    cheapest = ns < least_ns ? each : cheapest;
    least_ns = smaller(least_ns, ns);
  }
  return cheapest != nullptr ? cheapest->spec->index : cheapest_cache::none;
}

/// The candidate of the range that fits and scores highest. Among equals, other policies than
/// `best_fit` take the first.
BLOCKFIT_OUT_OF_LINE inline bool best_among(const planning_input& input, const policy_data& rule,
                                            const modelled_work& work, index_range range,
                                            choice& chosen) {
  bool any = false;
  double best_score = 0;
  const candidate_profile* const first = input.profile.candidates.begin();
  for (const candidate_profile* each : input.profile.runnable()) {
    if (each < first + range.first || each >= first + range.end) continue;
    const candidate_profile& candidate = *each;
    const fit found = assess(input, candidate);
    if (found.blocked_by != obstacle::none) continue;
    const double score = rule.ranks_by != ranking::best_fit
                             ? score_without_model(input.profile, candidate, found, rule)
                         : range.end - range.first == 1 ? 0
                                                        : -model_ns(input, candidate, work, found);
    const bool takes_tie = any && score == best_score && rule.ranks_by == ranking::best_fit &&
                           wins_tie(*candidate.spec, *first[chosen.index].spec);
    if (any && score <= best_score && !takes_tie) continue;
    any = true;
    best_score = score;
    chosen = choice_of(candidate, found);
  }
  return any;
}

/// The policy's choice, or under `best_fit` a baked choice or else the work's preference, where
/// that fits. Pure.
inline cudaError_t choose(const planning_input& input, const policy_data& rule, choice& chosen,
                          std::string& why) {
  const table_profile& profile = input.profile;
  const work_data& work = input.work;
  const modelled_work modelled = model_of(input);
  const bool is_baked = regions_for(input).count != 0 && rule.ranks_by == ranking::best_fit;
  if (!is_baked && work.preferred.empty() && is_default(rule) && modelled.items != 0 &&
      only_rules_out(profile, work)) {
    const std::size_t index =
        profile.cheapest.find(modelled.shape, [&] { return rank_unchecked(profile, modelled); });
    if (index != cheapest_cache::none && fit_only(input, profile.candidates[index], chosen))
      return cudaSuccess;
  }
  const planning_input ranked = for_any_count(input);
  const index_range allowed = profile.table->matching(rule.pinned);
  bool any = is_baked && choose_baked(ranked, allowed, chosen);
  if (!any && !work.preferred.empty() && rule.ranks_by == ranking::best_fit) {
    const index_range preferred = profile.table->matching(work.preferred);
    any = best_among(ranked, rule, modelled,
                     {larger(allowed.first, preferred.first), smaller(allowed.end, preferred.end)},
                     chosen);
  }
  if (!any && !best_among(ranked, rule, modelled, allowed, chosen))
    return refuse(input, rule.pinned, why);
  if (!ranked.ignores_count) return cudaSuccess;
  const candidate_profile& invariant = profile.candidates[chosen.index];
  return fit_only(input, invariant, chosen) ? cudaSuccess : refuse_count(input, invariant, why);
}

/// Calls `visit(candidate, fit)` for each candidate that fits, in table order. Fails as `choose`
/// does when there is none.
template <class Visit>
cudaError_t for_each_fit(const planning_input& input, std::string& why, Visit visit) {
  bool any = false;
  for (const candidate_profile& candidate : input.profile.candidates) {
    const fit found = assess(input, candidate);
    if (found.blocked_by != obstacle::none) continue;
    any = true;
    visit(candidate, found);
  }
  return any ? cudaSuccess : refuse(input, {}, why);
}

}  // namespace blockfit::detail
