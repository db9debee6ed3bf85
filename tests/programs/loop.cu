// A program that knows nothing of tuning, for the whole loop of tune, bake and rebuild. It is
// compiled once for each of two libraries, whose kernels are namesakes with baked headers of their
// own.
#include <blockfit/family.hpp>

#include "../../examples/support.hpp"

#if __has_include("baked.hpp")
#include "baked.hpp"
#define BAKED(name) blockfit_baked::name,
#else
#define BAKED(name)
#endif

#ifndef LIBRARY
#define LIBRARY solver
#endif

namespace LIBRARY {

template <int BLOCK_SIZE, int ITEMS>
__global__ void __launch_bounds__(BLOCK_SIZE) fill(float* out) {
  out[blockfit::global_index()] = ITEMS;
}

template <class T, int BLOCK_SIZE, int ITEMS>
__global__ void __launch_bounds__(BLOCK_SIZE) clear(T* out) {
  out[blockfit::global_index()] = 0;
}

constexpr auto sizes = blockfit::block_sizes<64, 128, 256, 512>;
constexpr auto items = blockfit::values<1, 2>.named("items");

static const auto filling = blockfit::make_kernel(
    sizes, items, BAKED(fill)[](auto block, auto each) {
      return blockfit::candidate(fill<block, each>, blockfit::per_thread(each));
    });

static const auto clearing = blockfit::make_family(
    blockfit::types<int, float>, sizes, items, BAKED(clear)[](auto type, auto block, auto each) {
      return blockfit::candidate(clear<typename decltype(type)::type, block, each>,
                                 blockfit::per_thread(each));
    });

void run(int steps) {
  constexpr std::size_t n = 1 << 20;
  const example::device_array<float> data{n};
  for (int step = 0; step < steps; ++step) {
    filling.launch(blockfit::elements(n), nullptr, data.data());
    clearing.select(blockfit::type<float>).launch(blockfit::elements(n), nullptr, data.data());
  }
}

}  // namespace LIBRARY
