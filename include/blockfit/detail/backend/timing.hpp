#pragma once

#include <cuda_runtime_api.h>

#include <blockfit/detail/backend/driver.hpp>
#include <blockfit/detail/support/compiler.hpp>
#include <cstddef>
#include <cstdint>

namespace blockfit::detail {

/// The tuner's part of the seam, under the same contract as `runtime_api`. Only `synchronize` and
/// the two scratch calls can block. The others are safe during another thread's capture.
struct timing_api {
  cudaError_t (*is_capturing)(cudaStream_t stream, bool& capturing);
  cudaError_t (*create_event)(cudaEvent_t& event);
  cudaError_t (*record)(cudaEvent_t event, cudaStream_t stream);

  /// `cudaErrorNotReady` until both events have passed.
  cudaError_t (*elapsed_ns)(cudaEvent_t start, cudaEvent_t stop, double& ns);

  /// Holds the stream until `callback`, on another thread, returns.
  cudaError_t (*hold)(cudaStream_t stream, cudaHostFn_t callback, void* data);
  cudaError_t (*synchronize)(cudaStream_t stream);

  /// Device memory whose filling evicts all else from the L2 cache.
  cudaError_t (*allocate_scratch)(int device, void*& scratch, std::size_t& bytes);
  cudaError_t (*fill_scratch)(void* scratch, std::size_t bytes, cudaStream_t stream);
  void (*free_scratch)(void* scratch);
};

/// Through the driver, so that not even "not ready" reaches the runtime's last-error slot.
struct BLOCKFIT_PER_LIBRARY cuda_timing {
  static const timing_api& api() {
    static constexpr timing_api functions{is_capturing,     create_event, record,
                                          elapsed_ns,       hold,         synchronize,
                                          allocate_scratch, fill_scratch, free_scratch};
    return functions;
  }

 private:
  BLOCKFIT_DRIVER_FUNCTION(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, 10010);
  BLOCKFIT_DRIVER_FUNCTION(stream_is_capturing, cuStreamIsCapturing, 10000);
  BLOCKFIT_DRIVER_FUNCTION(stream_synchronize, cuStreamSynchronize, 2000);
  BLOCKFIT_DRIVER_FUNCTION(event_create, cuEventCreate, 2000);
  BLOCKFIT_DRIVER_FUNCTION(event_record, cuEventRecord, 2000);
  BLOCKFIT_DRIVER_FUNCTION(event_query, cuEventQuery, 2000);

  BLOCKFIT_DRIVER_FUNCTION(event_elapsed, cuEventElapsedTime, 2000);
  BLOCKFIT_DRIVER_FUNCTION(launch_host_function, cuLaunchHostFunc, 10000);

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

  static cudaError_t hold(cudaStream_t stream, cudaHostFn_t callback, void* data) {
    return launch_host_function(stream, callback, data);
  }

  static cudaError_t synchronize(cudaStream_t stream) {
    return relaxed([&] { return stream_synchronize(stream); });
  }

  static cudaError_t allocate_scratch(int device, void*& scratch, std::size_t& bytes) {
    int l2_bytes = 0;
    const cudaError_t status = cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, device);
    if (status != cudaSuccess) return detail::consumed(status);
    bytes = 2 * static_cast<std::size_t>(l2_bytes);
    return relaxed([&] { return detail::consumed(cudaMalloc(&scratch, bytes)); });
  }

  static cudaError_t fill_scratch(void* scratch, std::size_t bytes, cudaStream_t stream) {
    return detail::consumed(cudaMemsetAsync(scratch, 1, bytes, stream));
  }

  static void free_scratch(void* scratch) {
    relaxed([&] { return detail::consumed(cudaFree(scratch)); });
  }
};

}  // namespace blockfit::detail
