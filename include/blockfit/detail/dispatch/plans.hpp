#pragma once

#include <blockfit/detail/dispatch/answers.hpp>
#include <blockfit/detail/dispatch/snapshot.hpp>
#include <blockfit/detail/dispatch/stored_plan.hpp>
#include <string>

// From a choice to a stored plan, and back to a context that can launch it.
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
  if (const cudaError_t status = current_snapshot(plan.kernel, loaded, why)) return status;
  if (loaded->device == plan.device) return cudaSuccess;
  return detail::fail(why, cudaErrorInvalidDevice,
                      "the plan belongs to device {} ({}), but device {} ({}) is current. Call "
                      "cudaSetDevice, or plan again on this device.",
                      {plan.device, plan.made_on->profile.device.name, loaded->device,
                       loaded->profile.device.name});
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

}  // namespace blockfit::detail
