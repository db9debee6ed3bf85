#pragma once

namespace blockfit::detail {

/// The cost model's constants, for an H100 or H200. Only their ratios decide anything. The model
/// cannot see atomics, divergence or reuse, so no constant describes one kernel: together they lose
/// least across the recorded ones, with large losses counted extra.
/// benchmarks/fit_model.cpp measures them from the recorded sweeps, all but the first two.
struct cost_constants {
  /// An SM can be given a new block this often: the whole H100 starts one in 0.6 ns. Counting it by
  /// SM errs, on smaller GPUs, towards the larger blocks, which lose less.
  double block_start_ns = 79.2;

  // An item of a work with no `per_item`.
  double typical_bytes = 8;  ///< a float in, and a float out
  double typical_flops = 12;

  // How long a block lives when it has an SM to itself.
  double block_latency_ns = 624;      ///< its start, a load, a store and its exit
  double loop_trip_ns = 277;          ///< each trip of a loop waits for memory
  double byte_latency_ns = 2.19;      ///< for each byte of a thread; its accesses overlap
  double flop_latency_ns = 1.1;       ///< for each operation of a thread
  double warp_stagger_ns = 12;        ///< warps start in turn, and the block lasts until its last
  double barrier_ns_per_warp = 18.5;  ///< with shared memory come barriers, which wait for all
  double set_up_latency_ns = 15.4;    ///< for each byte of fixed shared memory a thread must fill

  // How long a block occupies an SM that is full.
  double warp_byte_ns = 0.6;          ///< for each byte of a thread, in each warp
  double warp_flop_ns = 0.1;          ///< the same, for each operation
  double warp_row_ns = 15.9;          ///< each warp of `rows` joins in a reduction
  double set_up_ns_per_byte = 0.077;  ///< for each byte of fixed shared memory
  double barrier_idling = 0.2;        ///< the share added where no other block can run at a barrier

  double draining_share = 0.324;  ///< of a block's life, while the GPU fills and drains

  // The operations that fetch the operands of one, before items share them.
  double thread_fetches = 3.12;  ///< over the root of a thread's items
  double block_fetches = 20.8;   ///< over the side of a 2D tile

  // What multiplies the cost of a byte, less one.
  double split_warp_cost = 0.264;  ///< for each further row of the block that a warp spans
  double conflict_cost = 0.25;     ///< for each further access to items that lie side by side
  double lost_rows_cost = 1.44;    ///< once an SM's rows no longer stay in its cache

  // What multiplies the latency and the throughput, less one.
  double spill_slowdown = 1.89;   ///< for a thread that spills as much as its registers hold
  double twin_slowdown = 0.173;   ///< for the lowest value of an axis that leaves the shape alone
  double team_slowdown = 0.0529;  ///< for each further team in a warp, which reads elsewhere

  /// A kernel over `elements` with a little shared memory and several items per thread may be a
  /// reduction, whose blocks queue for an atomic. Small blocks then lose far more than large ones
  /// do if it is not.
  double tile_atomic_ns = 1.59;

  // Grid-stride kernels mostly end by adding each block's result to one place, one at a time.
  double merge_ns_per_block = 2.08;
  double merge_ns_per_byte = 0.0074;  ///< for each byte of fixed shared memory, as of a histogram
};

}  // namespace blockfit::detail
