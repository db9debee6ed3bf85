#pragma once

#include <blockfit/dispatch/launch.hpp>
#include <blockfit/dispatch/snapshot.hpp>
#include <blockfit/model/choice.hpp>
#include <string>

namespace blockfit::detail {

/// A choice kept for later, with what launching it needs.
struct stored_plan {
  const snapshot* made_on = nullptr;
  choice chosen;
  attribute_list attributes;

  const kernel_state* kernel() const { return made_on != nullptr ? made_on->kernel : nullptr; }
};

/// The plan's kernel in the calling thread's context: the one it was made in, or another context
/// of the same device.
inline cudaError_t snapshot_for(const stored_plan& plan, const snapshot*& on, std::string& why) {
  if (const cudaError_t status = current_snapshot(plan.kernel(), on, why)) return status;
  if (on == plan.made_on) return cudaSuccess;
  if (on->device != plan.made_on->device) {
    return fail(why, cudaErrorInvalidDevice,
                "the plan belongs to device {} ({}), but device {} ({}) is current. Call "
                "cudaSetDevice, or plan again on this device.",
                {plan.made_on->device, plan.made_on->profile.device.name, on->device,
                 on->profile.device.name});
  }
  // Asking about a cluster is also what permits a large one, and this context was never asked.
  const candidate_profile& candidate = on->profile.candidates[plan.chosen.index];
  work_shape shape;
  for (const cudaLaunchAttribute& setting : plan.attributes) note_attribute(shape, setting);
  const extent& cluster = shape.clustered != 0 ? shape.cluster : candidate.resources.cluster;
  if (cluster.volume() <= portable_cluster_blocks) return cudaSuccess;
  int clusters = 0;
  return on->profile.driver.resident_clusters(
      candidate.spec->function, to_dim3(candidate.spec->threads), plan.chosen.dynamic_bytes,
      to_dim3(cluster), clusters);
}

BLOCKFIT_OUT_OF_LINE inline cudaError_t launch_stored(const stored_plan& plan, cudaStream_t stream,
                                                      argument_list arguments, std::string& why) {
  const snapshot* on = nullptr;
  if (const cudaError_t status = snapshot_for(plan, on, why)) return status;
  return launch_choice(*on, plan.chosen, plan.attributes, stream, arguments, why);
}

}  // namespace blockfit::detail
