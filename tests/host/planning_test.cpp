#include <blockfit/detail/hardware/occupancy.hpp>
#include <cmath>
#include <memory>
#include <random>
#include <utility>

#include "../support/expect.hpp"
#include "../support/fake_gpu.hpp"

using namespace blockfit;
using namespace test;

constexpr cudaError_t no_fit = cudaErrorInvalidConfiguration;

TEST_CASE("each kind of work gets its grid") {
  const fake_gpus gpus;
  const auto grid = [](const work& problem) {
    return extent{usual_kernel().plan(problem, pinned(256)).grid()};
  };
  CHECK(grid(elements(257)) == extent{2});
  CHECK(grid(elements(256, 7, 3)) == extent{1, 7, 3});
  CHECK(grid(elements(std::int64_t{1} << 33)) == extent{1 << 25});
  CHECK(grid(rows(10, 5000)) == extent{10});
  CHECK(grid(rows({2, 3, std::size_t{4}}, 0)) == extent{2, 3, 4});
  CHECK(grid(grid_stride(1000)) == extent{4});
  CHECK(grid(grid_stride(std::int64_t{1} << 50)) == extent{8 * 132});
  CHECK(grid([](auto c) { return dim3{3, c.threads().x}; }) == extent{3, 256});
  CHECK(grid([](auto c) { return 512 / c.block_size(); }) == extent{2});
}

TEST_CASE("negative and overflowing counts are refused") {
  const fake_gpus gpus;
  const auto refused = [](const work& problem, const char* words) {
    expect_refusal([&] { usual_kernel().launch(problem, nullptr, nullptr, 0); },
                   cudaErrorInvalidValue, {"test::scale", words});
  };
  constexpr std::int64_t large = std::int64_t{1} << 31;
  refused(elements(-1), "negative");
  refused(elements(0, -1), "negative");
  refused(rows(0, -5), "negative");
  refused(elements(-0.5), "negative");
  refused(elements(SIZE_MAX), "overflows");
  refused(elements(large, large, large), "overflows");
  refused(rows(large, large * 4), "overflows");
  refused(grid_stride(1e30), "overflows");
  refused(elements(1).dynamic_shared(-4).dynamic_shared(8), "negative");
  refused(elements(1).max_shared_bytes(-1), "negative");
  refused(elements(1).cluster(0), "cluster");
  refused(elements(1).carveout(101), "0 to 100");
  CHECK(gpus.launches.empty());
}

TEST_CASE("a grid over a limit drops out, and is never clamped") {
  const fake_gpus gpus;
  const auto kernel = fake_kernel(block_sizes<32, 64, 1024>, [](auto block) {
    return candidate(scale<block>, threads(32, block / 32));
  });
  const auto plan = kernel.plan(elements(32, 65536 * 2));
  CHECK(plan.block_size() == 1024);
  CHECK(plan.grid().y == 4096);
  CHECK(kernel.plans(elements(32, 65535)).size() == 3);
  CHECK(kernel.plans(elements(32, 65536)).size() == 2);
  expect_refusal([&] { kernel.plan(rows(std::int64_t{1} << 31, 1)); }, no_fit,
                 {"grid of 2147483648", "grid_stride"});
  expect_refusal([&] { kernel.plan([](auto) { return -3; }); }, no_fit, {"negative"});
}

TEST_CASE("the last legal shared byte fits, and one more is refused with the numbers") {
  const fake_gpus gpus;
  const scale_kernel kernel = usual_kernel();
  CHECK(kernel.plan(elements(1).dynamic_shared(232448 - 128)).block_size() == 32);
  expect_refusal([&] { kernel.plan(elements(1).dynamic_shared(232448 - 127)); }, no_fit,
                 {"test::scale", "nothing fits", "32: 128 static + 232321 dynamic = 232449",
                  "1 over the device's limit of 232448", "1024: 4096 static"});
  expect_refusal([&] { kernel.plan(elements(1).dynamic_shared(SIZE_MAX, SIZE_MAX)); }, no_fit,
                 {"nothing fits"});
  CHECK(kernel.plan(elements(1).dynamic_shared(115712 - 1024), pinned(256)).blocks_per_sm() == 2);
  CHECK(kernel.plan(elements(1).dynamic_shared(115713 - 1024), pinned(256)).blocks_per_sm() == 1);
}

TEST_CASE("dynamic bytes add up, and a cap counts the static ones too") {
  const fake_gpus gpus;
  const work problem = elements(1)
                           .dynamic_shared(10, 2)
                           .dynamic_shared([](auto c) { return c.tile().x * 3; })
                           .dynamic_shared(1);
  CHECK(usual_kernel().plan(problem, pinned(64)).dynamic_shared_bytes() == 11 + 5 * 64);
  CHECK(usual_kernel().plans(problem.max_shared_bytes(11 + 9 * 96)).size() == 3);
  CHECK(usual_kernel().plans(problem.max_shared_bytes(1).max_shared_bytes(11 + 9 * 96)).size() ==
        3);
  expect_refusal([&] { usual_kernel().plan(problem.max_shared_bytes(100)); }, no_fit,
                 {"max_shared_bytes cap of 100"});
}

TEST_CASE("registers and launch bounds rule sizes out") {
  fake_gpus gpus;
  SUBCASE("160 registers") {
    gpus.resources = [](const auto&) { return kernel_resources{160, 0, 0, 384}; };
    CHECK(usual_kernel().plan(elements(1 << 24), max_occupancy).block_size() <= 256);
    expect_refusal([] { usual_kernel().plan(elements(1), pinned(512)); }, no_fit,
                   {"pinned", "160 registers", "at most 384"});
  }
  SUBCASE("a bound below the block size") {
    gpus.resources = [](const auto&) { return kernel_resources{16, 0, 0, 128}; };
    expect_refusal([] { usual_kernel().plan(elements(1), pinned(256)); }, no_fit,
                   {"compiled for at most 128"});
  }
}

TEST_CASE("every policy obeys where(), and other callables never see what it ruled out") {
  const fake_gpus gpus;
  const auto only_96 = [] {
    const std::string reason = "a reason built at run time, " + std::to_string(96);
    const std::vector<int> allowed{96};
    work problem = elements(960).dynamic_shared(
        [](auto c) { return c.block_size() == 96 ? 0 : throw std::logic_error{"asked"}; });
    for (int more = 0; more < 5; ++more)
      problem = problem.where([](auto) { return true; }, "never");
    return problem.where([allowed](auto c) { return c.block_size() == allowed[0]; }, reason);
  }();
  const auto largest = [](const plan_summary& plan) { return plan.block_size(); };
  for (const policy& rule : {policy{best_fit}, policy{max_occupancy}, policy{largest}}) {
    CHECK(usual_kernel().plan(only_96, rule).block_size() == 96);
  }
  expect_refusal([&] { usual_kernel().plan(only_96, pinned(128)); }, no_fit,
                 {"a reason built at run time, 96"});
}

TEST_CASE("a work keeps its own copy of a reason") {
  const fake_gpus gpus;
  char reason[] = "as given";
  const work problem = elements(1).where([](auto) { return false; }, std::as_const(reason));
  reason[0] = '?';
  expect_refusal([&] { usual_kernel().plan(problem); }, no_fit, {"as given"});
}

TEST_CASE("assigning a work releases what the old one captured") {
  const auto captured = std::make_shared<int>();
  for (const int callables : {1, 3, 5}) {
    work problem = elements(1);
    for (int i = 0; i < callables; ++i)
      problem = problem.where([captured](auto) { return true; }, "");
    CHECK(captured.use_count() == 1 + callables);
    problem = elements(2);
    CHECK(captured.use_count() == 1);
  }
}

TEST_CASE("policies") {
  const fake_gpus gpus;
  const scale_kernel kernel = usual_kernel();
  const work problem = elements(1 << 24);
  CHECK(kernel.plan(problem).block_size() == 256);
  CHECK(kernel.plan(problem, max_occupancy).block_size() == 1024);
  CHECK(kernel.plan(problem, [](auto plan) { return -std::abs(plan.block_size() - 100); })
            .block_size() == 96);
  CHECK(
      kernel.plan(problem, [](auto plan) { return plan.block_size() < 512 ? std::nan("") : -1.0; })
          .block_size() == 512);
  CHECK(kernel.plan(elements(5), pinned(kernel.plan(problem))).grid().x == 1);
  CHECK(kernel.plan(elements(5), pinned(kernel.plan(problem))).block_size() == 256);
  expect_refusal([&] { kernel.plan(problem, pinned(200)); }, no_fit,
                 {"200 is not in the table", "32 64 96"});
  expect_refusal([&] { kernel.plan(problem, pinned(256, 2)); }, no_fit,
                 {"256:2 is not in the table"});
}

TEST_CASE("cooperative grids are bounded by what is resident") {
  const fake_gpus gpus;
  constexpr int resident_threads = 2048 * 132;
  CHECK(usual_kernel().plan(elements(resident_threads).cooperative(), pinned(256)).grid().x ==
        8 * 132);
  expect_refusal([] { usual_kernel().plan(elements(resident_threads + 1).cooperative()); }, no_fit,
                 {"only 1056 blocks", "grid_stride"});
}

TEST_CASE("grids are whole clusters") {
  fake_gpus gpus{"h100-sxm", "a100"};
  const scale_kernel kernel = usual_kernel();
  SUBCASE("by a launch option") {
    CHECK(kernel.plan(elements(256 * 5).cluster(4), pinned(256)).grid().x == 8);
    CHECK(kernel.plan(grid_stride(1 << 30).cluster(8), pinned(256)).grid().x == 8 * 128);
    expect_refusal([&] { kernel.plan(rows(5, 9).cluster(2)); }, no_fit, {"not whole clusters"});
    expect_refusal([&] { kernel.plan(elements(999).cluster(1, 2)); }, no_fit,
                   {"not whole clusters"});
    expect_refusal([&] { kernel.plan(elements(5).cluster(32)); }, no_fit,
                   {"allows 16 blocks in a cluster, not 32"});
    cudaSetDevice(1);
    expect_refusal([&] { kernel.plan(elements(5).cluster(2)); }, no_fit, {"sm_80 allows 0"});
  }
  SUBCASE("by __cluster_dims__") {
    gpus.resources = [](const auto&) { return kernel_resources{32, 0, 0, 1024, true, {3}}; };
    CHECK(kernel.plan(elements(1)).grid().x == 3);
    expect_refusal([&] { kernel.plan(elements(1).cluster(2)); }, no_fit, {"clusters of 3, not 2"});
  }
}

TEST_CASE("a carve-out lowers the blocks per SM") {
  const fake_gpus gpus;
  const work problem = elements(1).dynamic_shared(14 * 1024);
  CHECK(usual_kernel().plan(problem, pinned(256)).blocks_per_sm() == 8);
  CHECK(usual_kernel().plan(problem.carveout(25), pinned(256)).blocks_per_sm() == 4);
}

TEST_CASE("where the calculator and the driver differ, the driver wins") {
  fake_gpus gpus;
  const auto blocks = [](int bytes) {
    return usual_kernel().plan(elements(1).dynamic_shared(bytes), pinned(32)).blocks_per_sm();
  };
  SUBCASE("fewer, as with named barriers") {
    gpus.adjust_blocks = [](int usual) { return std::min(usual, 4); };
    CHECK(blocks(0) == 4);
    CHECK(blocks(100) == 4);
    CHECK(blocks(100'000) == 2);
  }
  SUBCASE("a GPU newer than the calculator") {
    gpus.devices[0].architecture = 990;
    gpus.adjust_blocks = [](int usual) { return usual + 1; };
    CHECK(blocks(0) == 33);
    CHECK(blocks(100'000) == 3);
    gpus.faults["occupancy"] = cudaErrorUnknown;
    expect_refusal([&] { blocks(5); }, cudaErrorUnknown, {"a CUDA call failed"});
  }
}

static void check_grid(const plan_summary& plan, const detail::work_shape& shape) {
  const extent grid = plan.grid();
  const extent& count = shape.count;
  REQUIRE((grid.x >= 1 && grid.x <= 2147483647 && grid.y <= 65535));
  if (shape.kind == detail::work_kind::rows) REQUIRE(grid == count);
  if (shape.kind != detail::work_kind::elements) return;
  REQUIRE((grid.x * plan.tile().x >= count.x && (grid.x - 1) * plan.tile().x < count.x));
  REQUIRE((grid.y * plan.tile().y >= count.y && (grid.y - 1) * plan.tile().y < count.y));
}

TEST_CASE(
    "for any resources and work, the plan is legal, covers the work, and has the lowest cost") {
  std::mt19937_64 random{2024};
  const auto up_to = [&](int bits) {
    return static_cast<std::int64_t>(
        random() % (std::uint64_t{1} << (random() % static_cast<unsigned>(bits) + 1)));
  };
  const auto kernel =
      fake_kernel(block_sizes<32, 96, 256, 640, 1024>, values<1, 3>, [](auto block, auto items) {
        return candidate(scale<block, items>, threads(32, block / 32), per_thread(items));
      });
  int planned = 0;
  for (int round = 0; round < 300; ++round) {
    fake_gpus gpus{known_gpus()[random() % known_gpus().size()].id};
    gpus.resources = [&](const auto&) {
      const int registers = 16 + static_cast<int>(up_to(8) % 240);
      return kernel_resources{registers, static_cast<std::size_t>(up_to(13)),
                              static_cast<std::size_t>(up_to(8)),
                              detail::max_threads_by_registers(registers)};
    };
    for (int trial = 0; trial < 10; ++trial) {
      const extent count{1 + up_to(38), 1 + up_to(20)};
      const work sized[] = {elements(count.x, count.y), rows(count, up_to(3)),
                            grid_stride(count.x)};
      const std::size_t kind = random() % 3;
      const work hinted = trial % 3 != 0 ? sized[kind]
                                         : sized[kind].per_item(static_cast<double>(up_to(16)),
                                                                static_cast<double>(up_to(6)));
      const work problem = trial % 2 == 0 ? hinted : hinted.dynamic_shared(up_to(18), up_to(6));
      scale_kernel::plan_type plan;
      const report explained = kernel.explain(problem);
      if (kernel.try_plan(problem, plan) != cudaSuccess) {
        for (const report_row& row : explained.rows) REQUIRE_FALSE(row.can_run());
        continue;
      }
      ++planned;
      REQUIRE(plan.try_launch(nullptr, nullptr, 0) == cudaSuccess);
      int by_driver = 0;
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&by_driver, plan.function(), plan.block_size(),
                                                    plan.dynamic_shared_bytes());
      REQUIRE(plan.blocks_per_sm() == by_driver);
      check_grid(plan, detail::access::data(problem).shape);
      for (const report_row& row : explained.rows) {
        if (row.can_run())
          REQUIRE(row.cost.total_ns >= explained.rows[plan.candidate().index()].cost.total_ns);
      }
    }
  }
  CHECK(planned > 2000);
}

TEST_CASE("the short rules for registers and carve-outs are the toolkit's calculator's") {
  for (const known_gpu& gpu : known_gpus()) {
    const device_limits& device = gpu.limits;
    if (!detail::calculate_residency(device, {32}).known) continue;
    for (int registers = 1; registers <= 255; ++registers) {
      const int most = detail::max_threads_by_registers(registers);
      REQUIRE(detail::calculate_residency(device, {most, registers}).blocks_per_sm > 0);
      REQUIRE(detail::calculate_residency(device, {most + 32, registers}).blocks_per_sm == 0);
    }
    for (int percent = 0; percent <= 100; percent += 3) {
      for (int bytes = 0; bytes <= device.shared_bytes_per_block; bytes += 1237) {
        REQUIRE(
            std::min(detail::blocks_at_carveout(device, bytes, percent), device.blocks_per_sm) ==
            detail::calculate_residency(device, {32, 16, bytes, 1, percent}).blocks_per_sm);
      }
    }
  }
}
