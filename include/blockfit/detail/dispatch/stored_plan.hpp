#pragma once

#include <blockfit/detail/dispatch/arguments.hpp>
#include <blockfit/detail/planner/choice.hpp>
#include <blockfit/detail/space/work_data.hpp>
#include <string>

namespace blockfit::detail {

struct kernel_state;
struct problem_state;
struct snapshot;

/// Where the timing of a launch would go.
struct timing_target {
  problem_state* problem = nullptr;  ///< null unless one is wanted
  double items = 0;
};

/// A choice kept for later, with what launching it needs. The pointers are null in an empty plan.
struct stored_plan {
  const kernel_state* kernel = nullptr;
  const snapshot* made_on = nullptr;
  int device = -1;
  bool is_cooperative = false;
  bool is_clustered = false;
  summary_data summary;
  attribute_list attributes;
  bool is_trial = false;  ///< a learning tuner's trial, which may be slow
  /// The function that launches the plan in a trial of `tune`, or under BLOCKFIT_TUNE.
  cudaError_t (*launch_trial)(const stored_plan&, cudaStream_t, argument_list,
                              std::string&) = nullptr;
  timing_target target{};  ///< under BLOCKFIT_TUNE
};

}  // namespace blockfit::detail
