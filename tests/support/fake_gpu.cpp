#include "fake_gpu.hpp"

#include <algorithm>
#include <blockfit/detail/dispatch/kernel_state.hpp>

namespace test {
namespace {

using namespace blockfit::detail;

fake_gpus* active = nullptr;
thread_local int current_ordinal = 0;
thread_local std::vector<void*> entered;
std::uint64_t contexts_made = 0;

/// The candidate that each function was last declared as.
std::map<const void*, const candidate_spec*> declared;
std::mutex declaring;

const candidate_spec& declared_as(const void* function) {
  const std::lock_guard lock{declaring};
  return *declared.at(function);
}

}  // namespace

struct fake_calls {
  /// Counts the call, and runs it under the lock unless a fault is set for it.
  template <class Body>
  static cudaError_t call(const char* name, Body body) {
    const std::lock_guard lock{active->mutex_};
    ++active->calls[name];
    const auto fault = active->faults.find(name);
    if (fault != active->faults.end()) return fault->second;
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return cudaSuccess;
    } else {
      return body();
    }
  }

  static fake_gpus::context& context() {
    if (!entered.empty()) return *static_cast<fake_gpus::context*>(entered.back());
    return active->contexts_.at(static_cast<std::size_t>(current_ordinal));
  }
  static fake_gpus::context& context_of(cudaStream_t stream) {
    for (fake_gpus::context& each : active->contexts_) {
      if (static_cast<void*>(&each) == stream) return each;
    }
    return context();
  }
  static const blockfit::device_limits& device() {
    return active->devices.at(static_cast<std::size_t>(context().ordinal));
  }
  static int sm_count(const fake_gpus::context& of) {
    return of.sm_count != 0 ? of.sm_count : device().sm_count;
  }
  static fake_gpus::loaded_function& loaded(const void* function) {
    return active->loaded_.at({context().functions_id, function});
  }

  /// Written from the programming guide, apart from the calculator under test.
  static int resident_blocks(const blockfit::kernel_resources& used, int threads,
                             std::size_t dynamic_bytes) {
    const int warps = (threads + 31) / 32;
    const auto shared = static_cast<int>(used.static_shared_bytes + dynamic_bytes);
    if (shared > device().shared_bytes_per_block) return 0;
    const int unit = device().architecture < 80 ? 256 : 128;
    const int allocated = (shared + device().reserved_shared_bytes + unit - 1) / unit * unit;
    const int warps_by_registers =
        device().registers_per_sm / 4 / ((used.registers + 7) / 8 * 256) * 4;
    const int sm_bytes = active->preferred_shared_bytes != 0
                             ? std::max(active->preferred_shared_bytes, allocated)
                             : device().shared_bytes_per_sm;
    const int blocks = std::min({device().blocks_per_sm, device().threads_per_sm / 32 / warps,
                                 warps_by_registers / warps, sm_bytes / std::max(allocated, 1)});
    return active->adjust_blocks ? active->adjust_blocks(blocks) : blocks;
  }

  static cudaError_t current_context(std::uint64_t& id) {
    id = context().id;  // with no lock of the fake's to hide a race behind
    return active->faults.count("context") != 0 ? active->faults.at("context") : cudaSuccess;
  }

  static cudaError_t current_device(int& ordinal, blockfit::device_limits& limits) {
    return call("device", [&] {
      ordinal = context().ordinal;
      limits = device();
      limits.sm_count = sm_count(context());
    });
  }

  static cudaError_t load(const blockfit::device_limits&, const void* function,
                          loaded_function& result) {
    return call("load", [&] {
      result.resources = active->resources(declared_as(function));
      const fake_gpus::loaded_function fresh{context().functions_id, result.resources,
                                             declared_as(function).index};
      result.has_block_size = active->has_block_size;
      result.handle =
          &active->loaded_.try_emplace({context().functions_id, function}, fresh).first->second;
    });
  }

  static cudaError_t blocks_per_sm(void* handle, int threads, std::size_t dynamic_bytes,
                                   int& blocks) {
    return call("occupancy", [&] {
      blocks = resident_blocks(static_cast<fake_gpus::loaded_function*>(handle)->resources, threads,
                               dynamic_bytes);
    });
  }

  static cudaError_t resident_clusters(const void* function, dim3 threads,
                                       std::size_t dynamic_bytes, dim3 cluster, int& clusters) {
    return call("clusters", [&] {
      const auto size = static_cast<int>(blockfit::extent{cluster}.volume());
      const auto block = static_cast<int>(blockfit::extent{threads}.volume());
      loaded(function).large_clusters = loaded(function).large_clusters || size > 8;
      clusters = resident_blocks(loaded(function).resources, block, dynamic_bytes) *
                 (sm_count(context()) / size);
      if (active->cluster_bound && size > active->cluster_bound(declared_as(function)))
        clusters = cluster_refused;
    });
  }

  static cudaError_t launch(const launch_request& request) {
    return call("launch", [&] {
      const auto& function = *static_cast<const fake_gpus::loaded_function*>(request.handle);
      const auto threads = static_cast<int>(blockfit::extent{request.threads}.volume());
      const fake_gpus::context& owner = context_of(request.stream);
      if (function.functions_id != owner.functions_id) return cudaErrorInvalidResourceHandle;
      if (threads > function.resources.max_threads ||
          resident_blocks(function.resources, threads, request.dynamic_bytes) == 0) {
        return cudaErrorLaunchOutOfResources;
      }
      if (active->starves && active->starves(threads)) return cudaErrorMemoryAllocation;
      active->stack_bytes = std::max(active->stack_bytes, function.resources.local_bytes);
      work_shape options;
      std::for_each_n(request.attributes, request.attribute_count,
                      [&](const auto& each) { note_attribute(options, each); });
      if (options.cluster.volume() > 8 && !function.large_clusters)
        return cudaErrorInvalidClusterSize;
      const int resident =
          resident_blocks(function.resources, threads, request.dynamic_bytes) * sm_count(owner);
      if (options.cooperative != 0 && blockfit::extent{request.grid}.volume() > resident) {
        ++active->calls["hang"];
        return cudaErrorCooperativeLaunchTooLarge;
      }
      if (active->inspect_arguments) active->inspect_arguments(request.arguments);
      active->launches.push_back(
          {current_ordinal,
           request.grid,
           threads,
           request.dynamic_bytes,
           request.stream,
           {request.attributes, request.attributes + request.attribute_count},
           function.index});
      active->clock_ns_ += active->duration_ns(active->launches.back());
      return cudaSuccess;
    });
  }

  static fake_gpus::event& event_of(cudaEvent_t handle) {
    return *reinterpret_cast<fake_gpus::event*>(handle);
  }

  static cudaError_t create_event(cudaEvent_t& handle) {
    return call("create_event",
                [&] { handle = reinterpret_cast<cudaEvent_t>(&active->events_.emplace_back()); });
  }

  static cudaError_t record(cudaEvent_t handle, cudaStream_t) {
    return call("record",
                [&] { event_of(handle) = {active->clock_ns_, active->finishes_at_once}; });
  }

  static cudaError_t elapsed_ns(cudaEvent_t start, cudaEvent_t stop, double& ns) {
    return call("elapsed", [&] {
      ns = event_of(stop).at_ns - event_of(start).at_ns;
      return event_of(stop).passed ? cudaSuccess : cudaErrorNotReady;
    });
  }
};

fake_gpus::fake_gpus(std::initializer_list<const char*> ids)
    : resources{[](const spec& candidate) {
        return blockfit::kernel_resources{32,
                                          4 * static_cast<std::size_t>(candidate.threads.volume())};
      }},
      duration_ns{[](const launch_record&) { return 1000.0; }} {
  for (const char* id : ids) {
    devices.push_back(blockfit::known_device(id));
    ++contexts_made;
    contexts_.push_back({contexts_made, contexts_made, static_cast<int>(contexts_.size()), 0});
  }
  active = this;
  current_ordinal = 0;
}

fake_gpus::~fake_gpus() { active = nullptr; }

void fake_gpus::set_device(int ordinal) { current_ordinal = ordinal; }

void fake_gpus::recreate_context(int ordinal) {
  ++contexts_made;
  contexts_.at(static_cast<std::size_t>(ordinal)) = {contexts_made, contexts_made, ordinal, 0};
}

cudaStream_t fake_gpus::stream_of_new_context(int ordinal, int sm_count) {
  ++contexts_made;
  const std::uint64_t shared = contexts_.at(static_cast<std::size_t>(ordinal)).functions_id;
  contexts_.push_back({contexts_made, sm_count != 0 ? shared : contexts_made, ordinal, sm_count});
  return reinterpret_cast<cudaStream_t>(&contexts_.back());
}

double fake_gpus::elapsed_ns() {
  const std::lock_guard lock{mutex_};
  return clock_ns_;
}

void fake_gpus::finish() {
  const std::lock_guard lock{mutex_};
  for (event& each : events_) each.passed = true;
}

const runtime_api& fake_gpus::api() {
  static constexpr runtime_api functions{
      fake_calls::current_context,
      [](cudaStream_t stream, void*& context) {
        return context = &fake_calls::context_of(stream), cudaSuccess;
      },
      [](void* context) { return entered.push_back(context), cudaSuccess; },
      [] { entered.pop_back(); },
      fake_calls::current_device,
      fake_calls::load,
      [](void*) { return active->has_dynamic_storage; },
      fake_calls::blocks_per_sm,
      fake_calls::resident_clusters,
      fake_calls::launch,
      [](const void*) { return "_Z11from_driverPf"; },
      [](cudaError_t) { return "cudaErrorFake"; },
      [](cudaError_t) { return "a fake fault"; }};
  return functions;
}

const timing_api& fake_gpus::timing() {
  static constexpr timing_api functions{
      [](cudaStream_t, bool& is) {
        return fake_calls::call("is_capturing", [&] { is = active->capturing; });
      },
      fake_calls::create_event,
      fake_calls::record,
      fake_calls::elapsed_ns,
      [](cudaStream_t, double) { return fake_calls::call("hold", [] {}); },
      [] { return active->elapsed_ns(); },
      [] { return active->is_under_tool; },
      [](std::size_t& thread_bytes, std::size_t& free_bytes) {
        return fake_calls::call("read_stack", [&] {
          thread_bytes = active->stack_bytes, free_bytes = active->free_bytes;
        });
      },
      [](std::size_t thread_bytes) {
        return fake_calls::call("shrink_stack", [&] { active->stack_bytes = thread_bytes; });
      },
      [](cudaStream_t) { return fake_calls::call("synchronize", [] { active->finish(); }); },
      [](int, void*& scratch, std::size_t&) {
        return fake_calls::call("allocate", [&] { scratch = active; });
      },
      [](void*, std::size_t, cudaStream_t) { return fake_calls::call("evict", [] {}); },
      [](void*) { fake_calls::call("free", [] {}); }};
  return functions;
}

const kernel_state* declare_on(const runtime_api& runtime, const candidate_table* table) {
  const kernel_state* state = intern(table, runtime);
  const std::lock_guard lock{declaring};
  for (const candidate_spec& spec : state->table->candidates()) declared[spec.function] = &spec;
  return state;
}

const kernel_state* twin_on(const runtime_api& runtime, const kernel_state* kernel) {
  static auto* const twins = new std::vector<const kernel_state*>;  // states are never freed
  const std::lock_guard lock{declaring};
  for (const candidate_spec& spec : kernel->table->candidates()) declared[spec.function] = &spec;
  return twins->emplace_back(new kernel_state{kernel->table, &runtime, nullptr});
}

scale_kernel usual_kernel() {
  return fake_kernel(blockfit::block_sizes<32, 64, 96, 128, 256, 512, 1024>,
                     [](auto block) { return scale<block>; });
}

cudaStream_t some_stream() {
  static char place = 0;
  return reinterpret_cast<cudaStream_t>(&place);
}

}  // namespace test
