// Compiled as C++20 without exceptions, and linked with a copy of itself, so that a missing
// `inline` shows.
#include <blockfit/autotune.hpp>
#include <blockfit/baked.hpp>
#include <blockfit/blockfit.hpp>
#include <blockfit/family.hpp>
#include <blockfit/formats.hpp>
#include <blockfit/graph.hpp>
#include <blockfit/offline.hpp>
#include <blockfit/testing.hpp>
#include <blockfit/tune.hpp>
#include <blockfit/tuned_graph.hpp>
#include <blockfit/warm_up.hpp>

template <int BLOCK_SIZE>
static __global__ void fill(float* out, int n) {
  out[BLOCK_SIZE] = static_cast<float>(n);
}

[[gnu::used]] static cudaError_t launch() {
  const auto kernel =
      blockfit::make_kernel(blockfit::block_sizes<32, 64>, [](auto block) { return fill<block>; });
  return blockfit::tuner{kernel}.try_launch(blockfit::elements(0), nullptr, nullptr, 0L);
}
