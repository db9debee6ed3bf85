#pragma once

#include <atomic>
#include <blockfit/detail/dispatch/snapshot.hpp>
#include <blockfit/detail/planner/choice.hpp>

// The host signals to a dynamic `shared<T>()` through the launch's dynamic shared bytes. The kernel
// subtracts the size of `T`, rounded up to whole words, and takes the remainder modulo 28:
//
// - 1: `T` was declared, and no other function has run with this grid id and byte count. The kernel
//   can then tell a second type from what earlier launches left in shared memory.
// - 3: `T` was declared, but a second type cannot be detected. Plans have such a byte count.
// - Otherwise the kernel traps. A candidate without dynamic storage gets an even byte count, and
//   tiles seldom differ in size by a multiple of seven words.
namespace blockfit::detail {

/// A graph node keeps its grid id when it is given another function. In graphs, each function
/// therefore gets a distinct byte count, among those that take no more of an SM than the plan's.
BLOCKFIT_PER_LIBRARY BLOCKFIT_COLD inline unsigned distinct_byte_count(const snapshot& loaded,
                                                                       const choice& chosen) {
  constexpr unsigned most_numbers = 1 << 16;
  static std::atomic<const void*> owners[most_numbers];
  const device_limits& device = loaded.profile.device;
  const candidate_profile& candidate = loaded.profile.candidates[chosen.index];
  const std::int64_t most =
      allocated_shared_bytes(device, candidate.static_bytes() + chosen.dynamic_bytes) -
      device.reserved_shared_bytes - candidate.static_bytes();
  for (unsigned bytes = chosen.dynamic_bytes - 2; bytes <= most && bytes / 4 < most_numbers;
       bytes += unsigned{storage_padding_unit}) {
    const void* owner = nullptr;
    if (owners[bytes / 4].compare_exchange_strong(owner, candidate.spec->function) ||
        owner == candidate.spec->function)
      return bytes;
  }
  return chosen.dynamic_bytes;
}

/// The bytes to launch with. A null `stream` stands for a graph node.
inline unsigned signalling_bytes(const snapshot& loaded, const choice& chosen,
                                 cudaStream_t stream) {
  const loaded_candidate& function = loaded.functions[chosen.index];
  const unsigned bytes = chosen.dynamic_bytes;
  if (!function.has_dynamic_storage) return function.needs_even_bytes ? bytes + bytes % 2 : bytes;
  return stream != nullptr && loaded.kernel->cuda->runs_at_once(stream)
             ? bytes - 2
             : distinct_byte_count(loaded, chosen);
}

}  // namespace blockfit::detail
