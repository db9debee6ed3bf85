#pragma once

#include <atomic>
#include <blockfit/model/compiler.hpp>
#include <blockfit/model/error.hpp>
#include <blockfit/model/names.hpp>
#include <blockfit/model/table.hpp>
#include <blockfit/runtime/api.hpp>
#include <cstdint>
#include <string>

namespace blockfit::detail {

struct snapshot;

/// All that a declared kernel owns. It is never freed, so that kernels and plans are plain
/// pointers which stay good in static destructors and in threads that outlive `main`.
struct kernel_state {
  const candidate_table* table;
  const runtime_api* cuda;
  const kernel_state* next;
  mutable std::atomic<const snapshot*> snapshots{nullptr};  ///< one for each context, newest first
};

/// Takes ownership of `table`. An equal table gives the same state again, so declaring a kernel
/// inside a function neither leaks nor asks the driver twice.
BLOCKFIT_PER_LIBRARY BLOCKFIT_COLD inline const kernel_state* intern(const candidate_table* table,
                                                                     const runtime_api& cuda) {
  constexpr std::size_t bucket_count = 61;
  static std::atomic<const kernel_state*> buckets[bucket_count];
  auto& bucket = buckets[reinterpret_cast<std::uintptr_t>(table->first().function) % bucket_count];

  auto* fresh = new kernel_state{table, &cuda, bucket.load(std::memory_order_acquire)};
  do {
    for (const kernel_state* known = fresh->next; known != nullptr; known = known->next) {
      if (known->cuda != &cuda || !known->table->same_as(*table)) continue;
      delete fresh;
      delete table;
      return known;
    }
  } while (!bucket.compare_exchange_strong(fresh->next, fresh));
  return fresh;
}

/// "smooth<256>(float*, long)"; empty where neither the table nor a driver can tell.
BLOCKFIT_COLD inline std::string signature_of(const kernel_state& kernel,
                                              const candidate_spec& spec) {
  const char* symbol = spec.type_name;
  if (symbol == nullptr) symbol = kernel.cuda->symbol_of(spec.function);
  return signature_of(symbol != nullptr ? symbol : "");
}

BLOCKFIT_COLD inline std::string name_of(const kernel_state* kernel) {
  std::string name;
  if (kernel != nullptr) name = template_name(signature_of(*kernel, kernel->table->first()));
  if (name.empty()) name += "(unnamed)";
  return name;
}

/// The cause and the way out, for a failure that CUDA reported.
constexpr const char* advice_for(cudaError_t status) {
  switch (status) {
    case cudaErrorInsufficientDriver:
    case cudaErrorStubLibrary:
    case cudaErrorSystemDriverMismatch:
      return "there is no NVIDIA driver, or none that suits this CUDA runtime. Install one, or "
             "plan without a GPU through <blockfit/offline.hpp>";
    case cudaErrorNoDevice:
      return "there is no CUDA device. Check nvidia-smi and CUDA_VISIBLE_DEVICES";
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
    case cudaErrorUnsupportedPtxVersion:
      return "the program has no code for this GPU. Build a __global__ function for its "
             "architecture, with nvcc -arch or CMAKE_CUDA_ARCHITECTURES";
    case cudaErrorCudartUnloading:
    case cudaErrorDeviceUninitialized:
      return "CUDA has shut down, or its context is gone. Launch before the program's exit";
    default: return "a CUDA call failed. An earlier kernel's fault can also surface here";
  }
}

/// Raises a failure of `kernel`. An empty `why` means that CUDA itself reported the status.
[[noreturn]] BLOCKFIT_RAISES BLOCKFIT_COLD inline void raise_for(const kernel_state* kernel,
                                                                 cudaError_t status,
                                                                 const std::string& why) {
  if (!why.empty() || kernel == nullptr) raise(status, "kernel {}: {}", {name_of(kernel), why});
  raise(status, "kernel {}: {} ({}: {}).",
        {name_of(kernel), advice_for(status), kernel->cuda->status_name(status),
         kernel->cuda->status_text(status)});
}

/// Runs `step(why)` and raises its failure.
template <class Step>
BLOCKFIT_RAISES void or_raise(const kernel_state* kernel, Step step) {
  std::string why;
  if (const cudaError_t status = step(why)) raise_for(kernel, status, why);
}

}  // namespace blockfit::detail
