#pragma once

#include <driver_types.h>

#include <blockfit/model/device_limits.hpp>
#include <blockfit/model/profile.hpp>
#include <cstddef>
#include <cstdint>

namespace blockfit::detail {

struct launch_request {
  const void* function;
  void* handle;  ///< the function as loaded in the current context
  dim3 grid;
  dim3 threads;
  unsigned dynamic_bytes;
  cudaStream_t stream;  ///< never 0, whose meaning depends on compiler flags
  void** arguments;
  const cudaLaunchAttribute* attributes;
  unsigned attribute_count;
};

/// The seam between blockfit and CUDA. No entry leaves an error for `cudaGetLastError`, and none
/// that succeeds clears one.
struct runtime_api {
  /// An id that no other context of the process has had. Makes a context current if none is.
  cudaError_t (*current_context)(std::uint64_t& id);

  /// The ordinal and limits of the current context's device.
  cudaError_t (*current_device)(int& ordinal, device_limits& limits);

  /// Loads the candidate's function, reads its resources, and raises its dynamic shared limit to
  /// the most the device allows. Others share that limit, so it is never set any lower.
  cudaError_t (*load)(const device_limits& device, candidate_profile& candidate, void*& handle);

  occupancy_queries occupancy;

  cudaError_t (*launch)(const launch_request& request);

  /// The function's mangled name, or null.
  const char* (*symbol_of)(const void* function);

  const char* (*status_name)(cudaError_t status);
  const char* (*status_text)(cudaError_t status);
};

}  // namespace blockfit::detail
