#include "program.cuh"
#include "stencil_3d.cuh"
#include "stencil_3d_baked.hpp"

static const auto kernel = blockfit::make_kernel(
    blockfit::block_sizes<16, 32, 64, 128>, blockfit::values<1, 2, 4, 8, 16>.named("block_y"),
    blockfit::values<1, 2, 4>.named("columns"), blockfit::values<1, 2, 4>.named("rows"),
    blockfit::values<8, 16, 32, 64, 128>.named("planes"),
    blockfit::values<0, 1, 2>.named("buffers"), blockfit::values<1, 2, 4>.named("unroll"),
    blockfit::values<1, 2, 4>.named("min_blocks"), blockfit::values<0, 1>.named("streaming"),
    blockfit::such_that([](int block_x, int block_y, int columns, int rows, int /*planes*/,
                           int /*buffers*/, int unroll, int min_blocks, int /*streaming*/) {
      const int threads = block_x * block_y;
      const int points = columns * rows;
      return threads >= 64 && threads <= 1024 && points <= 8 && points * unroll <= 16 &&
             threads * min_blocks * (9 * points + 32) <= 65536;
    }),
    blockfit_baked::stencil_3d,
    [](auto block_x, auto block_y, auto columns, auto rows, auto planes, auto buffers, auto unroll,
       auto min_blocks, auto streaming) {
      return blockfit::candidate(bench::large::stencil_3d<block_x, block_y, columns, rows, planes,
                                                          buffers, unroll, min_blocks, streaming>,
                                 blockfit::threads(block_x, block_y),
                                 blockfit::per_thread(columns, rows, planes));
    });

constexpr int side = 512;
constexpr int depth = 128;
constexpr int radius = bench::large::stencil_radius;
constexpr int pitch = side + 2 * radius;

struct second_differences {
  const float* in;

  __device__ double operator()(unsigned i) const {
    const float* centre = in +
                          ((i / side / side + radius) * pitch + i / side % side + radius) * pitch +
                          i % side + radius;
    const double weights[] = {-205.0 / 72, 8.0 / 5, -1.0 / 5, 8.0 / 315, -1.0 / 560};
    double total = 0;
    for (int stride = 1; stride <= pitch * pitch; stride *= pitch) {
      for (int d = -radius; d <= radius; ++d) total += weights[abs(d)] * centre[d * stride];
    }
    return total;
  }
};

int main(int argc, char** argv) {
  const float* in = bench::program::random_floats(pitch * pitch * (depth + 2 * radius));
  const auto launch = [=](float* out) {
    kernel.launch(blockfit::elements(side, side, depth), nullptr, in, out, side, side);
  };
  return bench::program::run(argc, argv, side * side * depth, launch, second_differences{in});
}
