#pragma once

#include <blockfit/detail/dispatch/answers.hpp>
#include <blockfit/detail/dispatch/recent_answers.hpp>
#include <blockfit/detail/dispatch/snapshot.hpp>
#include <blockfit/detail/dispatch/where_mask.hpp>
#include <blockfit/detail/planner/choose.hpp>
#include <cstdint>
#include <cstdio>
#include <string>

// Makes the model's choice, applies BLOCKFIT_PIN and BLOCKFIT_LOG, and caches recent choices.
namespace blockfit::detail {

/// A decision is distinct by kernel, context, candidate, kind of work and power of two of its
/// size, so that ever-changing sizes do not flood the log.
BLOCKFIT_COLD inline void log_decision(const snapshot& loaded, const work_shape& shape,
                                       const choice& chosen, const char* decided_by) {
  const std::uint64_t bit = std::uint64_t{1} << floor_log2(item_count(shape));
  auto& logged = loaded.functions[chosen.index].logged[static_cast<std::size_t>(shape.kind)];
  if ((logged.fetch_or(bit, std::memory_order_relaxed) & bit) != 0) return;
  const std::string line = format(
      "blockfit: {} on device {} ({}), {}: {} by {}, grid {}, {} dynamic bytes, {} blocks per SM\n",
      {name_of(loaded.kernel), loaded.device, loaded.profile.device.name, describe(shape),
       label(*loaded.profile.candidates[chosen.index].spec), decided_by, extent{chosen.grid},
       chosen.dynamic_bytes, chosen.blocks_per_sm});
  std::fputs(line.c_str(), stderr);
}

/// BLOCKFIT_PIN replaces only the default policy: a program that names another may depend on it.
inline const policy_data& effective_policy(const snapshot& loaded, const policy_data& rule) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): callers hold `rule` throughout
  return is_default(rule) ? loaded.default_policy : rule;
}

inline bool is_pinned_by_environment(const snapshot& loaded, const policy_data& rule) {
  return &rule == &loaded.default_policy && !rule.pinned.empty();
}

inline const char* policy_name(const snapshot& loaded, const policy_data& rule) {
  return is_pinned_by_environment(loaded, rule) ? "BLOCKFIT_PIN" : name_of(rule);
}

BLOCKFIT_COLD inline const char* decider_of(const snapshot& loaded, const planning_input& input,
                                            const policy_data& rule, choice chosen) {
  if (!is_default(rule)) return policy_name(loaded, rule);
  if (has_baked_choice(input, chosen)) return "the baked table";
  return is_preferred(loaded.profile, input.work, chosen.index) ? "prefer" : name_of(rule);
}

BLOCKFIT_WARM BLOCKFIT_OUT_OF_LINE inline cudaError_t decide(const snapshot& loaded,
                                                             const work_data& work,
                                                             const policy_data& asked,
                                                             choice& chosen, std::string& why) {
  const policy_data& rule = effective_policy(loaded, asked);
  answered_work answered{loaded, work};
  if (const cudaError_t status = answered.ask(loaded.profile.table->matching(rule.pinned), why))
    return status;
  const cudaError_t status = choose(answered.input(), rule, chosen, why);
  if (status == cudaSuccess) {
    if (loaded.logs)
      log_decision(loaded, work.shape, chosen, decider_of(loaded, answered.input(), rule, chosen));
  } else if (is_pinned_by_environment(loaded, rule)) {
    append(why, "\nThe pin comes from BLOCKFIT_PIN.");
  }
  return status;
}

/// Plans the work with one candidate. False if that does not fit, or the driver fails to say.
inline bool decide_as(const snapshot& loaded, const work_data& work, std::size_t index,
                      choice& chosen) {
  answered_work answered{loaded, work};
  std::string why;
  return answered.ask({index, index + 1}, why) == cudaSuccess &&
         fit_only(answered.input(), loaded.profile.candidates[index], chosen);
}

/// Batch-invariant work is remembered by its length, since its count may change with every call.
BLOCKFIT_PER_LIBRARY BLOCKFIT_OUT_OF_LINE inline cudaError_t decide_invariant(
    const snapshot& loaded, const work_data& work, choice& chosen, std::string& why) {
  static thread_local recent_answers<const snapshot*, std::size_t> recent;
  work_shape any_count = work.shape;
  any_count.count = {};
  auto& slot = recent.slot_for(&loaded, any_count);
  if (slot.answers(&loaded, any_count) && !loaded.logs &&
      decide_as(loaded, work, slot.answer, chosen))
    return cudaSuccess;
  const cudaError_t status = decide(loaded, work, loaded.default_policy, chosen, why);
  if (status == cudaSuccess) slot = {&loaded, any_count, chosen.index};
  return status;
}

/// Work with callables is cached by the candidates that its `where` rules allow. That mask is
/// computed only once a shape recurs, so that ever-changing sizes do not run the callables twice.
BLOCKFIT_PER_LIBRARY BLOCKFIT_OUT_OF_LINE inline cudaError_t decide_with_rules(
    const snapshot& loaded, const work_data& work, bool afresh, choice& chosen, std::string& why) {
  struct ruled_choice {
    std::uint64_t where_mask;
    std::size_t index;
  };
  static thread_local recent_answers<const snapshot*, ruled_choice> recent;
  auto& slot = recent.slot_for(&loaded, work.shape);
  // a copy, since a callable may plan and overwrite the slot
  const ruled_choice last = slot.answer;
  const bool is_repeat =
      !afresh && slot.answers(&loaded, work.shape) && loaded.default_policy.pinned.empty();
  const std::uint64_t where_mask = is_repeat ? where_mask_of(loaded.profile, work) : 0;
  if (where_mask != 0 && where_mask == last.where_mask &&
      decide_as(loaded, work, last.index, chosen))
    return cudaSuccess;
  const cudaError_t status = decide(loaded, work, loaded.default_policy, chosen, why);
  if (status == cudaSuccess) slot = {&loaded, work.shape, {where_mask, chosen.index}};
  return status;
}

BLOCKFIT_PER_LIBRARY inline auto& recent_default_choice(const snapshot& loaded,
                                                        const work_shape& shape) {
  static thread_local recent_answers<const snapshot*, choice> recent;
  return recent.slot_for(&loaded, shape);
}

/// The default policy's choice for work with no callables, if it has been made lately; or null.
inline const choice* remembered_choice(const snapshot& loaded, const work_shape& shape) {
  if (const known_choice* known = loaded.by_default.find(shape)) return &known->chosen;
  const auto& slot = recent_default_choice(loaded, shape);
  return slot.answers(&loaded, shape) ? &slot.answer : nullptr;
}

inline void remember_choice(const snapshot& loaded, const work_shape& shape, const choice& chosen) {
  // The driver's answers may change, so a choice based on them is not cached permanently.
  if (shape.cooperative == 0 && !loaded.profile.asks_driver) loaded.by_default.add(shape, {chosen});
  recent_default_choice(loaded, shape) = {&loaded, shape, chosen};
}

/// `decide` with the default policy. The choice is pure, so it is cached. `afresh` replaces a
/// cached choice that the driver has contradicted.
inline cudaError_t decide_by_default(const snapshot& loaded, const work_data& work, bool afresh,
                                     choice& chosen, std::string& why) {
  if (!work.rules.empty()) return decide_with_rules(loaded, work, afresh, chosen, why);
  if (const choice* known = afresh ? nullptr : remembered_choice(loaded, work.shape)) {
    chosen = *known;
    return cudaSuccess;
  }
  if (const cudaError_t status = work.shape.has(is_batch_invariant) && !afresh
                                     ? decide_invariant(loaded, work, chosen, why)
                                     : decide(loaded, work, loaded.default_policy, chosen, why))
    return status;
  remember_choice(loaded, work.shape, chosen);
  return cudaSuccess;
}

/// Loads the candidates needed to decide: just one if a pin or a baked choice names one that fits,
/// and otherwise all. `named` is the policy, or null for the default one.
BLOCKFIT_OUT_OF_LINE inline cudaError_t load_to_decide(const snapshot*& loaded,
                                                       const work_data& work,
                                                       const policy_data* named, std::string& why) {
  const work_shape& shape = work.shape;
  const bool is_pure = named == nullptr && work.rules.empty();
  if (is_pure && remembered_choice(*loaded, shape) != nullptr) return cudaSuccess;
  const policy_data& rule = named != nullptr ? *named : loaded->default_policy;
  const bool has_size = shape.kind != work_kind::custom || shape.has(work_modifier::has_size);
  index_range range = loaded->profile.table->matching(rule.pinned);
  const planning_input input = for_any_count({loaded->profile, work});
  const baked_row* region = nullptr;
  if (rule.ranks_by == ranking::best_fit && has_size && !yields_to_preference(input))
    region = next_region(input, sizes_for_baked(input), range, regions_for(input).rows);
  if (region != nullptr) range = {region->index, region->index + 1};
  if (range.end - range.first == 1 && shape.cooperative == 0) {
    if (const cudaError_t status = load_candidates(loaded, range, why)) return status;
    if (choice chosen; decide_as(*loaded, work, range.first, chosen) &&
                       (region == nullptr || keeps_occupancy(loaded->profile, *region, chosen))) {
      if (is_pure && !loaded->logs) remember_choice(*loaded, shape, chosen);
      return cudaSuccess;
    }
  }
  return load_whole(loaded, why);
}

/// The kernel in the calling thread's context, with what `load_to_decide` loads.
inline cudaError_t snapshot_to_decide(const kernel_state* kernel, const work_data& work,
                                      const policy_data* named, const snapshot*& current,
                                      std::string& why) {
  if (const cudaError_t status = any_snapshot(kernel, current, why, named == nullptr))
    return status;
  return current->is_whole ? cudaSuccess : load_to_decide(current, work, named, why);
}

/// For a tuner that leaves the choice to the default policy.
inline cudaError_t decide_untuned(const snapshot*& loaded, const work_data& work, bool afresh,
                                  choice& chosen, std::string& why) {
  const cudaError_t status =
      loaded->is_whole ? cudaSuccess : load_to_decide(loaded, work, nullptr, why);
  return status != cudaSuccess ? status : decide_by_default(*loaded, work, afresh, chosen, why);
}

BLOCKFIT_COLD inline bool is_still_resident(const snapshot& loaded, const choice& chosen,
                                            const work_shape& shape) {
  resident_counts now;
  return count_resident(loaded, chosen, shape, now) == cudaSuccess &&
         now.blocks_per_sm == chosen.blocks_per_sm && extent{chosen.grid}.volume() <= now.blocks;
}

/// Calls `decide_on(snapshot, afresh)`, which sets `chosen`. A cooperative grid that is too large
/// can hang the GPU, so that choice is checked with the driver, and made again if the snapshot was
/// stale.
template <class Decide>
cudaError_t decide_and_confirm(const snapshot*& loaded, const work_shape& shape,
                               const choice& chosen, std::string& why, Decide decide_on) {
  for (bool has_looked = false;; has_looked = true) {
    const cudaError_t status = decide_on(loaded, has_looked);
    if (shape.cooperative == 0 || has_looked) return status;
    if (status == cudaSuccess && is_still_resident(*loaded, chosen, shape)) return status;
    why.clear();
    if (const cudaError_t failure = load_whole(loaded, why)) return failure;
    if (const cudaError_t failure = refresh_snapshot(loaded, why)) return failure;
  }
}

}  // namespace blockfit::detail
