// The machine in use, its memory, and the runtime's calls that concern no context.
#include <atomic>
#include <blockfit/detail/support/names.hpp>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "state.hpp"

namespace stand_in {
namespace {

machine* newest = nullptr;
thread_local int call_depth = 0;

const char* variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

machine::machine(std::vector<blockfit::device_limits> gpus)
    : devices{std::move(gpus)}, state_{std::make_unique<state>()}, previous_{newest} {
  static unsigned long long generations = 0;
  newest = this;
  state_->generation = ++generations;
  for (std::size_t ordinal = 0; ordinal < devices.size(); ++ordinal)
    state_->primaries.push_back(new_context(static_cast<int>(ordinal)));
}

machine::machine() : machine{{{"Stand-in H100", 90, 132, 2048, 32, 65536, 233472, 232448, 1024}}} {}

machine::~machine() { newest = previous_; }

function_traits machine::traits_of(const void* function) { return registered_traits(function); }

std::function<double()> machine::submit(const launch& started, void**) {
  const std::string signature =
      blockfit::detail::signature_of(registered_traits(started.function).symbol.c_str());
  return [signature, started] {
    const char* fast = variable("STAND_IN_FAST");
    std::ofstream{variable("STAND_IN_LOG"), std::ios::app}
        << signature << '\t' << blockfit::extent{started.grid}.volume() << '\t' << started.threads
        << '\n';
    return *fast != '\0' && signature.find(fast) != std::string::npos ? 5e4 : 1e5;
  };
}

double machine::elapsed_ns() {
  const in_call guard;
  return state_->clock_ns;
}

machine& state::current() {
  if (newest == nullptr) {
    static auto* const ordinary = new machine;  // it outlasts every static destructor
    return *ordinary;
  }
  return *newest;
}

thread_state& this_thread() {
  // Never destroyed, since CUDA can be called at exit, after a thread's own objects have ended.
  static auto* const kept = new std::deque<thread_state>;
  static std::mutex mutex;
  thread_local thread_state* mine = [] {
    const std::lock_guard lock{mutex};
    return &kept->emplace_back();
  }();
  if (mine->generation != all().generation) *mine = {all().generation, {}};
  return *mine;
}

in_call::in_call() {
  ++call_depth;
  all().mutex.lock();
}

in_call::~in_call() {
  all().mutex.unlock();
  --call_depth;
}

bool is_in_call() { return call_depth != 0; }

}  // namespace stand_in

using namespace stand_in;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): CUDA's are in another style
extern "C" {

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** found, unsigned version,
                                             unsigned long long, cudaDriverEntryPointQueryResult*) {
  return call(nullptr, [&] {
    static const entry_points* const entries = [] {
      auto* every = new entry_points;
      for (const auto add :
           {add_context_entries, add_stream_entries, add_function_entries, add_graph_entries})
        add(*every);
      return every;
    }();
    *found = nullptr;
    if (entries->count(name) == 0) return;
    for (const auto& [since, function] : entries->at(name)) {
      if (since <= version) *found = function;
    }
  });
}

cudaError_t cudaPeekAtLastError() { return this_thread().last_error; }
cudaError_t cudaGetLastError() { return std::exchange(this_thread().last_error, cudaSuccess); }
const char* cudaGetErrorName(cudaError_t status) {
  return status == cudaSuccess ? "cudaSuccess" : "cudaErrorFake";
}
const char* cudaGetErrorString(cudaError_t status) {
  return status == cudaSuccess ? "no error" : "a fake fault";
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  return runtime_call("allocate", [&] {
    if (const cudaError_t status = check_unsafe_call()) return status;
    *memory = std::calloc(bytes + 1, 1);
    return *memory != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
  });
}

cudaError_t cudaFree(void* memory) {
  return runtime_call("free", [&] {
    const cudaError_t status = check_unsafe_call();
    if (status == cudaSuccess) std::free(memory);
    return status;
  });
}

cudaError_t cudaHostAlloc(void** memory, std::size_t bytes, unsigned) {
  return cudaMalloc(memory, bytes);
}
cudaError_t cudaFreeHost(void* memory) { return cudaFree(memory); }

cudaError_t cudaMemsetAsync(void* memory, int byte, std::size_t bytes, cudaStream_t stream) {
  return runtime_call("fill", [&] {
    return enqueue(stream, [&] { return [=] { return std::memset(memory, byte, bytes), 0.0; }; });
  });
}

cudaError_t cudaMemset(void* memory, int byte, std::size_t bytes) {
  return cudaMemsetAsync(memory, byte, bytes, nullptr);
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind) {
  const cudaError_t status = cudaStreamSynchronize(nullptr);
  if (status == cudaSuccess) std::memcpy(to, from, bytes);
  return status;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
