#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <deque>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "machine.hpp"

// CUDA's handles point to these.
struct CUctx_st {  // NOLINT(readability-identifier-naming)
  unsigned long long id;
  int ordinal;
  CUctx_st* base = nullptr;  ///< of a green context: the primary one, whose functions it shares
  int sm_count = 0;
  bool is_destroyed = false;

  CUctx_st* owner() { return base != nullptr ? base : this; }
};

struct CUgraphNode_st {  // NOLINT(readability-identifier-naming)
  CUgraph graph;
  CUgraphNodeType type;
  std::vector<CUgraphNode> dependencies;
  std::function<double()> run;
  CUDA_KERNEL_NODE_PARAMS kernel{};  ///< without arguments, whose sizes are unknown here
  CUevent event = nullptr;
};

struct CUgraph_st {  // NOLINT(readability-identifier-naming)
  std::vector<CUgraphNode> nodes;
  bool is_destroyed = false;
};

struct CUgraphExec_st {  // NOLINT(readability-identifier-naming)
  std::vector<CUgraphNode> order;
  std::map<CUgraphNode, CUgraphNode_st> copies;
  bool is_destroyed = false;
};

struct CUstream_st {  // NOLINT(readability-identifier-naming)
  struct capture_state {
    cudaStreamCaptureMode mode;
    std::thread::id thread;
    CUgraph graph;
    std::vector<CUgraphNode> last{};  ///< what the next node depends on
    bool is_invalidated = false;
  };

  CUcontext context;
  bool is_blocking;
  std::optional<capture_state> capture{};
};

struct CUevent_st {  // NOLINT(readability-identifier-naming)
  CUcontext context;
  double at_ns = 0;
  bool is_recorded = false;
  bool is_captured = false;
  bool has_passed = true;
};

struct CUfunc_st {  // NOLINT(readability-identifier-naming)
  CUcontext context;
  const void* function;
  stand_in::function_traits traits;
  std::size_t most_dynamic_bytes;
  bool allows_large_clusters = false;
};

namespace stand_in {

struct state {
  static machine& current();
  static state& of(machine& owner) { return *owner.state_; }

  std::recursive_mutex mutex;
  unsigned long long generation = 0;
  std::deque<CUctx_st> contexts;
  std::vector<CUcontext> primaries;
  std::deque<CUstream_st> streams;
  std::map<std::pair<CUcontext, std::thread::id>, CUstream> per_thread_streams;
  std::deque<CUevent_st> events;
  std::map<std::pair<CUcontext, const void*>, CUfunc_st> functions;
  std::deque<CUgraph_st> graphs;
  std::deque<CUgraphNode_st> nodes;
  std::deque<CUgraphExec_st> instantiations;
  double clock_ns = 0;
};

inline machine& host() { return state::current(); }
inline state& all() { return state::of(host()); }

struct thread_state {
  unsigned long long generation = 0;  ///< of the machine that the rest is about
  std::vector<CUcontext> stack;
  cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
  cudaError_t last_error = cudaSuccess;
};

thread_state& this_thread();
/// The machine's lock, for as long as it lives.
struct in_call {
  in_call();
  in_call(const in_call&) = delete;
  in_call& operator=(const in_call&) = delete;
  ~in_call();
};

/// Runs `body` under the lock. An operation with a name is counted, and can be made to fail.
template <class Body>
cudaError_t call(const char* name, Body body) {
  const in_call guard;
  if (name != nullptr) {
    ++host().calls[name];
    const auto fault = host().faults.find(name);
    if (fault != host().faults.end()) return fault->second;
  }
  if constexpr (std::is_void_v<decltype(body())>) {
    body();
    return cudaSuccess;
  } else {
    return body();
  }
}

template <class Body>
CUresult driver_call(const char* name, Body body) {
  return static_cast<CUresult>(call(name, body));
}

/// Makes the thread's primary context current if none is.
CUcontext runtime_context();

/// Unlike the driver, the runtime needs no context, and remembers a failure.
template <class Body>
cudaError_t runtime_call(const char* name, Body body) {
  runtime_context();
  const cudaError_t status = call(name, body);
  if (status != cudaSuccess) this_thread().last_error = status;
  return status;
}

/// Null if none is.
CUcontext current_context();
CUcontext new_context(int ordinal, int sm_count = 0);
const blockfit::device_limits& device_of(CUcontext context);
int sm_count_of(CUcontext context);

bool is_legacy(cudaStream_t stream);
CUcontext context_of(cudaStream_t stream);
/// Runs it now, or adds it to the stream's capture. `make_run` is called only if the stream is
/// usable.
cudaError_t enqueue(cudaStream_t stream, const std::function<std::function<double()>()>& make_run,
                    const CUDA_KERNEL_NODE_PARAMS& kernel = {});
/// What a record of the event does when its turn comes.
void stamp(CUevent event);
inline int threads_of(const CUDA_KERNEL_NODE_PARAMS& kernel) {
  return static_cast<int>(kernel.blockDimX * kernel.blockDimY * kernel.blockDimZ);
}
CUgraphNode add_node(CUgraphNode_st node);
/// Gives a kernel node other parameters, if CUDA would launch them.
cudaError_t set_kernel(CUgraphNode_st& node, const CUDA_KERNEL_NODE_PARAMS& kernel);
/// For a call that may wait for the GPU: it ends the captures that forbid one.
cudaError_t check_unsafe_call();

/// The registered kernel's name and machine code.
function_traits registered_traits(const void* function);

/// Driver functions by their name, then by the CUDA version that brought them.
using entry_points = std::map<std::string, std::map<unsigned, void*>>;

template <class Pointer>
void add_entry(entry_points& entries, const char* name, unsigned version, Pointer function) {
  entries[name][version] = reinterpret_cast<void*>(function);
}

/// The function must have the type that CUDA's headers give this version.
#define STAND_IN_ENTRY(name, version, ...) \
  add_entry<PFN_##name##_v##version>(entries, #name, version, __VA_ARGS__)

void add_context_entries(entry_points& entries);
void add_stream_entries(entry_points& entries);
void add_function_entries(entry_points& entries);
void add_graph_entries(entry_points& entries);

}  // namespace stand_in
