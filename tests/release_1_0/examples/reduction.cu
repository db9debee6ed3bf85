// A two-pass sum, whose scratch is sized from the plan.
#include <blockfit/blockfit.hpp>
#include <numeric>

#include "support.hpp"

/// Each block writes the sum of its share.
template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    block_sums(const float* in, float* sums, std::int64_t n) {
  __shared__ float tree[BLOCK_SIZE];
  float total = 0;
  for (auto i = blockfit::global_index(); i < n; i += blockfit::grid_threads()) total += in[i];
  tree[threadIdx.x] = total;
  // Halving upwards, which is right for sizes that are not powers of two.
  for (unsigned live = BLOCK_SIZE; live > 1; live = (live + 1) / 2) {
    __syncthreads();
    if (threadIdx.x < live / 2) tree[threadIdx.x] += tree[threadIdx.x + (live + 1) / 2];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = tree[0];
}

static const auto kernel =
    blockfit::make_kernel(blockfit::block_sizes<64, 128, 256, 384, 512, 1024>,
                          [](auto block) { return block_sums<block>; });

void sum(const float* in, float* total, std::int64_t n, cudaStream_t stream) {
  // [plan]
  const auto plan = kernel.plan(blockfit::grid_stride(n));
  const example::device_array<float> partial_sums{plan.block_count()};
  plan.launch(stream, in, partial_sums.data(), n);
  kernel.launch(blockfit::rows(1, plan.block_count()), stream, partial_sums.data(), total,
                plan.block_count());
  // [end]
  example::check(cudaStreamSynchronize(stream));
}

int main() {
  return example::run_on_gpu([] {
    for (const int n : {1, 1000, 10'000'019}) {
      const std::vector<float> input = example::random_floats(static_cast<std::size_t>(n));
      const example::device_array<float> in{input};
      const example::device_array<float> total{1};
      sum(in.data(), total.data(), n, nullptr);
      example::expect_near(total.read(),
                           std::vector{std::accumulate(input.begin(), input.end(), 0.0)}, 1e-5);
      std::printf("The sum of %d values equals the CPU's.\n", n);
    }
  });
}
