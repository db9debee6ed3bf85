// The host's time for a launch, against raw <<<>>> launches interleaved in the same run.
#include <cudaTypedefs.h>

#include <atomic>
#include <blockfit/autotune.hpp>
#include <blockfit/detail/dispatch/kernel_state.hpp>
#include <blockfit/family.hpp>
#include <blockfit/tune.hpp>
#include <functional>
#include <numeric>
#include <random>
#include <thread>
#include <utility>
#include <vector>

#include "suite/gpu.hpp"
#include "suite/timing.hpp"

namespace bench {

/// Each FAMILY is another kernel, so that first use can be timed more than once.
template <int BLOCK_SIZE, int FAMILY = 0>
__global__ void __launch_bounds__(BLOCK_SIZE) touch(const float* in, float* out, std::int64_t n) {
  __shared__ float tile[BLOCK_SIZE];
  const std::int64_t i = blockfit::global_index();
  tile[threadIdx.x] = i < n ? in[i] : FAMILY;
  __syncthreads();
  if (i < n) out[i] = tile[threadIdx.x ^ 1];
}

namespace {

template <int FAMILY>
auto declare() {
  return blockfit::make_kernel(
      blockfit::block_sizes<32, 64, 96, 128, 192, 256, 384, 512, 768, 1024>,
      [](auto block) { return touch<block, FAMILY>; });
}

constexpr auto members = blockfit::make_family(
    blockfit::types<float, int>, blockfit::cases<false, true>,
    blockfit::up_to<64, 128, 256, 100'000>,
    blockfit::block_sizes<32, 64, 96, 128, 192, 256, 384, 512, 768, 1024>,
    blockfit::values<0>.named("variant"),
    [](auto, auto, auto, auto block, auto variant) { return touch<block, variant>; });

using kernel_type = blockfit::kernel_handle<const float*, float*, std::int64_t>;

constexpr int batch = 200;
constexpr std::int64_t same_size = 20'000;

constexpr std::int64_t scattered(std::int64_t n) { return n * 7919 % same_size + 1; }

struct contender {
  const char* name;
  std::function<void(std::int64_t)> launch_batch;  ///< takes the first of its sizes
  std::vector<double> ns{};
};

template <class Launch>
contender contend(const char* name, Launch launch) {
  return {name, [launch](std::int64_t first) {
            for (std::int64_t n = first; n < first + batch; ++n) launch(n);
          }};
}

/// The first contender is the baseline. Each round runs all of them, in a new order.
void compare(std::vector<contender> all,
             const std::function<double(contender&, std::int64_t)>& time) {
  constexpr int rounds = 301;
  std::vector<std::size_t> order(all.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random{1};
  for (int round = 0; round < rounds; ++round) {
    std::shuffle(order.begin(), order.end(), random);
    for (const std::size_t i : order)
      all[i].ns.push_back(time(all[i], same_size + round % 20 * batch) / batch);
  }
  for (const contender& each : all) {
    std::vector<double> ratios;
    ratios.reserve(rounds);
    for (std::size_t round = 0; round < rounds; ++round)
      ratios.push_back(each.ns[round] / all[0].ns[round]);
    std::printf("  %-52s %7.0f ns  %.3fx\n", each.name, median(each.ns), median(ratios));
  }
}

void launch_raw(cudaStream_t stream, float* data, std::int64_t n) {
  touch<256>
      <<<static_cast<unsigned>((n + 255) / 256), 256, 0, stream>>>(data, data + 2 * same_size, n);
}

void time_one_thread(const kernel_type& kernel, float* in) {
  using blockfit::elements;
  const timed_stream owner;
  cudaStream_t stream = owner.get();
  float* out = in + 2 * same_size;
  const auto plan = kernel.plan(elements(same_size));
  const blockfit::tuner tuner{kernel};
  for (const std::int64_t n : {same_size, same_size * 3 / 2}) {
    tuner.tune(elements(n), stream, [&](const auto& trial) { trial.launch(stream, in, out, n); });
  }
  // Under BLOCKFIT_TUNE only this and the family learn, since `plan` holds the other kernel.
  const kernel_type unplanned = members.select(blockfit::type<int>, 0, same_size);
  const auto whole_warps = [](auto candidate) { return candidate.block_size() % 32 == 0; };

  // What blockfit calls in the end, so that the rest of its time is its own.
  void* entry = nullptr;
  cudaFunction_t function = nullptr;
  check(cudaGetDriverEntryPointByVersion("cuLaunchKernel", &entry, 12000, cudaEnableLegacyStream));
  check(cudaGetFuncBySymbol(&function, plan.function()));
  const auto launch_by_driver = [=, blocks = plan.grid().x,
                                 threads = plan.threads().x](std::int64_t n) {
    const float* source = in;
    float* target = out;
    n = same_size;
    void* arguments[] = {static_cast<void*>(&source), static_cast<void*>(&target), &n};
    check(static_cast<cudaError_t>(reinterpret_cast<PFN_cuLaunchKernel_v4000>(entry)(
        function, blocks, 1, 1, threads, 1, 1, 0, stream, arguments, nullptr)));
  };

  std::puts("One thread:");
  compare(
      {contend("<<<>>>", [=](std::int64_t) { launch_raw(stream, in, same_size); }),
       contend("<<<>>> again", [=](std::int64_t) { launch_raw(stream, in, same_size); }),
       contend("cuLaunchKernel", launch_by_driver),
       contend(
           "kernel.launch",
           [=](std::int64_t) { kernel.launch(elements(same_size), stream, in, out, same_size); }),
       contend("kernel.launch, grid_stride",
               [=](std::int64_t) {
                 kernel.launch(blockfit::grid_stride(same_size), stream, in, out, same_size);
               }),
       contend("kernel.launch, with prefer()",
               [=](std::int64_t) {
                 kernel.launch(elements(same_size).prefer(256), stream, in, out, same_size);
               }),
       contend("select(...).launch",
               [=](std::int64_t n) {
                 members.select(blockfit::type<float>, n % 2, n)
                     .launch(elements(same_size), stream, in, out, same_size);
               }),
       contend("kernel.launch, of a kernel that is never planned",
               [=](std::int64_t) {
                 unplanned.launch(elements(same_size), stream, in, out, same_size);
               }),
       contend("plan.launch", [=](std::int64_t) { plan.launch(stream, in, out, same_size); }),
       contend("kernel.launch, a new size every call",
               [=](std::int64_t n) { kernel.launch(elements(n), stream, in, out, n); }),
       contend("kernel.launch, a new row length every call",
               [=](std::int64_t n) { kernel.launch(blockfit::rows(79, n), stream, in, out, n); }),
       contend("kernel.launch, sizes in no order",
               [=](std::int64_t n) { kernel.launch(elements(scattered(n)), stream, in, out, n); }),
       contend("kernel.launch, row counts and lengths in no order",
               [=](std::int64_t n) {
                 kernel.launch(blockfit::rows(n % 127 + 1, scattered(n)), stream, in, out, n);
               }),
       contend("kernel.launch, batch_invariant, a new count",
               [=](std::int64_t n) {
                 kernel.launch(blockfit::rows(n % batch + 1, 1000).batch_invariant(), stream, in,
                               out, same_size);
               }),
       contend("kernel.launch, the same rows and a where()",
               [=](std::int64_t) {
                 kernel.launch(blockfit::rows(79, 1000).where(whole_warps, "whole warps"), stream,
                               in, out, same_size);
               }),
       contend("kernel.launch, a new size and a where()",
               [=](std::int64_t n) {
                 kernel.launch(elements(n).where(whole_warps, "whole warps"), stream, in, out, n);
               }),
       contend(
           "tuner.launch, settled",
           [=](std::int64_t) { tuner.launch(elements(same_size), stream, in, out, same_size); }),
       contend("tuner.launch, settled, a new size every call",
               [=](std::int64_t n) { tuner.launch(elements(n), stream, in, out, n); }),
       contend("cudaOccupancyMaxPotentialBlockSize, then <<<>>>",
               [=](std::int64_t n) {
                 int grid = 0;
                 int threads = 0;
                 check(cudaOccupancyMaxPotentialBlockSize(&grid, &threads, touch<1024>));
                 launch_raw(stream, in, n);
               })},
      [&](contender& each, std::int64_t first) {
        owner.wait();
        return wall_ns([&] { each.launch_batch(first); });
      });
}

void time_eight_threads(const kernel_type& kernel, float* in) {
  constexpr int thread_count = 8;
  static thread_local cudaStream_t stream = nullptr;
  const timed_stream streams[thread_count];
  const auto in_threads = [&](contender& each, std::int64_t first) {
    std::atomic<int> ready{0};
    double ns[thread_count] = {};
    std::vector<std::thread> threads;
    threads.reserve(thread_count);
    for (int t = 0; t < thread_count; ++t) {
      threads.emplace_back([&, t] {
        stream = streams[t].get();
        streams[t].wait();
        for (++ready; ready < thread_count;) std::this_thread::yield();
        ns[t] = wall_ns([&] { each.launch_batch(first); });
      });
    }
    for (std::thread& thread : threads) thread.join();
    return *std::max_element(std::begin(ns), std::end(ns));
  };
  std::puts("Eight threads, a stream each:");
  compare({contend("<<<>>>", [=](std::int64_t) { launch_raw(stream, in, same_size); }),
           contend("kernel.launch",
                   [=](std::int64_t) {
                     kernel.launch(blockfit::elements(same_size), stream, in, in + 2 * same_size,
                                   same_size);
                   })},
          in_threads);
}

/// Every family is cold. Even ones go through blockfit, and odd ones are queried by hand.
template <int... FAMILY>
void time_first_use(std::integer_sequence<int, FAMILY...>) {
  const kernel_type families[] = {declare<FAMILY + 1>()...};
  for (const kernel_type& kernel : families)
    kernel.name();  // builds the tables, which both ways read
  std::vector<double> ns[2];
  for (std::size_t family = 0; family < std::size(families); ++family) {
    const kernel_type& kernel = families[family];
    ns[family % 2].push_back(wall_ns([&] {
      if (family % 2 == 0) return static_cast<void>(kernel.plan(blockfit::elements(same_size)));
      for (const auto& spec : blockfit::detail::access::kernel_of(kernel)->table->candidates()) {
        cudaFuncAttributes attributes{};
        int blocks = 0;
        check(cudaFuncGetAttributes(&attributes, spec.function));
        check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, spec.function, spec.block_size,
                                                            0));
      }
    }));
  }
  std::printf("First use of ten candidates: %.0f us, by hand %.0f us: %.3fx\n",
              median(ns[0]) / 1000, median(ns[1]) / 1000, median(ns[0]) / median(ns[1]));
}

}  // namespace
}  // namespace bench

int main() {
  using namespace bench;
  return run_on_gpu([] {
    float* data = nullptr;
    check(cudaMalloc(&data, 4 * same_size * sizeof(float)));
    check(cudaMemset(data, 0, 4 * same_size * sizeof(float)));
    const kernel_type kernel = declare<0>();
    time_one_thread(kernel, data);
    time_eight_threads(kernel, data);
    time_first_use(std::make_integer_sequence<int, 22>{});
    check(cudaFree(data));
  });
}
