#pragma once

#include <blockfit/detail/dispatch/answers.hpp>
#include <blockfit/detail/dispatch/snapshot.hpp>
#include <blockfit/detail/dispatch/stored_plan.hpp>
#include <string>

// From a choice to a stored plan, and back to a context that can launch it.
namespace blockfit::detail {

inline stored_plan store_plan(const snapshot& loaded, const choice& chosen, const work_data& work) {
  return {loaded.kernel, &loaded, loaded.device, summary_of(loaded.profile, chosen),
          work.attributes};
}

/// The plan's kernel in the calling thread's context: the one it was made in, or another context
/// of the same device.
inline cudaError_t snapshot_for(const stored_plan& plan, const snapshot*& loaded,
                                std::string& why) {
  if (const cudaError_t status = current_snapshot(plan.kernel, loaded, why)) return status;
  if (loaded == plan.made_on) return cudaSuccess;
  if (loaded->device != plan.device) {
    return fail(why, cudaErrorInvalidDevice,
                "the plan belongs to device {} ({}), but device {} ({}) is current. Call "
                "cudaSetDevice, or plan again on this device.",
                {plan.device, plan.made_on->profile.device.name, loaded->device,
                 loaded->profile.device.name});
  }
  // Asking about a cluster is also what permits a large one, and this context was never asked.
  const choice& chosen = plan.summary.chosen;
  const candidate_profile& candidate = loaded->profile.candidates[chosen.index];
  work_shape shape;
  for (const cudaLaunchAttribute& setting : plan.attributes) note_attribute(shape, setting);
  const extent& cluster = shape.clustered != 0 ? shape.cluster : candidate.resources.cluster;
  if (cluster.volume() <= portable_cluster_blocks) return cudaSuccess;
  driver_answer answer = no_answer;
  return ask_driver(*loaded, candidate, {unasked, chosen.dynamic_bytes, cluster}, answer);
}

}  // namespace blockfit::detail
