#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/detail/intrinsics/shared_memory.hpp>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace blockfit {

/// Whether `shared<T>()` lives in dynamic memory. Up to 32 KB it is static, which leaves 16 KB of
/// the static limit for the kernel's other arrays. Specialise it as true where those need more.
template <class T>
inline constexpr bool is_dynamic_storage = sizeof(T) > std::size_t{32} * 1024;

#ifdef __CUDACC__
/// The bytes sized at run time, by `dynamic_bytes` and `work::dynamic_shared`.
template <class U>
__device__ __forceinline__ U* dynamic_shared() {
  static_assert(alignof(U) <= detail::dynamic_base_alignment,
                "blockfit: dynamic_shared<U>() is aligned to 16 bytes; use shared<T>() for more.");
  return reinterpret_cast<U*>(detail::dynamic_base());
}

/// The block's one `T`, uninitialised, in static or dynamic shared memory as its size requires.
/// Its candidate must say `storage<T>`. A dynamic `T` that was not declared traps, and so does a
/// second dynamic type in one kernel; docs/api.md has the limits of these checks.
///
///     float* samples = blockfit::shared<tile<BLOCK_SIZE>>().samples;
template <class T>
__device__ __forceinline__ T& shared() {
  if constexpr (is_dynamic_storage<T>) {
    return *reinterpret_cast<T*>(detail::dynamic_storage<T>());
  } else {
    alignas(T) __shared__ unsigned char bytes[sizeof(T)];
    // Keeps the array even if the optimiser drops its uses: the host reads a missing array as
    // storage<T> without shared<T>().
    asm volatile("" : : "r"(detail::shared_address(bytes)));
    return *reinterpret_cast<T*>(bytes);
  }
}
#endif

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
