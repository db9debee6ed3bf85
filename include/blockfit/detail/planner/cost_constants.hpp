#pragma once

namespace blockfit::detail {

/// The cost model's constants, for an H100. Only their ratios decide anything.
/// benchmarks/fit_model.cpp measures them from the recorded sweeps, all but the first two.
struct cost_constants {
  /// An SM can be given a new block this often: the whole H100 starts one in 0.6 ns. Counting it by
  /// SM errs, on smaller GPUs, towards the larger blocks, which lose less.
  double block_start_ns = 79.2;

  // An item of a work with no `per_item`.
  double typical_bytes = 8;  ///< a float in, and a float out
  double typical_flops = 14.6;

  // How long a block lives when it has an SM to itself.
  double block_latency_ns = 480;      ///< its start, a load, a store and its exit
  double loop_trip_ns = 317;          ///< each trip of a loop waits for memory
  double byte_latency_ns = 3.75;      ///< for each byte of a thread; its accesses overlap
  double flop_latency_ns = 1.33;      ///< for each operation of a thread
  double warp_stagger_ns = 13;        ///< warps start in turn, and the block lasts until its last
  double barrier_ns_per_warp = 19.2;  ///< with shared memory come barriers, which wait for all
  double set_up_latency_ns = 21.2;    ///< for each byte of fixed shared memory a thread must fill

  // How long a block occupies an SM that is full.
  double warp_byte_ns = 0.513;        ///< for each byte of a thread, in each warp
  double warp_flop_ns = 0.0925;       ///< the same, for each operation
  double warp_row_ns = 18.8;          ///< each warp of `rows` joins in a reduction
  double set_up_ns_per_byte = 0.107;  ///< for each byte of fixed shared memory
  double barrier_idling = 0.277;      ///< the share added where no other block can run at a barrier

  // The operations that fetch the operands of one, before items share them.
  double thread_fetches = 3.61;  ///< over the root of a thread's items
  double block_fetches = 24;     ///< over the side of a 2D tile

  // What multiplies the cost of a byte, less one.
  double split_warp_cost = 0.515;  ///< for each further row of the block that a warp spans
  double lost_rows_cost = 3.95;    ///< once an SM's rows no longer stay in its cache

  // What multiplies the latency and the throughput, less one.
  double spill_slowdown = 2.22;  ///< for a thread that spills as much as its registers hold
  double twin_slowdown = 0.281;  ///< for the lowest value of an axis that leaves the shape alone

  // Grid-stride kernels mostly end by adding each block's result to one place, one at a time.
  double merge_ns_per_block = 2.03;
  double merge_ns_per_byte = 0.00617;  ///< for each byte of fixed shared memory, as of a histogram
};

}  // namespace blockfit::detail
