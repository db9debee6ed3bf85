#pragma once

#include <cstddef>

#ifdef __CUDACC__
namespace blockfit::detail {

// A larger alignment here would pad the static memory of every kernel in the file.
constexpr std::size_t dynamic_base_alignment = 16;

__device__ __forceinline__ unsigned char* dynamic_base() {
  // NOLINTNEXTLINE(readability-redundant-declaration): this is the only declaration
  extern __shared__ __align__(dynamic_base_alignment) unsigned char blockfit_dynamic_bytes[];
  return blockfit_dynamic_bytes;
}

__device__ __forceinline__ unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// Whether another type has taken this block's dynamic storage. `mark` is the calling type's own
/// word: the compiler gives each of a kernel's types another address, in every kind of build. A
/// type stamps its mark, and then claims `owner` with that address.
///
/// Shared memory starts with whatever earlier kernels left, so a rival counts only if its claim and
/// its mark both bear the stamp of this grid's id and size.
__device__ __forceinline__ bool has_rival_type(unsigned mark, unsigned dynamic_bytes) {
  using word = unsigned long long;
  constexpr word place_mask = 0x1FFF;  // for any word of static memory
  __shared__ word owner;
  const auto word_at = [](unsigned address) {
    return static_cast<word*>(__cvta_shared_to_generic(address));
  };
  word grid = 0;
  asm("mov.u64 %0, %%gridid;" : "=l"(grid));
  const word stamp = (grid << 20 | dynamic_bytes) * 0x9E3779B97F4A7C15;
  const unsigned base = shared_address(dynamic_base());
  const word claim = (stamp & ~place_mask) | (base - mark) / sizeof(word);
  atomicExch(word_at(mark), stamp);
  const word before = atomicExch(&owner, claim);
  const auto distance = static_cast<unsigned>((before & place_mask) * sizeof(word));
  if (before == claim || (before ^ claim) > place_mask || distance == 0 ||
      distance > base % (1U << 24))
    return false;
  return *static_cast<volatile word*>(word_at(base - distance)) == stamp;
}

/// The offset of a type of this size in dynamic shared memory, after checking that it overlaps
/// nothing. The number of dynamic bytes is the host's only hidden channel to a kernel: see
/// dispatch/storage_signal.hpp.
///
/// This is an out-of-line const function, so that the compiler hoists it out of loops.
inline __device__ __attribute__((noinline, const)) unsigned checked_offset(unsigned mark,
                                                                           unsigned type_bytes) {
  unsigned given = 0;
  unsigned lower_lanes = 0;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(given));
  asm("mov.u32 %0, %%lanemask_lt;" : "=r"(lower_lanes));
  const bool leads_warp = (__activemask() & lower_lanes) == 0;
  constexpr unsigned padding_unit = 28;
  const unsigned signal = (given - type_bytes) % padding_unit;
  const bool is_declared = given >= type_bytes && (signal == 1 || signal == 3);
  if (!is_declared || (signal == 1 && leads_warp && has_rival_type(mark, given))) __trap();
  return given - type_bytes - signal;
}

/// The room for a `T` at the end of dynamic memory.
template <class T>
__device__ __forceinline__ unsigned char* dynamic_storage() {
  __shared__ unsigned long long mark;
  unsigned char* place =
      dynamic_base() + checked_offset(shared_address(&mark), (sizeof(T) + 3) / 4 * 4);
  return place - shared_address(place) % alignof(T);
}

}  // namespace blockfit::detail
#endif
