#pragma once

#include <driver_types.h>

// The words for failures that CUDA reports.
namespace blockfit::detail {

/// The cause and the way out.
constexpr const char* advice_for(cudaError_t status) {
  switch (status) {
    case cudaErrorInsufficientDriver:
    case cudaErrorStubLibrary:
    case cudaErrorSystemDriverMismatch:
      return "there is no NVIDIA driver, or none that suits this CUDA runtime. Install one, or "
             "plan without a GPU through <blockfit/offline.hpp>";
    case cudaErrorNoDevice:
      return "there is no CUDA device. Check nvidia-smi and CUDA_VISIBLE_DEVICES";
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
    case cudaErrorUnsupportedPtxVersion:
      return "the program has no code for this GPU. Build a __global__ function for its "
             "architecture, with nvcc -arch or CMAKE_CUDA_ARCHITECTURES";
    case cudaErrorCudartUnloading:
    case cudaErrorDeviceUninitialized:
      return "CUDA has shut down, or its context is gone. Launch before the program's exit";
    default: return "a CUDA call failed. An earlier kernel's fault can also surface here";
  }
}

}  // namespace blockfit::detail
