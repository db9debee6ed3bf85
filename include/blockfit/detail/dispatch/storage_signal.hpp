#pragma once

#include <atomic>
#include <blockfit/detail/dispatch/snapshot.hpp>
#include <blockfit/detail/planner/choice.hpp>

// A dynamic `shared<T>()` checks itself by the number of dynamic bytes that its kernel was given,
// less its own size in whole words, modulo 28.
//
// - 1: it was declared, and no other function has run with this grid id and this number. So it can
//   tell a second type from what earlier launches left in shared memory.
// - 3: it was declared, and cannot tell. A plan has such a number.
// - Any other: it traps. A candidate without dynamic storage gets an even number, and tiles seldom
//   differ in size by a multiple of seven words.
namespace blockfit::detail {

/// A graph node keeps its grid id when it is given another function. So in graphs each function
/// gets a number of its own, among those that take no more of an SM than the plan's.
BLOCKFIT_PER_LIBRARY BLOCKFIT_COLD inline unsigned own_number_of_bytes(const snapshot& loaded,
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
             : own_number_of_bytes(loaded, chosen);
}

}  // namespace blockfit::detail
