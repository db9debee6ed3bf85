#pragma once

#include <blockfit/detail/dispatch/answers.hpp>
#include <blockfit/detail/dispatch/launch.hpp>
#include <blockfit/detail/dispatch/snapshot.hpp>
#include <blockfit/detail/dispatch/stored_plan.hpp>
#include <blockfit/detail/dispatch/stream_context.hpp>
#include <string>

// From a choice to a stored plan, and to its launch.
namespace blockfit::detail {

inline stored_plan store_plan(const snapshot& loaded, const choice& chosen, const work_data& work) {
  const summary_data summary = summary_of(loaded.profile, chosen);
  return {loaded.kernel,
          &loaded,
          loaded.device,
          work.shape.cooperative != 0,
          work.shape.clustered != 0 || summary.resources.needs_cluster,
          summary,
          work.attributes};
}

/// The plan's kernel in the calling thread's context, which must be one of the plan's device.
inline cudaError_t snapshot_for(const stored_plan& plan, const snapshot*& loaded,
                                std::string& why) {
  if (const cudaError_t status = any_snapshot(plan.kernel, loaded, why)) return status;
  const std::size_t index = plan.summary.chosen.index;
  if (loaded->device == plan.device) return load_candidates(loaded, {index, index + 1}, why);
  return detail::fail(why, cudaErrorInvalidDevice,
                      "the plan belongs to device {} ({}), but device {} ({}) is current. Call "
                      "cudaSetDevice, or plan again on this device.",
                      {plan.device, plan.made_on->profile.device.name, loaded->device,
                       loaded->profile.device.name});
}

BLOCKFIT_PER_LIBRARY BLOCKFIT_COLD inline void warn_of_kept_trial(const stored_plan& plan) {
  static std::atomic<bool> has_warned{false};
  if (has_warned.exchange(true)) return;
  std::fprintf(
      stderr,
      "blockfit: a graph keeps candidate %s of %s, which was only a trial and may be slow. "
      "Use tuner.plan(work, stream) or tuner.best(work) for graphs.\n",
      label(*plan.summary.spec).c_str(), name_of(plan.kernel).c_str());
}

/// What the plan's launch attributes say of clusters, cooperation and the carve-out.
inline work_shape options_of(const stored_plan& plan) {
  work_shape options;
  for (const cudaLaunchAttribute& setting : plan.attributes)
    detail::note_attribute(options, setting);
  return options;
}

BLOCKFIT_COLD inline cudaError_t check_residency(const stored_plan& plan, const snapshot& loaded,
                                                 std::string& why) {
  const choice& chosen = plan.summary.chosen;
  resident_counts now;
  if (const cudaError_t status = count_resident(loaded, chosen, options_of(plan), now))
    return status;
  const std::int64_t blocks = extent{chosen.grid}.volume();
  if (now.blocks >= (plan.is_cooperative ? blocks : smaller<std::int64_t>(blocks, 1)))
    return cudaSuccess;

  const int sms_before = plan.made_on->profile.device.sm_count;
  const int sms_now = loaded.profile.device.sm_count;
  append(why, "only {} of the plan's {} blocks can be resident, and it needs {}: ",
         {now.blocks, blocks, plan.is_cooperative ? "all" : "a cluster"});
  return detail::fail(
      why, plan.is_cooperative ? cudaErrorCooperativeLaunchTooLarge : cudaErrorInvalidClusterSize,
      sms_now != sms_before
          ? "it was made for {} SMs, and this context has {}. Plan with this context current."
          : "a cache preference or a carve-out has changed since it was made. Plan again.",
      {sms_before, sms_now});
}

/// Whether a plan can still do what it says, in the context that will run it.
inline cudaError_t check_plan(const stored_plan& plan, const snapshot& loaded, std::string& why) {
  const bool may_differ = plan.is_cooperative || (plan.is_clustered && &loaded != plan.made_on);
  return may_differ ? check_residency(plan, loaded, why) : cudaSuccess;
}

inline cudaError_t launch_planned(const stored_plan& plan, cudaStream_t stream,
                                  argument_list arguments, std::string& why) {
  const snapshot* current = nullptr;
  if (const cudaError_t status = snapshot_for(plan, current, why)) return status;
  if (plan.is_trial && !plan.kernel->cuda->runs_at_once(stream)) warn_of_kept_trial(plan);
  return detail::launch_in_context(
      current, stream, plan.is_cooperative || plan.is_clustered, why, [&](const snapshot* loaded) {
        if (const cudaError_t status = check_plan(plan, *loaded, why)) return status;
        return detail::launch_choice(*loaded, plan.summary.chosen, plan.attributes, stream,
                                     arguments, why);
      });
}

}  // namespace blockfit::detail
