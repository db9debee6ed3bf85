#pragma once

#include <driver_types.h>

#include <blockfit/device_limits.hpp>
#include <blockfit/resources.hpp>
#include <cstddef>
#include <cstdint>

namespace blockfit::detail {

/// A function as loaded in one context.
struct loaded_function {
  void* handle = nullptr;
  kernel_resources resources;
  int carveout_percent = no_carveout;  ///< the function's own preference
  bool has_block_size = false;         ///< has `__block_size__`, so its grid counts clusters
  bool can_wait = true;  ///< built for sm_90 or later, so it can wait for a programmatic dependency
};

/// A stream's context, while the calling thread works in it.
struct context_entry {
  void* context = nullptr;
  cudaStream_t stream = nullptr;
  void* pushed = nullptr;  ///< `context` itself, or the primary one behind a green one
  const context_entry* outer = nullptr;
};

struct launch_request {
  void* handle;  ///< the function as loaded in the current context
  dim3 grid;     ///< in the units that the function counts
  dim3 threads;
  unsigned dynamic_bytes;
  cudaStream_t stream;  ///< never 0, whose meaning depends on compiler flags
  void** arguments;
  cudaLaunchAttribute* attributes;  ///< CUDA may write into them
  unsigned attribute_count;
};

/// The CUDA calls of the library that declared a kernel. A handle carries them into other
/// libraries, whose own runtimes do not know the kernel's functions. No call leaves an error for
/// `cudaGetLastError`, and none that succeeds clears one.
struct runtime_api {
  /// An id that no other context of the process has had. Makes a context current if none is.
  cudaError_t (*current_context)(std::uint64_t& id);

  /// The context that runs the stream's work, or with no stream the current one.
  cudaError_t (*stream_context)(cudaStream_t stream, void*& context);
  /// Until `leave_context`, all these calls take the entry's context as the current one.
  cudaError_t (*enter_context)(context_entry& entry);
  void (*leave_context)(const context_entry& entry);
  /// The ordinal and limits of the current context's device, with the SMs that the context has.
  cudaError_t (*current_device)(int& ordinal, device_limits& limits);

  /// Loads the function, reads its resources, and raises its dynamic shared memory limit to the
  /// device's maximum. Other callers share that limit, so it is never lowered.
  cudaError_t (*load)(const device_limits& device, const void* function, loaded_function& loaded);

  /// The result reflects the function's and the context's preferences for L1 cache.
  cudaError_t (*blocks_per_sm)(void* handle, int threads, std::size_t dynamic_bytes, int& blocks);

  /// Also opts in to clusters of more than 8 blocks. May set `clusters` to `cluster_refused`.
  cudaError_t (*resident_clusters)(const void* function, dim3 threads, std::size_t dynamic_bytes,
                                   dim3 cluster, int& clusters);

  /// False for a stream that is capturing, and where CUDA cannot tell.
  bool (*runs_at_once)(cudaStream_t stream);
  cudaError_t (*launch)(const launch_request& request);

  /// The function's mangled name, or null.
  const char* (*symbol_of)(const void* function);

  const char* (*status_name)(cudaError_t status);
  const char* (*status_text)(cudaError_t status);
};

}  // namespace blockfit::detail
