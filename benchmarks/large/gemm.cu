#include "gemm.cuh"
#include "gemm_baked.hpp"
#include "program.cuh"

// Some of these points need over 48 KB of shared memory, and do not compile.
static const auto kernel = blockfit::make_kernel(
    blockfit::block_sizes<8, 16, 32>, blockfit::values<4, 8, 16, 32>.named("block_y"),
    blockfit::values<2, 4, 8, 16>.named("columns"), blockfit::values<2, 4, 8, 16>.named("rows"),
    blockfit::values<8, 16, 32, 64>.named("depth"), blockfit::values<1, 2, 4>.named("vector"),
    blockfit::values<0, 4>.named("padding"), blockfit::values<1, 2>.named("stages"),
    blockfit::values<1, 2, 4, 8>.named("unroll"),
    blockfit::such_that([](int block_x, int block_y, int columns, int rows, int depth, int vector,
                           int /*padding*/, int /*stages*/, int /*unroll*/) {
      const int threads = block_x * block_y;
      const int a_floats = block_y * rows * depth;
      const int b_floats = block_x * columns * depth;
      const bool divides = a_floats % (threads * vector) == 0 && b_floats % (threads * vector) == 0;
      const int registers = columns * rows + (a_floats + b_floats) / threads;
      return divides && columns * rows <= 128 && a_floats + b_floats <= 48 * threads &&
             threads * (registers + 24) <= 65536;
    }),
    blockfit_baked::gemm,
    [](auto block_x, auto block_y, auto columns, auto rows, auto depth, auto vector, auto padding,
       auto stages, auto unroll) {
      return blockfit::candidate(bench::large::gemm<block_x, block_y, columns, rows, depth, vector,
                                                    padding, stages, unroll>,
                                 blockfit::threads(block_x, block_y),
                                 blockfit::per_thread(columns, rows));
    });

constexpr unsigned side = 2048;
constexpr unsigned inner = 512;

struct product {
  const float* a;
  const float* b;

  __device__ double operator()(unsigned i) const {
    double total = 0;
#pragma unroll 1
    for (unsigned k = 0; k < inner; ++k)
      total += double{a[i / side * inner + k]} * b[k * side + i % side];
    return total;
  }
};

int main(int argc, char** argv) {
  const float* a = bench::program::random_floats(side * inner);
  const float* b = bench::program::random_floats(inner * side);
  const auto launch = [=](float* c) {
    kernel.launch(blockfit::elements(side, side), nullptr, a, b, c, side, inner);
  };
  return bench::program::run(argc, argv, side * side, launch, product{a, b});
}
