#pragma once

#include <blockfit/detail/tuning/buckets.hpp>
#include <blockfit/detail/tuning/ranking.hpp>
#include <blockfit/detail/tuning/version_1_keys.hpp>
#include <string>
#include <vector>

namespace blockfit::detail {

constexpr char invariant_rule[] = "batch_invariant";

/// A work as a tuner keeps it. The work's callables have run, so it can be used under a lock.
struct tuning_problem {
  std::string tag;
  bucket_key key;
  bucket_key key_without_preference;  ///< a result under this one also holds, and outranks `prefer`
  std::vector<bucket_key> old_keys;   ///< for lines of version 1
  problem_size size{};
  double items = 0;
  std::string rules;
  bool is_invariant = false;
  bool follows_preference = false;      ///< the first of the ranked candidates is the preferred one
  std::optional<std::size_t> backstop;  ///< under a `where`, the fitting one with the largest tile
  std::uint64_t common_digest = 0;      ///< of its key, but the same in every copy of the table
};

/// What bears on the candidates that fit, or on the choice, besides the size.
inline std::string rules_of(const planning_input& input) {
  const work_shape& shape = input.work.shape;
  const auto has = [&](rule_stage stage) {
    return std::any_of(input.work.rules.begin(), input.work.rules.end(),
                       [&](const work_rule& rule) { return rule.stage == stage; });
  };
  const std::pair<bool, const char*> known[] = {
      {has(rule_stage::filter), "where"},
      {has(rule_stage::shared_bytes) || (shape.fixed_bytes | shape.bytes_per_thread) != 0 ||
           shape.max_shared_bytes != count_limit,
       "shared"},
      {shape.clustered != 0 || input.profile.has_clusters, "cluster"},
      {shape.cooperative != 0, "cooperative"},
      {shape.preference != 0, "prefer"},
      {shape.has(is_batch_invariant), invariant_rule}};
  std::string rules;
  for (const auto& [applies, name] : known) {
    if (applies) append(rules, rules.empty() ? "{}" : ",{}", {name});
  }
  return rules.empty() ? "none" : rules;
}

/// `ranked` gets the candidates that fit. Fails as `choose` does when there are none.
inline cudaError_t pose(const planning_input& given, const std::string& tag,
                        tuning_problem& problem, std::vector<entrant>& ranked, std::string& why) {
  const planning_input input = for_any_count(given);
  const work_shape& shape = input.work.shape;
  fit_summary summary;
  if (const cudaError_t status = summarise_fits(input, summary, why)) return status;
  if (const cudaError_t status = rank_by_model(input, ranked, why)) return status;
  problem = {tag,
             key_of(shape, summary, shape.preference),
             key_of(shape, summary, 0),
             keys_in_1_0(input),
             size_for(shape, summary),
             static_cast<double>(size_of(input).items),
             rules_of(input),
             input.ignores_count,
             is_preferred(input.profile, input.work, ranked.front().index),
             {}};
  summary.fits = summary.members;
  problem.common_digest = digest_of(key_of(shape, summary, shape.preference));
  if (starts_with(problem.rules, "where")) problem.backstop = summary.largest_tile->index;
  return cudaSuccess;
}

}  // namespace blockfit::detail
