// Built twice, with two values of LIBRARY_MARK, each with its own static CUDA runtime.
#include <blockfit/offline.hpp>

#include "table.cuh"

extern "C" cudaError_t plugin_launch(int* total) {
  const cudaError_t status = marker.try_launch(large_work(), nullptr, total);
  return status != cudaSuccess ? status : cudaDeviceSynchronize();
}

extern "C" int plugin_offline_registers(const blockfit::device_limits* device) {
  return blockfit::offline(marker, *device).plan(large_work()).resources().registers;
}

extern "C" const void* plugin_table() { return marker.internals(); }
