// What best_fit weighs. sweep_test.cpp scores it on recorded timings.
#include <blockfit/detail/planner/cost.hpp>
#include <cmath>
#include <set>
#include <string>

#include "../support/expect.hpp"
#include "../support/fake_gpu.hpp"

using namespace blockfit;
using namespace test;

TEST_CASE("best_fit weighs spills, but not local memory that all candidates have") {
  const auto choice = [](std::size_t everywhere, std::size_t from_256) {
    fake_gpus gpus;
    gpus.resources = [=](const auto& c) {
      return kernel_resources{32, 0, everywhere + (c.block_size >= 256 ? from_256 : 0)};
    };
    return usual_kernel().plan(elements(1 << 24)).block_size();
  };
  CHECK(choice(4000, 0) == choice(0, 0));
  CHECK(choice(0, 0) >= 256);
  CHECK(choice(4000, 200) < 256);
}

TEST_CASE("one more row moves a cost by no more than its share, and the choice by little") {
  const fake_gpus gpus{"h200"};
  const auto kernel = fake_kernel(block_sizes<32, 64, 128, 256, 512, 1024>, [](auto block) {
    return candidate(scale<block>, per_thread(8));
  });
  constexpr int sm_count = 132;
  for (const int length : {100, 4096, 50'257}) {
    // The busiest SM gets another row just past each multiple of the SMs.
    for (int each = 4; each < 150; ++each) {
      const report fewer = kernel.explain(rows(each * sm_count, length));
      const report more = kernel.explain(rows(each * sm_count + 1, length));
      for (std::size_t index = 0; index < more.rows.size(); ++index) {
        const double growth = more.rows[index].cost.total_ns / fewer.rows[index].cost.total_ns;
        REQUIRE((growth >= 1 && growth <= std::pow(1 + 4.0 / each, 2)));
      }
      const int before = fewer.chosen()->candidate.block_size();
      const int after = more.chosen()->candidate.block_size();
      REQUIRE(std::max(before, after) <= 4 * std::min(before, after));
    }
  }
}

TEST_CASE("a block whose rows are narrower than a warp loses to one that is not") {
  const fake_gpus gpus;
  const auto kernel = fake_kernel(block_sizes<256>, values<16, 32>, [](auto block, auto across) {
    return candidate(scale<block, across>, threads(across, block / across), per_block(32, 32));
  });
  const report why = kernel.explain(elements(4096, 4096));
  CHECK(why.rows[0].cost.throughput_ns > 1.01 * why.rows[1].cost.throughput_ns);
  CHECK(why.chosen()->candidate.label() == "256:32");
}

TEST_CASE("of twins the higher values win, unless they spill, and the table's order has no say") {
  fake_gpus gpus;
  const auto describe = [](auto block, auto unroll) { return scale<block, unroll>; };
  const auto rising = fake_kernel(block_sizes<256>, values<1, 2, 4>, describe);
  const auto mixed = fake_kernel(block_sizes<256>, values<2, 4, 1>, describe);
  CHECK(rising.plan(elements(1 << 20)).candidate().label() == "256:4");
  CHECK(mixed.plan(elements(1 << 20)).candidate().label() == "256:4");
  expect_words(mixed.explain(elements(1 << 20)).rows[0].reason,
               {"choice's shape, with lower values"});

  gpus.resources = [](const auto& each) {
    return kernel_resources{32, 0, each.values[0] == 8 ? 64U : 0U};
  };
  CHECK(fake_kernel(block_sizes<256>, values<8, 2, 1>, describe)
            .plan(elements(1 << 20))
            .candidate()
            .label() == "256:2");
}

TEST_CASE("equal costs go to the flatter tile, in any order and by any way of planning") {
  const fake_gpus gpus;
  const auto describe = [](auto block, auto width) {
    return candidate(scale<block, width>, per_block(width, 1024 / width));
  };
  const work square = elements(4096, 4096);
  for (const auto& kernel : {fake_kernel(block_sizes<256>, values<16, 64>, describe),
                             fake_kernel(block_sizes<256>, values<64, 16>, describe)}) {
    const report why = kernel.explain(square);
    REQUIRE(why.rows[0].cost.total_ns == why.rows[1].cost.total_ns);
    CHECK(kernel.plan(square).candidate().label() == "256:64");
    CHECK(kernel.plan(square.dynamic_shared(16)).candidate().label() == "256:64");
  }
}

TEST_CASE("a heavy item spreads a small problem over more SMs") {
  const fake_gpus gpus;
  const auto kernel = fake_kernel(
      block_sizes<32, 64, 256, 1024>, values<1, 4>,
      [](auto block, auto items) { return candidate(scale<block, items>, per_thread(items)); });
  const work light = elements(12'000).per_item(1, 8);
  const work heavy = elements(12'000).per_item(1e5, 8);
  CHECK(kernel.plan(heavy).grid().x >= 90);
  CHECK(kernel.explain(heavy).chosen()->cost.total_ns >
        100 * kernel.explain(light).chosen()->cost.total_ns);
  CHECK(kernel.explain(heavy).work == "elements(12000).per_item(100000, 8)");
  CHECK(kernel.explain(elements(9).per_item(1e30, 0.02)).work ==
        "elements(9).per_item(1e+30, 0.02)");
}

TEST_CASE("a long loop declared through per_thread leaves a tile's shape its weight") {
  const fake_gpus gpus;
  const auto choice = [](auto depth) {
    const auto kernel = fake_kernel(block_sizes<256>, values<2, 4, 8>, [](auto block, auto side) {
      return candidate(scale<block, side>, threads(16, 16),
                       per_thread(side * decltype(depth)::value, side));
    });
    return kernel.plan(elements(4096 * depth, 4096)).candidate().label();
  };
  CHECK(choice(std::integral_constant<int, 1>{}) == "256:8");
  CHECK(choice(std::integral_constant<int, 512>{}) == "256:8");
}

TEST_CASE("where a warp takes a row, many rows get blocks that can fill an SM") {
  const fake_gpus gpus;
  const auto kernel = fake_kernel(block_sizes<32, 64, 128, 256, 512, 1024>, [](auto block) {
    return candidate(scale<block>, rows_per_block(block / 32));
  });
  for (const int count : {9000, 14'336, 100'000}) {
    for (const int length : {128, 1024, 4096})
      CHECK(kernel.plan(rows(count, length)).block_size() > 32);
  }
}

TEST_CASE("a little shared memory may mean an atomic from each block, so blocks are larger") {
  const auto choice = [](std::size_t bytes_per_warp) {
    fake_gpus gpus;
    gpus.resources = [=](const auto& each) {
      return kernel_resources{32, bytes_per_warp * static_cast<std::size_t>(each.block_size / 32)};
    };
    const auto kernel = fake_kernel(block_sizes<64, 128, 256, 512, 1024>, [](auto block) {
      return candidate(scale<block>, per_thread(8));
    });
    return kernel.plan(elements(1 << 24)).block_size();
  };
  CHECK(choice(4) >= 512);
  CHECK(choice(4) > choice(0));
}

TEST_CASE("a thread's items may lie side by side, so a high power of two is avoided") {
  const fake_gpus gpus;
  const auto kernel = fake_kernel(block_sizes<256>, values<1, 15, 16>, [](auto block, auto items) {
    return candidate(scale<block, items>, per_thread(items));
  });
  CHECK(kernel.plan(elements(1 << 26)).candidate().label() == "256:15");
}

TEST_CASE("a custom grid pays for the empty part of its tiles, so a thin product gets thin ones") {
  const fake_gpus gpus;
  const auto kernel = fake_kernel(block_sizes<128>, values<16, 32, 128>, [](auto block, auto high) {
    return candidate(scale<block, high>, per_block(64, high));
  });
  const auto height_for = [&](std::int64_t height) {
    const work tiles{[=](auto each) { return extent{64, (height - 1) / each.tile().y + 1}; }};
    return kernel.plan(tiles.size(4096, height, 1024)).tile().y;
  };
  CHECK(height_for(10) == 16);
  CHECK(height_for(4096) == 128);
}

TEST_CASE("two zeros are no hint, a bad hint is refused, and batch-invariant work ignores any") {
  const fake_gpus gpus;
  const auto cost = [](const work& problem) {
    return usual_kernel().explain(problem).rows[0].cost.total_ns;
  };
  const work problem = rows(1000, 768);
  CHECK(cost(problem.per_item(0, -0.0)) == cost(problem));
  CHECK(cost(problem.per_item(500, 8)) > cost(problem));
  CHECK(std::isfinite(cost(problem.per_item(3e38, 3e38))));
  CHECK(cost(problem.batch_invariant().per_item(500, 8)) == cost(problem.batch_invariant()));
  for (const double bad : {-1.0, 1e39, HUGE_VAL, std::nan("")}) {
    for (const work& hinted : {problem.per_item(bad, 8), problem.per_item(2, bad)})
      expect_refusal([&] { static_cast<void>(usual_kernel().plan(hinted)); }, cudaErrorInvalidValue,
                     {"per_item() takes flops and bytes"});
  }
}

TEST_CASE("the model rounds a size up by at most 1/64, and a plan's grid is still exact") {
  for (const std::int64_t exact : {0, 1, 63, 64, 132, 768, 11'008, 1 << 30})
    CHECK(detail::rounded_size(exact) == exact);
  CHECK(detail::rounded_size(detail::count_limit - 1) == detail::count_limit);
  for (std::int64_t size = 1; size < 1'000'000'000; size += 1 + size / 100) {
    REQUIRE(detail::rounded_size(size) >= size);
    REQUIRE(detail::rounded_size(size) <= size + size / 64);
  }
  const fake_gpus gpus;
  for (const int count : {1'000'001, 1'002'001}) {
    const auto plan = usual_kernel().plan(elements(count));
    CHECK(plan.grid().x == detail::ceil_div(count, plan.block_size()));
  }
}

TEST_CASE("a choice has the lowest cost, whichever sizes and hints came before it") {
  const fake_gpus gpus;
  const auto kernel = fake_kernel(
      block_sizes<32, 128, 1024>, values<1, 4, 8>,
      [](auto block, auto items) { return candidate(scale<block, items>, per_thread(items)); });
  std::set<std::string> labels;
  // Far more rounded sizes than the cache has slots, each met by several exact ones.
  for (std::int64_t size = 1; size < 50'000'000; size += 1 + size / 200) {
    for (const work& each : {elements(size), elements(size, 40), grid_stride(size), rows(size, 300),
                             rows(size, 9000), elements(size).per_item(5000, 4)}) {
      // A callable for the shared memory makes the planner assess every candidate, and so bypass
      // the cache.
      const std::string label = kernel.plan(each).candidate().label();
      REQUIRE(label ==
              kernel.plan(each.dynamic_shared([](auto) { return 0; })).candidate().label());
      labels.insert(label);
    }
  }
  CHECK(labels.size() >= 5);
}
