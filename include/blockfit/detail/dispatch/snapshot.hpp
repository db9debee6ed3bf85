#pragma once

#include <atomic>
#include <blockfit/detail/dispatch/environment.hpp>
#include <blockfit/detail/dispatch/kernel_state.hpp>
#include <blockfit/detail/planner/complete_profile.hpp>
#include <blockfit/detail/planner/policy_data.hpp>
#include <blockfit/detail/planner/profile.hpp>
#include <blockfit/detail/support/fixed_array.hpp>
#include <cstdint>
#include <string>

namespace blockfit::detail {

/// A candidate's part of a snapshot that the model has no use for.
struct loaded_candidate {
  void* handle = nullptr;
  /// For BLOCKFIT_LOG: for each kind of work, a bit for each power of two of its size.
  mutable std::atomic<std::uint64_t> logged[work_kind_count] = {};
};

/// A kernel as loaded in one CUDA context. It does not change once published.
struct snapshot {
  BLOCKFIT_COLD snapshot(const kernel_state& owner, std::uint64_t context_id)
      : kernel{&owner},
        context{context_id},
        profile{*owner.table},
        functions(profile.candidates.size()) {}

  const kernel_state* kernel;
  std::uint64_t context;
  int device = 0;
  bool logs = false;
  policy_data default_policy;  ///< `best_fit`, unless BLOCKFIT_PIN names the kernel
  table_profile profile;
  fixed_array<loaded_candidate> functions;
  const snapshot* next = nullptr;
};

inline const snapshot* find_snapshot(const snapshot* list, std::uint64_t context) {
  while (list != nullptr && list->context != context) list = list->next;
  return list;
}

inline cudaError_t load_candidate(snapshot& fresh, candidate_profile& candidate) {
  const runtime_api& cuda = *fresh.kernel->cuda;
  const device_limits& device = fresh.profile.device;
  const candidate_spec& spec = *candidate.spec;
  loaded_function function;
  if (const cudaError_t status = cuda.load(device, spec.function, function)) return status;
  fresh.functions[spec.index].handle = function.handle;
  candidate.resources = function.resources;
  candidate.carveout_percent = function.carveout_percent;

  const std::int64_t threads = spec.threads.volume();
  const std::int64_t bytes = with_storage(spec.dynamic_bytes, spec.storage);
  if (threads > function.resources.max_threads ||
      candidate.static_bytes() + bytes > device.shared_bytes_per_block)
    return cudaSuccess;
  return cuda.blocks_per_sm(spec.function, static_cast<int>(threads),
                            static_cast<std::size_t>(bytes), candidate.driver_blocks_per_sm);
}

inline cudaError_t fill_snapshot(snapshot& fresh, std::string& why) {
  table_profile& profile = fresh.profile;
  if (const cudaError_t status = fresh.kernel->cuda->current_device(fresh.device, profile.device))
    return status;
  if (const cudaError_t status = profile.table->check_options(why)) return status;
  for (candidate_profile& candidate : profile.candidates) {
    if (!candidate.spec->is_compiled()) continue;
    if (const cudaError_t status = load_candidate(fresh, candidate)) return status;
  }
  if (const cudaError_t status = complete_profile(profile, why)) return status;
  fresh.logs = environment::logs();
  if (!environment::has_pins()) return cudaSuccess;
  return environment::find_pin(name_of(fresh.kernel), fresh.default_policy.pinned, why);
}

/// Threads that meet a cold kernel together each ask the driver, and one result is kept. Nobody
/// waits on a lock, and a failure is not remembered.
BLOCKFIT_COLD inline cudaError_t take_snapshot(const kernel_state& kernel, std::uint64_t context,
                                               const snapshot*& taken, std::string& why) {
  auto* fresh = new snapshot{kernel, context};
  const cudaError_t status = fill_snapshot(*fresh, why);
  fresh->next = kernel.snapshots.load(std::memory_order_acquire);
  while (status == cudaSuccess && (taken = find_snapshot(fresh->next, context)) == nullptr) {
    if (kernel.snapshots.compare_exchange_strong(fresh->next, fresh)) {
      taken = fresh;
      return cudaSuccess;
    }
  }
  delete fresh;
  return status;
}

BLOCKFIT_COLD inline cudaError_t refuse_empty_handle(std::string& why) {
  return fail(why, cudaErrorInvalidValue,
              "the kernel or plan is empty, or was used before its initialiser ran. Assign it "
              "first, or declare it as a static inside a function.");
}

/// The kernel in the calling thread's context, loading it on first use.
inline cudaError_t current_snapshot(const kernel_state* kernel, const snapshot*& current,
                                    std::string& why) {
  if (kernel == nullptr) return refuse_empty_handle(why);
  std::uint64_t context = 0;
  if (const cudaError_t status = kernel->cuda->current_context(context)) return status;
  current = find_snapshot(kernel->snapshots.load(std::memory_order_acquire), context);
  return current != nullptr ? cudaSuccess : take_snapshot(*kernel, context, current, why);
}

}  // namespace blockfit::detail
