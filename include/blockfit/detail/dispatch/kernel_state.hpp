#pragma once

#include <atomic>
#include <blockfit/detail/backend/api.hpp>
#include <blockfit/detail/dispatch/autotune_hooks.hpp>
#include <blockfit/detail/space/table.hpp>
#include <blockfit/detail/support/compiler.hpp>
#include <blockfit/detail/support/failure.hpp>
#include <cstdint>
#include <string>

namespace blockfit::detail {

struct autotuned_kernel;
struct snapshot;
struct labelled_kernel;

/// All that a declared kernel owns. The state is never freed, so kernels and plans are plain
/// pointers that stay valid in static destructors and in threads that outlive `main`.
struct kernel_state {
  const candidate_table* table;
  const runtime_api* cuda;  ///< of the library that declared it
  const kernel_state* next;
  const autotune_hooks* autotune = nullptr;
  mutable std::atomic<autotuned_kernel*> autotuned{nullptr};  ///< the hooks' own state
  mutable std::atomic<const snapshot*> snapshots{nullptr};  ///< one for each context, newest first
  mutable std::atomic<const labelled_kernel*> labelled{nullptr};  ///< its copies with labels
  /// If set, every launch looks up its stream's context, because the kernel has clusters or has
  /// been launched in another context.
  mutable std::atomic<bool> follows_streams{false};

  std::string given_name{};               ///< by `named`
  const kernel_state* unnamed = nullptr;  ///< the kernel that was given that name
  mutable std::atomic<const kernel_state*> named{
      nullptr};  ///< its copies by `named`, through `next`
};

/// Tables are never freed, so there is a limit for a `describe` whose captures keep changing.
constexpr std::size_t most_captured_tables = 1024;

/// Takes ownership of `table`. An equal table gives the same state again, so declaring a kernel
/// inside a function neither leaks nor asks the driver twice. Past `most_captured_tables` with one
/// first candidate, all new ones share a state that refuses every use.
BLOCKFIT_PER_LIBRARY BLOCKFIT_COLD inline const kernel_state* intern(candidate_table* table,
                                                                     const runtime_api& cuda) {
  constexpr std::size_t bucket_count = 61;
  static std::atomic<const kernel_state*> buckets[bucket_count];
  const void* function = table->first().function;
  auto& bucket = buckets[reinterpret_cast<std::uintptr_t>(function) % bucket_count];
  auto* fresh =
      new kernel_state{table, &cuda, bucket.load(std::memory_order_acquire), linked_autotune()};
  do {
    const kernel_state* found = nullptr;
    std::size_t captured = 0;
    for (const kernel_state* known = fresh->next; known != nullptr; known = known->next) {
      const candidate_table& other = *known->table;
      if (other.first().function != function) continue;
      if (!other.facts().is_constant) ++captured;
      if (other.is_refused() ? !table->facts().is_constant : other.can_stand_for(*table)) {
        found = known;
        if (!other.is_refused()) break;
      }
    }
    if (found != nullptr) {
      delete fresh;
      delete table;
      return found;
    }
    if (captured >= most_captured_tables && !table->facts().is_constant) {
      table->refuse(
          format("describe has made over {} different tables, and none is ever freed. Move what "
                 "changes from "
                 "its captures into the work, as with dynamic_shared(bytes).",
                 {most_captured_tables}));
    }
  } while (!bucket.compare_exchange_strong(fresh->next, fresh));
  return fresh;
}

}  // namespace blockfit::detail
