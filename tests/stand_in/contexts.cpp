// Devices and contexts.
#include <cudaTypedefs.h>

#include <cstdio>

#include "state.hpp"

namespace stand_in {
namespace {

CUresult get_id(CUcontext given, unsigned long long* id) {
  // It takes no lock, behind which a race in the caller could hide.
  const auto fault = host().faults.find("context");
  if (fault != host().faults.end()) return static_cast<CUresult>(fault->second);
  CUcontext context = given != nullptr ? given : current_context();
  if (context == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  *id = context->id;
  return context->is_destroyed ? CUDA_ERROR_CONTEXT_IS_DESTROYED : CUDA_SUCCESS;
}

CUresult push(CUcontext context) {
  return driver_call(context->base != nullptr ? "green_current" : nullptr,
                     [&] { this_thread().stack.push_back(context); });
}

CUresult pop(CUcontext* context) {
  *context = current_context();
  if (*context == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  this_thread().stack.pop_back();
  return CUDA_SUCCESS;
}

CUresult create(CUcontext* context, CUctxCreateParams*, unsigned, CUdevice device) {
  return driver_call(nullptr,
                     [&] { this_thread().stack.push_back(*context = new_context(device)); });
}

CUresult destroy(CUcontext context) {
  return driver_call(nullptr, [&] { context->is_destroyed = true; });
}

CUresult get_resource(CUcontext context, CUdevResource* resource, CUdevResourceType) {
  resource->sm.smCount = static_cast<unsigned>(sm_count_of(context));
  return CUDA_SUCCESS;
}

CUresult get_name(char* name, int bytes, CUdevice device) {
  return driver_call("device", [&] {
    std::snprintf(name, static_cast<std::size_t>(bytes), "%s",
                  host().devices.at(static_cast<std::size_t>(device)).name.c_str());
  });
}

CUresult set_limit(CUlimit, std::size_t bytes) {
  return driver_call("shrink_stack", [&] {
    const cudaError_t status = check_unsafe_call();
    if (status == cudaSuccess) host().stack_bytes = bytes;
    return status;
  });
}

}  // namespace

CUcontext current_context() {
  return this_thread().stack.empty() ? nullptr : this_thread().stack.back();
}

CUcontext runtime_context() {
  if (current_context() == nullptr)
    call(nullptr, [] { this_thread().stack.push_back(all().primaries[0]); });
  return current_context();
}

CUcontext new_context(int ordinal, int sm_count) {
  static unsigned long long made = 0;
  CUcontext base = sm_count != 0 ? all().primaries.at(static_cast<std::size_t>(ordinal)) : nullptr;
  return &all().contexts.emplace_back(CUctx_st{++made, ordinal, base, sm_count});
}

const blockfit::device_limits& device_of(CUcontext context) {
  return host().devices.at(static_cast<std::size_t>(context->ordinal));
}

int sm_count_of(CUcontext context) {
  return context->sm_count != 0 ? context->sm_count : device_of(context).sm_count;
}

void machine::recreate_context(int ordinal) {
  const in_call guard;
  CUcontext& primary = state_->primaries.at(static_cast<std::size_t>(ordinal));
  primary->is_destroyed = true;
  primary = new_context(ordinal);
}

void add_context_entries(entry_points& entries) {
  STAND_IN_ENTRY(cuCtxGetId, 12000, get_id);
  STAND_IN_ENTRY(cuCtxPushCurrent, 4000, push);
  STAND_IN_ENTRY(cuCtxPopCurrent, 4000, pop);
  STAND_IN_ENTRY(cuCtxCreate, 12050, create);
  STAND_IN_ENTRY(cuCtxDestroy, 4000, destroy);
  STAND_IN_ENTRY(cuCtxGetDevResource, 12040, get_resource);
  STAND_IN_ENTRY(cuDeviceGetName, 2000, get_name);
  STAND_IN_ENTRY(cuCtxSetLimit, 3010, set_limit);
  STAND_IN_ENTRY(cuCtxGetCurrent, 4000,
                 [](CUcontext* context) { return *context = current_context(), CUDA_SUCCESS; });
  STAND_IN_ENTRY(cuCtxGetDevice, 2000, [](CUdevice* device) {
    return *device = current_context()->ordinal, CUDA_SUCCESS;
  });
  STAND_IN_ENTRY(cuCtxFromGreenCtx, 12040, [](CUcontext* context, CUgreenCtx green) {
    return *context = reinterpret_cast<CUcontext>(green), CUDA_SUCCESS;
  });
  STAND_IN_ENTRY(cuCtxGetLimit, 3010, [](std::size_t* bytes, CUlimit) {
    return driver_call("read_stack", [&] { *bytes = host().stack_bytes; });
  });
  STAND_IN_ENTRY(cuMemGetInfo, 3020, [](std::size_t* free_bytes, std::size_t* all_bytes) {
    return *free_bytes = *all_bytes = host().free_bytes, CUDA_SUCCESS;
  });
}

}  // namespace stand_in

using namespace stand_in;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): CUDA's are in another style
extern "C" {

cudaError_t cudaGetDeviceCount(int* count) {
  *count = static_cast<int>(host().devices.size());
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* ordinal) {
  const auto fault = host().faults.find("context");
  if (fault != host().faults.end()) return fault->second;
  *ordinal = current_context() != nullptr ? current_context()->ordinal : 0;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int ordinal) {
  return runtime_call(nullptr, [&] {
    if (static_cast<std::size_t>(ordinal) >= all().primaries.size()) return cudaErrorInvalidDevice;
    this_thread().stack.back() = all().primaries[static_cast<std::size_t>(ordinal)];
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int ordinal) {
  const blockfit::device_limits& device = host().devices.at(static_cast<std::size_t>(ordinal));
  const std::pair<cudaDeviceAttr, int> known[] = {
      {cudaDevAttrComputeCapabilityMajor, device.architecture / 10},
      {cudaDevAttrComputeCapabilityMinor, device.architecture % 10},
      {cudaDevAttrMultiProcessorCount, device.sm_count},
      {cudaDevAttrMaxThreadsPerMultiProcessor, device.threads_per_sm},
      {cudaDevAttrMaxBlocksPerMultiprocessor, device.blocks_per_sm},
      {cudaDevAttrMaxRegistersPerMultiprocessor, device.registers_per_sm},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, device.shared_bytes_per_sm},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, device.shared_bytes_per_block},
      {cudaDevAttrReservedSharedMemoryPerBlock, device.reserved_shared_bytes},
      {cudaDevAttrL2CacheSize, 1024}};
  for (const auto& [each, number] : known) {
    if (each == attribute) return *value = number, cudaSuccess;
  }
  return cudaErrorInvalidValue;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
