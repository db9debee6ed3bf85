// Follows the advice of `explain`, and asks the driver whether it got what was promised.
#include "../support/gpu.cuh"
#include "../support/sample_kernels.cuh"

using namespace blockfit;
using namespace test;

template <int REGISTERS>
__global__ void __maxnreg__(REGISTERS) capped(unsigned* out) {
  out[threadIdx.x] = sample::ring_sum(out[threadIdx.x]);
}

TEST_CASE("the advice on shared bytes gives exactly what it promises") {
  const auto kernel =
      make_kernel(block_sizes<32, 256>, [](auto block) { return sample::linear<block>; });
  int followed = 0;
  for (const int bytes : {7000, 20'000, 45'000}) {
    for (const auto& plan : kernel.plans(elements(1).dynamic_shared(bytes))) {
      const report made = kernel.explain(elements(1).dynamic_shared(bytes), pinned(plan));
      const auto blocks_with = [&](std::int64_t change) {
        return driver_blocks_per_sm(plan.function(), plan.threads(),
                                    static_cast<std::size_t>(bytes + change));
      };
      const occupancy_cliffs& cliffs = made.chosen()->cliffs;
      for (const auto& [edge, sign] :
           {std::pair{cliffs.fewer_shared_bytes, -1}, std::pair{cliffs.more_shared_bytes, 1}}) {
        if (edge.distance == 0) continue;
        ++followed;
        CHECK(blocks_with(sign * edge.distance) == edge.blocks_per_sm);
        CHECK(blocks_with(sign * (edge.distance - 1)) == plan.blocks_per_sm());
        CHECK(edge.blocks_per_sm != plan.blocks_per_sm());
      }
    }
  }
  CHECK(followed >= 9);
}

TEST_CASE("the advice on registers gives exactly what it promises") {
  const auto kernel = make_kernel(block_sizes<256>, values<64, 65, 72, 80, 81>,
                                  [](auto, auto registers) { return capped<registers>; });
  const auto blocks_at = [&](std::int64_t registers) {
    const auto plan = kernel.plan(elements(1), pinned(256, registers));
    REQUIRE(plan.resources().registers == registers);
    return driver_blocks_per_sm(plan);
  };
  const report made = kernel.explain(elements(1), pinned(256, 72));
  const occupancy_cliffs& cliffs = made.chosen()->cliffs;
  expect_words(made.advice, {"8 registers less: 4 blocks per SM, not 3",
                             "9 registers more: 2 blocks per SM, not 3"});
  CHECK(blocks_at(72 - cliffs.fewer_registers.distance) == 4);
  CHECK(blocks_at(73 - cliffs.fewer_registers.distance) == 3);
  CHECK(blocks_at(71 + cliffs.more_registers.distance) == 3);
  CHECK(blocks_at(72 + cliffs.more_registers.distance) == 2);
}
