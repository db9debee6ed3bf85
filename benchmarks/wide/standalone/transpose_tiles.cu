#include "../../large/program.cuh"
#include "transpose_tiles.cuh"
#include "transpose_tiles_baked.hpp"

static const auto kernel = blockfit::make_kernel(
    blockfit::block_sizes<16, 32, 64>, blockfit::values<2, 4, 8, 16>.named("block_y"),
    blockfit::values<32, 64>.named("tile_x"), blockfit::values<32, 64>.named("tile_y"),
    blockfit::values<0, 1>.named("padding"),
    blockfit::such_that([](int block_x, int /*block_y*/, int tile_x, int tile_y, int /*padding*/) {
      return block_x <= tile_x && block_x <= tile_y;
    }),
    blockfit_baked::transpose_tiles,
    [](auto block_x, auto block_y, auto tile_x, auto tile_y, auto padding) {
      return blockfit::candidate(
          bench::wide::transpose_tiles<block_x, block_y, tile_x, tile_y, padding>,
          blockfit::threads(block_x, block_y), blockfit::per_block(tile_x, tile_y));
    });

constexpr unsigned width = 1920;
constexpr unsigned height = 1080;

struct transposed {
  const float* in;

  __device__ double operator()(unsigned i) const { return in[i % height * width + i / height]; }
};

int main(int argc, char** argv) {
  const float* in = bench::program::random_floats(width * height);
  const auto launch = [=](float* out) {
    kernel.launch(blockfit::elements(width, height), nullptr, in, out, width, height);
  };
  return bench::program::run(argc, argv, width * height, launch, transposed{in});
}
