// Built twice, with two values of LIBRARY_MARK, each with its own static CUDA runtime.

#include "table.cuh"

extern "C" cudaError_t plugin_launch(int* total) {
  const cudaError_t status = marker.try_launch(large_work(), nullptr, total);
  return status != cudaSuccess ? status : cudaDeviceSynchronize();
}

// The standard containers in this header can keep a library loaded, so only one has it.
#if LIBRARY_MARK == 3
#include <blockfit/offline.hpp>

extern "C" int plugin_offline_registers(const blockfit::device_limits* device) {
  return blockfit::offline(marker, *device).plan(large_work()).resources().registers;
}
#endif

extern "C" const void* plugin_table() { return blockfit::detail::access::kernel_of(marker); }
