#pragma once

#include <cudaTypedefs.h>

#include "../../examples/support.hpp"

namespace test {

template <class Pointer, class... Arguments>
void call_driver(const char* name, unsigned version, Arguments... arguments) {
  void* function = nullptr;
  example::check(
      cudaGetDriverEntryPointByVersion(name, &function, version, cudaEnableLegacyStream));
  example::check(static_cast<cudaError_t>(reinterpret_cast<Pointer>(function)(arguments...)));
}

}  // namespace test

/// Calls that version of a driver function, with no need to link the driver.
#define DRIVER(name, version, ...) \
  test::call_driver<PFN_##name##_v##version>(#name, version, __VA_ARGS__)
