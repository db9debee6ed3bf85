// A space in which some candidates stop nvcc's front end, and others its assembler.
#include <blockfit/autotune.hpp>
#include <blockfit/blockfit.hpp>
#include <cstdio>
#include <exception>

#include "misbuilt_baked.hpp"

template <int ITEMS, int BLOCK_SIZE, int COPIES, bool IS_PADDED>
__global__ void reverse(float* data) {
  static_assert(COPIES != 3, "three copies are not supported");
  constexpr int count = BLOCK_SIZE * ITEMS * COPIES;
  __shared__ float tile[count + (IS_PADDED ? 1 : 0)];
  for (unsigned k = threadIdx.x; k < count; k += BLOCK_SIZE) tile[k] = data[k];
  __syncthreads();
  data[threadIdx.x] = tile[count - 1 - threadIdx.x];
}

constexpr auto counts = blockfit::values<1, 2, 3, 4, 5, 6, 7, 8, 9, 10>;

static const auto kernel = blockfit::make_kernel(
    blockfit::block_sizes<64, 128, 256, 512>, counts, counts, blockfit::values<false, true>,
    blockfit_baked::reverse, [](auto block, auto items, auto copies, auto is_padded) {
      return reverse<items, block, copies, is_padded>;
    });

int main() try {
  for (int step = 0; step < 200; ++step)
    kernel.launch(blockfit::elements(1 << 20), nullptr, nullptr);
} catch (const std::exception& failure) {
  std::puts(failure.what());
  return 1;
}
