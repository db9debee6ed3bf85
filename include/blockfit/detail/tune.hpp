#pragma once

#include <blockfit/detail/dispatch/check_verdicts.hpp>
#include <blockfit/detail/kernel.hpp>
#include <blockfit/detail/tuning/tuner_data.hpp>
#include <blockfit/learning_options.hpp>
#include <blockfit/load_report.hpp>
#include <blockfit/tune_options.hpp>
#include <string>
#include <string_view>
#include <vector>

// All that tuners and their plans ask of the layers below, with their parameter types erased.
namespace blockfit::detail {

/// Gives `tuner.kernel` a new state.
BLOCKFIT_PER_LIBRARY cudaError_t start_tuner(keyed_tuner& tuner, const learning_options& options,
                                             std::string& why);
BLOCKFIT_PER_LIBRARY cudaError_t set_key(keyed_tuner& tuner, const std::string& key,
                                         std::string& why);

/// Marks the tuner as used by this thread's warm-up, even if the first step does not use it.
BLOCKFIT_PER_LIBRARY void join_warm_up(const keyed_tuner& tuner);

BLOCKFIT_PER_LIBRARY cudaError_t launch_tuned(const keyed_tuner& tuner, const work_data& work,
                                              cudaStream_t stream, argument_list arguments,
                                              std::string& why);
BLOCKFIT_PER_LIBRARY cudaError_t launch_teaching(const stored_plan& plan,
                                                 const plan_teaching& teaching, cudaStream_t stream,
                                                 argument_list arguments, std::string& why);

/// With `explores` the plan may be a trial, unless `stream` is capturing; otherwise it is the best
/// so far. The plan is for the context of `stream`, or the current one if that is null.
BLOCKFIT_PER_LIBRARY cudaError_t plan_tuned(const keyed_tuner& tuner, const work_data& work,
                                            cudaStream_t stream, bool explores, stored_plan& plan,
                                            plan_teaching& teaching, std::string& why);

BLOCKFIT_PER_LIBRARY cudaError_t tune_now(const keyed_tuner& tuner, const work_data& work,
                                          cudaStream_t stream, const trial_runner& run,
                                          const std::function<void()>& reset,
                                          const tune_options& options, std::string& why);

/// Whether the trial's own launch has just failed for lack of memory or registers.
BLOCKFIT_PER_LIBRARY bool was_starved();

/// Runs one trial. A lack of memory or registers only rules the candidate out.
template <class Run>
BLOCKFIT_RAISES void run_trial(Run run) {
#if BLOCKFIT_HAS_EXCEPTIONS
  try {
    run();
  } catch (...) {
    if (!was_starved()) throw;
  }
#else
  run();
#endif
}

BLOCKFIT_PER_LIBRARY cudaError_t explain_tuner(const keyed_tuner& tuner, const work_data& work,
                                               report& explained, std::string& why);

BLOCKFIT_PER_LIBRARY void freeze_tuner(const keyed_tuner& tuner);
BLOCKFIT_PER_LIBRARY bool tuner_is_frozen(const keyed_tuner& tuner);
BLOCKFIT_PER_LIBRARY std::vector<candidate_view> wrong_candidates_of(const keyed_tuner& tuner);

BLOCKFIT_PER_LIBRARY std::string export_tuner(const keyed_tuner& tuner);
BLOCKFIT_PER_LIBRARY cudaError_t import_tuner(const keyed_tuner& tuner, std::string_view text,
                                              load_report& read, std::string& why);
BLOCKFIT_PER_LIBRARY cudaError_t load_tuner(const keyed_tuner& tuner, const std::string& path,
                                            load_report& read, std::string& why);
BLOCKFIT_PER_LIBRARY cudaError_t save_tuner(const keyed_tuner& tuner, const std::string& path,
                                            std::string& why);

}  // namespace blockfit::detail

#ifdef BLOCKFIT_INCLUDES_BODIES
// Both of nvcc's passes include the bodies' standard headers, since programs may rely on them.
#include <algorithm>
#include <array>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#endif

#ifdef BLOCKFIT_INCLUDES_CORE_BODIES
#include <blockfit/detail/tune.ipp>
#endif
