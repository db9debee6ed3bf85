#pragma once

#include <blockfit/detail/dispatch/answers.hpp>
#include <blockfit/detail/dispatch/recent_answers.hpp>
#include <blockfit/detail/dispatch/where_mask.hpp>
#include <blockfit/detail/tuning/problem.hpp>
#include <cstdint>
#include <string>

// The hashes by which a launch finds its problem.
namespace blockfit::detail {

inline std::uint64_t hash_of_tag(const std::string& tag) {
  return tag.empty() ? 0 : stable_hash{}.add_text(tag).value();
}

/// What a digest depends on, besides the shape.
struct digest_source {
  const snapshot* loaded;
  std::uint64_t where_mask;
  bool is_of_class;  ///< the shape stands for its whole class of sizes

  friend bool operator==(const digest_source& a, const digest_source& b) {
    return a.loaded == b.loaded && a.where_mask == b.where_mask && a.is_of_class == b.is_of_class;
  }
};

/// The digest of work that is not `is_plain`. The result is pure, so each thread caches recent
/// ones.
BLOCKFIT_PER_LIBRARY BLOCKFIT_OUT_OF_LINE inline cudaError_t find_digest(const snapshot& loaded,
                                                                         const work_data& work,
                                                                         std::uint64_t& digest,
                                                                         std::string& why) {
  static thread_local recent_answers<digest_source, std::uint64_t> recent;
  work_shape shape = work.shape;
  const digest_source source{&loaded, work.rules.empty() ? 0 : where_mask_of(loaded.profile, work),
                             fits_alike_in_class(loaded.profile, shape)};
  const bool is_pure = (work.rules.empty() || source.where_mask != 0) && flaw_of(shape) == nullptr;
  if (is_pure && source.is_of_class) {
    for (std::int64_t* size : {&shape.count.x, &shape.count.y, &shape.count.z, &shape.row_length})
      *size = middle_of(size_class(*size));
    shape.per_item = {};
  }
  auto& slot = recent.slot_for(&loaded, shape);
  if (is_pure && slot.answers(source, shape)) {
    digest = slot.answer;
    return cudaSuccess;
  }
  answered_work answered{loaded, work};
  posed_problem posed;
  if (const cudaError_t status = answered.ask_all(why)) return status;
  if (const cudaError_t status = classify(answered.input(), posed, why)) return status;
  digest = posed.digest;
  if (is_pure) slot = {source, shape, digest};
  return cudaSuccess;
}

}  // namespace blockfit::detail
