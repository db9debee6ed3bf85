#include "../../large/program.cuh"
#include "gravity.cuh"
#include "gravity_baked.hpp"

static const auto kernel = blockfit::make_kernel(
    blockfit::block_sizes<32, 64, 128, 256>, blockfit::values<1, 2, 4, 8>.named("block_y"),
    blockfit::values<1, 2, 4>.named("bodies"), blockfit::values<2, 8>.named("unroll"),
    blockfit::such_that([](int block_x, int block_y, int /*bodies*/, int /*unroll*/) {
      return block_x * block_y <= 1024;
    }),
    blockfit_baked::gravity, [](auto block_x, auto block_y, auto bodies, auto unroll) {
      return blockfit::candidate(bench::wide::gravity<block_x, block_y, bodies, unroll>,
                                 blockfit::threads(block_x, block_y),
                                 blockfit::per_block(block_x * bodies));
    });

constexpr unsigned count = 6000;

struct acceleration {
  const float* bodies;

  __device__ double operator()(unsigned i) const {
    const float* on = bodies + i / 3 * 4;
    double total = 0;
#pragma unroll 1
    for (const float* from = bodies; from != bodies + 4 * count; from += 4) {
      double square = 0.01;
      for (int k = 0; k < 3; ++k) square += (double{from[k]} - on[k]) * (double{from[k]} - on[k]);
      total += from[3] * (double{from[i % 3]} - on[i % 3]) / (square * sqrt(square));
    }
    return total;
  }
};

int main(int argc, char** argv) {
  const float* bodies = bench::program::random_floats(4 * count);
  const auto launch = [=](float* out) {
    kernel.launch(blockfit::elements(count), nullptr, reinterpret_cast<const float4*>(bodies),
                  reinterpret_cast<float3*>(out), count);
  };
  const double tolerance = 0.02;  // pulls that add up to hundreds can cancel
  return bench::program::run(argc, argv, 3 * count, launch, acceleration{bodies}, tolerance);
}
