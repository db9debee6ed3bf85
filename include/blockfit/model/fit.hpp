#pragma once

#include <blockfit/model/occupancy.hpp>
#include <blockfit/model/profile.hpp>
#include <blockfit/model/work.hpp>
#include <cstddef>
#include <cstdint>

// Whether one candidate can run one work, and with which grid.
namespace blockfit::detail {

/// Fields hold what was known when an obstacle was met.
struct fit {
  obstacle blocked_by = obstacle::none;
  cudaError_t query_status = cudaSuccess;
  const char* ruled_out = nullptr;  ///< the reason given to `where`
  std::int64_t dynamic_bytes = 0;
  int blocks_per_sm = 0;
  std::int64_t resident_blocks = 0;  ///< on the whole GPU
  extent grid{0, 0, 0};
  extent cluster;
};

BLOCKFIT_OUT_OF_LINE inline void apply_rules(const work_data& work, const candidate_spec& spec,
                                             demand& asked) {
  const candidate_view view{spec};
  for (const work_rule& rule : work.rules) {
    if (rule.is_filter) rule.apply(view, asked);
    if (asked.ruled_out != nullptr) return;
  }
  for (const work_rule& rule : work.rules) {
    if (!rule.is_filter) rule.apply(view, asked);
  }
}

BLOCKFIT_COLD inline void recalculate_residency(const table_profile& profile,
                                                const candidate_profile& candidate,
                                                const work_shape& shape, fit& found) {
  if (candidate.ask_driver) {
    found.query_status = profile.driver.blocks_per_sm(candidate.spec->function, candidate.threads,
                                                      static_cast<std::size_t>(found.dynamic_bytes),
                                                      found.blocks_per_sm);
    return;
  }
  const block_footprint block = candidate.footprint(found.dynamic_bytes, shape.carveout_percent);
  found.blocks_per_sm =
      smaller(found.blocks_per_sm, calculate_residency(profile.device, block).blocks_per_sm);
}

inline obstacle fit_shared_memory(const table_profile& profile, const candidate_profile& candidate,
                                  const work_shape& shape, std::int64_t asked_bytes, fit& found) {
  found.dynamic_bytes = candidate.dynamic_bytes;
  const bool adds_bytes = (asked_bytes | shape.fixed_bytes | shape.bytes_per_thread) != 0;
  if (adds_bytes) {
    add_bytes(asked_bytes, candidate.spec->dynamic_bytes);
    add_bytes(asked_bytes, shape.fixed_bytes);
    add_bytes(asked_bytes, saturating_product(shape.bytes_per_thread, candidate.threads));
    found.dynamic_bytes = with_storage(asked_bytes, candidate.spec->storage);
  }
  const std::int64_t shared_bytes = candidate.static_bytes() + found.dynamic_bytes;
  if (shared_bytes > profile.device.shared_bytes_per_block) return obstacle::shared_limit;
  if (shared_bytes > shape.max_shared_bytes) return obstacle::shared_cap;

  found.blocks_per_sm = candidate.blocks_per_sm;
  if (shape.carveout_percent != no_carveout ||
      (adds_bytes && (candidate.ask_driver || candidate.carveout_percent != no_carveout))) {
    recalculate_residency(profile, candidate, shape, found);
    if (found.query_status != cudaSuccess) return obstacle::query_failed;
  } else if (adds_bytes) {
    found.blocks_per_sm =
        smaller(found.blocks_per_sm, blocks_by_shared_memory(profile.device, shared_bytes));
  }
  found.resident_blocks = std::int64_t{found.blocks_per_sm} * profile.device.sm_count;
  return found.blocks_per_sm > 0 ? obstacle::none : obstacle::not_resident;
}

inline extent grid_for(const work_shape& shape, const extent& tile, std::int64_t resident_blocks) {
  if (shape.kind == work_kind::rows) return shape.count;
  extent grid = shape.count;
  grid.x = ceil_div(grid.x, tile.x);
  if (shape.kind == work_kind::grid_stride) grid.x = smaller(grid.x, resident_blocks);
  if (grid.y > 1) grid.y = ceil_div(grid.y, tile.y);
  if (grid.z > 1) grid.z = ceil_div(grid.z, tile.z);
  return grid;
}

/// Makes the grid whole clusters. Only `elements` and `grid_stride` kernels expect spare blocks.
BLOCKFIT_COLD inline obstacle fit_clusters(const table_profile& profile,
                                           const candidate_profile& candidate,
                                           const work_shape& shape, fit& found) {
  const extent& compiled = candidate.resources.cluster;
  const bool is_compiled = compiled.x != 0;
  const extent& cluster = found.cluster = is_compiled ? compiled : shape.cluster;
  if (shape.clustered != 0 ? cluster != shape.cluster : !is_compiled) {
    return obstacle::cluster_shape;
  }
  const std::int64_t blocks = cluster.volume();
  if (blocks > max_cluster_blocks(profile.device.architecture)) return obstacle::cluster_size;

  auto clusters = static_cast<int>(found.resident_blocks / blocks);
  if (profile.driver.resident_clusters != nullptr) {
    found.query_status = profile.driver.resident_clusters(
        candidate.spec->function, to_dim3(candidate.spec->threads),
        static_cast<std::size_t>(found.dynamic_bytes), to_dim3(cluster), clusters);
    if (found.query_status != cudaSuccess) return obstacle::query_failed;
  }
  found.resident_blocks = smaller<std::int64_t>(clusters, found.resident_blocks / blocks) * blocks;
  if (found.resident_blocks == 0) return obstacle::not_resident;

  const bool strides = shape.kind == work_kind::grid_stride;
  const extent whole{round_up(found.grid.x, cluster.x), round_up(found.grid.y, cluster.y),
                     round_up(found.grid.z, cluster.z)};
  // Spare blocks in y or z would repeat the work of a kernel that reads only blockIdx.x.
  const bool may_grow = (strides || shape.kind == work_kind::elements) &&
                        (whole.y == found.grid.y || shape.count.y > 1) &&
                        (whole.z == found.grid.z || shape.count.z > 1);
  if (whole != found.grid && !may_grow) return obstacle::partial_cluster;
  found.grid = whole;
  if (strides) found.grid.x = smaller(whole.x, found.resident_blocks);
  return obstacle::none;
}

inline obstacle find_obstacle(const table_profile& profile, const candidate_profile& candidate,
                              const work_data& work, fit& found) {
  if (candidate.standing_obstacle != obstacle::none) return candidate.standing_obstacle;
  const work_shape& shape = work.shape;
  demand asked;
  if (!work.rules.empty()) {
    apply_rules(work, *candidate.spec, asked);
    found.ruled_out = asked.ruled_out;
    if (asked.ruled_out != nullptr) return obstacle::ruled_out;
    if (asked.dynamic_bytes < 0 || shortest_side(asked.grid) < 0) {
      found.dynamic_bytes = asked.dynamic_bytes;
      found.grid = asked.grid;
      return obstacle::negative_demand;
    }
  }
  const obstacle memory = fit_shared_memory(profile, candidate, shape, asked.dynamic_bytes, found);
  if (memory != obstacle::none) return memory;

  found.grid = shape.kind == work_kind::custom
                   ? asked.grid
                   : grid_for(shape, candidate.spec->tile, found.resident_blocks);
  if (shape.clustered != 0 || candidate.resources.needs_cluster) {
    const obstacle clusters = fit_clusters(profile, candidate, shape, found);
    if (clusters != obstacle::none) return clusters;
  }
  if (!fits_within(found.grid, max_grid_shape) && shortest_side(found.grid) != 0) {
    return obstacle::grid_limit;
  }
  if (shape.cooperative != 0 && found.grid.volume() > found.resident_blocks) {
    return obstacle::not_resident;
  }
  return obstacle::none;
}

/// For a work that passed `check_work`.
BLOCKFIT_OUT_OF_LINE inline fit assess(const table_profile& profile,
                                       const candidate_profile& candidate, const work_data& work) {
  fit found;
  found.blocked_by = find_obstacle(profile, candidate, work, found);
  return found;
}

}  // namespace blockfit::detail
