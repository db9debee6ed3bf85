#pragma once

#include <blockfit/detail/tuning/buckets.hpp>
#include <vector>

// The keys of a tuning file's version 1, whose hashes depend on how release 1.0 saw a table.
namespace blockfit::detail {

/// Release 1.0 left a candidate out where static memory that `smaller_one` has was gone from it,
/// and would have grown past 32 KB.
inline bool has_lost_memory_of(const candidate_profile& candidate,
                               const candidate_profile& smaller_one, std::int64_t lost_bytes) {
  const auto outgrew = [&](std::int64_t now, std::int64_t before) {
    return before > 0 && now > before && lost_bytes * now > 32 * 1024 * before;
  };
  const bool moved_by_hand =
      smaller_one.spec->dynamic_bytes == 0 && candidate.spec->dynamic_bytes > 0;
  return !moved_by_hand &&
         (outgrew(candidate.threads, smaller_one.threads) ||
          outgrew(candidate.spec->storage.bytes, smaller_one.spec->storage.bytes));
}

/// It compared each candidate with the one of most static memory among its siblings, and among
/// those of its block size.
inline std::vector<bool> left_out_in_1_0(const table_profile& profile) {
  const auto& all = profile.candidates;
  std::vector<bool> left_out(all.size());
  const auto plain_bytes = [&](std::size_t index) {
    const storage_layout& storage = all[index].spec->storage;
    const bool is_static = storage.where == storage_layout::place::static_memory;
    return all[index].static_bytes() - (is_static ? storage.bytes : 0);
  };
  const auto compare = [&](std::size_t first, std::size_t end, std::size_t step) {
    std::size_t most = first;
    for (std::size_t index = first; index < end; index += step) {
      if (plain_bytes(index) > plain_bytes(most)) most = index;
    }
    for (std::size_t index = first; index < end; index += step) {
      if (has_lost_memory_of(all[index], all[most], plain_bytes(most) - plain_bytes(index)))
        left_out[index] = true;
    }
  };
  const std::size_t stride = profile.table->sibling_stride();
  for (std::size_t first = 0; first < stride; ++first) compare(first, all.size(), stride);
  for (std::size_t first = 0; first < all.size(); first += stride)
    compare(first, first + stride, 1);
  return left_out;
}

/// The keys under which release 1.0 may have kept the work's result. It took a custom grid by its
/// area alone.
inline std::vector<bucket_key> keys_in_1_0(const planning_input& input) {
  const work_shape& shape = input.work.shape;
  if (shape.has(is_batch_invariant) || shape.has(has_size)) return {};
  const extent count = shape.kind == work_kind::custom ? extent{size_of(input).items} : shape.count;
  std::vector<bucket_key> keys;
  for (const std::vector<bool>& left_out : {std::vector<bool>{}, left_out_in_1_0(input.profile)}) {
    fit_summary summary;
    std::string why;
    if (summarise_fits(input, summary, why, left_out) == cudaSuccess)
      keys.push_back(key_of(shape.kind, {count.x, count.y, count.z, shape.row_length}, summary));
  }
  return keys;
}

}  // namespace blockfit::detail
