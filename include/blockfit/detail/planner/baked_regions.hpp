#pragma once

#include <blockfit/detail/planner/profile.hpp>
#include <blockfit/detail/space/baked_source.hpp>
#include <blockfit/detail/space/work_checks.hpp>
#include <cfloat>
#include <cstring>

// Which of a baked header's regions a device uses. blockfit-bake's plain header must choose alike.
namespace blockfit::detail {

/// The same model is nearest. Then the nearer architecture decides, or the lower one on a tie, and
/// then the ratio of the SM counts.
inline bool is_nearer(const baked_gpu& one, const baked_gpu& other, const device_limits& device) {
  const auto distance_of = [&](const baked_gpu& gpu) {
    if (device.name == gpu.name && device.sm_count == gpu.sm_count) return -1;
    const int lead = gpu.architecture - device.architecture;
    return lead > 0 ? 2 * lead + 1 : -2 * lead;
  };
  if (distance_of(one) != distance_of(other)) return distance_of(one) < distance_of(other);
  const std::int64_t own = device.sm_count;
  return larger<std::int64_t>(one.sm_count, own) * smaller<std::int64_t>(other.sm_count, own) <
         larger<std::int64_t>(other.sm_count, own) * smaller<std::int64_t>(one.sm_count, own);
}

/// Gives the profile this table's regions for one kind of work, of the nearest GPU.
BLOCKFIT_COLD inline void take_baked_regions(table_profile& profile, const baked_source& source,
                                             const baked_map& map, int table, int kind) {
  const char* work =
      kind == invariant_rows_kind ? "invariant_rows" : name_of(static_cast<work_kind>(kind));
  const auto gpu_of = [&](const baked_region& region) {
    const bool is_wanted = region.table == table && std::strcmp(region.work, work) == 0 &&
                           source.point_of(region.kept) != SIZE_MAX;
    return is_wanted ? &map.gpus[static_cast<std::size_t>(region.gpu)] : nullptr;
  };
  const baked_gpu* nearest = nullptr;
  std::size_t most_rows = 0;
  for (const baked_region& region : map.regions) {
    const baked_gpu* gpu = gpu_of(region);
    if (gpu == nullptr) continue;
    if (nearest == nullptr || is_nearer(*gpu, *nearest, profile.device)) nearest = gpu;
    ++most_rows;
  }
  if (nearest == nullptr) return;

  baked_regions& taken = profile.baked[kind];
  taken.rows = new baked_row[most_rows];
  taken.is_own_architecture = nearest->architecture == profile.device.architecture;
  if (nearest->sm_count != profile.device.sm_count && kind != invariant_rows_kind)
    taken.other_sm_count = nearest->sm_count;
  const double least_share_of_occupancy = taken.is_own_architecture ? 0 : 0.7;
  const auto bound_of = [](std::int64_t size) {
    return size == any_size ? DBL_MAX : static_cast<double>(size);
  };
  for (const baked_region& region : map.regions) {
    if (gpu_of(region) != nearest) continue;
    taken.rows[taken.count++] = {bound_of(region.x),
                                 bound_of(region.y),
                                 bound_of(region.z),
                                 profile.table->index_from(source.point_of(region.kept)),
                                 least_share_of_occupancy * region.occupancy_percent / 100,
                                 region.dynamic_bytes};
  }
}

}  // namespace blockfit::detail
