#pragma once

#include <atomic>
#include <blockfit/blockfit.hpp>
#include <blockfit/detail/backend/api.hpp>
#include <blockfit/detail/backend/timing.hpp>
#include <blockfit/devices.hpp>
#include <blockfit/family.hpp>
#include <blockfit/learning_options.hpp>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

namespace test {

/// Stands for a kernel: the table needs only distinct addresses and a signature.
template <int BLOCK_SIZE, int VARIANT = 0>
void scale(float* data, int n) {
  if (data != nullptr) *data = static_cast<float>(n + BLOCK_SIZE * 4096 + VARIANT);
}

struct launch_record {
  int device;
  dim3 grid;
  int threads;
  unsigned dynamic_bytes;
  cudaStream_t stream;
  std::vector<cudaLaunchAttribute> attributes;
  std::size_t index;  ///< of the candidate
};

/// GPUs behind the runtime seam, for as long as this object lives. Like a driver, it refuses a
/// launch with a stale handle or too much shared memory.
class fake_gpus {
 public:
  using spec = blockfit::detail::candidate_spec;

  explicit fake_gpus(std::initializer_list<const char*> ids = {"h100-sxm"});
  fake_gpus(const fake_gpus&) = delete;
  fake_gpus& operator=(const fake_gpus&) = delete;
  ~fake_gpus();

  static const blockfit::detail::runtime_api& api();
  static const blockfit::detail::timing_api& timing();

  /// For the calling thread.
  static void set_device(int ordinal);
  void recreate_context(int ordinal);

  /// A stream of a new context on that device. With `sm_count` it is a green one, which shares the
  /// first context's functions.
  cudaStream_t stream_of_new_context(int ordinal, int sm_count = 0);

  std::vector<blockfit::device_limits> devices;

  /// By default 32 registers, and 4 static bytes per thread.
  std::function<blockfit::kernel_resources(const spec&)> resources;
  /// Replaces the driver's blocks per SM, given the usual answer.
  std::function<int(int)> adjust_blocks;
  /// Of each SM, under a preference for cache; 0 without one.
  int preferred_shared_bytes = 0;
  /// The most blocks that a candidate's launch bounds allow in a cluster.
  std::function<int(const spec&)> cluster_bound;
  bool has_block_size = false;
  bool has_dynamic_storage = true;
  std::function<double(const launch_record&)> duration_ns;
  std::function<void(void**)> inspect_arguments;

  /// The call of this name fails with this status, until erased.
  std::map<std::string, cudaError_t> faults;
  /// Whether a launch of this many threads per block runs out of memory.
  std::function<bool(int)> starves;
  std::size_t stack_bytes = 1024;  ///< per thread; a launch raises it
  std::size_t free_bytes = std::size_t{4} << 30;
  bool is_under_tool = false;
  bool capturing = false;
  bool finishes_at_once = true;  ///< otherwise events pass only on `finish()`
  void finish();

  /// The time that all launches have taken, which is also the host's clock.
  double elapsed_ns();

  std::vector<launch_record> launches;
  std::map<std::string, int> calls;

 private:
  friend struct fake_calls;

  struct loaded_function {
    std::uint64_t functions_id;
    blockfit::kernel_resources resources;
    std::size_t index;
    bool large_clusters = false;
  };
  struct context {
    std::uint64_t id;
    std::uint64_t functions_id;
    int ordinal;
    int sm_count;
  };
  struct event {
    double at_ns = 0;
    bool passed = false;
  };

  std::deque<context> contexts_;  ///< each device's first, then those of streams
  std::map<std::pair<std::uint64_t, const void*>, loaded_function> loaded_;
  std::deque<event> events_;
  double clock_ns_ = 0;
  std::recursive_mutex mutex_;
};

const blockfit::detail::kernel_state* declare_on(const blockfit::detail::runtime_api& runtime,
                                                 const blockfit::detail::candidate_table* table);

/// `make_kernel`, on another runtime.
template <class... Parts>
auto kernel_on(const blockfit::detail::runtime_api& runtime, Parts... parts) {
  using namespace blockfit::detail;
  auto builder = builder_for(signature<>{}, parts...);
  const kernel_state* state = declare_on(runtime, builder.build());
  if ((axis_traits<Parts>::is_named || ...))
    state = label_kernel(state, labels_of(parts...), false);
  return handle_of(typename decltype(builder)::type::signature{}, {state});
}

template <class... Parts>
auto fake_kernel(Parts... parts) {
  return kernel_on(fake_gpus::api(), parts...);
}

/// A kernel with the same table and names, on that runtime.
const blockfit::detail::kernel_state* twin_on(const blockfit::detail::runtime_api& runtime,
                                              const blockfit::detail::kernel_state* kernel);

/// A family with the same members, on that runtime.
template <class Members>
blockfit::family<Members> fake_family(
    const blockfit::family<Members>& real,
    const blockfit::detail::runtime_api& runtime = fake_gpus::api()) {
  auto data = blockfit::detail::access::data(real);
  for (std::size_t member = 0; member < std::size(data.members); ++member) {
    if (const auto* state = data.reference(member).get())
      data.members[member] = {twin_on(runtime, state)};
  }
  return blockfit::detail::access::make<blockfit::family<Members>>(data);
}

template <template <class...> class Tuner, class Members>
Tuner<blockfit::family<Members>> fake(const blockfit::family<Members>& members) {
  return blockfit::detail::access::make<Tuner<blockfit::family<Members>>>(
      members, &fake_gpus::timing(), blockfit::learning_options{});
}

/// `tuner{kernel}`, timed by the fake GPUs. Its user includes <blockfit/tune.hpp>.
template <template <class...> class Tuner, class... Parameters>
Tuner<Parameters...> fake(const blockfit::kernel_handle<Parameters...>& kernel,
                          const blockfit::learning_options& options = {}) {
  return blockfit::detail::access::make<Tuner<Parameters...>>(kernel, &fake_gpus::timing(),
                                                              options);
}

template <class Kernel>
const blockfit::detail::kernel_state* state_of(const Kernel& kernel) {
  return blockfit::detail::access::kernel_of(kernel);
}

using scale_kernel = blockfit::kernel_handle<float*, int>;

/// `scale` at 32, 64, 96, 128, 256, 512 and 1024 threads.
scale_kernel usual_kernel();

/// Streams are only ever compared.
cudaStream_t some_stream();

}  // namespace test
