#pragma once

#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>

#include <atomic>
#include <blockfit/detail/support/compiler.hpp>

#if CUDART_VERSION < 12050
#error "blockfit needs CUDA 12.5 or later."
#endif

// The few driver functions that the runtime lacks, or has only slower versions of. Their addresses
// come from the runtime, so nothing links against the driver. Their CUresult codes equal
// cudaError_t's.
namespace blockfit::detail {

/// Returns `status`, and if it is a failure, clears the runtime's last error.
BLOCKFIT_PER_LIBRARY inline cudaError_t without_last_error(cudaError_t status) {
  if (status != cudaSuccess) static_cast<void>(cudaGetLastError());
  return status;
}

/// The runtime's attributes are the driver's, under other names.
inline CUlaunchAttribute* for_driver(cudaLaunchAttribute* attributes) {
  static_assert(sizeof(cudaLaunchAttribute) == sizeof(CUlaunchAttribute) &&
                offsetof(cudaLaunchAttribute, val) == offsetof(CUlaunchAttribute, value));
  return reinterpret_cast<CUlaunchAttribute*>(attributes);
}

/// `version` is the one in the name of the function's `PFN_` type.
BLOCKFIT_PER_LIBRARY BLOCKFIT_COLD inline cudaError_t look_up(const char* name, unsigned version,
                                                              void*& found) {
  int devices = 0;  // this call tells a missing driver from a missing device
  if (const cudaError_t status = detail::without_last_error(cudaGetDeviceCount(&devices)))
    return status;
  if (const cudaError_t status = detail::without_last_error(cudaGetDriverEntryPointByVersion(
          name, &found, version, cudaEnableLegacyStream, nullptr))) {
    return status;
  }
  return found != nullptr ? cudaSuccess : cudaErrorInsufficientDriver;
}

template <class Pointer>
struct BLOCKFIT_PER_LIBRARY driver_function;

template <class... Parameters>
struct BLOCKFIT_PER_LIBRARY driver_function<CUresult(CUDAAPI*)(Parameters...)> {
  const char* name;
  unsigned version;
  std::atomic<void*> address{nullptr};

  /// A failed look-up is tried again next time.
  cudaError_t operator()(Parameters... arguments) {
    void* found = address.load(std::memory_order_acquire);
    if (found == nullptr) {
      if (const cudaError_t status = look_up(name, version, found)) return status;
      address.store(found, std::memory_order_release);
    }
    return static_cast<cudaError_t>(
        reinterpret_cast<CUresult(CUDAAPI*)(Parameters...)>(found)(arguments...));
  }
};

/// Declares a static member that calls this version of a driver function.
#define BLOCKFIT_DRIVER_FUNCTION(member, function, version) \
  static inline driver_function<PFN_##function##_v##version> member { #function, version }

}  // namespace blockfit::detail
