#include <blockfit/blockfit.hpp>

#include "compressed.hpp"

__global__ void only_on_turing(int* out) { *out = 4; }

blockfit::kernel_handle<int*> compressed_kernel() {
  return blockfit::make_kernel(blockfit::block_sizes<32>, [](auto) { return only_on_turing; });
}
