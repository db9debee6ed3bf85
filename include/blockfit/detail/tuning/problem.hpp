#pragma once

#include <blockfit/detail/records/record.hpp>
#include <blockfit/detail/support/stable_hash.hpp>
#include <blockfit/detail/tuning/fitting.hpp>
#include <blockfit/detail/tuning/ranking.hpp>
#include <string>
#include <utility>
#include <vector>

// Decides when two works are the same problem. Tuning files store these hashes and classes, so a
// change here changes their format: see docs/formats.md.
namespace blockfit::detail {

/// What tells a problem from the others of its table and GPU, besides the user's key.
struct problem_key {
  work_class work;
  problem_size size{};  ///< of the first work that belonged to this problem
  double items = 0;
  unsigned rules = 0;
  unsigned tiled_sides = 0;
  int dynamic_class = -1;

  std::uint64_t fits = 0;  ///< hash of what fits, its blocks per SM, and the launch options
  std::uint64_t fits_without_preference = 0;  ///< a result stored under this also applies

  bool is_invariant() const { return (rules & invariant_rule) != 0; }
};

/// A work in the form that a tuner needs. Its callables have already run, so it is safe under a
/// lock.
struct posed_problem {
  problem_key key;
  std::vector<entrant> ranked;  ///< the candidates that fit, the untuned choice first
  bool has_size = false;        ///< the size is known without asking candidates for their grids
  pin preferred;
  bool follows_preference = false;
  bool follows_baked = false;          ///< the first choice was baked for this architecture
  std::vector<std::size_t> fallbacks;  ///< what a baked table needs to run and identify such work
  std::uint64_t digest = 0;
  std::uint64_t common_digest = 0;  ///< equal in every copy of the table, whatever its resources
};

inline problem_size size_of_shape(const work_shape& shape) {
  const extent count = shape.has(is_batch_invariant) ? extent{0} : shape.count;
  return {count.x, count.y, count.z, shape.row_length};
}

/// Whether the same candidates would fit at every size in this size class.
inline bool fits_alike_in_class(const table_profile& profile, const work_shape& shape) {
  return !profile.has_clusters && (shape.cooperative | shape.clustered) == 0 &&
         fits_within(shape.count, max_grid_shape);
}

/// Whether the same candidates fit all work of this class, so that none has to be tested.
inline bool is_plain(const table_profile& profile, const work_data& work) {
  const work_shape& shape = work.shape;
  return work.rules.empty() && shape.max_shared_bytes == count_limit &&
         (shape.fixed_bytes | shape.bytes_per_thread) == 0 && fits_alike_in_class(profile, shape) &&
         flaw_of(shape) == nullptr;
}

/// A problem's hash, for lookups within this process.
inline std::uint64_t digest_of(const work_shape& shape, const problem_size& size,
                               std::uint64_t fits = 0) {
  std::int64_t classes = static_cast<std::int64_t>(shape.kind) << 8 | (shape.carveout_percent + 1);
  for (const std::int64_t side : size) classes = classes << 8 | (size_class(side) + 1);
  return stable_hash{}
      .add(classes)
      .add(static_cast<std::int64_t>(shape.preference))
      .add(static_cast<std::int64_t>(fits))
      .value();
}

/// The `work_rule_bit`s of the work.
inline unsigned rules_of(const planning_input& input) {
  const work_shape& shape = input.work.shape;
  unsigned rules = 0;
  for (const work_rule& rule : input.work.rules) {
    if (rule.stage == rule_stage::filter) rules |= where_rule;
    if (rule.stage == rule_stage::shared_bytes) rules |= shared_rule;
  }
  if ((shape.fixed_bytes | shape.bytes_per_thread) != 0 || shape.max_shared_bytes != count_limit)
    rules |= shared_rule;
  if (shape.clustered != 0 || input.profile.has_clusters) rules |= cluster_rule;
  if (shape.cooperative != 0) rules |= cooperative_rule;
  if (shape.preference != 0) rules |= prefer_rule;
  return shape.has(is_batch_invariant) ? rules | invariant_rule : rules;
}

/// Fills in what tells problems apart, and allocates nothing. Fails as `choose` does when nothing
/// fits.
inline cudaError_t classify(const planning_input& given, posed_problem& posed, std::string& why) {
  const planning_input input = for_any_count(given);
  const work_shape& shape = input.work.shape;
  problem_key& key = posed.key;
  stable_hash fits;
  stable_hash members;
  extent covered{count_limit, count_limit, count_limit};
  bool is_first = true;

  fits.add(extent{shape.cooperative, shape.clustered, shape.carveout_percent}).add(shape.cluster);
  const cudaError_t status =
      for_each_fit(input, why, [&](const candidate_profile& candidate, const fit& found) {
        const candidate_spec& spec = *candidate.spec;
        fits.add(static_cast<std::int64_t>(spec.index) << 16 | found.resident.blocks_per_sm);
        members.add(static_cast<std::int64_t>(spec.index));
        if (std::exchange(is_first, false))
          key.dynamic_class = size_class(found.request.dynamic_bytes);
        if (shape.kind == work_kind::custom) note_covered(covered, found.grid, spec.tile);
      });
  if (status != cudaSuccess) return status;
  if (shape.kind == work_kind::custom) fits.add_text(shape.has(has_size) ? "size" : "sides");
  key.fits_without_preference = fits.value();
  if (shape.preference != 0) fits.add(static_cast<std::int64_t>(shape.preference));
  key.fits = fits.value();
  posed.has_size = shape.kind != work_kind::custom || shape.has(has_size);
  key.size =
      posed.has_size ? size_of_shape(shape) : problem_size{covered.x, covered.y, covered.z, 0};
  key.rules = rules_of(input);
  key.work = work_class::of(shape.kind, key.size);
  const bool plain = is_plain(input.profile, input.work);
  posed.digest = digest_of(shape, key.size, plain ? 0 : fits.add(key.dynamic_class).value());
  posed.common_digest =
      digest_of(shape, key.size, plain ? 0 : members.add(key.dynamic_class).value());
  return cudaSuccess;
}

inline void probe_callables(const planning_input& input, posed_problem& posed) {
  fitting_candidates fitting;
  std::string ignored;
  for_each_fit(input, ignored, [&](const candidate_profile& candidate, const fit& found) {
    fitting.push_back(
        {candidate.spec, found.grid, candidate.static_bytes() + found.request.dynamic_bytes});
  });
  if (fitting.empty()) return;
  posed.fallbacks = fallbacks_for(fitting, posed.key.rules);
  if (!posed.has_size) add_least_covering(fitting, posed.fallbacks);
  if (posed.key.work.kind == work_kind::custom)
    posed.key.tiled_sides = tiled_sides_of(fitting, posed.key.size);
}

inline cudaError_t pose(const planning_input& given, posed_problem& posed, std::string& why) {
  const planning_input input = for_any_count(given);
  if (const cudaError_t status = classify(input, posed, why)) return status;
  if (const cudaError_t status = rank_by_model(input, posed.ranked, why)) return status;
  posed.key.items = static_cast<double>(items_of(input));
  if ((posed.key.rules & rules_of_fit) != 0 || posed.key.work.kind == work_kind::custom)
    probe_callables(input, posed);
  posed.preferred = input.work.preferred;
  choice baked;
  posed.follows_baked = has_baked_choice(input, baked) && is_baked_for_architecture(input);
  posed.follows_preference = is_preferred(input.profile, input.work, posed.ranked.front().index);
  return cudaSuccess;
}

}  // namespace blockfit::detail
