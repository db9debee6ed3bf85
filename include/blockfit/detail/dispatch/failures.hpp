#pragma once

#include <driver_types.h>

#include <blockfit/detail/support/failure.hpp>
#include <string>

// Messages for the failures that CUDA reports.
namespace blockfit::detail {

/// The likely cause and a remedy.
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
      return "the program has no code for this GPU. Build for its architecture, with nvcc -arch or "
             "CMAKE_CUDA_ARCHITECTURES";
    case cudaErrorUnsupportedPtxVersion:
      return "the program has no code for this GPU but PTX that is too new for the driver. Upgrade "
             "the driver, or build for the GPU's architecture";
    case cudaErrorInvalidDeviceFunction:
      return "a candidate is no __global__ function of this program or library. Return a kernel "
             "from describe";
    case cudaErrorInitializationError:
      return "CUDA is not initialised, as in a process that was forked after its parent had used "
             "CUDA. Fork before any CUDA call, or start a new program";
    case cudaErrorCudartUnloading:
    case cudaErrorDeviceUninitialized:
      return "CUDA has shut down, or its context is gone. Launch before the program's exit";
    case cudaErrorInvalidResourceHandle:
    case cudaErrorContextIsDestroyed:
      return "the stream or a function is not valid. Check that neither the stream nor its context "
             "was destroyed, and that describe returns __global__ functions";
    case cudaErrorMemoryAllocation:
      return "the GPU is out of memory, for the kernel's code or its stack. Free some";
    case cudaErrorCooperativeLaunchTooLarge:
      return "fewer of its blocks can be resident than the driver had said. Use a smaller grid";
    case cudaErrorStreamCaptureInvalidated:
    case cudaErrorStreamCaptureImplicit:
      return "a stream capture has failed, or this stream would have to wait for one. End the "
             "capture";
    case cudaErrorIllegalAddress:
    case cudaErrorLaunchTimeout:
    case cudaErrorAssert:
    case cudaErrorHardwareStackError:
    case cudaErrorIllegalInstruction:
    case cudaErrorMisalignedAddress:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
    case cudaErrorLaunchFailure:
      return "an earlier kernel has faulted, which ends the process's use of CUDA. Find it with "
             "compute-sanitizer. A large shared<T>() traps if it lacks its storage<T>, or is its "
             "kernel's second";
    default: return "a CUDA call failed";
  }
}

constexpr bool is_starvation(cudaError_t status) {
  return status == cudaErrorMemoryAllocation || status == cudaErrorLaunchOutOfResources;
}

/// A tuner's error when every candidate that fits is banned.
BLOCKFIT_COLD inline cudaError_t refuse_all_banned(std::string& why) {
  return detail::fail(why, cudaErrorInvalidConfiguration,
                      "every candidate that fits has failed a check of its output, or could not "
                      "launch. Repair the kernel and check it again, or delete the failed= lines "
                      "from the tuning file.");
}

}  // namespace blockfit::detail
