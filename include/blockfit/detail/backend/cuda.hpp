#pragma once

#include <cuda_runtime_api.h>

#include <blockfit/detail/backend/api.hpp>
#include <blockfit/detail/backend/contexts.hpp>
#include <blockfit/detail/backend/driver.hpp>
#include <blockfit/detail/support/compiler.hpp>
#include <blockfit/detail/support/extents.hpp>
#include <cstddef>
#include <cstdint>

namespace blockfit::detail {

/// `runtime_api` on the CUDA runtime that this program or shared library links.
struct BLOCKFIT_PER_LIBRARY cuda_runtime {
  static const runtime_api& api() {
    static constexpr runtime_api functions{cuda_contexts::current_id,
                                           cuda_contexts::of_stream,
                                           cuda_contexts::enter,
                                           cuda_contexts::leave,
                                           current_device,
                                           load,
                                           blocks_per_sm,
                                           resident_clusters,
                                           runs_at_once,
                                           launch,
                                           symbol_of,
                                           status_name,
                                           status_text};
    return functions;
  }

 private:
  BLOCKFIT_DRIVER_FUNCTION(get_context_device, cuCtxGetDevice, 2000);
  BLOCKFIT_DRIVER_FUNCTION(get_context_resource, cuCtxGetDevResource, 12040);
  BLOCKFIT_DRIVER_FUNCTION(get_occupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050);
  BLOCKFIT_DRIVER_FUNCTION(launch_with_attributes, cuLaunchKernelEx, 11060);
  BLOCKFIT_DRIVER_FUNCTION(get_device_name, cuDeviceGetName, 2000);
  BLOCKFIT_DRIVER_FUNCTION(set_function_attribute, cuFuncSetAttribute, 9000);
  BLOCKFIT_DRIVER_FUNCTION(is_capturing, cuStreamIsCapturing, 10000);
  BLOCKFIT_DRIVER_FUNCTION(launch_kernel, cuLaunchKernel, 4000);

  /// Reads single attributes: `cudaGetDeviceProperties` takes far longer than the rest of first
  /// use.
  BLOCKFIT_COLD static cudaError_t current_device(int& ordinal, device_limits& limits) {
    if (const cudaError_t status = detail::without_last_error(cudaGetDevice(&ordinal)))
      return status;
    int major = 0;
    int minor = 0;
    const struct {
      cudaDeviceAttr attribute;
      int* value;
    } queries[] = {{cudaDevAttrComputeCapabilityMajor, &major},
                   {cudaDevAttrComputeCapabilityMinor, &minor},
                   {cudaDevAttrMultiProcessorCount, &limits.sm_count},
                   {cudaDevAttrMaxThreadsPerMultiProcessor, &limits.threads_per_sm},
                   {cudaDevAttrMaxBlocksPerMultiprocessor, &limits.blocks_per_sm},
                   {cudaDevAttrMaxRegistersPerMultiprocessor, &limits.registers_per_sm},
                   {cudaDevAttrMaxSharedMemoryPerMultiprocessor, &limits.shared_bytes_per_sm},
                   {cudaDevAttrMaxSharedMemoryPerBlockOptin, &limits.shared_bytes_per_block},
                   {cudaDevAttrReservedSharedMemoryPerBlock, &limits.reserved_shared_bytes}};
    for (const auto& query : queries) {
      const cudaError_t status = cudaDeviceGetAttribute(query.value, query.attribute, ordinal);
      if (status != cudaSuccess) return detail::without_last_error(status);
    }
    limits.architecture = major * 10 + minor;

    // A green context has only some of the SMs. Where the call fails, there are no such contexts.
    void* context = nullptr;
    CUdevResource share{};
    if (cuda_contexts::of_stream(nullptr, context) == cudaSuccess &&
        get_context_resource(static_cast<CUcontext>(context), &share, CU_DEV_RESOURCE_TYPE_SM) ==
            cudaSuccess &&
        share.sm.smCount != 0) {
      limits.sm_count = static_cast<int>(share.sm.smCount);
    }

    int device = 0;
    char name[256] = {};
    if (const cudaError_t status = get_context_device(&device)) return status;
    const cudaError_t status = get_device_name(name, int{sizeof name} - 1, device);
    limits.name += name;
    return status;
  }

  BLOCKFIT_COLD static cudaError_t load(const device_limits& device, const void* function,
                                        loaded_function& loaded) {
    cudaFuncAttributes found{};
    if (const cudaError_t status =
            detail::without_last_error(cudaFuncGetAttributes(&found, function)))
      return status;
    kernel_resources& used = loaded.resources;
    used.registers = found.numRegs;
    used.static_shared_bytes = found.sharedSizeBytes;
    used.local_bytes = found.localSizeBytes;
    used.max_threads = found.maxThreadsPerBlock;
    used.cluster = {found.requiredClusterWidth, found.requiredClusterHeight,
                    found.requiredClusterDepth};
    used.needs_cluster = found.clusterDimMustBeSet != 0 || used.cluster.x != 0;
    loaded.carveout_percent = found.preferredShmemCarveout;
    loaded.can_wait = found.ptxVersion >= 90;

    // A cluster that is not "explicit" comes from __block_size__, or from an attribute set at run
    // time. Only the first lets a grid of one stand for a whole cluster.
    if (used.cluster.x != 0 && found.clusterDimMustBeSet == 0) {
      int clusters = 0;
      if (const cudaError_t status = count_clusters(function, {1, 1, 0, nullptr, nullptr, 0},
                                                    detail::to_dim3(used.cluster), clusters))
        return status;
      loaded.has_block_size = clusters != cluster_refused;
    }

    const int most = device.shared_bytes_per_block - static_cast<int>(found.sharedSizeBytes);
    return set_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, most,
                         loaded.handle);
  }

  /// Through the driver: a successful
  /// `cudaFuncSetAttribute` clears the caller's last error.
  static cudaError_t set_attribute(const void* function, CUfunction_attribute attribute, int value,
                                   void*& handle) {
    cudaFunction_t loaded = nullptr;
    if (const cudaError_t status =
            detail::without_last_error(cudaGetFuncBySymbol(&loaded, function)))
      return status;
    handle = loaded;
    return set_function_attribute(loaded, attribute, value);
  }

  static cudaError_t blocks_per_sm(void* handle, int threads, std::size_t dynamic_bytes,
                                   int& blocks) {
    return get_occupancy(&blocks, static_cast<CUfunction>(handle), threads, dynamic_bytes);
  }

  BLOCKFIT_COLD static cudaError_t count_clusters(const void* function, cudaLaunchConfig_t config,
                                                  dim3 cluster, int& clusters) {
    if (cluster.x * cluster.y * cluster.z > portable_cluster_blocks) {
      void* handle = nullptr;
      const cudaError_t status =
          set_attribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1, handle);
      if (status != cudaSuccess) return status;
    }
    cudaLaunchAttribute shape{};
    shape.id = cudaLaunchAttributeClusterDimension;
    shape.val.clusterDim = {cluster.x, cluster.y, cluster.z};
    config.attrs = &shape;
    config.numAttrs = 1;
    config.stream = cuda_contexts::green_stream();
    const cudaError_t status =
        detail::without_last_error(cudaOccupancyMaxActiveClusters(&clusters, function, &config));
    if (status != cudaErrorInvalidClusterSize) return status;
    clusters = cluster_refused;
    return cudaSuccess;
  }

  static cudaError_t resident_clusters(const void* function, dim3 threads,
                                       std::size_t dynamic_bytes, dim3 cluster, int& clusters) {
    return count_clusters(function, {cluster, threads, dynamic_bytes, nullptr, nullptr, 0}, cluster,
                          clusters);
  }

  static bool runs_at_once(cudaStream_t stream) {
    CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
    return is_capturing(stream, &state) == cudaSuccess && state == CU_STREAM_CAPTURE_STATUS_NONE;
  }

  /// Calls the driver directly. Skipping the runtime's function look-up offsets blockfit's
  /// overhead.
  static cudaError_t launch(const launch_request& request) {
    const dim3& grid = request.grid;
    const dim3& threads = request.threads;
    auto* function = static_cast<CUfunction>(request.handle);
    if (request.attribute_count == 0) {
      return launch_kernel(function, grid.x, grid.y, grid.z, threads.x, threads.y, threads.z,
                           request.dynamic_bytes, request.stream, request.arguments, nullptr);
    }
    const CUlaunchConfig config{grid.x,
                                grid.y,
                                grid.z,
                                threads.x,
                                threads.y,
                                threads.z,
                                request.dynamic_bytes,
                                request.stream,
                                detail::for_driver(request.attributes),
                                request.attribute_count};
    return launch_with_attributes(&config, function, request.arguments, nullptr);
  }

  static const char* symbol_of(const void* function) {
    const char* symbol = nullptr;
    return detail::without_last_error(cudaFuncGetName(&symbol, function)) == cudaSuccess ? symbol
                                                                                         : nullptr;
  }

  static const char* status_name(cudaError_t status) { return cudaGetErrorName(status); }
  static const char* status_text(cudaError_t status) { return cudaGetErrorString(status); }
};

}  // namespace blockfit::detail
