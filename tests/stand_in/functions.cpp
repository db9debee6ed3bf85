// Loading, querying and launching kernels.
#include <cudaTypedefs.h>

#include <algorithm>

#include "state.hpp"

namespace stand_in {
namespace {

/// Stands for any kernel that was loaded from PTX.
char from_ptx = 0;

CUfunc_st& load(CUcontext context, const void* function) {
  const std::pair key{context->owner(), function};
  auto found = all().functions.find(key);
  if (found == all().functions.end()) {
    const function_traits traits = host().traits_of(function);
    const std::size_t usual =
        48 * 1024 - std::min<std::size_t>(traits.resources.static_shared_bytes, 48 * 1024);
    found = all().functions.emplace(key, CUfunc_st{key.first, function, traits, usual}).first;
  }
  return found->second;
}

int volume(dim3 shape) { return static_cast<int>(shape.x * shape.y * shape.z); }

/// Written from the programming guide, apart from the calculator under test.
int resident_blocks(const CUfunc_st& loaded, int threads, std::size_t dynamic_bytes) {
  const blockfit::device_limits& device = device_of(loaded.context);
  const blockfit::kernel_resources& used = loaded.traits.resources;
  if (dynamic_bytes > loaded.most_dynamic_bytes) return 0;
  const int warps = (threads + 31) / 32;
  const auto shared = static_cast<int>(used.static_shared_bytes + dynamic_bytes);
  const int unit = device.architecture < 80 ? 256 : 128;
  const int allocated = (shared + device.reserved_shared_bytes + unit - 1) / unit * unit;
  const int warps_by_registers = device.registers_per_sm / 4 / ((used.registers + 7) / 8 * 256) * 4;
  const int sm_bytes = host().preferred_shared_bytes != 0
                           ? std::max(host().preferred_shared_bytes, allocated)
                           : device.shared_bytes_per_sm;
  const int blocks = std::min({device.blocks_per_sm, device.threads_per_sm / 32 / warps,
                               warps_by_registers / warps, sm_bytes / std::max(allocated, 1)});
  return host().adjust_blocks ? host().adjust_blocks(blocks) : blocks;
}

cudaError_t check_attributes(const CUfunc_st& loaded, const launch& started) {
  const int resident = resident_blocks(loaded, started.threads, started.dynamic_bytes) *
                       sm_count_of(context_of(started.stream));
  for (const cudaLaunchAttribute& each : started.attributes) {
    const auto& cluster = each.val.clusterDim;
    if (each.id == cudaLaunchAttributeClusterDimension && cluster.x * cluster.y * cluster.z > 8 &&
        !loaded.allows_large_clusters)
      return cudaErrorInvalidClusterSize;
    if (each.id == cudaLaunchAttributeCooperative && each.val.cooperative != 0 &&
        blockfit::extent{started.grid}.volume() > resident) {
      ++host().calls["hang"];
      return cudaErrorCooperativeLaunchTooLarge;
    }
  }
  return cudaSuccess;
}

cudaError_t check_shape(const CUfunc_st& loaded, const launch& started) {
  if (blockfit::extent{started.grid}.volume() == 0 ||
      started.dynamic_bytes > loaded.most_dynamic_bytes)
    return cudaErrorInvalidValue;
  if (started.threads > loaded.traits.resources.max_threads ||
      resident_blocks(loaded, started.threads, started.dynamic_bytes) == 0)
    return cudaErrorLaunchOutOfResources;
  return cudaSuccess;
}

cudaError_t start(CUfunc_st& loaded, const cudaLaunchConfig_t& config, void** arguments) {
  CUcontext context = context_of(config.stream);
  if (loaded.context != context->owner() || loaded.context->is_destroyed)
    return cudaErrorInvalidResourceHandle;
  const launch started{loaded.function,
                       context->ordinal,
                       config.gridDim,
                       volume(config.blockDim),
                       static_cast<unsigned>(config.dynamicSmemBytes),
                       config.stream,
                       {config.attrs, config.attrs + config.numAttrs}};
  if (const cudaError_t status = check_shape(loaded, started)) return status;
  if (host().starves && host().starves(started.threads)) return cudaErrorMemoryAllocation;
  if (const cudaError_t status = check_attributes(loaded, started)) return status;
  host().stack_bytes = std::max(host().stack_bytes, loaded.traits.resources.local_bytes);
  const dim3 grid = config.gridDim;
  const dim3 block = config.blockDim;
  return enqueue(config.stream, [&] { return host().submit(started, arguments); },
                 {&loaded, grid.x, grid.y, grid.z, block.x, block.y, block.z, started.dynamic_bytes,
                  nullptr, nullptr, nullptr, nullptr});
}

CUresult launch_with_attributes(const CUlaunchConfig* given, CUfunction function, void** arguments,
                                void**) {
  if (static_cast<void*>(function) == &from_ptx)
    return driver_call(given->numAttrs != 0 ? "hold_with_priority" : "hold",
                       [&] { return enqueue(given->hStream, [] { return [] { return 0.0; }; }); });
  const cudaLaunchConfig_t config{{given->gridDimX, given->gridDimY, given->gridDimZ},
                                  {given->blockDimX, given->blockDimY, given->blockDimZ},
                                  given->sharedMemBytes,
                                  given->hStream,
                                  reinterpret_cast<cudaLaunchAttribute*>(given->attrs),
                                  given->numAttrs};
  return driver_call("launch", [&] { return start(*function, config, arguments); });
}

CUresult launch_kernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                       unsigned x, unsigned y, unsigned z, unsigned bytes, CUstream stream,
                       void** arguments, void**) {
  const CUlaunchConfig config{grid_x, grid_y, grid_z, x, y, z, bytes, stream, nullptr, 0};
  return launch_with_attributes(&config, function, arguments, nullptr);
}

CUresult set_attribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return driver_call(nullptr, [&] {
    if (attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) {
      function->allows_large_clusters = value != 0;
      return cudaSuccess;
    }
    const auto static_bytes = static_cast<int>(function->traits.resources.static_shared_bytes);
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES || value < 0 ||
        static_bytes + value > device_of(function->context).shared_bytes_per_block)
      return cudaErrorInvalidValue;
    function->most_dynamic_bytes = static_cast<std::size_t>(value);
    return cudaSuccess;
  });
}

CUresult occupancy(int* blocks, CUfunction function, int threads, std::size_t bytes) {
  return driver_call("occupancy", [&] { *blocks = resident_blocks(*function, threads, bytes); });
}

}  // namespace

cudaError_t set_kernel(CUgraphNode_st& node, const CUDA_KERNEL_NODE_PARAMS& kernel) {
  const CUfunc_st& loaded = *kernel.func;
  const launch started{loaded.function,
                       loaded.context->ordinal,
                       {kernel.gridDimX, kernel.gridDimY, kernel.gridDimZ},
                       threads_of(kernel),
                       kernel.sharedMemBytes,
                       nullptr,
                       {}};
  if (loaded.context != node.kernel.func->context) return cudaErrorInvalidValue;
  if (const cudaError_t status = check_shape(loaded, started)) return status;
  if (host().refuses_swap && host().refuses_swap(started.threads)) return cudaErrorInvalidValue;
  node.kernel = kernel;
  node.run = host().submit(started, kernel.kernelParams);
  return cudaSuccess;
}

void add_function_entries(entry_points& entries) {
  STAND_IN_ENTRY(cuLaunchKernel, 4000, launch_kernel);
  STAND_IN_ENTRY(cuLaunchKernelEx, 11060, launch_with_attributes);
  STAND_IN_ENTRY(cuFuncSetAttribute, 9000, set_attribute);
  STAND_IN_ENTRY(cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050, occupancy);
  STAND_IN_ENTRY(cuLibraryLoadData, 12000, [](auto...) { return CUDA_SUCCESS; });
  STAND_IN_ENTRY(cuKernelGetFunction, 12000,
                 [](auto...) { return driver_call("load_holder", [] {}); });
  STAND_IN_ENTRY(cuLibraryGetKernel, 12000, [](CUkernel* kernel, CUlibrary, const char*) {
    return *kernel = reinterpret_cast<CUkernel>(&from_ptx), CUDA_SUCCESS;
  });
}

}  // namespace stand_in

using namespace stand_in;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): CUDA's are in another style
extern "C" {

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* found, const void* function) {
  return runtime_call("load", [&] {
    const function_traits& traits = load(current_context(), function).traits;
    const blockfit::kernel_resources& used = traits.resources;
    *found = {};
    found->numRegs = used.registers;
    found->sharedSizeBytes = used.static_shared_bytes;
    found->localSizeBytes = used.local_bytes;
    found->maxThreadsPerBlock = used.max_threads;
    found->ptxVersion = traits.ptx_version;
    found->preferredShmemCarveout = -1;
    found->clusterDimMustBeSet = used.needs_cluster && !traits.has_block_size ? 1 : 0;
    found->requiredClusterWidth = static_cast<int>(used.cluster.x);
    found->requiredClusterHeight = static_cast<int>(used.cluster.y);
    found->requiredClusterDepth = static_cast<int>(used.cluster.z);
    return traits.symbol.empty() ? cudaErrorInvalidDeviceFunction : cudaSuccess;
  });
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* handle, const void* function) {
  return runtime_call(nullptr, [&] { *handle = &load(current_context(), function); });
}

cudaError_t cudaFuncGetName(const char** name, const void* function) {
  return runtime_call(nullptr,
                      [&] { *name = load(current_context(), function).traits.symbol.c_str(); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function,
                                                          int threads, std::size_t bytes) {
  return runtime_call("occupancy", [&] {
    *blocks = resident_blocks(load(current_context(), function), threads, bytes);
  });
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* function,
                                           const cudaLaunchConfig_t* config) {
  return runtime_call("clusters", [&] {
    CUcontext context = context_of(config->stream);
    const CUfunc_st& loaded = load(context, function);
    const auto& shape = config->attrs[0].val.clusterDim;
    const int size = volume({shape.x, shape.y, shape.z});
    const int bound = loaded.traits.most_cluster_blocks;
    if ((size > 8 && !loaded.allows_large_clusters) || (bound != 0 && size > bound) ||
        (volume(config->gridDim) % size != 0 && !loaded.traits.has_block_size))
      return cudaErrorInvalidClusterSize;
    *clusters = resident_blocks(loaded, volume(config->blockDim), config->dynamicSmemBytes) *
                (sm_count_of(context) / size);
    return cudaSuccess;
  });
}

/// Unlike the driver's, it loads the kernel into the stream's context.
cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 threads, void** arguments,
                             std::size_t bytes, cudaStream_t stream) {
  return runtime_call("launch", [&] {
    if (context_of(stream)->ordinal != current_context()->ordinal)
      return cudaErrorInvalidResourceHandle;
    return start(load(context_of(stream), function), {grid, threads, bytes, stream, nullptr, 0},
                 arguments);
  });
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
