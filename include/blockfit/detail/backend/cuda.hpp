#pragma once

#include <cuda_runtime_api.h>

#include <blockfit/detail/backend/api.hpp>
#include <blockfit/detail/backend/driver.hpp>
#include <blockfit/detail/support/compiler.hpp>
#include <cstddef>
#include <cstdint>

namespace blockfit::detail {

/// `runtime_api` on the CUDA runtime that this program or shared library links.
struct BLOCKFIT_PER_LIBRARY cuda_runtime {
  static const runtime_api& api() {
    static constexpr runtime_api functions{current_context, current_device,    load,
                                           blocks_per_sm,   resident_clusters, launch,
                                           symbol_of,       status_name,       status_text};
    return functions;
  }

 private:
  BLOCKFIT_DRIVER_FUNCTION(get_context, cuCtxGetCurrent, 4000);
  BLOCKFIT_DRIVER_FUNCTION(get_context_id, cuCtxGetId, 12000);
  BLOCKFIT_DRIVER_FUNCTION(get_context_device, cuCtxGetDevice, 2000);
  BLOCKFIT_DRIVER_FUNCTION(get_device_name, cuDeviceGetName, 2000);
  BLOCKFIT_DRIVER_FUNCTION(set_function_attribute, cuFuncSetAttribute, 9000);
  BLOCKFIT_DRIVER_FUNCTION(launch_kernel, cuLaunchKernel, 4000);

  static cudaError_t read_context(std::uint64_t& id) {
    unsigned long long read = 0;
    const cudaError_t status = get_context_id(nullptr, &read);
    id = read;
    return status;
  }

  /// For a new thread, or one whose context was destroyed.
  BLOCKFIT_COLD static cudaError_t bind_context(std::uint64_t& id) {
    int ordinal = 0;
    if (const cudaError_t status = consumed(cudaGetDevice(&ordinal))) return status;
    if (const cudaError_t status = consumed(cudaSetDevice(ordinal))) return status;
    return read_context(id);
  }

  static cudaError_t current_context(std::uint64_t& id) {
    // Reading the id with no context would do, but compute-sanitizer reports every failed call.
    static thread_local bool had_context = false;
    if (!had_context) {
      CUcontext context = nullptr;
      if (const cudaError_t status = get_context(&context)) return status;
      if (context == nullptr) return bind_context(id);
      had_context = true;
    }
    return read_context(id) == cudaSuccess ? cudaSuccess : bind_context(id);
  }

  /// By single attributes: `cudaGetDeviceProperties` takes far longer than the rest of first use.
  BLOCKFIT_COLD static cudaError_t current_device(int& ordinal, device_limits& limits) {
    if (const cudaError_t status = consumed(cudaGetDevice(&ordinal))) return status;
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
      if (status != cudaSuccess) return consumed(status);
    }
    limits.architecture = major * 10 + minor;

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
    if (const cudaError_t status = consumed(cudaFuncGetAttributes(&found, function))) return status;
    kernel_resources& used = loaded.resources;
    used.registers = found.numRegs;
    used.static_shared_bytes = found.sharedSizeBytes;
    used.local_bytes = found.localSizeBytes;
    used.max_threads = found.maxThreadsPerBlock;
    used.cluster = {found.requiredClusterWidth, found.requiredClusterHeight,
                    found.requiredClusterDepth};
    used.needs_cluster = found.clusterDimMustBeSet != 0 || used.cluster.x != 0;
    loaded.carveout_percent = found.preferredShmemCarveout;

    const int most = device.shared_bytes_per_block - static_cast<int>(found.sharedSizeBytes);
    return set_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, most,
                         loaded.handle);
  }

  /// Through the driver: a successful
  /// `cudaFuncSetAttribute` clears the caller's last error.
  static cudaError_t set_attribute(const void* function, CUfunction_attribute attribute, int value,
                                   void*& handle) {
    cudaFunction_t loaded = nullptr;
    if (const cudaError_t status = consumed(cudaGetFuncBySymbol(&loaded, function))) return status;
    handle = loaded;
    return set_function_attribute(loaded, attribute, value);
  }

  static cudaError_t blocks_per_sm(const void* function, int threads, std::size_t dynamic_bytes,
                                   int& blocks) {
    return consumed(
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, threads, dynamic_bytes));
  }

  BLOCKFIT_COLD static cudaError_t resident_clusters(const void* function, dim3 threads,
                                                     std::size_t dynamic_bytes, dim3 cluster,
                                                     int& clusters) {
    if (cluster.x * cluster.y * cluster.z > portable_cluster_blocks) {
      void* handle = nullptr;
      const cudaError_t status =
          set_attribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1, handle);
      if (status != cudaSuccess) return status;
    }
    cudaLaunchAttribute shape{};
    shape.id = cudaLaunchAttributeClusterDimension;
    shape.val.clusterDim = {cluster.x, cluster.y, cluster.z};
    const cudaLaunchConfig_t one_cluster{cluster, threads, dynamic_bytes, nullptr, &shape, 1};
    return consumed(cudaOccupancyMaxActiveClusters(&clusters, function, &one_cluster));
  }

  static cudaError_t launch(const launch_request& request) {
    const dim3& grid = request.grid;
    const dim3& threads = request.threads;
    if (request.attribute_count == 0) {
      // Skipping the runtime's look-up of the function pays for blockfit's own work.
      return launch_kernel(static_cast<CUfunction>(request.handle), grid.x, grid.y, grid.z,
                           threads.x, threads.y, threads.z, request.dynamic_bytes, request.stream,
                           request.arguments, nullptr);
    }
    const cudaLaunchConfig_t config{grid,
                                    threads,
                                    request.dynamic_bytes,
                                    request.stream,
                                    const_cast<cudaLaunchAttribute*>(request.attributes),
                                    request.attribute_count};
    return consumed(cudaLaunchKernelExC(&config, request.function, request.arguments));
  }

  static const char* symbol_of(const void* function) {
    const char* symbol = nullptr;
    return consumed(cudaFuncGetName(&symbol, function)) == cudaSuccess ? symbol : nullptr;
  }

  static const char* status_name(cudaError_t status) { return cudaGetErrorName(status); }
  static const char* status_text(cudaError_t status) { return cudaGetErrorString(status); }
};

}  // namespace blockfit::detail
