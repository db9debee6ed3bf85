#pragma once

namespace blockfit::detail {

/// The cost model's constants, in nanoseconds of an H100 running a typical kernel. Only their
/// ratios decide anything. benchmarks/fit_model.cpp measures them from a recorded sweep, all but
/// the first, which is a light kernel's time at 32 threads over its blocks for each SM.
struct cost_constants {
  /// An SM can be given a new block this often: the whole H100 starts one in 0.6 ns. Counting it by
  /// SM errs, on smaller GPUs, towards the larger blocks, which lose less.
  double block_start_ns = 79.2;

  // How long a block lives when it has an SM to itself.
  double block_latency_ns = 832;    ///< its start, a load, a store and its exit
  double loop_trip_ns = 105;        ///< each trip of a loop waits for memory
  double item_latency_ns = 16;      ///< a thread's further items overlap, and add little
  double warp_stagger_ns = 22.7;    ///< warps start in turn, and the block lasts until its last
  double barrier_ns_per_warp = 24;  ///< with shared memory come barriers, which wait for all
  double set_up_latency_ns = 30;    ///< for each byte of fixed shared memory a thread must fill

  // How long a block occupies an SM that is full.
  double warp_item_ns = 4.44;        ///< for each item of each warp
  double set_up_ns_per_byte = 0.02;  ///< for each byte of fixed shared memory
  double ragged_waves = 2.02;        ///< lost to filling and draining, once there is a second wave

  /// A thread that spills as many bytes as its registers hold is this many times slower, plus one.
  double spill_slowdown = 2.95;

  // Grid-stride kernels mostly end by adding each block's result to one place, one at a time.
  double merge_ns_per_block = 2.84;
  double merge_ns_per_byte = 0.007;  ///< for each byte of fixed shared memory, such as a histogram
};

}  // namespace blockfit::detail
