#include <doctest/doctest.h>

#include <blockfit/tune.hpp>
#include <thread>

#include "../support/fake_gpu.hpp"
#include "../support/thread_ranks.hpp"

using namespace blockfit;
using namespace test;

namespace {

constexpr int thread_count = 8;

template <class Body>
void at_once(Body body) {
  std::atomic<int> ready{0};
  std::vector<std::thread> threads;
  threads.reserve(thread_count);
  for (int t = 0; t < thread_count; ++t) {
    threads.emplace_back([&, t] {
      cudaSetDevice(t % 2);
      for (++ready; ready < thread_count;) std::this_thread::yield();
      body(t);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

}  // namespace

TEST_CASE("many threads meet a cold kernel, with different dynamic sizes") {
  for (int round = 0; round < 20; ++round) {
    const fake_gpus gpus{"h100-sxm", "a100"};
    std::atomic<int> failures{0};
    const detail::kernel_state* states[thread_count] = {};
    at_once([&](int t) {
      const auto kernel = fake_kernel(block_sizes<64, 256>, [=](auto block) {
        return candidate(scale<block>, dynamic_bytes(round));
      });
      states[t] = state_of(kernel);
      for (int n = 1; n <= 20; ++n) {
        if (kernel.try_launch(elements(n).dynamic_shared(t * 20'000), nullptr, nullptr, 0) !=
            cudaSuccess)
          ++failures;
      }
    });
    CHECK(failures == 0);
    CHECK(gpus.launches.size() == thread_count * 20);
    for (const detail::kernel_state* state : states) CHECK(state == states[0]);
  }
}

TEST_CASE("threads and devices share a tuner") {
  fake_gpus gpus{"h100-sxm", "a100"};
  const auto learner = tuner(usual_kernel());
  at_once([&](int t) {
    for (int n = 0; n < 300; ++n) {
      const work problem = elements(1 << (10 + n % 3));
      if (t < 4) {
        learner.launch(problem, some_stream(), nullptr, 0);
      } else {
        learner.plan(problem).launch(some_stream(), nullptr, 0);
      }
      if (n % 100 == 50) learner.import_results(learner.export_results());
      if (n % 100 == 70) learner.explain(problem);
    }
  });
  CHECK(gpus.launches.size() == thread_count * 300);
}

TEST_CASE("ranks warm up at once, with helper threads and one tuner in common") {
  const fake_gpus gpus;
  const auto common = tuner(usual_kernel());
  thread_ranks ranks{3};
  std::atomic<int> settled{0};
  ranks.run([&](int rank) {
    const auto own = tuner(usual_kernel());
    const auto step = [&] {
      std::thread helper{[&] { common.launch(elements(1000 << rank), some_stream(), nullptr, 0); }};
      own.launch(elements(1 << 20), some_stream(), nullptr, 0);
      helper.join();
    };
    settled += warm_up(some_stream(), step, ranks.sharing());
  });
  CHECK(settled == 3);
  CHECK(ranks.stranded == 0);
}
