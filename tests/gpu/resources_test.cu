// Built three times: plainly, with -G and with -rdc.
#include <blockfit/graph.hpp>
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

template <class T>
__device__ __noinline__ void fill_in_a_call(unsigned value) {
  shared<T>().at[threadIdx.x] = value;
}

/// Each warp takes one type, and neither call is inlined.
template <class First, class Second>
__global__ void two_types(unsigned*, unsigned) {
  threadIdx.x < 32 ? fill_in_a_call<First>(1) : fill_in_a_call<Second>(2);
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
  CHECK(growing.plan(elements(1), pinned(384)).dynamic_shared_bytes() == 48 * 1024 + 3);

  expect_no_overlap(make_kernel(block_sizes<64>, values<0, 1, 2>, [](auto block, auto which) {
    using tile =
        std::conditional_t<which == 0, small_but_forced, words<which == 1 ? 256 : 10240, 1024>>;
    return candidate(fill_all<block, tile>, storage<tile>);
  }));
}

TEST_CASE("a static storage<T> that the kernel never uses is refused") {
  const auto unused = make_kernel(block_sizes<256>, [](auto block) {
    return candidate(visit<block>, storage<words<block, 4>>);
  });
  expect_refusal([&] { unused.plan(elements(1)); }, cudaErrorInvalidValue,
                 {"does not call shared<T>()"});
}

using large = words<10'000, 4>;
using as_large = words<10'000, 8>;

template <auto Function, class Declared>
auto declaring() {
  return make_kernel(block_sizes<64>, [](auto) { return candidate(Function, storage<Declared>); });
}

TEST_CASE("what another kernel's type has left in shared memory is no second type") {
  const launch_plan<unsigned*, unsigned> plans[] = {
      declaring<fill_all<64, large>, large>().plan(elements(64 * 2000)),
      declaring<fill_all<64, as_large>, as_large>().plan(elements(64 * 2000)),
      declaring<two_types<large, large>, large>().plan(elements(64 * 2000)),
      declaring<two_types<as_large, as_large>, as_large>().plan(elements(64 * 2000))};
  const device_array<unsigned> errors{1};
  const owned_graph graph = empty_graph();
  cudaGraphNode_t node = add_kernel_node(graph.get(), {}, plans[0], errors.data(), 0);
  cudaGraphExec_t ready = nullptr;
  check(cudaGraphInstantiate(&ready, graph.get()));
  for (const auto& plan : plans) plan.launch(nullptr, errors.data(), 0);
  for (const auto& plan : plans) {  // all these launches have one grid id
    update_kernel_node(ready, node, plan, errors.data(), 0);
    check(cudaGraphLaunch(ready, nullptr));
  }
  CHECK(errors.read()[0] == 0);
  check(cudaGraphExecDestroy(ready));
}

TEST_CASE("a kernel with a dynamic shared<T>() can be launched by hand") {
  const device_array<unsigned> errors{1};
  fill_all<64, large><<<9, 64, dynamic_bytes_with<large>(3001)>>>(errors.data(), 3001);
  CHECK(cudaGetLastError() == cudaSuccess);
  CHECK(errors.read()[0] == 0);
}

static void expect_trap(const kernel_handle<unsigned*, unsigned>& kernel, unsigned own_bytes) {
  const device_array<unsigned> errors{1};
  kernel.launch(elements(1).dynamic_shared(own_bytes), nullptr, errors.data(), own_bytes);
  CHECK(cudaDeviceSynchronize() == cudaErrorLaunchFailure);
}

// A trap ends the process's use of CUDA, so CTest runs each of these alone.
TEST_SUITE("traps") {
  TEST_CASE("second_type") { expect_trap(declaring<two_types<large, as_large>, large>(), 0); }
  TEST_CASE("second_type_in_graph") {
    const owned_graph graph = empty_graph();
    const auto kernel = declaring<two_types<large, as_large>, large>();
    add_kernel_node(graph.get(), {}, kernel.plan(elements(64 * 2000)), nullptr, 0);
    CHECK_THROWS(run_graph(graph));
    CHECK(cudaDeviceSynchronize() == cudaErrorLaunchFailure);
  }
  TEST_CASE("undeclared_type") { expect_trap(declaring<fill_all<64, large>, void>(), 50'001); }
  TEST_CASE("undeclared_larger_type") {
    expect_trap(declaring<fill_all<64, words<12'048, 4>>, large>(), 16'384);
  }
  TEST_CASE("undeclared_beside_static") {
    expect_trap(declaring<two_types<words<64, 4>, large>, words<64, 4>>(), 50'000);
  }
}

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
