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
BLOCKFIT_COLD inline work_size size_of_custom(const planning_input& input) {
  work_size size{item_load(input.profile, input.work.shape), 0, true};
  std::int64_t first_blocks = -1;
  for (const candidate_profile& candidate : input.profile.candidates) {
    const fit found = assess(input, candidate);
    if (found.blocked_by != obstacle::none) continue;
    const std::int64_t blocks = found.grid.volume();
    if (first_blocks < 0) first_blocks = blocks;
    size.same_grid = size.same_grid && blocks == first_blocks;
    size.items = larger(size.items, saturating_product(blocks, candidate.costs.items_per_trip));
  }
  size.items = smaller(size.items, count_limit - 1);
  return size;
}

inline work_size size_of(const planning_input& input) {
  if (input.work.shape.kind == work_kind::custom && !input.work.shape.has(has_size))
    return size_of_custom(input);
  return {item_load(input.profile, input.work.shape), item_count(input.work.shape)};
}

inline cost_terms cost_of(const table_profile& profile, const candidate_profile& candidate,
                          const work_shape& shape, const work_size& size, const fit& found) {
  const block_costs& costs = candidate.costs;
  const std::int64_t blocks = found.grid.volume();
  const std::int64_t dynamic_bytes = found.request.dynamic_bytes;
  if (dynamic_bytes == candidate.dynamic_bytes && shape.fixed_bytes == 0 &&
      found.resident.blocks_per_sm == candidate.blocks_per_sm)
    return cost_of_grid(profile, costs, costs.rates, shape, size, blocks);
  const block_rates rates = rates_of(profile, candidate, candidate.static_bytes() + dynamic_bytes,
                                     candidate.traits.fixed_shared_bytes + shape.fixed_bytes,
                                     found.resident.blocks_per_sm);
  return cost_of_grid(profile, costs, rates, shape, size, blocks);
}

/// The geometric mean of the cost of a few rows, of a wave or so, and of many waves.
BLOCKFIT_OUT_OF_LINE inline double cost_at_any_count(const table_profile& profile,
                                                     const candidate_profile& candidate,
                                                     const work_shape& shape, fit found) {
  double product = 1;
  for (const int rows_per_sm : {1, 8, 64, 512}) {
    found.grid.x = ceil_div(std::int64_t{rows_per_sm} * profile.device.sm_count,
                            candidate.costs.rows_per_block);
    product *= cost_of(profile, candidate, shape, {item_load(profile, shape)}, found).total_ns;
  }
  return std::sqrt(std::sqrt(product));
}

/// What `best_fit` ranks by.
inline double model_ns(const planning_input& input, const candidate_profile& candidate,
                       const work_size& size, const fit& found) {
  if (input.ignores_count)
    return cost_at_any_count(input.profile, candidate, input.work.shape, found);
  return cost_of(input.profile, candidate, input.work.shape, size, found).total_ns;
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

/// For such work, the lowest cost whether it fits or not. If it does fit it is `best_fit`'s choice,
/// found without assessing the others. For `elements` with no hint, lower bounds spare most
/// estimates too.
BLOCKFIT_WARM BLOCKFIT_OUT_OF_LINE inline const candidate_profile* cheapest_unchecked(
    const table_profile& profile, const work_shape& shape, const work_size& size) {
  const auto bound_of =
      [&, items = static_cast<double>(size.items)](const candidate_profile& candidate) {
        return larger(candidate.costs.least_ns, items * candidate.costs.least_ns_per_item);
      };
  const auto blocks_of = [&](const candidate_profile& candidate) {
    const extent grid = grid_for(shape, candidate.costs,
                                 std::int64_t{candidate.blocks_per_sm} * profile.device.sm_count);
    return grid.x * grid.y * grid.z;
  };

  const candidate_profile* likeliest = nullptr;
  double least_ns = DBL_MAX;
  if (shape.kind == work_kind::elements && !uses_hint(shape)) {
    for (const candidate_profile* each : profile.runnable()) {
      likeliest = bound_of(*each) < least_ns ? each : likeliest;
      least_ns = smaller(least_ns, bound_of(*each));
    }
    if (likeliest == nullptr) return nullptr;
    const block_costs& costs = likeliest->costs;
    least_ns =
        cost_of_grid(profile, costs, costs.rates, shape, size, blocks_of(*likeliest)).total_ns;
  }

  const candidate_profile* cheapest = likeliest;
  const double within_reach = least_ns;
  for (const candidate_profile* each : profile.runnable()) {
    if (each == likeliest || bound_of(*each) >= within_reach) continue;
    const double ns =
        estimate_cost(profile, each->costs, each->costs.rates, shape, size, blocks_of(*each))
            .total_ns;
    if (ns == least_ns && wins_tie(*each->spec, *cheapest->spec)) cheapest = each;
    cheapest = ns < least_ns ? each : cheapest;
    least_ns = smaller(least_ns, ns);
  }
  return cheapest;
}

/// The candidate of the range that fits and scores highest. Among equals, other policies than
/// `best_fit` take the first.
BLOCKFIT_OUT_OF_LINE inline bool best_among(const planning_input& input, const policy_data& rule,
                                            const work_size& size, index_range range,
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
                                                        : -model_ns(input, candidate, size, found);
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
  const work_size size = size_of(input);
  const bool is_baked = regions_for(input).count != 0 && rule.ranks_by == ranking::best_fit;
  if (!is_baked && work.preferred.empty() && is_default(rule) && size.items != 0 &&
      only_rules_out(profile, work)) {
    const candidate_profile* cheapest = cheapest_unchecked(profile, work.shape, size);
    if (cheapest != nullptr && fit_only(input, *cheapest, chosen)) return cudaSuccess;
  }
  const planning_input ranked = for_any_count(input);
  const index_range allowed = profile.table->matching(rule.pinned);
  bool any = is_baked && choose_baked(ranked, allowed, chosen);
  if (!any && !work.preferred.empty() && rule.ranks_by == ranking::best_fit) {
    const index_range preferred = profile.table->matching(work.preferred);
    any = best_among(ranked, rule, size,
                     {larger(allowed.first, preferred.first), smaller(allowed.end, preferred.end)},
                     chosen);
  }
  if (!any && !best_among(ranked, rule, size, allowed, chosen))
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
