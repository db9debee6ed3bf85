#pragma once

#include <blockfit/detail/planner/choose.hpp>
#include <blockfit/detail/store/key.hpp>
#include <blockfit/detail/support/stable_hash.hpp>
#include <cstdint>
#include <string>
#include <vector>

// When two problems count as the same. Results files hold these hashes and classes, so a change
// here is a change of their format: see docs/tuning-file.md.
namespace blockfit::detail {

/// `signature_of(spec)` gives an instantiation's name with its types.
template <class SignatureOf>
build_identity identify(const table_profile& profile, const std::string& kernel_name,
                        SignatureOf signature_of) {
  const table_facts& facts = profile.table->facts();
  stable_hash code;
  code.add(std::int64_t{facts.device_debug}).add(std::int64_t{facts.assertions});
  for (const candidate_profile& candidate : profile.candidates) {
    const candidate_spec& spec = *candidate.spec;
    if (!spec.is_compiled()) continue;
    const kernel_resources& used = candidate.resources;
    code.add_text(label(spec)).add_text(signature_of(spec)).add(spec.threads).add(spec.tile);
    code.add(candidate.dynamic_bytes).add(candidate.static_bytes()).add(used.cluster);
    // Only what 1.0 lacked is added on condition, so that its hashes stay.
    if (spec.rows_per_block != 0) code.add(spec.rows_per_block);
    for (std::size_t axis = 0; spec.names != nullptr && axis < spec.value_count; ++axis)
      code.add_text(spec.names[axis]);
    code.add(extent{used.registers, used.local_bytes, used.max_threads});
  }
  const device_limits& device = profile.device;
  return {kernel_name,
          format("{}, sm_{}, {} SMs", {device.name, device.architecture, device.sm_count}),
          code.value(), profile.table};
}

/// One shape for all those of a bucket that differ only in size, where size cannot change what
/// fits; otherwise the shape itself. For work without callables.
inline work_shape representative(const table_profile& profile, const work_shape& given) {
  work_shape shape = given;
  const bool size_can_matter = (shape.cooperative | shape.clustered) != 0 || profile.has_clusters ||
                               !fits_within(shape.count, max_grid_shape);
  if (size_can_matter || flaw_of(shape) != nullptr) return shape;
  for (std::int64_t* size : {&shape.count.x, &shape.count.y, &shape.count.z, &shape.row_length}) {
    if (*size > 1) *size = std::int64_t{1} << size_class(*size);
  }
  // Rounding up may have passed a limit, and met a shape that stands for itself.
  return fits_within(shape.count, max_grid_shape) && flaw_of(shape) == nullptr ? shape : given;
}

/// Fails as `choose` does when nothing fits.
inline cudaError_t find_bucket(const planning_input& input, bool with_preference, bucket_key& key,
                               std::string& why) {
  const work_shape& shape = input.work.shape;
  stable_hash fits;
  fits.add(extent{shape.cooperative, shape.clustered, shape.carveout_percent}).add(shape.cluster);
  std::int64_t dynamic_bytes = -1;
  const cudaError_t status =
      for_each_fit(input, why, [&](const candidate_profile& candidate, const fit& found) {
        fits.add(static_cast<std::int64_t>(candidate.spec->index) << 16 |
                 found.resident.blocks_per_sm);
        if (dynamic_bytes < 0) dynamic_bytes = found.request.dynamic_bytes;
      });
  if (status != cudaSuccess) return status;
  if (shape.has(has_size)) fits.add_text("size");
  if (with_preference) {
    for (const std::int64_t point : input.work.preferred) fits.add(point);
  }
  // No result is ever kept for empty work, so a count of 0 can stand for any count.
  const extent count = input.ignores_count ? extent{0}
                       : shape.kind == work_kind::custom && !shape.has(has_size)
                           ? extent{size_of(input).items}
                           : shape.count;
  key = {
      shape.kind,
      {size_class(count.x), size_class(count.y), size_class(count.z), size_class(shape.row_length)},
      size_class(dynamic_bytes),
      fits.value()};
  return cudaSuccess;
}

/// Other keys whose results also hold for the work: that without its preference, which a tuned
/// result outranks, and that of release 1.0, which stopped some candidates that have only plain
/// arrays.
inline std::vector<bucket_key> other_buckets(planning_input input) {
  std::vector<bucket_key> keys;
  bucket_key key;
  std::string why;
  if (!input.work.preferred.empty() && find_bucket(input, false, key, why) == cudaSuccess)
    keys.push_back(key);
  for (const candidate_profile& candidate : input.profile.candidates) {
    input.as_in_release_1_0 =
        input.as_in_release_1_0 ||
        (candidate.lost_static_memory && candidate.standing_obstacle == obstacle::none);
  }
  if (input.as_in_release_1_0 && find_bucket(input, false, key, why) == cudaSuccess)
    keys.push_back(key);
  return keys;
}

}  // namespace blockfit::detail
