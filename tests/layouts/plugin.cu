// Built twice, with two values of LIBRARY_MARK, each with its own static CUDA runtime.

#include <blockfit/offline.hpp>
#include <blockfit/tune.hpp>

#include "table.cuh"

extern "C" cudaError_t plugin_launch(int* total) {
  const cudaError_t status = marker.try_launch(large_work(), nullptr, total);
  return status != cudaSuccess ? status : cudaDeviceSynchronize();
}

extern "C" const blockfit::kernel_handle<int*>* plugin_kernel() { return &marker; }

extern "C" int plugin_offline_registers(const blockfit::device_limits* device) {
  return blockfit::offline(marker, *device).plan(large_work()).resources().registers;
}

extern "C" int plugin_tuner_results() {
  const blockfit::tuner tuner{marker};
  static_cast<void>(tuner.try_launch(blockfit::elements(0), nullptr, nullptr));
  return static_cast<int>(tuner.import_results(tuner.export_results()).results);
}

extern "C" const void* plugin_table() { return blockfit::detail::access::kernel_of(marker); }

extern "C" const void* plugin_member() {
  return blockfit::detail::access::kernel_of(markers.select(blockfit::type<char>));
}
