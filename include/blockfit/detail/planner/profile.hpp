#pragma once

#include <blockfit/detail/hardware/sharing.hpp>
#include <blockfit/detail/planner/cheapest_cache.hpp>
#include <blockfit/detail/planner/cost_constants.hpp>
#include <blockfit/detail/space/candidate_spec.hpp>
#include <blockfit/detail/space/table.hpp>
#include <blockfit/detail/space/work_shape.hpp>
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
  not_compiled,  ///< or, in a snapshot that is not whole, not loaded
  block_shape,
  registers,
  launch_bounds,
  needs_rows,
  ruled_out,
  negative_demand,
  shared_limit,
  shared_cap,
  grid_limit,
  cluster_shape,
  cluster_size,
  cluster_bound,
  partial_cluster,
  not_resident,
};

/// In place of an answer that no driver has given.
constexpr int unasked = -1;

/// What the table says of a candidate, next to its siblings.
struct candidate_traits {
  std::int64_t fixed_shared_bytes = 0;  ///< the part that does not grow with the block
  std::int64_t spilled_bytes = 0;       ///< local bytes per thread beyond what all candidates have
  double below_twins = 0;  ///< the share of each axis on which twins have higher values, summed
};

/// What a block of one candidate costs, given its shared memory and its residency. Bytes and flops
/// are those of one thread.
struct block_rates {
  // The life of a block.
  double life_ns = 0;
  double life_trip_ns = 0;
  double life_byte_ns = 0;
  double life_flop_ns = 0;

  // Its share of a full SM.
  double warp_byte_ns = 0;  ///< in memory
  double warp_flop_ns = 0;  ///< also for the address of each byte
  double warp_row_ns = 0;
  double set_up_ns = 0;

  double tile_start_ns = 0;  ///< of a block of `elements`
  double merge_ns = 0;       ///< of a block of `grid_stride`
  double resident = 1;       ///< blocks per SM
  double per_resident = 1;
};

/// The cost model's view of a candidate, worked out once and kept together for the cache's sake.
struct block_costs {
  // No `elements` work costs less than either of these. DBL_MAX for a candidate that never runs.
  double least_ns = DBL_MAX;
  double least_ns_per_item = 0;
  extent tile;  ///< that the work's count is divided by, unless it is `rows`
  std::int64_t rows_per_block = 1;
  std::int64_t items_per_trip = 1;  ///< in a kernel that loops: of the block, or of one of its rows
  double thread_items_per_trip = 1;
  std::int64_t warps = 0;
  double items_per_thread = 0;
  block_rates rates;  ///< unless the work changes its shared memory or its residency

  double operations_per_flop = 1;  ///< with those that fetch its operands
  double scatter = 1;              ///< what the block's shape multiplies the cost of a byte by
  double slowdown = 1;             ///< from spills, and from twins
  double team_slowdown = 1;        ///< from teams narrower than a warp, unless it stages its input
};

/// One candidate on one device.
struct candidate_profile {
  const candidate_spec* spec = nullptr;
  kernel_resources resources;
  int blocks_per_sm = 0;  ///< before any work adds dynamic bytes; from the driver or the calculator

  /// `blocks_by_shared_memory` does not hold for it, as under a preference for cache.
  bool ask_driver = false;
  int carveout_percent = no_carveout;  ///< the function's own preference

  // Known only offline. The driver's answers include them.
  int barriers = 1;
  int most_cluster_blocks = 0;  ///< from `__launch_bounds__`; 0 if they give none

  obstacle standing_obstacle = obstacle::none;  ///< holds whatever the work
  int threads = 0;
  std::int64_t dynamic_bytes = 0;  ///< before any work adds to it
  block_costs costs;
  candidate_traits traits;

  std::int64_t static_bytes() const {
    return static_cast<std::int64_t>(resources.static_shared_bytes);
  }
};

/// A region of a baked table: a candidate, and the greatest sizes that it serves.
struct baked_row {
  double x;
  double y;
  double z;
  std::size_t index;
  double least_occupancy;      ///< below which it is passed over
  std::int64_t dynamic_bytes;  ///< the most, by `first_dynamic_bytes`; INT64_MAX for any
};

/// A baked table's regions for one kind of work, from the GPU that is nearest to the device.
struct baked_regions {
  baked_regions() = default;
  baked_regions(const baked_regions&) = delete;
  baked_regions& operator=(const baked_regions&) = delete;
  ~baked_regions() { delete[] rows; }

  baked_row* rows = nullptr;
  std::size_t count = 0;
  int other_sm_count = 0;  ///< that GPU's, where x must be scaled to it; otherwise 0
  bool is_own_architecture = false;
};

/// After the `work_kind`s.
constexpr int invariant_rows_kind = work_kind_count;

/// A kernel's table on one device: all that planning reads. Fill in the device, and each
/// candidate's resources and blocks per SM, then call `complete_profile`.
struct table_profile {
  BLOCKFIT_COLD explicit table_profile(const candidate_table& source)
      : table{&source},
        candidates(source.candidates().size()),
        runnable_(source.candidates().size()) {
    for (const candidate_spec& spec : source.candidates()) {
      candidate_profile& candidate = candidates[spec.index];
      candidate.spec = &spec;
      candidate.threads = static_cast<int>(smaller<std::int64_t>(spec.threads.volume(), 1 << 30));
      candidate.dynamic_bytes = with_storage(spec.dynamic_bytes, spec.storage);
    }
  }

  void list_runnable() {
    runnable_count_ = 0;
    for (const candidate_profile& candidate : candidates) {
      if (candidate.standing_obstacle == obstacle::none) runnable_[runnable_count_++] = &candidate;
    }
  }

  /// Those with no standing obstacle, in table order. In a wide table, most points may be skipped.
  auto runnable() const {
    struct range {
      const candidate_profile* const* first;
      std::size_t count;
      auto begin() const { return first; }
      auto end() const { return first + count; }
    };
    return range{runnable_.begin(), runnable_count_};
  }

  const candidate_table* table;
  device_limits device;

  cost_constants constants;
  double start_ns = 0;       ///< in which the whole GPU starts one block
  double typical_bytes = 0;  ///< of an item, where the work gives no hint
  double typical_flops = 0;
  bool has_several_items = false;  ///< for a thread, in some candidate
  bool has_plane_tiles = false;    ///< some tile has several lines, and none has several planes
  bool has_clusters = false;       ///< some candidate has `__cluster_dims__`
  bool asks_driver = false;        ///< some candidate has `ask_driver`
  fixed_array<candidate_profile> candidates;
  baked_regions baked[invariant_rows_kind + 1];
  cheapest_cache cheapest;

 private:
  fixed_array<const candidate_profile*> runnable_;
  std::size_t runnable_count_ = 0;
};

}  // namespace blockfit::detail
