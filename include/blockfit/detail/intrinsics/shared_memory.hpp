#pragma once

#include <cstddef>

#ifdef __CUDACC__
namespace blockfit::detail {

// A larger alignment here would pad the static memory of every kernel in the file.
constexpr std::size_t dynamic_base_alignment = 16;

/// `uses_dynamic_storage<void>` exists only in files that call a dynamic `shared<T>()`. The host
/// looks for it before it takes a candidate's static memory as a sign of misuse.
template <class>
__device__ __attribute__((used)) char uses_dynamic_storage;

__device__ __forceinline__ unsigned char* dynamic_base() {
  // NOLINTNEXTLINE(readability-redundant-declaration): this is the only declaration
  extern __shared__ __align__(dynamic_base_alignment) unsigned char blockfit_dynamic_bytes[];
  return blockfit_dynamic_bytes;
}

__device__ __forceinline__ unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

}  // namespace blockfit::detail
#endif
