#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <blockfit/blockfit.hpp>
#include <blockfit/devices.hpp>
#include <blockfit/family.hpp>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "../stand_in/machine.hpp"

namespace test {

/// Stands for a kernel: the table needs only distinct addresses and a signature.
template <int BLOCK_SIZE, int VARIANT = 0>
void scale(float* data, int n) {
  if (data != nullptr) *data = static_cast<float>(n + BLOCK_SIZE * 4096 + VARIANT);
}

struct launch_record : stand_in::launch {
  std::size_t index;  ///< of the candidate
};

/// Known GPUs on the stand-in runtime, for as long as this object lives. They run the kernels of
/// `fake_kernel` and `fake_family`, which have no machine code. Meanwhile the host's steady clock
/// is the time that launches have taken.
class fake_gpus : public stand_in::machine {
 public:
  using spec = blockfit::detail::candidate_spec;

  explicit fake_gpus(std::initializer_list<const char*> ids = {"h100-sxm"});
  fake_gpus(const fake_gpus&) = delete;
  fake_gpus& operator=(const fake_gpus&) = delete;
  ~fake_gpus() override;

  stand_in::function_traits traits_of(const void* function) override;
  std::function<double()> submit(const stand_in::launch& started, void** arguments) override;

  /// By default 32 registers, and 4 static bytes per thread.
  std::function<blockfit::kernel_resources(const spec&)> resources;
  /// The most blocks that a candidate's launch bounds allow in a cluster.
  std::function<int(const spec&)> cluster_bound;
  bool has_block_size = false;
  int ptx_version = 90;
  std::function<double(const launch_record&)> duration_ns;
  std::function<void(void**)> inspect_arguments;

  std::vector<launch_record> launches;  ///< captured ones too
};

template <class Kernel>
const blockfit::detail::kernel_state* state_of(const Kernel& kernel) {
  return blockfit::detail::access::kernel_of(kernel);
}

/// Tells the fake GPUs which candidate each of the kernel's functions is.
void introduce(const blockfit::detail::kernel_state* kernel);

template <class... Parts>
auto fake_kernel(Parts... parts) {
  const auto kernel = blockfit::make_kernel(parts...);
  introduce(state_of(kernel));
  return kernel;
}

template <class Members>
blockfit::family<Members> fake_family(const blockfit::family<Members>& members) {
  members.for_each([](const auto&... parts) {
    blockfit::detail::with_last_first(
        [](const auto& member, auto...) { introduce(state_of(member)); }, parts...);
  });
  return members;
}

using scale_kernel = blockfit::kernel_handle<float*, int>;

/// `scale` at 32, 64, 96, 128, 256, 512 and 1024 threads.
scale_kernel usual_kernel();

/// One that every context has, and that can be captured.
cudaStream_t some_stream();

}  // namespace test
