#include <blockfit/offline.hpp>
#include <cstdio>

static_assert(BLOCKFIT_VERSION >= 10000);

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) reverse(float* data) {
  __shared__ float tile[BLOCK_SIZE];
  tile[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = tile[BLOCK_SIZE - 1 - threadIdx.x];
}

int main() try {
  const auto kernel = blockfit::make_kernel(blockfit::block_sizes<32, 256>,
                                            [](auto block) { return reverse<block>; });
  const auto plan = blockfit::offline(kernel, "h100-sxm").plan(blockfit::elements(1 << 24));
  std::printf("%d threads, %zu bytes\n", plan.block_size(), plan.resources().static_shared_bytes);
  return 0;
} catch (const std::exception& failure) {
  std::puts(failure.what());
  return 1;
}
