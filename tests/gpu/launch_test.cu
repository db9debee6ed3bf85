#include <atomic>
#include <blockfit/graph.hpp>
#include <blockfit/offline.hpp>
#include <blockfit/testing.hpp>
#include <cuda/stream_ref>
#include <thread>

#include "../support/gpu.cuh"

using namespace blockfit;
using namespace test;

template <int BLOCK_SIZE>
__global__ void count_items(unsigned long long* count, std::int64_t n) {
  const std::int64_t first = tile_start(std::int64_t{BLOCK_SIZE} * 4096);
  if (threadIdx.x == 0 && first < n) {
    atomicAdd(count,
              static_cast<unsigned long long>(min(n - first, std::int64_t{BLOCK_SIZE} * 4096)));
  }
}

template <int BLOCK_SIZE>
__global__ void mark_last(std::int64_t* __restrict__ seen, std::int64_t n) {
  if (global_index() == n - 1) *seen = global_index();
}

template <int BLOCK_SIZE, int VARIANT>
__global__ void touch_last_byte(int* out, unsigned bytes) {
  __shared__ volatile int own[BLOCK_SIZE];
  volatile char* given = dynamic_shared<char>();
  own[threadIdx.x] = 1;
  if (threadIdx.x == 0) given[bytes - 1] = 2;
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(out, own[BLOCK_SIZE - 1] + given[bytes - 1]);
}

template <int VARIANT>
auto toucher() {
  return make_kernel(block_sizes<64, 256>,
                     [](auto block) { return touch_last_byte<block, VARIANT>; });
}

/// A common mistake: the halving drops items unless the size is a power of two.
template <int BLOCK_SIZE>
__global__ void careless_count(int* total, int n) {
  __shared__ int tree[BLOCK_SIZE];
  tree[threadIdx.x] = global_index() < n ? 1 : 0;
  for (unsigned half = BLOCK_SIZE / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) tree[threadIdx.x] += tree[threadIdx.x + half];
  }
  if (threadIdx.x == 0) atomicAdd(total, tree[0]);
}

TEST_CASE("every plan visits every item once, with the driver's blocks per SM") {
  const owned_stream stream;
  for (const std::size_t n : {1U, 1023U, 1'000'003U}) {
    for (const auto& plan : visitor().plans(elements(n))) {
      const device_array<int> counts{n};
      plan.launch(cuda::stream_ref{stream}, counts.data(), n);
      CHECK(all_equal(counts, 1));
      CHECK(plan.blocks_per_sm() == driver_blocks_per_sm(plan));
    }
  }
  visitor().launch(elements(0), stream, nullptr, 0);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
}

TEST_CASE("more than 2^32 items are covered") {
  constexpr std::int64_t n = (std::int64_t{1} << 34) + 5;
  const device_array<unsigned long long> count{1};
  make_kernel(block_sizes<128, 256>, [](auto block) {
    return candidate(count_items<block>, per_thread(4096));
  }).launch(elements(n), nullptr, count.data(), n);
  CHECK(count.read()[0] == n);
}

TEST_CASE("more than 2^32 threads get their own index" * doctest::test_suite("long")) {
  constexpr std::int64_t n = (std::int64_t{1} << 32) + 5;
  const device_array<std::int64_t> seen{1};
  make_kernel(block_sizes<1, 1024>, [](auto block) {
    return mark_last<block>;
  }).launch(elements(n), nullptr, seen.data(), n);
  CHECK(seen.read()[0] == n - 1);
}

TEST_CASE("the last legal shared byte launches, and one more is refused") {
  const int most = current_device().shared_bytes_per_block - 64 * 4;
  const device_array<int> out{1};
  toucher<0>().launch(elements(1).dynamic_shared(16), nullptr, out.data(), 16);
  toucher<0>().launch(elements(1).dynamic_shared(most), nullptr, out.data(), most);
  expect_refusal(
      [&] {
        toucher<0>().launch(elements(1).dynamic_shared(most + 1), nullptr, out.data(), most + 1);
      },
      cudaErrorInvalidConfiguration, {"touch_last_byte", "1 over the device's limit"});
  CHECK(out.read()[0] == 6);
  for (int bytes = 0; bytes <= most; bytes += 997) {
    const auto plan = toucher<0>().plan(elements(1).dynamic_shared(bytes), pinned(64));
    REQUIRE(plan.blocks_per_sm() == driver_blocks_per_sm(plan));
  }
}

TEST_CASE("many threads meet a cold kernel, with different dynamic sizes") {
  const device_array<int> out{1};
  std::atomic<int> failures{0};
  std::vector<std::thread> threads;
  threads.reserve(16);
  for (int t = 1; t <= 16; ++t) {
    threads.emplace_back([&, bytes = t * 4000] {
      for (int i = 0; i < 20; ++i) {
        if (toucher<1>().try_launch(elements(1).dynamic_shared(bytes), nullptr, out.data(),
                                    bytes) != cudaSuccess)
          ++failures;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(failures == 0);
  CHECK(out.read()[0] == 16 * 20 * 3);
}

TEST_CASE("first use works during a stream capture, on this thread and on a new one") {
  const owned_stream stream;
  const owned_stream other;
  const device_array<int> out{1};
  const work large = elements(1).dynamic_shared(60'000);
  cudaError_t on_new_thread = cudaErrorUnknown;
  const owned_graph graph = capture(stream, [&] {
    toucher<2>().launch(large, stream, out.data(), 60'000);
    std::thread{[&] {
      on_new_thread = toucher<3>().try_launch(large, other, out.data(), 60'000);
    }}.join();
  });
  CHECK(on_new_thread == cudaSuccess);
  CHECK(out.read()[0] == 3);
  run_graph(graph);
  CHECK(out.read()[0] == 6);
}

TEST_CASE("blockfit leaves no error behind, and on success keeps the caller's" *
          doctest::test_suite("provokes")) {
  const device_array<int> counts{10};
  cudaLaunchAttribute nonsense{};
  nonsense.id = cudaLaunchAttributeAccessPolicyWindow;
  nonsense.val.accessPolicyWindow = {counts.data(), SIZE_MAX, 9, cudaAccessPropertyPersisting,
                                     cudaAccessPropertyPersisting};
  CHECK(visitor().try_launch(elements(10).attribute(nonsense), nullptr, counts.data(), 10) !=
        cudaSuccess);
  CHECK(cudaPeekAtLastError() == cudaSuccess);

  const auto on_the_host = make_kernel(block_sizes<32>, [](auto) { return std::srand; });
  CHECK(on_the_host.try_launch(elements(1), nullptr, 1) != cudaSuccess);
  CHECK(cudaPeekAtLastError() == cudaSuccess);

  REQUIRE(cudaSetDevice(9999) == cudaErrorInvalidDevice);
  visitor<1>().launch(elements(10), nullptr, counts.data(), 10);
  visitor<1>().launch(elements(10).priority(0), nullptr, counts.data(), 10);
  CHECK(cudaGetLastError() == cudaErrorInvalidDevice);
  CHECK(all_equal(counts, 2));
}

TEST_CASE("compare_candidates finds the reduction that is wrong between powers of two") {
  const auto kernel = make_kernel(block_sizes<64, 96, 128, 384, 1024>,
                                  [](auto block) { return careless_count<block>; });
  const comparison found = compare_candidates(kernel, elements(5000), [](const auto& plan) {
    const device_array<int> total{1};
    plan.launch(nullptr, total.data(), 5000);
    return total.read();
  });
  REQUIRE(found.differing.size() == 2);
  CHECK((found.differing[0].block_size() == 96 && found.differing[1].block_size() == 384));
}

TEST_CASE("the current device's limits are the runtime's, and those that are listed for it") {
  const device_limits live = current_device();
  cudaDeviceProp runtime{};
  check(cudaGetDeviceProperties(&runtime, 0));
  const device_limits expected{runtime.name,
                               runtime.major * 10 + runtime.minor,
                               runtime.multiProcessorCount,
                               runtime.maxThreadsPerMultiProcessor,
                               runtime.maxBlocksPerMultiProcessor,
                               runtime.regsPerMultiprocessor,
                               static_cast<int>(runtime.sharedMemPerMultiprocessor),
                               static_cast<int>(runtime.sharedMemPerBlockOptin),
                               static_cast<int>(runtime.reservedSharedMemPerBlock)};
  CHECK(to_string(live) == to_string(expected));
  CHECK(to_string(parse_device(to_string(live))) == to_string(live));
  for (const known_gpu& gpu : known_gpus()) {
    if (gpu.limits.name == live.name) CHECK(to_string(gpu.limits) == to_string(live));
  }
}

/// Like the arrays of CHAI: a copy is what a kernel gets, so the copy points at the GPU's memory.
struct mirrored {
  explicit mirrored(int* memory) : on_gpu{memory} {}
  __host__ __device__ mirrored(const mirrored& other)
      : on_gpu{other.on_gpu}, active{other.on_gpu} {}
  mirrored& operator=(const mirrored&) = delete;
  // NOLINTNEXTLINE(modernize-use-equals-default): it must not be trivial
  __host__ __device__ ~mirrored() {}

  int* on_gpu;
  int* active = nullptr;
};

__global__ void count_through(mirrored array) {
  if (threadIdx.x == 0 && array.active != nullptr) ++*array.active;
}

TEST_CASE("an argument's copy constructor runs, in a launch and for a node") {
  const device_array<int> count{1};
  const mirrored array{count.data()};
  const auto kernel = make_kernel(block_sizes<32>, [](auto) { return count_through; });
  count_through<<<1, 32>>>(array);
  kernel.launch(elements(1), nullptr, array);
  const owned_graph graph = empty_graph();
  add_kernel_node(graph.get(), {}, kernel.plan(elements(1)), array);
  run_graph(graph);
  CHECK(count.read()[0] == 3);
}
