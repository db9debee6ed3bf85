#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/detail/intrinsics/shared_memory.hpp>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace blockfit {

/// Whether `shared<T>()` uses dynamic shared memory. A `T` of up to 32 KB is static, which leaves
/// 16 KB of the static limit for the kernel's other arrays. Specialise this as true if those arrays
/// need more.
template <class T>
inline constexpr bool is_dynamic_storage = sizeof(T) > std::size_t{32} * 1024;

#ifdef __CUDACC__
/// The dynamic shared memory that `dynamic_bytes` and `work::dynamic_shared` request.
template <class U>
__device__ __forceinline__ U* dynamic_shared() {
  static_assert(alignof(U) <= detail::dynamic_base_alignment,
                "blockfit: dynamic_shared<U>() is aligned to 16 bytes; use shared<T>() for more.");
  return reinterpret_cast<U*>(detail::dynamic_base());
}

/// The block's one `T`, uninitialised, in static or dynamic shared memory as its size requires. The
/// candidate must declare `storage<T>`. The kernel traps on a dynamic `T` that was not declared,
/// and on a second dynamic type; docs/api.md has the limits of these checks.
///
///     float* samples = blockfit::shared<tile<BLOCK_SIZE>>().samples;
template <class T>
__device__ __forceinline__ T& shared() {
  if constexpr (is_dynamic_storage<T>) {
    return *reinterpret_cast<T*>(detail::dynamic_storage<T>());
  } else {
    alignas(T) __shared__ unsigned char bytes[sizeof(T)];
    // Keeps the array even if the optimiser drops its uses. Otherwise the host would conclude that
    // the candidate declares storage<T> but never calls shared<T>().
    asm volatile("" : : "r"(detail::shared_address(bytes)));
    return *reinterpret_cast<T*>(bytes);
  }
}
#endif

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
