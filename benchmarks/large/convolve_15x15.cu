#include "convolve_15x15.cuh"
#include "convolve_15x15_baked.hpp"
#include "program.cuh"

// Some of these points need over 48 KB of shared memory, and do not compile.
static const auto kernel = blockfit::make_kernel(
    blockfit::block_sizes<16, 32, 48, 64, 96, 128>,
    blockfit::values<1, 2, 4, 8, 16>.named("block_y"),
    blockfit::values<1, 2, 3, 4, 6, 8>.named("columns"),
    blockfit::values<1, 2, 3, 4, 6, 8>.named("rows"), blockfit::values<0, 1>.named("adjacent"),
    blockfit::values<0, 1>.named("staged"), blockfit::values<0, 1>.named("padding"),
    blockfit::values<0, 1>.named("staged_filter"), blockfit::values<1, 3, 5>.named("unroll"),
    blockfit::such_that([](int block_x, int block_y, int columns, int rows, int adjacent,
                           int staged, int padding, int /*staged_filter*/, int unroll) {
      const int threads = block_x * block_y;
      const bool is_distinct = (staged || !padding) && (columns > 1 || !adjacent);
      return is_distinct && threads >= 64 && threads <= 512 && threads % 32 == 0 &&
             columns * rows <= 32 && columns * rows * unroll <= 64;
    }),
    blockfit_baked::convolve_15x15,
    [](auto block_x, auto block_y, auto columns, auto rows, auto adjacent, auto staged,
       auto padding, auto staged_filter, auto unroll) {
      return blockfit::candidate(
          bench::large::convolve_15x15<block_x, block_y, columns, rows, adjacent, staged, padding,
                                       staged_filter, unroll>,
          blockfit::threads(block_x, block_y), blockfit::per_thread(columns, rows));
    });

constexpr unsigned width = 4096;
constexpr unsigned height = 3072;
constexpr unsigned side = 15;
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
