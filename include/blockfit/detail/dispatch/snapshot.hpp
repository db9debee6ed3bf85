#pragma once

#include <atomic>
#include <blockfit/detail/dispatch/environment.hpp>
#include <blockfit/detail/dispatch/first_answers.hpp>
#include <blockfit/detail/dispatch/kernel_name.hpp>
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

/// The part of a loaded candidate that the model does not use. A launch reads only this.
struct launch_facts {
  void* handle = nullptr;
  dim3 threads;
  bool has_block_size = false;  ///< so its grid counts clusters
  bool can_wait = true;         ///< for a programmatic dependency
  bool has_dynamic_storage = false;
  bool needs_even_bytes = false;  ///< see storage_signal.hpp
  standing_answers answers;
};

struct loaded_candidate : launch_facts {
  mutable std::atomic<bool> was_pinned{false};  ///< by the program, so a baked table must keep it
  /// For BLOCKFIT_LOG: for each kind of work, a bit for each power of two of its size.
  mutable std::atomic<std::uint64_t> logged[work_kind_count] = {};
};

/// A kernel as loaded in one CUDA context. A published snapshot never changes, except to be retired
/// when one with more candidates replaces it, or a cache preference changes the driver's answers.
struct snapshot {
  BLOCKFIT_COLD snapshot(const kernel_state& owner, std::uint64_t context_id)
      : kernel{&owner},
        context{context_id},
        functions(owner.table->candidates().size()),
        profile{*owner.table} {}

  const kernel_state* kernel;
  std::uint64_t context;
  mutable std::atomic<bool> is_retired{false};
  bool is_whole = true;   ///< if false, only the candidates with a handle are loaded
  int partial_count = 0;  ///< how many partial snapshots came before it
  mutable first_answers by_default;
  mutable first_answers by_tuner;
  void* context_handle = nullptr;
  int device = 0;
  bool logs = false;
  const snapshot* next = nullptr;
  fixed_array<loaded_candidate> functions;
  policy_data default_policy;  ///< `best_fit`, unless BLOCKFIT_PIN names the kernel
  table_profile profile;

  bool has_loaded(index_range range) const {
    for (std::size_t index = range.first; index < range.end && !is_whole; ++index) {
      if (functions[index].handle == nullptr && profile.candidates[index].spec->is_compiled())
        return false;
    }
    return true;
  }
};

/// Tells this library's tuners when candidates are loaded.
struct BLOCKFIT_PER_LIBRARY load_watcher {
  static inline std::atomic<void (*)(std::uint64_t context)> on_load{nullptr};
  static inline std::atomic<bool> has_loaded{false};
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

/// Skips the query for a candidate that can never launch.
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

/// `profile.device` must be set.
inline cudaError_t take_baked(const kernel_state& kernel, table_profile& profile,
                              std::string& why) {
  const baked_outline* baked = kernel.table->facts().baked;
  return baked != nullptr ? baked->apply(kernel, profile, why) : cudaSuccess;
}

/// Loads the `wanted` candidates, and copies those of `base`, which may be null.
inline cudaError_t fill_snapshot(snapshot& fresh, index_range wanted, const snapshot* base,
                                 std::string& why) {
  const runtime_api& cuda = *fresh.kernel->cuda;
  table_profile& profile = fresh.profile;
  if (const cudaError_t status = cuda.current_device(fresh.device, profile.device)) return status;
  if (const cudaError_t status = cuda.stream_context(nullptr, fresh.context_handle)) return status;
  if (const cudaError_t status = take_baked(*fresh.kernel, profile, why)) return status;
  for (candidate_profile& candidate : profile.candidates) {
    const std::size_t index = candidate.spec->index;
    if (!candidate.spec->is_compiled()) continue;
    if (base != nullptr && base->functions[index].handle != nullptr) {
      const candidate_profile& known = base->profile.candidates[index];
      static_cast<launch_facts&>(fresh.functions[index]) = base->functions[index];
      candidate = known;
      candidate.traits = {};
    } else if (!wanted.holds(index)) {
      candidate.standing_obstacle = obstacle::not_compiled;
      fresh.is_whole = false;
    } else if (const cudaError_t status = load_candidate(fresh, candidate)) {
      return status;
    }
  }
  if (const cudaError_t status = complete_profile(profile, why)) return status;
  if (profile.has_clusters) fresh.kernel->follows_streams = true;
  fresh.logs = environment::logs();
  if (fresh.kernel->autotune == nullptr) environment::warn_of_unused_file();
  if (fresh.is_whole) {
    load_watcher::has_loaded = true;
    if (const auto on_load = load_watcher::on_load.load()) on_load(fresh.context);
  }
  if (!environment::has_pins()) return cudaSuccess;
  return environment::find_pin(name_of(fresh.kernel), fresh.default_policy.pinned, why);
}

/// Threads that use a kernel for the first time together each query the driver, and one result is
/// kept. No thread waits on a lock, and a failure is not cached.
BLOCKFIT_COLD inline cudaError_t take_snapshot(const kernel_state& kernel, std::uint64_t context,
                                               index_range wanted, const snapshot*& taken,
                                               std::string& why) {
  constexpr int most_partial = 16;  // each has room for the whole table
  if (const cudaError_t status = kernel.table->check_options(why)) return status;
  const auto is_enough = [&](const snapshot* list) {
    taken = find_snapshot(list, context);
    return taken != nullptr && taken->has_loaded(wanted);
  };
  if (is_enough(kernel.snapshots.load())) return cudaSuccess;
  auto* fresh = new snapshot{kernel, context};
  if (taken != nullptr) fresh->partial_count = taken->partial_count + 1;
  const cudaError_t status = fill_snapshot(
      *fresh, fresh->partial_count < most_partial ? wanted : kernel.table->all(), taken, why);
  fresh->next = kernel.snapshots.load(std::memory_order_acquire);
  while (status == cudaSuccess && !is_enough(fresh->next)) {
    if (!kernel.snapshots.compare_exchange_strong(fresh->next, fresh)) continue;
    if (taken != nullptr) taken->is_retired = true;
    taken = fresh;
    return cudaSuccess;
  }
  delete fresh;
  return status;
}

/// Replaces `loaded`, the current context's snapshot, unless it already has these candidates.
inline cudaError_t load_candidates(const snapshot*& loaded, index_range wanted, std::string& why) {
  if (loaded->is_whole || loaded->has_loaded(wanted)) return cudaSuccess;
  const snapshot* taken = nullptr;
  const cudaError_t status = take_snapshot(*loaded->kernel, loaded->context, wanted, taken, why);
  if (status == cudaSuccess) loaded = taken;
  return status;
}

inline cudaError_t load_whole(const snapshot*& loaded, std::string& why) {
  return load_candidates(loaded, loaded->profile.table->all(), why);
}

/// Also true if the driver fails, since the next driver call will report that.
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

/// Replaces `loaded`, which must have every candidate, if a cache preference or a carve-out has
/// changed since it was taken. A retired snapshot that is valid again is reused, so that switching
/// back and forth takes no memory.
BLOCKFIT_COLD inline cudaError_t refresh_snapshot(const snapshot*& loaded, std::string& why) {
  if (is_up_to_date(*loaded)) return cudaSuccess;
  loaded->is_retired = true;
  for (const snapshot* old = loaded->kernel->snapshots.load(); old != nullptr; old = old->next) {
    if (old == loaded || old->context != loaded->context || !old->is_whole || !is_up_to_date(*old))
      continue;
    old->is_retired = false;
    loaded = old;
    return cudaSuccess;
  }
  return take_snapshot(*loaded->kernel, loaded->context, loaded->profile.table->all(), loaded, why);
}

BLOCKFIT_COLD inline cudaError_t refuse_empty_handle(std::string& why) {
  return detail::fail(
      why, cudaErrorInvalidValue,
      "the kernel or plan is empty, or was used before its initialiser ran. Assign it "
      "first, or declare it as a static inside a function.");
}

/// The kernel in the calling thread's context, perhaps with no candidate loaded yet. `by_default`
/// says that the default policy is about to decide, which usually needs them all.
inline cudaError_t any_snapshot(const kernel_state* kernel, const snapshot*& current,
                                std::string& why, bool by_default = false) {
  if (kernel == nullptr) return refuse_empty_handle(why);
  std::uint64_t context = 0;
  if (const cudaError_t status = kernel->cuda->current_context(context)) return status;
  current = find_snapshot(kernel->snapshots.load(std::memory_order_acquire), context);
  if (current != nullptr) return cudaSuccess;
  const bool needs_all =
      by_default && kernel->table->facts().baked == nullptr && !environment::has_pins();
  return take_snapshot(*kernel, context, needs_all ? kernel->table->all() : index_range{}, current,
                       why);
}

/// The same with every candidate.
inline cudaError_t current_snapshot(const kernel_state* kernel, const snapshot*& current,
                                    std::string& why) {
  const cudaError_t status = any_snapshot(kernel, current, why, true);
  return status != cudaSuccess ? status : load_whole(current, why);
}

/// The same, checked against the driver: for calls that are not on a launch's path.
inline cudaError_t fresh_snapshot(const kernel_state* kernel, const snapshot*& current,
                                  std::string& why) {
  if (const cudaError_t status = current_snapshot(kernel, current, why)) return status;
  return refresh_snapshot(current, why);
}

}  // namespace blockfit::detail
