// Built as PTX for sm_80 alone.
#include "../support/gpu.cuh"

static __global__ void never_waits(int*) {}

blockfit::kernel_handle<int*> test::kernel_built_below_sm_90() {
  return blockfit::make_kernel(blockfit::block_sizes<128>, [](auto) { return never_waits; });
}
