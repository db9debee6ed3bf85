// Counts allocations and locks, so it is built without sanitizers and linked with --wrap.
#include <doctest/doctest.h>
#include <pthread.h>

#include <blockfit/tune.hpp>

#include "../support/fake_gpu.hpp"

namespace {
int allocations_and_locks = 0;
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names
extern "C" {
void* __real__Znwm(std::size_t);
void* __real__Znam(std::size_t);
int __real_pthread_mutex_lock(pthread_mutex_t*);

void* __wrap__Znwm(std::size_t bytes) { return ++allocations_and_locks, __real__Znwm(bytes); }
void* __wrap__Znam(std::size_t bytes) { return ++allocations_and_locks, __real__Znam(bytes); }
int __wrap_pthread_mutex_lock(pthread_mutex_t* mutex) {
  return ++allocations_and_locks, __real_pthread_mutex_lock(mutex);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

using namespace blockfit;
using namespace test;

TEST_CASE("a warm launch takes no lock and allocates nothing") {
  const fake_gpus gpus;
  static int launches = 0;
  static detail::runtime_api counting = fake_gpus::api();
  counting.launch = [](const detail::launch_request&) { return ++launches, cudaSuccess; };
  const auto describe = [](auto block) { return scale<block>; };
  const auto kernel = kernel_on(counting, block_sizes<64, 128, 256>, describe);
  const tuner frozen{kernel, fake_gpus::timing()};
  frozen.freeze();
  frozen.launch(elements(1000), nullptr, nullptr, 0);
  REQUIRE(allocations_and_locks > 0);

  allocations_and_locks = 0;
  for (std::int64_t n = 1000; n < 1100; ++n) {
    kernel.launch(elements(n), nullptr, nullptr, n);
    kernel.plan(rows(n, n), pinned(128)).launch(nullptr, nullptr, n);
    kernel.launch(grid_stride(n)
                      .cooperative()
                      .priority(1)
                      .dynamic_shared([n](auto c) { return n + c.block_size(); })
                      .where([n, &gpus](auto c) { return c.tile().x < n && !gpus.capturing; },
                             "a reason of some length, as a literal"),
                  nullptr, nullptr, n);
    frozen.launch(elements(n), nullptr, nullptr, n);
  }
  const int counted = allocations_and_locks;
  CHECK(counted == 0);
  CHECK(launches == 401);
}
