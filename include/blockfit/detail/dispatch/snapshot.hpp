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

/// The driver's blocks per SM for a candidate, whatever the work.
struct standing_answers {
  int as_declared = 0;
  int at_half_an_sm = 0;  ///< for one warp; a preference for cache lowers it
};

/// A candidate's part of a snapshot that the model has no use for. A launch reads only this.
struct loaded_candidate {
  void* handle = nullptr;
  dim3 threads;
  bool has_block_size = false;  ///< so its grid counts clusters
  bool can_wait = true;         ///< for a programmatic dependency
  bool has_dynamic_storage = false;
  bool needs_even_bytes = false;  ///< see storage_signal.hpp
  standing_answers answers;
  mutable std::atomic<bool> was_pinned{false};  ///< by the program, so a smaller table must keep it
  /// For BLOCKFIT_LOG: for each kind of work, a bit for each power of two of its size.
  mutable std::atomic<std::uint64_t> logged[work_kind_count] = {};
};

/// A kernel as loaded in one CUDA context. Once published it only ever retires, when a
/// preference for cache has changed the driver's answers.
struct snapshot {
  BLOCKFIT_COLD snapshot(const kernel_state& owner, std::uint64_t context_id)
      : kernel{&owner},
        context{context_id},
        functions(owner.table->candidates().size()),
        profile{*owner.table} {}

  const kernel_state* kernel;
  std::uint64_t context;
  mutable std::atomic<bool> is_retired{false};
  void* context_handle = nullptr;
  int device = 0;
  bool logs = false;
  const snapshot* next = nullptr;
  fixed_array<loaded_candidate> functions;
  policy_data default_policy;  ///< `best_fit`, unless BLOCKFIT_PIN names the kernel
  table_profile profile;
};

inline const snapshot* find_snapshot(const snapshot* list, std::uint64_t context) {
  while (list != nullptr &&
         (list->context != context || list->is_retired.load(std::memory_order_relaxed)))
    list = list->next;
  return list;
}

/// Shared bytes per block, static and dynamic, at which two blocks fill an SM.
inline std::int64_t probing_bytes(const device_limits& device, const candidate_profile& candidate) {
  return larger(shared_bytes_for_blocks(device, 2), candidate.static_bytes());
}

/// A candidate that can never launch is not asked about.
BLOCKFIT_COLD inline cudaError_t ask_standing(const snapshot& loaded,
                                              const candidate_profile& candidate,
                                              standing_answers& answers) {
  const device_limits& device = loaded.profile.device;
  if (!candidate.spec->is_compiled() || candidate.threads > candidate.resources.max_threads ||
      candidate.static_bytes() + candidate.dynamic_bytes > device.shared_bytes_per_block) {
    return cudaSuccess;
  }
  const runtime_api& cuda = *loaded.kernel->cuda;
  void* handle = loaded.functions[candidate.spec->index].handle;
  if (const cudaError_t status = cuda.blocks_per_sm(
          handle, candidate.threads, static_cast<std::size_t>(candidate.dynamic_bytes),
          answers.as_declared))
    return status;
  return cuda.blocks_per_sm(
      handle, warp_size,
      static_cast<std::size_t>(probing_bytes(device, candidate) - candidate.static_bytes()),
      answers.at_half_an_sm);
}

inline cudaError_t load_candidate(snapshot& fresh, candidate_profile& candidate) {
  const device_limits& device = fresh.profile.device;
  loaded_function function;
  if (const cudaError_t status =
          fresh.kernel->cuda->load(device, candidate.spec->function, function))
    return status;
  loaded_candidate& kept = fresh.functions[candidate.spec->index];
  kept.handle = function.handle;
  kept.threads = to_dim3(candidate.spec->threads);
  kept.has_block_size = function.has_block_size;
  kept.can_wait = function.can_wait;
  kept.has_dynamic_storage = candidate.spec->storage.where == storage_layout::place::dynamic_memory;
  // Every caller of a dynamic `shared<T>()` has some static bytes, and an even number of them.
  const std::size_t static_bytes = function.resources.static_shared_bytes;
  kept.needs_even_bytes = !kept.has_dynamic_storage && static_bytes != 0 && static_bytes % 2 == 0;
  candidate.resources = function.resources;
  candidate.carveout_percent = function.carveout_percent;

  if (const cudaError_t status = ask_standing(fresh, candidate, kept.answers)) return status;
  candidate.blocks_per_sm = kept.answers.as_declared;
  candidate.ask_driver = candidate.blocks_per_sm != 0 &&
                         kept.answers.at_half_an_sm !=
                             blocks_by_shared_memory(device, probing_bytes(device, candidate));
  return cudaSuccess;
}

inline cudaError_t fill_snapshot(snapshot& fresh, std::string& why) {
  const runtime_api& cuda = *fresh.kernel->cuda;
  table_profile& profile = fresh.profile;
  if (const cudaError_t status = cuda.current_device(fresh.device, profile.device)) return status;
  if (const cudaError_t status = cuda.stream_context(nullptr, fresh.context_handle)) return status;
  for (candidate_profile& candidate : profile.candidates) {
    if (!candidate.spec->is_compiled()) continue;
    if (const cudaError_t status = load_candidate(fresh, candidate)) return status;
  }
  if (const cudaError_t status = complete_profile(profile, why)) return status;
  if (profile.has_clusters) fresh.kernel->follows_streams = true;
  fresh.logs = environment::logs();
  if (!environment::has_pins()) return cudaSuccess;
  return environment::find_pin(name_of(fresh.kernel), fresh.default_policy.pinned, why);
}

/// Threads that meet a cold kernel together each ask the driver, and one result is kept. Nobody
/// waits on a lock, and a failure is not remembered.
BLOCKFIT_COLD inline cudaError_t take_snapshot(const kernel_state& kernel, std::uint64_t context,
                                               const snapshot*& taken, std::string& why) {
  if (const cudaError_t status = kernel.table->check_options(why)) return status;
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

/// Also true where the driver fails, which the next call of it will report.
BLOCKFIT_COLD inline bool is_up_to_date(const snapshot& loaded) {
  for (const candidate_profile& candidate : loaded.profile.candidates) {
    standing_answers now;
    if (ask_standing(loaded, candidate, now) != cudaSuccess) return true;
    const standing_answers& before = loaded.functions[candidate.spec->index].answers;
    if (now.as_declared != before.as_declared || now.at_half_an_sm != before.at_half_an_sm)
      return false;
  }
  return true;
}

/// Replaces `loaded` if a preference for cache or a carve-out has changed since it was taken. A
/// retired snapshot that is right again returns, so that switching back and forth takes no memory.
BLOCKFIT_COLD inline cudaError_t look_again(const snapshot*& loaded, std::string& why) {
  if (is_up_to_date(*loaded)) return cudaSuccess;
  loaded->is_retired = true;
  for (const snapshot* old = loaded->kernel->snapshots.load(); old != nullptr; old = old->next) {
    if (old == loaded || old->context != loaded->context || !is_up_to_date(*old)) continue;
    old->is_retired = false;
    loaded = old;
    return cudaSuccess;
  }
  return take_snapshot(*loaded->kernel, loaded->context, loaded, why);
}

BLOCKFIT_COLD inline cudaError_t refuse_empty_handle(std::string& why) {
  return detail::fail(
      why, cudaErrorInvalidValue,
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

/// The same, checked against the driver: for calls that are not on a launch's path.
inline cudaError_t fresh_snapshot(const kernel_state* kernel, const snapshot*& current,
                                  std::string& why) {
  if (const cudaError_t status = current_snapshot(kernel, current, why)) return status;
  return look_again(current, why);
}

}  // namespace blockfit::detail
