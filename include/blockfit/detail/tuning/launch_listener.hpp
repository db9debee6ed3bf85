#pragma once

#include <blockfit/detail/support/process_wide.hpp>
#include <blockfit/detail/tuning/state.hpp>

namespace blockfit::detail {

/// A launch that a tuner has just made.
struct tuned_launch {
  const keyed_tuner& tuner;
  const snapshot& loaded;
  const work_data& work;
  const choice& chosen;
  const advice& given;
  cudaStream_t stream;
};

/// Hears of a thread's launches, whichever library makes them.
struct launch_listener {
  void* self;
  void (*hear)(void* self, const tuned_launch& launch);
};

// NOLINTNEXTLINE(misc-definitions-in-headers): it is weak
BLOCKFIT_PROCESS_WIDE thread_local launch_listener current_listener{nullptr, nullptr};

}  // namespace blockfit::detail
