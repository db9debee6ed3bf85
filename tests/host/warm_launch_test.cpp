// Counts allocations and locks, so it is built without sanitizers and linked with --wrap.
#include <doctest/doctest.h>
#include <pthread.h>

#include <blockfit/tune.hpp>

#include "../support/fake_gpu.hpp"

namespace {
int allocations_and_locks = 0;

void count_one() { allocations_and_locks += stand_in::is_in_call() ? 0 : 1; }
}  // namespace

// Replaced for the whole process, so that allocations inside libstdc++ count too.
void* operator new(std::size_t bytes) {
  count_one();
  if (void* memory = std::malloc(bytes + 1)) return memory;
  throw std::bad_alloc{};
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names
extern "C" int __real_pthread_mutex_lock(pthread_mutex_t*);
extern "C" int __wrap_pthread_mutex_lock(pthread_mutex_t* mutex) {
  return count_one(), __real_pthread_mutex_lock(mutex);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

template <class Body>
static int counted_in(Body body) {
  allocations_and_locks = 0;
  body();
  return allocations_and_locks;
}

using namespace blockfit;
using namespace test;

TEST_CASE("the count sees a string that grows inside libstdc++, an array and a lock") {
  std::string text;
  std::mutex mutex;
  CHECK(counted_in([&] { text.append(100, 'x'); }) == 1);
  CHECK(counted_in([] { delete[] new char[9]; }) == 1);
  CHECK(counted_in([&] { const std::lock_guard lock{mutex}; }) == 1);
}

TEST_CASE("a warm launch takes no lock and allocates nothing") {
  const fake_gpus gpus;
  const auto describe = [](auto block) { return scale<block>; };
  const auto kernel = fake_kernel(block_sizes<64, 128, 256>, describe);
  const auto members =
      fake_family(make_family(types<float>, up_to<1050, 2000>, block_sizes<64>,
                              [](auto, auto most, auto block) { return scale<block, most>; }));
  members.prepare();
  static constexpr auto constant =
      make_family(cases<0, 1>, block_sizes<64>, values<1>.named("one"),
                  [](auto odd, auto block, auto) { return scale<block, odd>; });
  const void* states[] = {state_of(constant.select(0)), state_of(constant.select(1))};
  const auto frozen = tuner(kernel);
  frozen.freeze();
  frozen.launch(elements(1000), nullptr, nullptr, 0);
  int same_states = 0;

  allocations_and_locks = 0;
  for (std::int64_t n = 1000; n < 1100; ++n) {
    kernel.launch(elements(n), nullptr, nullptr, n);
    kernel.plan(rows(n, n), pinned(128)).launch(nullptr, nullptr, n);
    kernel.launch(grid_stride(n)
                      .cooperative()
                      .priority(1)
                      .dynamic_shared([n](auto c) { return n + c.block_size(); })
                      .where([n, &gpus](auto c) { return c.tile().x < n && gpus.finishes_at_once; },
                             "a reason of some length, as a literal"),
                  nullptr, nullptr, n);
    frozen.launch(elements(n), nullptr, nullptr, n);
    members.select(type<float>, n)
        .launch(rows(n, n).prefer(64).batch_invariant(), nullptr, nullptr, n);
    same_states += state_of(constant.select(n % 2)) == states[n % 2] ? 1 : 0;
  }
  const int counted = allocations_and_locks;
  CHECK(counted == 0);
  CHECK(gpus.launches.size() == 501);
  CHECK(same_states == 100);
}

TEST_CASE("a settled tuner takes no lock when keys, devices and dynamic sizes alternate") {
  fake_gpus gpus{"h100-sxm", "a100"};

  const auto learner =
      tuner(fake_kernel(block_sizes<64, 256>, [](auto block) { return scale<block>; }));
  const auto round = [&](int bytes) {
    for (int key = 0; key < 400; ++key) {
      cudaSetDevice(key % 2);
      const work problem = elements(1 << 20).dynamic_shared(bytes + key);
      learner.with_key(key).launch(
          key % 3 == 0 ? problem.where([](auto) { return true; }, "all") : problem, nullptr,
          nullptr, 0);
    }
  };
  for (int launch = 0; launch < 200; ++launch) round(3100);
  CHECK(counted_in([&] { round(3150); }) == 0);
}

TEST_CASE("tuners that load one file share one copy of it") {
  const fake_gpus gpus;
  const std::string line =
      R"(kernel="k" gpu="g" work=elements(2^9) dynamic=0 tag="TAG" best=64 code=0123456789abcdef fits=0123456789abcdef)";
  std::string text = "blockfit-tuning 1\n";
  for (int key = 0; key < 2000; ++key)
    text += std::string{line}.replace(line.find("TAG"), 3, std::to_string(key)) + '\n';
  const auto first = tuner(usual_kernel());
  const auto second = tuner(usual_kernel());
  CHECK(counted_in([&] { first.import_results(text); }) > 2000);
  CHECK(counted_in([&] { second.import_results(text); }) < 20);
  CHECK(first.import_results(second.export_results()).results == 2000);
}
