#include <blockfit/blockfit.hpp>

template <int BLOCK_SIZE>
__global__ void clear(int* data) {
  data[threadIdx.x % BLOCK_SIZE] = 0;
}

blockfit::kernel_handle<int*> shared_kernel() {
  return blockfit::make_kernel(blockfit::block_sizes<32>, [](auto block) { return clear<block>; });
}
