#include "../../large/program.cuh"
#include "convolve_7x7.cuh"
#include "convolve_7x7_baked.hpp"

static const auto kernel = blockfit::make_kernel(
    blockfit::block_sizes<16, 32, 64>, blockfit::values<4, 8, 16>.named("block_y"),
    blockfit::values<1, 2, 4>.named("columns"), blockfit::values<1, 2, 4, 8>.named("rows"),
    blockfit::such_that([](int block_x, int block_y, int columns, int rows) {
      return (block_x * columns + 6) * (block_y * rows + 6) * 4 <= 48 * 1024 &&
             columns * rows <= 16;
    }),
    blockfit_baked::convolve_7x7, [](auto block_x, auto block_y, auto columns, auto rows) {
      return blockfit::candidate(bench::wide::convolve_7x7<block_x, block_y, columns, rows>,
                                 blockfit::threads(block_x, block_y),
                                 blockfit::per_thread(columns, rows));
    });

constexpr unsigned width = 3840;
constexpr unsigned height = 2160;
constexpr unsigned side = 7;
constexpr unsigned pitch = width + side - 1;

struct convolution {
  const float* in;
  const float* filter;

  __device__ double operator()(unsigned i) const {
    const float* corner = in + i / width * pitch + i % width;
    double total = 0;
#pragma unroll 1
    for (unsigned k = 0; k < side * side; ++k)
      total += double{filter[k]} * corner[k / side * pitch + k % side];
    return total;
  }
};

int main(int argc, char** argv) {
  const float* in = bench::program::random_floats(pitch * (height + side - 1));
  const float* filter = bench::program::random_floats(side * side);
  const auto launch = [=](float* out) {
    kernel.launch(blockfit::elements(width, height), nullptr, in, filter, out, width, height);
  };
  return bench::program::run(argc, argv, width * height, launch, convolution{in, filter});
}
