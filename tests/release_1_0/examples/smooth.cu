// A first kernel. With a GPU it runs and checks itself; without one it plans for several.
// [kernel]
#include <blockfit/blockfit.hpp>

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) smooth(const float* in, float* out, std::int64_t n) {
  __shared__ float tile[BLOCK_SIZE + 2];
  const std::int64_t first = blockfit::tile_start(BLOCK_SIZE) - 1;
  for (unsigned k = threadIdx.x; k < BLOCK_SIZE + 2; k += BLOCK_SIZE) {
    tile[k] = first + k >= 0 && first + k < n ? in[first + k] : 0;
  }
  __syncthreads();
  const std::int64_t i = blockfit::global_index();
  if (i < n) out[i] = (tile[threadIdx.x] + tile[threadIdx.x + 1] + tile[threadIdx.x + 2]) / 3;
}

static const auto kernel = blockfit::make_kernel(blockfit::block_sizes<64, 128, 256, 512, 1024>,
                                                 [](auto block) { return smooth<block>; });

void run_smooth(const float* in, float* out, std::int64_t n, cudaStream_t stream) {
  kernel.launch(blockfit::elements(n), stream, in, out, n);
}
// [end]

#include <blockfit/offline.hpp>
#include <iostream>

#include "support.hpp"

namespace {

constexpr std::size_t n = 1'000'003;

void run_and_check() {
  const std::vector<float> input = example::random_floats(n);
  std::vector<double> expected(n);
  for (std::size_t i = 0; i < n; ++i) {
    expected[i] = ((i > 0 ? input[i - 1] : 0.0) + input[i] + (i + 1 < n ? input[i + 1] : 0.0)) / 3;
  }
  const example::device_array<float> in{input};
  const example::device_array<float> out{n};
  std::cout << kernel.explain(blockfit::elements(n));
  run_smooth(in.data(), out.data(), n, nullptr);
  example::expect_near(out.read(), expected, 1e-6);
  std::cout << "\nThe result equals the CPU's.\n";
}

void plan_without_a_gpu() {
  // [offline]
  const auto on_h100 = blockfit::offline(kernel, "h100-sxm");
  std::cout << on_h100.explain(blockfit::elements(n));
  // [end]
  std::cout << "\nThe choice on other GPUs, for 20,000 and for " << n << " elements:\n";
  for (const blockfit::known_gpu& gpu : blockfit::known_gpus()) {
    if (gpu.limits.architecture >= 100 && CUDART_VERSION < 12080) continue;
    const auto elsewhere = blockfit::offline(kernel, gpu.limits);
    std::cout << "  " << gpu.id << ": " << elsewhere.plan(blockfit::elements(20'000)).block_size()
              << " and " << elsewhere.plan(blockfit::elements(n)).block_size() << " threads\n";
  }
  std::cout << "\nThis machine has no GPU, so nothing was launched.\n";
}

}  // namespace

int main() { return example::run(example::has_gpu() ? run_and_check : plan_without_a_gpu); }
