// A Haar wavelet transform whose tile grows from 8 KB to 128 KB, past the 48 KB static limit.
#include <blockfit/blockfit.hpp>

#include "support.hpp"

/// Each run of this many samples is transformed on its own, whatever the block size.
constexpr unsigned run_length = 32;

// [storage]
template <int BLOCK_SIZE>
struct tile {
  float samples[BLOCK_SIZE * run_length];
};

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) haar(float* signal, std::int64_t n) {
  float* samples = blockfit::shared<tile<BLOCK_SIZE>>().samples;
  // [end]
  constexpr unsigned count = BLOCK_SIZE * run_length;
  const std::int64_t first = blockfit::tile_start(count);
  for (unsigned k = threadIdx.x; k < count; k += BLOCK_SIZE) {
    samples[k] = first + k < n ? signal[first + k] : 0;
  }
  for (unsigned gap = 1; gap < run_length; gap *= 2) {
    __syncthreads();
    for (unsigned k = threadIdx.x * 2 * gap; k < count; k += BLOCK_SIZE * 2 * gap) {
      samples[k + gap] -= samples[k];
      samples[k] += samples[k + gap] / 2;
    }
  }
  __syncthreads();
  for (unsigned k = threadIdx.x; k < count && first + k < n; k += BLOCK_SIZE) {
    signal[first + k] = samples[k];
  }
}

// [declaration]
static const auto kernel =
    blockfit::make_kernel(blockfit::block_sizes<64, 128, 256, 384, 512, 1024>, [](auto block) {
      return blockfit::candidate(haar<block>, blockfit::per_thread(run_length),
                                 blockfit::storage<tile<block>>);
    });
// [end]

int main() {
  return example::run_on_gpu([] {
    constexpr std::size_t n = std::size_t{run_length} * 40'001;
    const std::vector<float> input = example::random_floats(n);
    std::vector<double> expected{input.begin(), input.end()};
    for (std::size_t gap = 1; gap < run_length; gap *= 2) {
      for (std::size_t k = 0; k < n; k += 2 * gap) {
        const double mean = (expected[k] + expected[k + gap]) / 2;
        expected[k + gap] -= expected[k];
        expected[k] = mean;
      }
    }
    for (const auto& plan : kernel.plans(blockfit::elements(n))) {
      const example::device_array<float> signal{input};
      plan.launch(nullptr, signal.data(), n);
      example::expect_near(signal.read(), expected, 1e-5);
      std::printf("%4d threads, %6zu static and %6zu dynamic bytes: equal to the CPU's.\n",
                  plan.block_size(), plan.resources().static_shared_bytes,
                  plan.dynamic_shared_bytes());
    }
  });
}
