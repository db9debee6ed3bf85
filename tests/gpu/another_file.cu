// Kernels for tuner_test.cu, compiled apart from it.
#include "../support/gpu.cuh"

template <int BLOCK_SIZE>
static __global__ void namesake(int* out, std::int64_t) {
  *out = -BLOCK_SIZE;
}

blockfit::kernel_handle<int*, std::int64_t> test::private_kernel_of_another_file() {
  return blockfit::make_kernel(blockfit::block_sizes<32, 64>,
                               [](auto block) { return namesake<block>; });
}

blockfit::kernel_handle<int*, std::int64_t> test::public_kernel_of_another_file() {
  return blockfit::make_kernel(blockfit::block_sizes<32, 96, 256, 1024>,
                               [](auto block) { return visit<block, 7>; });
}
