#include <blockfit/detail/explain/phrases.hpp>
#include <blockfit/devices.hpp>
#include <blockfit/testing.hpp>
#include <sstream>

#include "../support/expect.hpp"
#include "../support/fake_gpu.hpp"
#include "../support/scratch_folder.hpp"

using namespace blockfit;
using namespace test;

TEST_CASE(
    "a report gives each candidate's figures, and why it won, lost, was skipped or cannot run") {
  const fake_gpus gpus;
  const auto kernel = fake_kernel(block_sizes<32, 64, 256, 1024>, [](auto block) {
    if constexpr (block == 64) {
      return skip;
    } else {
      return scale<block>;
    }
  });
  const report made =
      kernel.explain(elements(1 << 24).dynamic_shared(10).max_shared_bytes(2000).priority(-1));
  REQUIRE(made.chosen() == &made.rows[2]);
  CHECK(made.chosen()->reserved_bytes == 1024);
  CHECK(made.chosen()->rounding_bytes == 118);
  std::ostringstream printed;
  printed << made;
  expect_words(printed.str(), {"test::scale[0] on NVIDIA H100", ".priority(-1)", "are per block",
                               "    256    32    1024       10      1024       118      0          "
                               "8     100.0%  threads+registers   65536  chosen: lowest cost",
                               "more cost, most of it in starting", "skipped by the declaration",
                               "cannot run: 4096 static + 10 dynamic", "latency"});
}

TEST_CASE("a report explains other policies, and that nothing fits") {
  const fake_gpus gpus;
  expect_words(to_string(usual_kernel().explain(elements(9), max_occupancy)),
               {"highest occupancy", "lower occupancy", "no larger block"});
  expect_words(to_string(usual_kernel().explain(elements(9), pinned(64))),
               {"Chosen by pinned: 64", "not the pinned"});
  expect_words(to_string(usual_kernel().explain(elements(9).dynamic_shared(1 << 20))),
               {"nothing fits", "over the device's limit"});
  expect_refusal([] { usual_kernel().explain(elements(-9)); }, cudaErrorInvalidValue, {"negative"});
}

TEST_CASE("growth is given as a formula only where it is exactly linear") {
  const auto formula = [](std::initializer_list<std::pair<int, int>> points) {
    detail::byte_line line;
    for (const auto& [block, bytes] : points) line.add(block, bytes);
    return line.formula();
  };
  CHECK(formula({{32, 296}, {256, 2088}, {64, 552}}) == "40 + 8 × BLOCK_SIZE");
  CHECK(formula({{256, 32}, {32, 4}}) == "BLOCK_SIZE / 8");
  CHECK(formula({{32, 100}, {64, 100}}) == "100");
  CHECK(formula({{32, 32}, {64, 128}, {128, 512}}).empty());
  CHECK(formula({{32, 32}}).empty());
}

TEST_CASE("every cliff is where the report says, and not a step nearer") {
  const device_limits device = known_device("rtx-4090");
  for (const detail::block_footprint block :
       {detail::block_footprint{256, 40, 20'000}, {96, 100, 33'000}, {1024, 64, 60'000}}) {
    const auto blocks = [&](std::int64_t bytes, std::int64_t registers) {
      return detail::calculate_residency(
                 device, {block.threads, block.registers + static_cast<int>(registers),
                          block.shared_bytes + bytes})
          .blocks_per_sm;
    };
    const occupancy_cliffs all = cliffs_around(device, block, device.blocks_per_sm);
    const auto check_cliff = [&](const cliff& edge, int bytes, int registers) {
      if (edge.distance == 0) return;
      CHECK(blocks(bytes * edge.distance, registers * edge.distance) == edge.blocks_per_sm);
      CHECK(edge.blocks_per_sm != blocks(0, 0));
      CHECK(blocks(bytes * (edge.distance - 1), registers * (edge.distance - 1)) == blocks(0, 0));
    };
    REQUIRE((all.more_shared_bytes.distance != 0 && all.more_registers.distance != 0));
    check_cliff(all.fewer_shared_bytes, -1, 0);
    check_cliff(all.more_shared_bytes, 1, 0);
    check_cliff(all.fewer_registers, 0, -1);
    check_cliff(all.more_registers, 0, 1);
  }
}

TEST_CASE("compare_candidates names those outside the majority") {
  const fake_gpus gpus;
  const comparison found = compare_candidates(usual_kernel(), elements(9), [](const auto& plan) {
    return plan.block_size() == 32 || plan.block_size() == 1024 ? plan.block_size() : 0;
  });
  std::ostringstream printed;
  printed << found;
  expect_words(printed.str(),
               {"2 of 7 candidates differ: 32 1024\n", "\n  64 96 128 256 512\n  32\n  1024"});
}

TEST_CASE("compare_candidates takes a NaN as equal to a NaN, and to nothing else") {
  const fake_gpus gpus;
  const auto groups_of = [](auto wrap) {
    return compare_candidates(
               usual_kernel(), elements(9),
               [&](const auto& plan) { return wrap(plan.block_size() == 64 ? 1.0F : NAN); })
        .groups.size();
  };
  CHECK(groups_of([](float value) { return value; }) == 2);
  CHECK(groups_of([](float value) { return std::vector{std::vector{2.0F, value}}; }) == 2);
  CHECK(groups_of([](float value) { return std::pair{std::string{"a"}, std::vector{value}}; }) ==
        2);
  CHECK(groups_of([](float value) { return std::vector{NAN, std::isnan(value) ? 3.0F : 4.0F}; }) ==
        2);
}

TEST_CASE("known GPUs are found by id or name, and an unknown one lists them") {
  CHECK(known_device("RTX 4090").sm_count == 128);
  CHECK(known_device("NVIDIA H200").architecture == 90);
  expect_refusal([] { known_device("h900"); }, cudaErrorInvalidDevice,
                 {"h900", "t4, a100", "h100-sxm"});
}

TEST_CASE("device descriptions") {
  const std::string text = read_file(BLOCKFIT_TEST_DATA "/version-1.device");
  const auto edited = [&](const std::string& from, const std::string& to) {
    return std::string{text}.replace(text.find(from), from.size(), to);
  };
  SUBCASE("version 1 opens whole") {
    CHECK(to_string(parse_device(text)) == to_string(known_device("h100-sxm")));
    CHECK(parse_device("\xEF\xBB\xBF# mine\r\n\r\n" + edited("= 132\n", "=114  # PCIe \r\n"))
              .sm_count == 114);
  }
  SUBCASE("every known GPU can be saved and loaded") {
    const scratch_folder folder;
    for (const known_gpu& gpu : known_gpus()) {
      save_device(folder / "gpu", gpu.limits);
      CHECK(to_string(load_device(folder / "gpu")) == to_string(gpu.limits));
    }
    expect_refusal([&] { load_device(folder / "none"); }, cudaErrorFileNotFound,
                   {"/none", "No such file"});
    expect_refusal([&] { save_device(folder / "no/gpu", {}); }, cudaErrorFileNotFound,
                   {"cannot save"});
  }
  SUBCASE("a flaw is named") {
    const auto refused = [&](const std::string& from, const std::string& to, const char* words,
                             cudaError_t status = cudaErrorInvalidValue) {
      expect_refusal([&] { parse_device(edited(from, to)); }, status, {words});
    };
    refused("233472", "233,472", "line 8: shared_bytes_per_sm is \"233,472\"");
    refused("sm_count", "<<<<<<< HEAD\nsm_count", "line 4: it is a Git conflict marker");
    refused("blockfit-device", "<<<<<<< HEAD\nblockfit-device", "Git conflict marker");
    refused("sm_count", "sms", "\"sms\" is no key");
    refused("sm_count = 132\n", "", "sm_count is missing");
    refused("= 132", "= 0", "sm_count is 0");
    refused("= 132", "= 132\nsm_count = 1", "given twice");
    refused("= 232448", "= 233472", "come to more than");
    refused("= 90", "= 990", "newer toolkit", cudaErrorNotSupported);
    refused("device 1", "device 2", "version 2", cudaErrorNotSupported);
    refused("blockfit-device 1", "", "not a file of this kind");
  }
}
