// Built only for an architecture that no tested GPU has.
#include <blockfit/devices.hpp>

#include "../support/gpu.cuh"

__global__ void elsewhere() {}

TEST_CASE("with no code for the GPU, both architectures are named" *
          doctest::test_suite("provokes")) {
  const auto kernel =
      blockfit::make_kernel(blockfit::block_sizes<32>, [](auto) { return elsewhere; });
  const std::string own =
      "The GPU is sm_" + std::to_string(blockfit::current_device().architecture);
  test::expect_refusal([&] { kernel.prepare(); }, cudaErrorNoKernelImageForDevice,
                       {own, "built for sm_87."});
}
