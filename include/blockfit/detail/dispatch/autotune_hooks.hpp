#pragma once

#include <blockfit/detail/dispatch/arguments.hpp>
#include <blockfit/detail/dispatch/stored_plan.hpp>
#include <blockfit/detail/planner/policy_data.hpp>
#include <string>

namespace blockfit {

struct report;

namespace detail {

struct check_verdicts;

/// What takes over a kernel's default choices under BLOCKFIT_TUNE or BLOCKFIT_RESULTS.
struct autotune_hooks {
  cudaError_t (*launch)(const kernel_state& kernel, const work_data& work, cudaStream_t stream,
                        argument_list arguments, std::string& why);
  cudaError_t (*plan)(const kernel_state& kernel, const work_data& work, stored_plan& plan,
                      std::string& why);
  cudaError_t (*explain)(const kernel_state& kernel, const work_data& work, report& explained,
                         std::string& why);

  /// Called when the program passes a policy of its own.
  void (*note_policy)(const snapshot& loaded);
  cudaError_t (*note_verdicts)(const kernel_state& kernel, const work_data& work,
                               const check_verdicts& verdicts, std::string& why);
};

/// Null unless a file of this executable or library includes <blockfit/autotune.hpp>, which sets it
/// before ordinary static constructors run. An undefined weak function would not do: gold gives a
/// hidden one an address.
BLOCKFIT_PER_LIBRARY inline const autotune_hooks* (*find_autotune)() = nullptr;

/// Null unless autotuning is linked and one of its variables is set.
BLOCKFIT_PER_LIBRARY inline const autotune_hooks* linked_autotune() {
  return find_autotune != nullptr ? find_autotune() : nullptr;
}

}  // namespace detail
}  // namespace blockfit
