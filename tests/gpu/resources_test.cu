// Built three times: plainly, with -G and with -rdc.
#include <blockfit/offline.hpp>

#include "../support/gpu.cuh"
#include "../support/sample_kernels.cuh"

using namespace blockfit;
using namespace test;

template <int WORDS, int ALIGNMENT>
struct alignas(ALIGNMENT) words {
  unsigned at[WORDS];
};

using small_but_forced = words<100, 4>;
template <>
inline constexpr bool blockfit::is_dynamic_storage<small_but_forced> = true;

/// Fills a `T`, the run-time bytes and a plain array, then counts what was overwritten.
template <int BLOCK_SIZE, class T>
__global__ void __launch_bounds__(BLOCK_SIZE) fill_all(unsigned* errors, unsigned own_bytes) {
  __shared__ unsigned plain[BLOCK_SIZE];
  T& storage = shared<T>();
  auto* own = dynamic_shared<unsigned char>();
  constexpr unsigned count = sizeof storage.at / sizeof(unsigned);
  plain[threadIdx.x] = 7;
  for (unsigned k = threadIdx.x; k < count; k += BLOCK_SIZE) storage.at[k] = k;
  for (unsigned k = threadIdx.x; k < own_bytes; k += BLOCK_SIZE) own[k] = 0xAB;
  __syncthreads();
  bool right = plain[BLOCK_SIZE - 1 - threadIdx.x] == 7 &&
               __cvta_generic_to_shared(&storage) % alignof(T) == 0;
  for (unsigned k = BLOCK_SIZE - 1 - threadIdx.x; k < count; k += BLOCK_SIZE)
    right &= shared<T>().at[k] == k;
  for (unsigned k = BLOCK_SIZE - 1 - threadIdx.x; k < own_bytes; k += BLOCK_SIZE)
    right &= own[k] == 0xAB;
  atomicAdd(errors, right ? 0 : 1);
}

template <int BLOCK_SIZE>
__global__ void two_types(unsigned* out) {
  shared<words<BLOCK_SIZE * 16, 4>>().at[threadIdx.x] = 1;
  shared<words<BLOCK_SIZE * 16, 8>>().at[threadIdx.x] = 2;
  __syncthreads();
  *out = shared<words<BLOCK_SIZE * 16, 4>>().at[0] + shared<words<BLOCK_SIZE * 16, 8>>().at[0];
}

template <class Kernel>
void expect_same_offline(const Kernel& kernel, const work& problem) {
  for (const auto& plan : kernel.plans(problem))
    CHECK(plan.blocks_per_sm() == driver_blocks_per_sm(plan));
#ifdef __CUDACC_DEBUG__
  expect_refusal([&] { offline(kernel, current_device()); }, cudaErrorNoKernelImageForDevice,
                 {"compressed", "--no-compress"});
#else
  const offline_kernel twin = offline(kernel, current_device());
  CHECK(twin.plan(problem) == kernel.plan(problem));
  for (const auto& plan : kernel.plans(problem)) CHECK(twin.plan(problem, pinned(plan)) == plan);
#endif
}

template <class Kernel>
void expect_no_overlap(const Kernel& kernel) {
  for (const unsigned own_bytes : {0U, 5U, 3001U}) {
    const work problem = elements(3000).dynamic_shared(own_bytes);
    for (const auto& plan : kernel.plans(problem)) {
      const device_array<unsigned> errors{1};
      plan.launch(nullptr, errors.data(), own_bytes);
      CHECK(errors.read()[0] == 0);
    }
    expect_same_offline(kernel, problem);
  }
}

TEST_CASE("shared<T>() is static, then dynamic, and never overlaps other shared memory") {
  const auto growing = make_kernel(block_sizes<32, 256, 288, 384, 1024>, [](auto block) {
    using tile = words<block * 32, 16>;
    return candidate(fill_all<block, tile>, storage<tile>);
  });
  expect_no_overlap(growing);
  CHECK(growing.plans(elements(1)).size() == 5);
  CHECK(growing.plan(elements(1), pinned(256)).dynamic_shared_bytes() == 0);
  CHECK(growing.plan(elements(1), pinned(384)).dynamic_shared_bytes() == 48 * 1024);

  expect_no_overlap(make_kernel(block_sizes<64>, values<0, 1, 2>, [](auto block, auto which) {
    using tile =
        std::conditional_t<which == 0, small_but_forced, words<which == 1 ? 256 : 10240, 1024>>;
    return candidate(fill_all<block, tile>, storage<tile>);
  }));
}

#ifndef __CUDACC_DEBUG__
TEST_CASE("misused storage is caught before it launches") {
  const auto undeclared = make_kernel(
      block_sizes<256, 1024>, [](auto block) { return fill_all<block, words<block * 32, 16>>; });
  const auto doubled = make_kernel(block_sizes<256, 1024>, [](auto block) {
    return candidate(two_types<block>, storage<words<block * 16, 4>>);
  });
  const auto unused = make_kernel(block_sizes<256>, [](auto block) {
    return candidate(visit<block>, storage<words<block, 4>>);
  });
  expect_refusal([&] { undeclared.plan(elements(1), pinned(1024)); }, cudaErrorInvalidConfiguration,
                 {"declare storage<T>"});
  CHECK(offline(undeclared, current_device()).plans(elements(1)).size() == 1);
  expect_refusal([&] { doubled.plan(elements(1), pinned(1024)); }, cudaErrorInvalidConfiguration,
                 {"use one T"});
  expect_refusal([&] { unused.plan(elements(1)); }, cudaErrorInvalidValue,
                 {"does not call shared<T>()"});
}
#endif

template <class Kernel>
void expect_ring_sums(const Kernel& kernel) {
  constexpr unsigned n = 2000;
  std::vector<unsigned> expected(n);
  for (unsigned i = 0; i < n; ++i) expected[i] = sample::ring_sum(i);
  for (const auto& plan : kernel.plans(elements(n))) {
    const device_array<unsigned> out{n};
    plan.launch(nullptr, out.data(), n);
    CHECK(out.read() == expected);
  }
  expect_same_offline(kernel, elements(1 << 22));
}

TEST_CASE("a kernel of many registers runs at the sizes that fit") {
  const auto kernel = make_kernel(block_sizes<128, 512, 1024>,
                                  [](auto block) { return sample::many_registers<block>; });
  expect_ring_sums(kernel);
#ifndef __CUDACC_DEBUG__
  CHECK(kernel.plan(elements(1 << 22), max_occupancy).resources().registers > 128);
  CHECK(kernel.plans(elements(1 << 22)).size() == 1);
#endif
}

TEST_CASE("the minimum of blocks in __launch_bounds__ works as an axis") {
  const auto kernel = make_kernel(block_sizes<128>, values<1, 8>, [](auto block, auto least) {
    return sample::bounded<block, least>;
  });
  expect_ring_sums(kernel);
  CHECK(kernel.plan(elements(1), pinned(128, 8)).blocks_per_sm() >= 8);
#ifndef __CUDACC_DEBUG__
  CHECK(kernel.plan(elements(1 << 22)).value(0) == 1);
#endif
}

TEST_CASE("barriers and local arrays read the same live and offline") {
  const auto barriers =
      make_kernel(block_sizes<32, 1024>, [](auto block) { return sample::named_barriers<block>; });
  expect_same_offline(barriers, elements(1 << 20));
  expect_same_offline(barriers, elements(1 << 20).dynamic_shared(30'000));
  expect_same_offline(
      make_kernel(block_sizes<64, 256>, [](auto block) { return sample::indexed_array<block>; }),
      elements(99));
}
