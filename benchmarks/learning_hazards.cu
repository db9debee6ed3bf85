// Learning where it is hardest: many keys, a busy neighbour, and streams that are destroyed in
// flight.

#include <blockfit/tune.hpp>
#include <cstdio>

#include "suite/gpu.hpp"
#include "suite/timing.hpp"

namespace bench {

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) add_one(unsigned* data, std::int64_t n) {
  if (blockfit::global_index() < n) data[blockfit::global_index()] += 1;
}

/// 128 threads are the fastest, by a tenth.
template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) wait(long long cycles) {
  cycles = cycles * (BLOCK_SIZE == 128 ? 9 : BLOCK_SIZE % 992 == 32 ? 20 : 10) / 10;
  for (const long long began = clock64(); clock64() - began < cycles;) continue;
}

namespace {

constexpr auto sizes = blockfit::block_sizes<32, 64, 128, 256, 512, 1024>;
constexpr auto adder = blockfit::make_kernel(sizes, [](auto block) { return add_one<block>; });
constexpr auto waiter = blockfit::make_kernel(sizes, [](auto block) { return wait<block>; });
constexpr std::int64_t items = 1 << 23;
constexpr int tuner_count = 20;

/// The host never waits.
void many_keys(unsigned* data, std::int64_t n, int keys, int in_a_row) {
  constexpr int launches = 20'000;
  const timed_stream stream;
  const auto ns_with = [&](auto launcher_for) {
    return stream.time_ns([&] {
      for (int i = 0; i < launches; ++i)
        launcher_for(i / in_a_row % keys).launch(blockfit::elements(n), stream.get(), data, n);
    });
  };
  const blockfit::tuner tuner{adder};
  const double plain_ns = ns_with([](int) { return adder; });
  const double first_ns = ns_with([&](int key) { return tuner.with_key(key); });
  const double second_ns = ns_with([&](int key) { return tuner.with_key(key); });
  std::printf(
      "%4d keys, %4.1f us a launch: over no tuner, the first 20,000 take %.3fx and the next "
      "%.3fx\n",
      keys, plain_ns / launches / 1000, first_ns / plain_ns, second_ns / plain_ns);
}

/// Each tuner starts from the right choice, and another stream is busy about half of the time.
void busy_neighbour(unsigned* data) {
  const timed_stream stream;
  const timed_stream neighbour;
  const blockfit::work work = blockfit::elements(items);
  const auto run = [&](const auto& plan) { plan.launch(stream.get(), data, items); };
  const auto alone_ns = [&](const auto& plan) {
    return stream.time_ns([&] {
      for (int i = 0; i < 50; ++i) run(plan);
    });
  };
  const auto best = blockfit::tuner{adder}.tune(work, stream.get(), run);
  std::mt19937 random{1};
  double worst = 1;
  for (int round = 0; round < tuner_count; ++round) {
    const blockfit::tuner tuner{adder};
    for (int i = 0; i < 300; ++i) {
      if (random() % 4 == 0)
        adder.launch(blockfit::elements(4 * items), neighbour.get(), data + items, 4 * items);
      tuner.launch(work.prefer(best.block_size()), stream.get(), data, items);
      if (i % 4 == 3) stream.wait();
    }
    neighbour.wait();
    const auto learnt = tuner.best(work.prefer(best.block_size()));
    if (learnt != best) worst = std::min(worst, alone_ns(best) / alone_ns(learnt));
  }
  std::printf("Beside a busy stream, the worst of %d tuners scores %.2f\n", tuner_count, worst);
}

void short_lived_streams() {
  const blockfit::work work = blockfit::rows(1, 1024);
  int right = 0;
  for (int round = 0; round < tuner_count; ++round) {
    const blockfit::tuner tuner{waiter};
    for (int i = 0; i < 200; ++i) {
      cudaStream_t stream = nullptr;
      check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
      tuner.launch(work, stream, 500'000);
      check(cudaStreamDestroy(stream));
      if (i % 4 == 3) check(cudaDeviceSynchronize());
    }
    right += tuner.best(work).block_size() == 128 ? 1 : 0;
  }
  std::printf("With a new stream for each launch, %d of %d tuners find the best\n", right,
              tuner_count);
}

}  // namespace
}  // namespace bench

int main() {
  using namespace bench;
  return run_on_gpu([] {
    const example::device_array<unsigned> data{5 * items};
    adder.launch(blockfit::elements(9), nullptr, data.data(), 9);
    const double first_ns = wall_ns(
        [&] { blockfit::tuner{adder}.launch(blockfit::elements(9), nullptr, data.data(), 9); });
    std::printf("A process's first learning launch takes %.2f ms\n", first_ns / 1e6);
    short_lived_streams();  // while the driver has made few queues, and new streams share them

    for (const std::int64_t n : {items, items / 64}) {
      many_keys(data.data(), n, 64, 4);
      many_keys(data.data(), n, 1100, 1);
    }
    busy_neighbour(data.data());
  });
}
