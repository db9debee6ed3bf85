#pragma once

#include <blockfit/dispatch/recent_answers.hpp>
#include <blockfit/dispatch/snapshot.hpp>
#include <blockfit/model/choose.hpp>
#include <cstdint>
#include <cstdio>
#include <string>

// The model's choice, joined with BLOCKFIT_PIN, BLOCKFIT_LOG and a memory of recent answers.
namespace blockfit::detail {

/// A decision is distinct by kernel, context, candidate, kind of work and power of two of its
/// size, so that ever-changing sizes do not flood the log.
BLOCKFIT_COLD inline void log_decision(const snapshot& on, const work_shape& shape,
                                       const choice& chosen, const char* decided_by) {
  const std::uint64_t bit = std::uint64_t{1} << floor_log2(item_count(shape));
  auto& logged = on.loaded[chosen.index].logged[static_cast<std::size_t>(shape.kind)];
  if ((logged.fetch_or(bit, std::memory_order_relaxed) & bit) != 0) return;
  const std::string line = format(
      "blockfit: {} on device {} ({}), {}: {} by {}, grid {}, {} dynamic bytes, {} blocks an SM\n",
      {name_of(on.kernel), on.device, on.profile.device.name, describe(shape),
       label(*on.profile.candidates[chosen.index].spec), decided_by, extent{chosen.grid},
       chosen.dynamic_bytes, chosen.blocks_per_sm});
  std::fputs(line.c_str(), stderr);
}

/// BLOCKFIT_PIN replaces only the default policy: a program that names another may depend on it.
inline const policy_data& effective_policy(const snapshot& on, const policy_data& rule) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): callers hold `rule` throughout
  return is_default(rule) ? on.default_policy : rule;
}

inline const char* policy_name(const snapshot& on, const policy_data& rule) {
  return &rule == &on.default_policy && !rule.pinned.empty() ? "BLOCKFIT_PIN" : name_of(rule);
}

BLOCKFIT_OUT_OF_LINE inline cudaError_t decide(const snapshot& on, const work_data& work,
                                               const policy_data& asked, choice& chosen,
                                               std::string& why) {
  const policy_data& rule = effective_policy(on, asked);
  const cudaError_t status = choose(on.profile, work, rule, chosen, why);
  if (status == cudaSuccess) {
    if (on.logs) log_decision(on, work.shape, chosen, policy_name(on, rule));
  } else if (&rule == &on.default_policy && !rule.pinned.empty() && !why.empty()) {
    append(why, "\nThe pin comes from BLOCKFIT_PIN.");
  }
  return status;
}

/// `decide` with the default policy. The choice is pure, so each thread keeps its recent answers.
BLOCKFIT_PER_LIBRARY inline cudaError_t decide_by_default(const snapshot& on, const work_data& work,
                                                          choice& chosen, std::string& why) {
  if (!work.rules.empty()) return decide(on, work, on.default_policy, chosen, why);
  static thread_local recent_answers<const snapshot*, choice> recent;
  auto& slot = recent.slot_for(&on, work.shape);
  if (slot.answers(&on, work.shape)) {
    chosen = slot.answer;
    return cudaSuccess;
  }
  if (const cudaError_t status = decide(on, work, on.default_policy, chosen, why)) return status;
  slot = {&on, work.shape, chosen};
  return cudaSuccess;
}

}  // namespace blockfit::detail
