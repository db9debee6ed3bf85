#pragma once

#include <atomic>
#include <blockfit/detail/backend/ptx_kernel.hpp>
#include <blockfit/detail/backend/timing.hpp>
#include <cstdint>

namespace blockfit::detail {

/// A one-thread kernel that holds a stream back, so that later work is fully queued before it
/// starts. A host function could do that, but stalls a busy stream for 60 µs, and waits for the
/// user's own.
class BLOCKFIT_PER_LIBRARY stream_holder {
 public:
  /// Loading can wait for the kernels of every stream, so it is done only where the program sets up
  /// or waits anyway. `context` is the current one.
  BLOCKFIT_COLD static void load(std::uint64_t context) {
    if (is_loaded(context) || cuda_timing::is_under_tool() || cuda_timing::launches_block()) return;
    cuda_timing::relaxed([&] {
      CUfunction function = nullptr;
      const cudaError_t status = kernel.load(function);
      if (status == cudaSuccess) loaded_in[next_place++ % most_contexts] = context + 1;
      return status;
    });
  }

  /// Holds the stream for about `ns`. If the kernel is not loaded, nothing happens, and the timing
  /// is only noisier. `priority` is that of the launch that follows, or null.
  static void hold(std::uint64_t context, cudaStream_t stream, double ns,
                   const cudaLaunchAttribute* priority = nullptr) {
    constexpr double most_cycles_per_ns = 2;
    if (!is_loaded(context)) return;
    auto cycles = static_cast<unsigned long long>(ns * most_cycles_per_ns);
    void* arguments[] = {&cycles};
    cudaLaunchAttribute copy = priority != nullptr ? *priority : cudaLaunchAttribute{};
    const CUlaunchConfig config{
        1, 1, 1, 1, 1, 1, 0, stream, detail::for_driver(&copy), priority != nullptr ? 1U : 0U};
    cuda_timing::relaxed([&] { return launch(&config, kernel.handle(), arguments, nullptr); });
  }

 private:
  BLOCKFIT_DRIVER_FUNCTION(launch, cuLaunchKernelEx, 11060);

  static bool is_loaded(std::uint64_t context) {
    for (const std::atomic<std::uint64_t>& each : loaded_in) {
      if (each.load(std::memory_order_relaxed) == context + 1) return true;
    }
    return false;
  }

  static inline ptx_kernel kernel{
      "blockfit_hold",
      ".version 7.0\n.target sm_50\n.address_size 64\n"
      ".visible .entry blockfit_hold(.param .u64 cycles) {\n"
      ".reg .u64 now, end;\n.reg .pred early;\n"
      "ld.param.u64 end, [cycles];\nmov.u64 now, %clock64;\nadd.u64 end, end, now;\n"
      "again:\nmov.u64 now, %clock64;\nsetp.lt.u64 early, now, end;\n"
      "@early bra again;\nret;\n}\n"};

  static constexpr unsigned most_contexts = 64;
  /// each context's id plus one
  static inline std::atomic<std::uint64_t> loaded_in[most_contexts];
  static inline std::atomic<unsigned> next_place{0};
};

}  // namespace blockfit::detail
