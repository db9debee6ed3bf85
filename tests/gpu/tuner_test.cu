#include <atomic>
#include <blockfit/tune.hpp>
#include <thread>

#include "../support/gpu.cuh"

using namespace blockfit;
using namespace test;

// another_file.cu has another of this name, with the same resources.
template <int BLOCK_SIZE>
static __global__ void namesake(int* out, std::int64_t) {
  *out = BLOCK_SIZE;
}

TEST_CASE("10,000 learning launches of an in-place kernel, on four threads, each run once") {
  constexpr int most = 300'000;
  const tuner learner{visitor()};
  const auto size_at = [](int launch) { return 1 + (launch * 7919 % most >> launch % 12); };
  std::vector<int> expected(most);
  for (int launch = 0; launch < 2500; ++launch)
    ++expected[static_cast<std::size_t>(size_at(launch) - 1)];
  for (std::size_t i = most - 1; i > 0; --i) expected[i - 1] += expected[i];

  std::atomic<int> right{0};
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([&] {
      const owned_stream stream;
      const device_array<int> counts{most};
      for (int launch = 0; launch < 2500; ++launch)
        learner.launch(elements(size_at(launch)), stream, counts.data(), size_at(launch));
      right += counts.read() == expected ? 1 : 0;
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(right == 4);
  expect_words(learner.export_results(), {"best="});
}

TEST_CASE("learning keeps the caller's error" * doctest::test_suite("provokes")) {
  constexpr int n = 1 << 24;
  const tuner learner{visitor()};
  const device_array<int> counts{n};
  REQUIRE(cudaSetDevice(9999) == cudaErrorInvalidDevice);
  for (int launch = 0; launch < 50; ++launch)
    learner.launch(elements(n), nullptr, counts.data(), n);
  CHECK(cudaGetLastError() == cudaErrorInvalidDevice);
}

TEST_CASE("a tuner breaks neither its own capture nor another thread's") {
  constexpr int n = 100'000;
  const tuner learner{visitor()};
  const owned_stream captured;
  const owned_stream busy;
  const device_array<int> counts{n};
  const device_array<int> others{n};
  learner.launch(elements(n), busy, others.data(), n);
  const owned_graph graph = capture(captured, [&] {
    for (int launch = 0; launch < 3; ++launch)
      learner.launch(elements(n), captured, counts.data(), n);
    std::thread{[&] {
      for (int launch = 1; launch < 300; ++launch)
        learner.launch(elements(n), busy, others.data(), n);
    }}.join();
    expect_refusal([&] { learner.tune(elements(n), captured, [](const auto&) {}); },
                   cudaErrorStreamCaptureUnsupported, {"capture"});
  });
  CHECK(nodes_of(graph).size() == 3);
  run_graph(graph);
  CHECK((all_equal(counts, 3) && all_equal(others, 300)));
}

TEST_CASE("tune checks outputs, resets, and copes with a run that waits") {
  constexpr int n = 50'000;
  const tuner learner{visitor()};
  const owned_stream stream;
  const device_array<int> counts{n};
  tune_options options;
  options.cold_l2 = true;
  options.check = [&](const plan_summary&) { return all_equal(counts, 1); };
  const auto run = [&](const auto& plan) {
    plan.launch(stream, counts.data(), plan.block_size() == 96 ? n - 1 : n);
    check(cudaStreamSynchronize(stream));
  };
  const auto winner = learner.tune(
      elements(n), stream, run,
      [&] { check(cudaMemsetAsync(counts.data(), 0, n * sizeof(int), stream)); }, options);
  CHECK(all_equal(counts, 0));
  CHECK(winner.block_size() != 96);
  REQUIRE(learner.wrong_candidates().size() == 1);
  CHECK(learner.wrong_candidates()[0].block_size() == 96);
  CHECK(learner.explain(elements(n)).chosen()->measured_ns > 0);
}

/// 16 KB of stack at 32 threads, and 512 bytes at 1024.
template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) stack_heavy(int* out, int step) {
  constexpr int length = (1 << 17) / BLOCK_SIZE;
  int mine[length];
  for (int k = 0; k < length; ++k) mine[k] = k + static_cast<int>(threadIdx.x);
  out[threadIdx.x] = mine[step % length];
}

TEST_CASE("neither learning nor tune keeps the stack of a candidate that lost" *
          doctest::test_suite("long")) {
  const auto stack_bytes = [] {
    std::size_t bytes = 0;
    check(cudaDeviceSynchronize());
    check(cudaDeviceGetLimit(&bytes, cudaLimitStackSize));
    return bytes;
  };
  const tuner learner{
      make_kernel(block_sizes<32, 1024>, [](auto block) { return stack_heavy<block>; })};
  const device_array<int> out{1024};
  const work problem = rows(1, 1 << 17);
  const std::size_t before = stack_bytes();
  REQUIRE(learner.plan(problem, pinned(32)).resources().local_bytes > before);
  for (int launch = 0; launch < 50; ++launch) learner.launch(problem, nullptr, out.data(), 3);
  CHECK(stack_bytes() == before);
  tune_options options;
  options.check = [](const plan_summary& plan) { return plan.block_size() != 32; };
  learner.tune(
      problem, nullptr, [&](const auto& plan) { plan.launch(nullptr, out.data(), 3); }, options);
  CHECK(learner.wrong_candidates().size() == 1);
  CHECK(stack_bytes() == before);
}

TEST_CASE("another file's result serves a public kernel, but not a private namesake") {
  const device_array<int> counts{1024};
  const auto is_served = [&](const kernel_handle<int*, std::int64_t>& tuned,
                             const kernel_handle<int*, std::int64_t>& other) {
    const tuner first{tuned};
    first.tune(elements(1024), nullptr,
               [&](const auto& plan) { plan.launch(nullptr, counts.data(), 1024); });
    const tuner second{other};
    second.import_results(first.export_results());
    return second.is_settled(elements(1024));
  };
  const auto own = make_kernel(block_sizes<32, 64>, [](auto block) { return namesake<block>; });
  CHECK(is_served(own, own));
  CHECK_FALSE(is_served(own, private_kernel_of_another_file()));
  CHECK(is_served(visitor<7>(), public_kernel_of_another_file()));
}

struct large_tile {
  int values[16 * 1024];
};

template <int BLOCK_SIZE>
__global__ void forgot_storage(int* out) {
  if constexpr (BLOCK_SIZE == 64) {
    shared<large_tile>().values[threadIdx.x] = 1;
    __syncthreads();
    *out = shared<large_tile>().values[0];
  }
}

// The trap ends the process's use of CUDA, so CTest runs this case alone.
TEST_CASE("a dynamic shared<T>() with no room traps, and tune names the candidate" *
          doctest::test_suite("traps")) {
  const tuner learner{
      make_kernel(block_sizes<32, 64, 128>, [](auto block) { return forgot_storage<block>; })};
  const device_array<int> out{1};
  const auto run = [&](const auto& plan) { plan.launch(nullptr, out.data()); };
  expect_refusal([&] { learner.tune(elements(1), nullptr, run); }, cudaErrorLaunchFailure,
                 {"candidate 64 was running"});
  CHECK(learner.export_results() == "blockfit-tuning 3\n");
}
