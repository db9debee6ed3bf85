// A table for blockfit-tune in which only the block sizes 32 and 256 work, and 256 is the faster.
// The program ignores CUDA's errors, and checks only its last result.
#include <blockfit/blockfit.hpp>

#include "../../examples/support.hpp"

namespace {

constexpr int count = 1 << 22;

template <int BLOCK_SIZE>
__global__ void fill(int* out, int value) {
  const std::int64_t i = blockfit::global_index();
  if (BLOCK_SIZE == 64) out += std::int64_t{1} << 40;
  if (BLOCK_SIZE == 128) __trap();
  if (BLOCK_SIZE == 512 && i != 0) return;
  // Long enough to count as hung, yet it ends.
  constexpr long long stalled_cycles = 30'000'000'000;
  for (const long long began = clock64();
       BLOCK_SIZE == 1024 && i == 0 && clock64() - began < stalled_cycles;)
    continue;
  out[i] = value;
}

const auto kernel = blockfit::make_kernel(blockfit::block_sizes<32, 64, 128, 256, 512, 1024>,
                                          [](auto block) { return fill<block>; });

}  // namespace

int main() {
  return example::run_on_gpu([] {
    constexpr int steps = 200;
    const example::device_array<int> out{count};
    for (int step = 1; step <= steps; ++step)
      static_cast<void>(
          kernel.try_launch(blockfit::elements(count).prefer(32), nullptr, out.data(), step));
    int last = steps;
    cudaMemcpy(&last, out.data() + count - 1, sizeof last, cudaMemcpyDeviceToHost);
    if (last != steps) throw std::runtime_error{"the result is wrong"};
  });
}
