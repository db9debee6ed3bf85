#include "fake_gpu.hpp"

#include <blockfit/detail/dispatch/kernel_state.hpp>
#include <chrono>

namespace test {
namespace {

fake_gpus* active = nullptr;

/// The candidate that each function was last declared as.
std::map<const void*, const fake_gpus::spec*> declared;
std::mutex declaring;

const fake_gpus::spec& declared_as(const void* function) {
  static const fake_gpus::spec unknown;
  const std::lock_guard lock{declaring};
  return declared.count(function) != 0 ? *declared.at(function) : unknown;
}

std::vector<blockfit::device_limits> limits_of(std::initializer_list<const char*> ids) {
  std::vector<blockfit::device_limits> all;
  for (const char* id : ids) all.push_back(blockfit::known_device(id));
  return all;
}

}  // namespace

fake_gpus::fake_gpus(std::initializer_list<const char*> ids)
    : machine{limits_of(ids)},
      resources{[](const spec& candidate) {
        return blockfit::kernel_resources{32,
                                          4 * static_cast<std::size_t>(candidate.threads.volume())};
      }},
      duration_ns{[](const launch_record&) { return 1000.0; }} {
  active = this;
}

fake_gpus::~fake_gpus() { active = nullptr; }

stand_in::function_traits fake_gpus::traits_of(const void* function) {
  const spec& candidate = declared_as(function);
  return {resources(candidate), "_Z11from_driverPf", cluster_bound ? cluster_bound(candidate) : 0,
          has_block_size, ptx_version};
}

std::function<double()> fake_gpus::submit(const stand_in::launch& started, void** arguments) {
  if (inspect_arguments) inspect_arguments(arguments);
  launches.push_back({started, declared_as(started.function).index});
  return [ns = duration_ns(launches.back())] { return ns; };
}

void introduce(const blockfit::detail::kernel_state* kernel) {
  const std::lock_guard lock{declaring};
  for (const fake_gpus::spec& each : kernel->table->candidates()) declared[each.function] = &each;
}

scale_kernel usual_kernel() {
  return fake_kernel(blockfit::block_sizes<32, 64, 96, 128, 256, 512, 1024>,
                     [](auto block) { return scale<block>; });
}

cudaStream_t some_stream() { return cudaStreamPerThread; }  // NOLINT(performance-no-int-to-ptr)

}  // namespace test

// The linker sends `std::chrono::steady_clock::now()` here.
using time_point = std::chrono::steady_clock::time_point;
time_point real_now() asm("__real__ZNSt6chrono3_V212steady_clock3nowEv");
time_point fake_now() asm("__wrap__ZNSt6chrono3_V212steady_clock3nowEv");
time_point fake_now() {
  if (test::active == nullptr) return real_now();
  return time_point{
      std::chrono::nanoseconds{static_cast<std::int64_t>(test::active->elapsed_ns())}};
}
