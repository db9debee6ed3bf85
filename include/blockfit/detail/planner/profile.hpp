#pragma once

#include <blockfit/detail/hardware/occupancy.hpp>
#include <blockfit/detail/planner/cost_constants.hpp>
#include <blockfit/detail/space/candidate_spec.hpp>
#include <blockfit/detail/space/table.hpp>
#include <blockfit/detail/support/fixed_array.hpp>
#include <blockfit/device_limits.hpp>
#include <blockfit/resources.hpp>
#include <cfloat>
#include <cstddef>
#include <cstdint>

namespace blockfit::detail {

/// Why a candidate cannot run.
enum class obstacle {
  none,
  not_compiled,
  block_shape,
  registers,
  launch_bounds,
  undeclared_storage,
  ruled_out,
  negative_demand,
  shared_limit,
  shared_cap,
  grid_limit,
  cluster_shape,
  cluster_size,
  partial_cluster,
  not_resident,

};

/// In place of an answer that no driver has given.
constexpr int unasked = -1;

/// What the table says of a candidate, next to its siblings.
struct candidate_traits {
  std::int64_t fixed_shared_bytes = 0;  ///< the part that does not grow with the block
  std::int64_t spilled_bytes = 0;       ///< local bytes per thread beyond what all candidates have
};

/// The cost model's view of a candidate, worked out once and kept together for the cache's sake.
struct block_costs {
  // No `elements` work costs less than either of these. DBL_MAX for a candidate that never runs.
  double least_ns = DBL_MAX;
  double least_ns_per_item = 0;
  bool uses_shared_memory = false;
  extent tile;
  double warps = 0;
  double per_thread = 0;  ///< 1 / threads
  double items_per_thread = 0;
  std::int64_t items_per_trip = 1;  ///< of the whole block, in a kernel that loops
  double fixed_bytes = 0;
  double slowdown = 1;  ///< from spills
};

/// One candidate on one device.
struct candidate_profile {
  const candidate_spec* spec = nullptr;
  kernel_resources resources;
  int barriers = 1;                    ///< known only offline; the driver's occupancy includes it
  int carveout_percent = no_carveout;  ///< the function's own preference
  int driver_blocks_per_sm = unasked;  ///< before any work adds dynamic bytes

  obstacle standing_obstacle = obstacle::none;  ///< holds whatever the work
  int threads = 0;
  std::int64_t dynamic_bytes = 0;  ///< before any work adds to it
  int blocks_per_sm = 0;           ///< with those bytes
  bool ask_driver = false;         ///< the calculator cannot stand in for the driver
  block_costs costs;
  candidate_traits traits;

  std::int64_t static_bytes() const {
    return static_cast<std::int64_t>(resources.static_shared_bytes);
  }

  block_footprint footprint(std::int64_t launch_dynamic_bytes, int launch_carveout) const {
    return {threads, resources.registers, static_bytes() + launch_dynamic_bytes, barriers,
            launch_carveout != no_carveout ? launch_carveout : carveout_percent};
  }
};

/// A kernel's table on one device: all that planning reads. Fill in the device, each
/// candidate's resources and any answers of the driver, then call `complete_profile`.
struct table_profile {
  BLOCKFIT_COLD explicit table_profile(const candidate_table& source)
      : table{&source}, candidates(source.candidates().size()) {
    for (const candidate_spec& spec : source.candidates()) candidates[spec.index].spec = &spec;
  }

  const candidate_table* table;
  device_limits device;

  cost_constants constants;
  double per_sm = 0;          ///< 1 / the number of SMs
  bool has_clusters = false;  ///< some candidate has `__cluster_dims__`
  bool asks_driver = false;   ///< some candidate has `ask_driver`
  fixed_array<candidate_profile> candidates;
};

}  // namespace blockfit::detail
