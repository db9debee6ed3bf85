#pragma once

#include <cuda_runtime_api.h>

#include <blockfit/detail/backend/driver.hpp>
#include <blockfit/detail/support/compiler.hpp>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>

namespace blockfit::detail {

/// The CUDA calls that timing needs. They go through the driver, so that not even "not ready"
/// reaches the runtime's last-error slot. Only `synchronize`, `shrink_stack` and the scratch calls
/// can block. The others are safe during another thread's capture.
class BLOCKFIT_PER_LIBRARY cuda_timing {
  BLOCKFIT_DRIVER_FUNCTION(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, 10010);
  BLOCKFIT_DRIVER_FUNCTION(stream_is_capturing, cuStreamIsCapturing, 10000);
  BLOCKFIT_DRIVER_FUNCTION(stream_synchronize, cuStreamSynchronize, 2000);
  BLOCKFIT_DRIVER_FUNCTION(event_create, cuEventCreate, 2000);
  BLOCKFIT_DRIVER_FUNCTION(event_record, cuEventRecord, 2000);
  BLOCKFIT_DRIVER_FUNCTION(event_query, cuEventQuery, 2000);

  BLOCKFIT_DRIVER_FUNCTION(event_elapsed, cuEventElapsedTime, 2000);
  BLOCKFIT_DRIVER_FUNCTION(stream_wait, cuStreamWaitEvent, 3020);
  BLOCKFIT_DRIVER_FUNCTION(get_limit, cuCtxGetLimit, 3010);
  BLOCKFIT_DRIVER_FUNCTION(set_limit, cuCtxSetLimit, 3010);
  BLOCKFIT_DRIVER_FUNCTION(get_memory, cuMemGetInfo, 3020);

 public:
  /// During any thread's global capture, the driver takes some calls of other threads as a
  /// violation and ends that capture, unless the calling thread is in relaxed mode.
  template <class Call>
  static cudaError_t relaxed(Call call) {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    if (const cudaError_t status = exchange_capture_mode(&mode)) return status;
    const cudaError_t status = call();
    exchange_capture_mode(&mode);
    return status;
  }

  static cudaError_t is_capturing(cudaStream_t stream, bool& capturing) {
    CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
    const cudaError_t status = stream_is_capturing(stream, &state);
    capturing = state != CU_STREAM_CAPTURE_STATUS_NONE;
    return status;
  }

  static cudaError_t create_event(cudaEvent_t& event) {
    return relaxed([&] { return event_create(&event, 0U); });
  }

  static cudaError_t record(cudaEvent_t event, cudaStream_t stream) {
    return event_record(event, stream);
  }

  /// `cudaErrorNotReady` until both events have passed.
  static cudaError_t elapsed_ns(cudaEvent_t start, cudaEvent_t stop, double& ns) {
    float ms = 0;
    const cudaError_t status = relaxed([&] {
      // compute-sanitizer takes "not ready" as an error from the second call, but not the first.
      const cudaError_t passed = event_query(stop);
      return passed != cudaSuccess ? passed : event_elapsed(&ms, start, stop);
    });
    ns = double{ms} * 1e6;
    return status;
  }

  static cudaError_t wait(cudaStream_t stream, cudaEvent_t event) {
    return stream_wait(stream, event, 0U);
  }

  static double now_ns() {
    return std::chrono::duration<double, std::nano>{
        std::chrono::steady_clock::now().time_since_epoch()}
        .count();
  }

  /// Timings under a sanitizer or a profiler say little about other runs. The tools are detected by
  /// the variables that compute-sanitizer, Nsight Compute, Nsight Systems and CUPTI's clients set.
  static bool is_under_tool() {
    for (const char* name : {"NV_SANITIZER_INJECTION_PORT_BASE", "NV_NSIGHT_INJECTION_PORT_BASE",
                             "NSYS_PROFILING_SESSION_ID", "CUDA_INJECTION64_PATH"}) {
      const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): only ever read
      if (value != nullptr && *value != '\0') return true;
    }
    return false;
  }

  /// With blocking launches, a timing includes the host's wait for the launch.
  static bool launches_block() {
    const char* value =
        std::getenv("CUDA_LAUNCH_BLOCKING");  // NOLINT(concurrency-mt-unsafe): only ever read
    return value != nullptr && std::strtol(value, nullptr, 10) != 0;
  }

  /// The stack that the context has reserved for each thread.
  static cudaError_t read_stack(std::size_t& thread_bytes) {
    return relaxed([&] { return get_limit(&thread_bytes, CU_LIMIT_STACK_SIZE); });
  }

  static cudaError_t read_free_bytes(std::size_t& free_bytes) {
    std::size_t all_bytes = 0;
    return relaxed([&] { return get_memory(&free_bytes, &all_bytes); });
  }

  static cudaError_t shrink_stack(std::size_t thread_bytes) {
    return relaxed([&] { return set_limit(CU_LIMIT_STACK_SIZE, thread_bytes); });
  }

  static cudaError_t synchronize(cudaStream_t stream) {
    return relaxed([&] { return stream_synchronize(stream); });
  }

  /// Device memory whose filling evicts all else from the L2 cache.
  static cudaError_t allocate_scratch(int device, void*& scratch, std::size_t& bytes) {
    int l2_bytes = 0;
    const cudaError_t status = cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, device);
    if (status != cudaSuccess) return detail::without_last_error(status);
    bytes = 2 * static_cast<std::size_t>(l2_bytes);
    return relaxed([&] { return detail::without_last_error(cudaMalloc(&scratch, bytes)); });
  }

  static cudaError_t fill_scratch(void* scratch, std::size_t bytes, cudaStream_t stream) {
    return detail::without_last_error(cudaMemsetAsync(scratch, 1, bytes, stream));
  }

  static void free_scratch(void* scratch) {
    relaxed([&] { return detail::without_last_error(cudaFree(scratch)); });
  }
};

}  // namespace blockfit::detail
