#pragma once

#include <algorithm>
#include <blockfit/detail/planner/choose.hpp>
#include <blockfit/detail/store/key.hpp>
#include <blockfit/detail/support/stable_hash.hpp>
#include <optional>
#include <string>
#include <vector>

// When two problems count as the same. Tuning files hold these hashes and classes, so a change here
// is a change of their format: see docs/tuning-file.md. Each `planning_input` here is
// `for_any_count`'s.
namespace blockfit::detail {

/// One shape for all those of a bucket that differ only in size, where size cannot change what
/// fits; otherwise the shape itself. It says nothing of callables.
inline work_shape representative(const table_profile& profile, const work_shape& given) {
  work_shape shape = given;
  if (shape.per_item.is_valid()) shape.per_item = {};
  const bool size_can_matter = (shape.cooperative | shape.clustered) != 0 || profile.has_clusters ||
                               !fits_within(shape.count, max_grid_shape);
  if (size_can_matter || flaw_of(shape) != nullptr) return shape;
  for (std::int64_t* size : {&shape.count.x, &shape.count.y, &shape.count.z, &shape.row_length}) {
    if (*size > 1) *size = std::int64_t{1} << size_class(*size);
  }
  // Rounding up may have passed a limit, and met a shape that stands for itself.
  return fits_within(shape.count, max_grid_shape) && flaw_of(shape) == nullptr ? shape : given;
}

/// What the candidates that fit a work have in common.
struct fit_summary {
  stable_hash fits;
  stable_hash members;              ///< which they are, without their residency
  std::int64_t dynamic_bytes = -1;  ///< of the first
  extent covered{count_limit, count_limit,
                 count_limit};  ///< the least that any grid covers, on each side
  const candidate_spec* largest_tile = nullptr;
};

/// Fails as `choose` does when nothing fits.
inline cudaError_t summarise_fits(const planning_input& input, fit_summary& summary,
                                  std::string& why, const std::vector<bool>& left_out = {}) {
  const work_shape& shape = input.work.shape;
  summary.fits.add(extent{shape.cooperative, shape.clustered, shape.carveout_percent})
      .add(shape.cluster);
  return for_each_fit(input, why, [&](const candidate_profile& candidate, const fit& found) {
    if (!left_out.empty() && left_out[candidate.spec->index]) return;
    const extent& tile = candidate.spec->tile;

    summary.fits.add(static_cast<std::int64_t>(candidate.spec->index) << 16 |
                     found.resident.blocks_per_sm);
    summary.members.add(static_cast<std::int64_t>(candidate.spec->index));
    if (summary.dynamic_bytes < 0) summary.dynamic_bytes = found.request.dynamic_bytes;
    if (summary.largest_tile == nullptr ||
        std::pair{tile.x, tile.volume()} >
            std::pair{summary.largest_tile->tile.x, summary.largest_tile->tile.volume()})
      summary.largest_tile = candidate.spec;
    if (shape.kind == work_kind::custom) note_covered(summary.covered, found.grid, tile);
  });
}

inline problem_size size_for(const work_shape& shape, const fit_summary& summary) {
  const extent count = shape.has(is_batch_invariant)                             ? extent{0}
                       : shape.kind == work_kind::custom && !shape.has(has_size) ? summary.covered
                                                                                 : shape.count;
  return {count.x, count.y, count.z, shape.row_length};
}

inline bucket_key key_of(work_kind kind, const problem_size& size, const fit_summary& summary) {
  return {kind,
          {size_class(size[0]), size_class(size[1]), size_class(size[2]), size_class(size[3])},
          size_class(summary.dynamic_bytes),
          summary.fits.value()};
}

/// What version 1 lacked is hashed only where it is present, so that plain work keeps its key.
inline bucket_key key_of(const work_shape& shape, fit_summary summary, std::uint64_t preference) {
  if (shape.kind == work_kind::custom)
    summary.fits.add_text(shape.has(has_size) ? "size" : "sides");
  if (preference != 0) summary.fits.add(static_cast<std::int64_t>(preference));
  return key_of(shape.kind, size_for(shape, summary), summary);
}

/// A key as one number, for this process's own tables.
inline std::uint64_t digest_of(const bucket_key& key) {
  stable_hash hash;
  for (const int size : key.sizes) hash.add(size);
  return hash.add(static_cast<std::int64_t>(key.kind))
      .add(key.dynamic_bytes)
      .add(static_cast<std::int64_t>(key.fits))
      .value();
}

inline std::uint64_t hash_of_tag(const std::string& tag) {
  return tag.empty() ? 0 : stable_hash{}.add_text(tag).value();
}

}  // namespace blockfit::detail
