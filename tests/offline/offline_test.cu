// Built for sm_80 and sm_90, and stripped.
#include <blockfit/formats.hpp>
#include <blockfit/offline.hpp>

#include "../support/expect.hpp"
#include "../support/sample_kernels.cuh"
#include "../support/scratch_folder.hpp"
#include "compressed.hpp"

using namespace blockfit;
using namespace test;

// A kernel whose describe can run at compile time is a constant.
static constexpr auto linear =
    make_kernel(block_sizes<32, 256, 1024>, [](auto block) { return sample::linear<block>; });

// namesake.cu has another of this name.
static __global__ void namesake(int* out) { *out = 1; }

extern "C" __global__ void plain_c(int* out) { *out = 2; }

namespace outer {
namespace {
__global__ void unnamed(int* out) { *out = 3; }
}  // namespace
}  // namespace outer

TEST_CASE("resources come from the program's own code, without the reserved bytes") {
  for (const char* gpu : {"a100", "rtx-4090", "h100-sxm"}) {
    const std::vector<plan_summary> plans = offline(linear, gpu).plans(elements(1000));
    REQUIRE(plans.size() == 3);
    for (const plan_summary& plan : plans) {
      CHECK(plan.resources().static_shared_bytes == 40 + 8 * plan.block_size());
      CHECK(plan.resources().max_threads == plan.block_size());
    }
  }
  CHECK(offline(linear, "rtx-4090").plan(elements(1), pinned(32)).blocks_per_sm() == 24);
  const auto barriers =
      make_kernel(block_sizes<32>, [](auto block) { return sample::named_barriers<block>; });
  CHECK(offline(barriers, "h100-sxm").explain(elements(1)).chosen()->limiter == "barriers");
}

TEST_CASE("kernels that are no templates are found, in any namespace") {
  CHECK(offline(make_kernel(block_sizes<32, 64>, [](auto) { return plain_c; }), "a100")
            .explain(elements(1))
            .kernel == "plain_c");
  CHECK(offline(make_kernel(block_sizes<32>, [](auto) { return outer::unnamed; }), "a100")
            .explain(elements(1))
            .kernel == "outer::unnamed");
}

template <int BLOCK_SIZE, class Body>
__global__ void apply(Body body) {
  body(BLOCK_SIZE);
}

template <class Body>
void plan_with(Body) {
  offline(make_kernel(block_sizes<32>, [](auto block) { return apply<block, Body>; }), "a100");
}

void plan_with_a_lambda() {
  plan_with([] __device__(int) {});
}

TEST_CASE("a kernel on an extended lambda is refused for that reason") {
  expect_refusal(plan_with_a_lambda, cudaErrorNotSupported, {"extended lambda", "functor"});
}

template <int BLOCK_SIZE>
__global__ void staged_while_small(float* data) {
  constexpr int count = BLOCK_SIZE <= 256 ? BLOCK_SIZE * 32 : 1;
  __shared__ float tile[count];
  tile[threadIdx.x % count] = *data;
  __syncthreads();
  *data = tile[static_cast<int>(data[1])];
}

TEST_CASE("a plain array that vanishes at large sizes loses no candidate") {
  const auto kernel = make_kernel(block_sizes<128, 256, 1024>,
                                  [](auto block) { return staged_while_small<block>; });
  CHECK(offline(kernel, "h100-sxm").plans(elements(9)).size() == 3);
}

TEST_CASE("a described GPU is checked, then used") {
  device_limits half = known_device("h100-sxm");
  half.sm_count = 66;
  CHECK(offline(linear, half).plan(grid_stride(1 << 30), pinned(1024)).grid().x == 132);
  half.sm_count = 0;
  expect_refusal([&] { offline(linear, half); }, cudaErrorInvalidValue, {"sm_count is 0"});
}

TEST_CASE("code that cannot be read is an error that names the fix") {
  constexpr cudaError_t no_code = cudaErrorNoKernelImageForDevice;
  expect_refusal([] { offline(linear, "t4"); }, no_code,
                 {"sample::linear<32>", "sm_80", "-gencode arch=compute_75,code=sm_75"});
  expect_refusal([] { offline(compressed_kernel(), "h100-sxm"); }, no_code,
                 {"PTX for sm_75", "code=sm_90"});
  expect_refusal([] { offline(compressed_kernel(), "t4"); }, no_code,
                 {"compressed", "--no-compress"});
  const auto ambiguous = make_kernel(block_sizes<32>, [](auto) { return namesake; });
  expect_refusal([&] { offline(ambiguous, "a100"); }, cudaErrorInvalidDeviceFunction,
                 {"ambiguous", "Rename"});
  const int bytes = linear.name().empty() ? 0 : 8;
  const auto captures =
      make_kernel(block_sizes<32>, [=](auto) { return candidate(plain_c, dynamic_bytes(bytes)); });
  expect_refusal([&] { offline(captures, "a100"); }, cudaErrorNotSupported, {"captures nothing"});
}

TEST_CASE("advice: how shared memory grows, and why the tools disagree") {
  expect_words(offline(linear, "h100-sxm").explain(elements(1), pinned(256)).advice,
               {"40 + 8 × BLOCK_SIZE", "sharedSizeBytes say 2088", "cuobjdump says 3112"});
  expect_words(offline(linear, "a100").explain(elements(1), pinned(32)).advice,
               {"say 296", "cuobjdump says 296 too"});
}

TEST_CASE("advice: the limits of a block") {
  expect_words(
      offline(linear, "h100-sxm").explain(elements(1).dynamic_shared(100, 500), pinned(256)).advice,
      {"per block: 2088 static + 128100 dynamic = 130188 of at most 232448",
       "a BLOCK_SIZE up to 457"});
  const auto heavy =
      make_kernel(block_sizes<128, 1024>, [](auto block) { return sample::many_registers<block>; });
  expect_words(offline(heavy, "h100-sxm").explain(elements(1)).advice,
               {"allow blocks up to 384 threads"});
}

TEST_CASE("advice: local memory that all have, and spills that a bound adds") {
  const auto indexed =
      make_kernel(block_sizes<64, 256>, [](auto block) { return sample::indexed_array<block>; });
  expect_words(offline(indexed, "a100").explain(elements(1)).advice,
               {"Every candidate has 4000 local bytes per thread on sm_80"});
  const auto spilling =
      make_kernel(block_sizes<128, 1024>, [](auto block) { return sample::bounded<block, 1>; });
  const std::string advice = offline(spilling, "h100-sxm").explain(elements(1)).advice;
  expect_words(advice, {"On sm_90, 1024 has", "spill"});
  CHECK(advice.find("Every candidate") == std::string::npos);
}

TEST_CASE("advice: bytes that were never declared, and the nearest cliff") {
  expect_words(offline(linear, "h100-sxm")
                   .explain(elements(1).dynamic_shared(115712 - 2088 + 16), pinned(256))
                   .advice,
               {"1024 reserved and 112 rounding bytes", "8 parameter bytes are in constant memory",
                "16 B less: 2 blocks per SM, not 1"});
}

// scripts/test_formats.py reads what this writes.
TEST_CASE("reports are written as JSON and SVG" * doctest::skip()) {
  report made =
      offline(linear, "h100-sxm")
          .explain(elements(1'000'000).where([](auto c) { return c.block_size() > 32; }, "a\tb"));
  made.kernel = "k<\"q\" & \\ \x01 \xFF \xC3\xA9>";
  write_file("report.json", to_json(made));
  write_file("report.svg", to_svg(made));
  CHECK(read_file("report.json") == to_json(made));
}
