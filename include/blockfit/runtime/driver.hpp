#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <blockfit/model/compiler.hpp>

#if CUDART_VERSION < 12050
#error "blockfit needs CUDA 12.5 or later."
#endif

// The few driver functions that the runtime has no equal of, or only a slower one. They come from
// the runtime, so nothing links against the driver. Their CUresult codes equal cudaError_t's.
namespace blockfit::detail {

/// Takes a failure back out of the runtime's last-error slot.
BLOCKFIT_PER_LIBRARY inline cudaError_t consumed(cudaError_t status) {
  if (status != cudaSuccess) static_cast<void>(cudaGetLastError());
  return status;
}

struct BLOCKFIT_PER_LIBRARY driver_function {
  const char* name;
  std::atomic<void*> address{nullptr};

  /// Calls it with exactly these parameter types. A failed look-up is tried again next time.
  template <class... Parameters>
  cudaError_t call(Parameters... arguments) {
    void* found = address.load(std::memory_order_acquire);
    if (found == nullptr) {
      if (const cudaError_t status = look_up(found)) return status;
    }
    return static_cast<cudaError_t>(reinterpret_cast<int (*)(Parameters...)>(found)(arguments...));
  }

  BLOCKFIT_COLD cudaError_t look_up(void*& found) {
    constexpr unsigned signatures_of_version = 12000;
    int devices = 0;  // this call tells a missing driver from a missing device
    if (const cudaError_t status = consumed(cudaGetDeviceCount(&devices))) return status;
    if (const cudaError_t status = consumed(cudaGetDriverEntryPointByVersion(
            name, &found, signatures_of_version, cudaEnableLegacyStream, nullptr))) {
      return status;
    }
    if (found == nullptr) return cudaErrorInsufficientDriver;
    address.store(found, std::memory_order_release);
    return cudaSuccess;
  }
};

struct BLOCKFIT_PER_LIBRARY driver {
  static inline driver_function current_context{"cuCtxGetCurrent"};
  static inline driver_function context_id{"cuCtxGetId"};
  static inline driver_function context_device{"cuCtxGetDevice"};
  static inline driver_function device_name{"cuDeviceGetName"};
  static inline driver_function set_attribute{"cuFuncSetAttribute"};
  static inline driver_function launch_kernel{"cuLaunchKernel"};
};

}  // namespace blockfit::detail
