// A library with a tuner of its own, for warming_host.cpp.
#include <blockfit/tune.hpp>

template <int BLOCK_SIZE>
__global__ void idle() {}

static const auto kernel = blockfit::make_kernel(blockfit::block_sizes<64, 128, 256>,
                                                 [](auto block) { return idle<block>; });

/// Launches once, and returns whether that work has settled.
extern "C" bool launch_in_plugin() {
  static const blockfit::tuner tuner{kernel};
  const auto work = blockfit::elements(1 << 20);
  tuner.launch(work, nullptr);
  return tuner.is_settled(work);
}
