// A tiled matrix product, with square two-dimensional blocks.
#include <blockfit/blockfit.hpp>

#include "support.hpp"

template <int SIDE>
__global__ void __launch_bounds__(SIDE* SIDE)
    multiply(const float* a, const float* b, float* c, unsigned height, unsigned width,
             unsigned depth) {
  __shared__ float a_tile[SIDE][SIDE];
  __shared__ float b_tile[SIDE][SIDE];
  const unsigned x = threadIdx.x;
  const unsigned y = threadIdx.y;
  const unsigned row = blockIdx.y * SIDE + y;
  const unsigned column = blockIdx.x * SIDE + x;
  float total = 0;
  for (unsigned k0 = 0; k0 < depth; k0 += SIDE) {
    a_tile[y][x] = row < height && k0 + x < depth ? a[row * depth + k0 + x] : 0;
    b_tile[y][x] = k0 + y < depth && column < width ? b[(k0 + y) * width + column] : 0;
    __syncthreads();
    for (int k = 0; k < SIDE; ++k) total += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  if (row < height && column < width) c[row * width + column] = total;
}

// The first axis need not count threads: here it is the side of the block.
static const auto kernel = blockfit::make_kernel(
    blockfit::block_sizes<8, 16, 24, 32>,
    [](auto side) { return blockfit::candidate(multiply<side>, blockfit::threads(side, side)); });

int main() {
  return example::run_on_gpu([] {
    constexpr std::size_t height = 301, width = 517, depth = 129;
    const std::vector<float> a = example::random_floats(height * depth, 1);
    const std::vector<float> b = example::random_floats(depth * width, 2);
    std::vector<double> expected(height * width);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      for (std::size_t k = 0; k < depth; ++k)
        expected[i] += a[i / width * depth + k] * b[k * width + i % width];
    }
    const example::device_array<float> on_gpu_a{a};
    const example::device_array<float> on_gpu_b{b};
    for (const auto& plan : kernel.plans(blockfit::elements(width, height))) {
      const example::device_array<float> c{height * width};
      plan.launch(nullptr, on_gpu_a.data(), on_gpu_b.data(), c.data(), height, width, depth);
      example::expect_near(c.read(), expected, 1e-5);
      std::printf("Tiles of side %2d: equal to the CPU's.\n", plan.block_size());
    }
  });
}
