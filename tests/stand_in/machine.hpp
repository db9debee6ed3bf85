#pragma once

#include <driver_types.h>

#include <blockfit/device_limits.hpp>
#include <blockfit/resources.hpp>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

// A stand-in for the CUDA runtime library: link it to a program that is built with `-cudart none`.
// It runs no kernels, but follows CUDA's documented rules for contexts, streams, captures,
// events and graphs.
//
// An ordinary program gets one H100, and each kernel has the resources of its machine code.
//
//     STAND_IN_FAST=TEXT   a launch takes 100 us, or half that if its signature contains the text
//     STAND_IN_LOG=FILE    gets a line for each kernel that runs: signature, blocks and threads
namespace stand_in {

struct function_traits {
  blockfit::kernel_resources resources;
  std::string symbol;
  int most_cluster_blocks = 0;  ///< 0 without a bound
  bool has_block_size = false;
  int ptx_version = 90;
};

struct launch {
  const void* function;
  int device;
  dim3 grid;
  int threads;
  unsigned dynamic_bytes;
  cudaStream_t stream;
  std::vector<cudaLaunchAttribute> attributes;
};

struct state;

/// The newest one that is alive answers all CUDA calls. A test derives from it.
class machine {
 public:
  explicit machine(std::vector<blockfit::device_limits> gpus);
  machine();
  machine(const machine&) = delete;
  machine& operator=(const machine&) = delete;
  virtual ~machine();

  /// Asked once for each context.
  virtual function_traits traits_of(const void* function);
  /// For a launch that CUDA would accept. Returns what happens when it runs, or when each replay of
  /// its graph does, which in turn returns the nanoseconds that it took.
  virtual std::function<double()> submit(const launch& started, void** arguments);

  std::vector<blockfit::device_limits> devices;
  int driver_version = 13000;
  /// Of each SM, under a preference for cache; 0 without one.
  int preferred_shared_bytes = 0;
  /// Replaces the blocks per SM, given the usual answer.
  std::function<int(int)> adjust_blocks;
  /// Whether a launch of this many threads per block runs out of memory.
  std::function<bool(int)> starves;
  /// Whether an instantiated kernel node refuses to change to this many threads per block.
  std::function<bool(int)> refuses_swap;
  std::size_t stack_bytes = 1024;  ///< per thread; a launch raises it
  std::size_t free_bytes = std::size_t{4} << 30;
  bool finishes_at_once = true;  ///< otherwise events pass only on `finish()` or a wait

  int live_graphs = 0;
  int live_instantiations = 0;
  int event_nodes_run = 0;  ///< each takes 2 us

  /// By the operations' short names. "hang" counts cooperative grids that were too large, and
  /// "green_current" each time that a green context was made current.
  std::map<std::string, int> calls;
  /// The operation of this name fails with this status, until erased.
  std::map<std::string, cudaError_t> faults;

  void finish();
  /// The time that all launches have taken.
  double elapsed_ns();
  /// Destroys the device's primary context, as `cudaDeviceReset` does.
  void recreate_context(int ordinal);
  /// With `sm_count` the context is a green one.
  static cudaStream_t stream_of_new_context(int ordinal, int sm_count = 0);

 private:
  friend state;
  std::unique_ptr<state> state_;
  machine* previous_;
};

/// Whether this thread is inside the stand-in, whose locks and allocations are not the caller's.
bool is_in_call();

}  // namespace stand_in
