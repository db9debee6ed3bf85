#pragma once

#include <blockfit/detail/dispatch/arguments.hpp>
#include <blockfit/detail/dispatch/stored_plan.hpp>
#include <blockfit/detail/planner/policy_data.hpp>
#include <string>

namespace blockfit {

struct report;

namespace detail {

/// What takes over a kernel's default choices under BLOCKFIT_TUNE or BLOCKFIT_RESULTS.
struct autotune_hooks {
  cudaError_t (*launch)(const kernel_state& kernel, const work_data& work, cudaStream_t stream,
                        argument_list arguments, std::string& why);
  cudaError_t (*plan)(const kernel_state& kernel, const work_data& work, stored_plan& plan,
                      std::string& why);
  cudaError_t (*explain)(const kernel_state& kernel, const work_data& work, report& explained,
                         std::string& why);

  /// The program has named a policy of its own.
  void (*note_policy)(const snapshot& loaded);
};

#ifdef __GNUC__
/// <blockfit/autotune.hpp> defines it, in any file of this executable or library; otherwise its
/// address is null. Unlike a flag, that holds before `main`. It returns null unless one of the
/// variables is set.
BLOCKFIT_PER_LIBRARY __attribute__((weak)) const autotune_hooks* find_autotune();

BLOCKFIT_PER_LIBRARY inline const autotune_hooks* linked_autotune() {
  return find_autotune != nullptr ? find_autotune() : nullptr;
}
#else
inline const autotune_hooks* linked_autotune() { return nullptr; }
#endif

}  // namespace detail
}  // namespace blockfit
