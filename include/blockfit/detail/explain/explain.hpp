#pragma once

#include <blockfit/detail/explain/advice.hpp>
#include <blockfit/detail/explain/cost_names.hpp>
#include <blockfit/detail/explain/phrases.hpp>
#include <blockfit/detail/hardware/cliffs.hpp>
#include <blockfit/detail/planner/calculated.hpp>
#include <blockfit/detail/planner/choose.hpp>
#include <blockfit/detail/planner/refusal.hpp>
#include <blockfit/report.hpp>
#include <string>
#include <utility>

namespace blockfit::detail {

/// The limiter and the cliffs. Where the driver allows fewer blocks than the calculator, the
/// cause is one that only it can see, such as named barriers.
inline void fill_residency(report_row& row, const device_limits& device,
                           const candidate_profile& candidate, const work_shape& shape) {
  const block_footprint block = footprint_of(candidate, row.dynamic_bytes, shape.carveout_percent);
  const residency calculated = calculate_residency(device, block);
  const bool agrees = calculated.blocks_per_sm == row.blocks_per_sm;
  row.limiter += agrees ? limiter_names(calculated.limiters) : "driver";
  if (candidate.ask_driver && (!agrees || candidate.carveout_percent == no_carveout)) return;

  const bool has_ceiling = candidate.blocks_per_sm < calculated_blocks_per_sm(device, candidate);
  row.cliffs =
      cliffs_around(device, block, has_ceiling ? candidate.blocks_per_sm : device.blocks_per_sm);
}

inline report_row row_for(const planning_input& input, const candidate_profile& candidate,
                          const modelled_work& modelled) {
  const table_profile& profile = input.profile;
  const work_data& work = input.work;
  const device_limits& device = profile.device;
  const fit found = assess(input, candidate);
  report_row row{access::make<candidate_view>(candidate.spec)};
  append_obstacle(row.reason, device, candidate, work.shape, found);
  if (found.blocked_by == obstacle::not_compiled) return row;

  row.outcome = found.blocked_by == obstacle::none ? verdict::lost : verdict::cannot_run;
  row.resources = candidate.resources;
  row.dynamic_bytes = found.request.dynamic_bytes;
  row.reserved_bytes = device.reserved_shared_bytes;
  const std::int64_t own =
      candidate.static_bytes() + larger<std::int64_t>(found.request.dynamic_bytes, 0);
  row.rounding_bytes = allocated_shared_bytes(device, own) - own - row.reserved_bytes;
  if (!row.can_run()) return row;

  row.blocks_per_sm = found.resident.blocks_per_sm;
  row.occupancy = occupancy_of(device, candidate.threads, found.resident.blocks_per_sm);
  row.grid = found.grid;
  row.cost = cost_of(profile, candidate, modelled, found);
  fill_residency(row, device, candidate, work.shape);
  return row;
}

/// Names the term of the model in which `row` is furthest behind.
inline void append_cost_gap(std::string& out, const cost_terms& row, const cost_terms& winner) {
  if (!(row.total_ns > winner.total_ns))
    return append(
        out,
        "equal cost; a tie goes to the flatter tile, the smaller block, then the higher values");
  const named_cost_term* worst = &cost_term_names[0];
  for (const named_cost_term& term : cost_term_names) {
    if (row.*term.ns - winner.*term.ns > row.*worst->ns - winner.*worst->ns) worst = &term;
  }
  append(out, "{}% more cost, most of it in {}",
         {decimal(100 * (row.total_ns / winner.total_ns - 1), 1), worst->name});
}

inline void append_invariant_gap(std::string& out, const planning_input& any_count,
                                 const candidate_profile& candidate,
                                 const candidate_profile& winner) {
  const auto cost = [&](const candidate_profile& each) {
    return model_ns(any_count, each, model_of(any_count), assess(any_count, each));
  };
  append(
      out,
      &candidate == &winner ? "lowest cost across batch sizes" : "{}% more cost across batch sizes",
      {decimal(100 * (cost(candidate) / cost(winner) - 1), 1)});
}

inline void append_reason(report_row& row, const report_row& winner, const policy_data& rule,
                          bool allowed) {
  const bool won = &row == &winner;
  if (!rule.pinned.empty() && (won || !allowed)) {
    row.reason += won ? "pinned" : "not the pinned candidate";
  } else if (rule.ranks_by == ranking::user) {
    row.reason += won ? "highest score" : "no higher score";
  } else if (rule.ranks_by == ranking::max_occupancy) {
    row.reason += won                                ? "highest occupancy"
                  : row.occupancy < winner.occupancy ? "lower occupancy"
                                                     : "equal occupancy, and no larger block";
  } else if (won) {
    row.reason += "lowest cost";
  } else {
    append_cost_gap(row.reason, row.cost, winner.cost);
  }
}

/// The attributes that `describe(work_shape)` leaves out, as they do not bear on what fits.
inline void append_attribute(std::string& out, const cudaLaunchAttribute& setting) {
  work_shape noted;
  detail::note_attribute(noted, setting);
  if (!(noted == work_shape{}) && setting.id != preferred_cluster_attribute) return;
  if (setting.id == cudaLaunchAttributePriority) {
    append(out, ".priority({})", {setting.val.priority});
  } else if (setting.id == cudaLaunchAttributeProgrammaticStreamSerialization &&
             setting.val.programmaticStreamSerializationAllowed != 0) {
    append(out, ".programmatic_dependency()");
  } else {
    append(out, ".attribute(id {})", {static_cast<int>(setting.id)});
  }
}

inline std::string describe_whole(const work_data& work) {
  std::string text = describe(work.shape);
  for (const cudaLaunchAttribute& setting : work.attributes)
    detail::append_attribute(text, setting);
  if (!work.preferred.empty()) {
    const char* lead = ".prefer({}";
    for (const std::int64_t value : work.preferred)
      append(text, std::exchange(lead, ", {}"), {value});
    text += ')';
  }
  return text;
}

/// For a candidate that can run. `winner` is null if the choice failed.
inline void append_verdict(report_row& row, const report_row* winner, const planning_input& input,
                           const policy_data& rule, bool is_baked) {
  const table_profile& profile = input.profile;
  const std::size_t index = row.candidate.index();
  const bool is_allowed = profile.table->matching(rule.pinned).holds(index);
  const bool has_won = &row == winner;
  if (winner == nullptr) {
    append(row.reason,
           is_allowed ? "not the candidate that batch_invariant() needs"
                      : "not the pinned candidate, {}",
           {is_allowed ? "" : label(rule.pinned)});
  } else if (is_baked) {
    row.reason += has_won ? "the baked choice for this size" : "not the baked choice";
    if (has_won && !is_baked_for_architecture(input)) row.reason += ", from another architecture";
  } else if (is_default(rule) && is_preferred(profile, input.work, winner->candidate.index()) &&
             (has_won || !is_preferred(profile, input.work, index))) {
    row.reason += has_won ? "preferred" : "not the preferred candidate";
  } else if (is_allowed && rule.ranks_by == ranking::best_fit &&
             input.work.shape.has(is_batch_invariant) && (rule.pinned.empty() || !has_won)) {
    append_invariant_gap(row.reason, for_any_count(input), profile.candidates[index],
                         profile.candidates[winner->candidate.index()]);
  } else {
    append_reason(row, *winner, rule, is_allowed);
    const candidate_profile& own = profile.candidates[index];
    const candidate_profile& chosen = profile.candidates[winner->candidate.index()];
    if (is_allowed && rule.ranks_by == ranking::best_fit &&
        has_same_shape(*own.spec, *chosen.spec) &&
        own.traits.below_twins > chosen.traits.below_twins)
      row.reason += "; it has the choice's shape, with lower values";
  }
}

/// Fills in everything but the kernel's name. If nothing fits, the rows say why.
inline report explain(const planning_input& input, const policy_data& rule) {
  const table_profile& profile = input.profile;
  const work_data& work = input.work;
  choice chosen;
  choice baked;
  std::string why;
  const cudaError_t status = choose(input, rule, chosen, why);

  report explained;
  explained.device = profile.device;
  explained.work = describe_whole(work);
  const bool is_baked = status == cudaSuccess && is_default(rule) && has_baked_choice(input, baked);
  const bool has_preference =
      !is_baked && !work.preferred.empty() && rule.ranks_by == ranking::best_fit;
  const bool follows_preference =
      has_preference && status == cudaSuccess && is_preferred(profile, work, chosen.index);
  explained.policy = is_baked                                 ? "the baked table"
                     : follows_preference && is_default(rule) ? "prefer"
                                                              : name_of(rule);
  explained.parameter_bytes = profile.table->facts().parameter_bytes;
  const modelled_work modelled = model_of(input);
  for (const candidate_profile& candidate : profile.candidates) {
    explained.rows.push_back(row_for(input, candidate, modelled));
  }
  if (status == cudaSuccess) explained.rows[chosen.index].outcome = verdict::chosen;
  const report_row* winner = explained.chosen();
  for (report_row& row : explained.rows) {
    if (row.can_run()) append_verdict(row, winner, input, rule, is_baked);
  }
  explained.advice = advise(profile, explained);
  if (has_preference && !follows_preference && is_default(rule)) {
    append(explained.advice,
           "The preferred candidate {} does not fit or was pruned, so best_fit chose; its row says "
           "why.\n",
           {label(work.preferred)});
  }
  return explained;
}

}  // namespace blockfit::detail
