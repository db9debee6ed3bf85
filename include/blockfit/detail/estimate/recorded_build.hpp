#pragma once

#include <algorithm>
#include <blockfit/detail/planner/profile.hpp>
#include <blockfit/detail/records/record.hpp>
#include <vector>

// What a `built` record holds of a table, which is all that the model reads.
namespace blockfit::detail {

inline std::vector<std::vector<std::int64_t>> declared_values(const candidate_table& table) {
  std::vector<std::vector<std::int64_t>> values(table.axis_sizes().size());
  std::size_t stride = table.candidates().size();
  for (std::size_t axis = 0; axis < values.size(); ++axis) {
    const auto length = static_cast<std::size_t>(table.axis_sizes()[axis]);
    stride /= length;
    for (std::size_t place = 0; place < length; ++place)
      values[axis].push_back(table.candidates()[place * stride].point_on(axis));
  }
  return values;
}

inline candidate_build build_of(const candidate_profile& candidate) {
  const candidate_spec& spec = *candidate.spec;
  const kernel_resources& used = candidate.resources;
  return {spec.threads,
          spec.tile,
          spec.rows_per_block,
          candidate.dynamic_bytes,
          used.registers,
          candidate.static_bytes(),
          static_cast<std::int64_t>(used.local_bytes),
          used.max_threads,
          candidate.blocks_per_sm};
}

}  // namespace blockfit::detail
