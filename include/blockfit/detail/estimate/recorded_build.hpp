#pragma once

#include <algorithm>
#include <blockfit/detail/planner/profile.hpp>
#include <blockfit/detail/records/record.hpp>
#include <vector>

// What a `built` record holds of a table, which is all that the model reads.
namespace blockfit::detail {

inline std::vector<std::vector<std::int64_t>> declared_values(const candidate_table& table) {
  std::vector<std::vector<std::int64_t>> values;
  for (const axis_points& axis : table.axes())
    values.emplace_back(axis.points, axis.points + axis.count);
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
