#pragma once

#include <blockfit/detail/backend/graph.hpp>
#include <blockfit/detail/dispatch/launch.hpp>
#include <blockfit/detail/dispatch/plans.hpp>
#include <blockfit/detail/graph.hpp>
#include <mutex>
#include <set>
#include <utility>

namespace blockfit::detail {

/// The least carve-out at which an SM holds the plan's blocks.
inline int carveout_needed(const snapshot& loaded, const summary_data& plan) {
  const device_limits& device = loaded.profile.device;
  const auto bytes =
      static_cast<std::int64_t>(plan.resources.static_shared_bytes + plan.chosen.dynamic_bytes);
  return static_cast<int>(
      ceil_div(100 * allocated_shared_bytes(device, bytes) * plan.chosen.blocks_per_sm,
               device.shared_bytes_per_sm));
}

/// Records whether an update has given an instantiated node a compiled cluster, which CUDA cannot
/// be asked. Returns the previous record.
BLOCKFIT_PER_LIBRARY inline bool exchange_has_cluster(const node_target& target, bool has_cluster) {
  struct records {
    std::mutex mutex;
    std::set<std::pair<std::uintptr_t, std::uintptr_t>> clustered;
  };
  static auto* const all = new records;
  const std::pair node{reinterpret_cast<std::uintptr_t>(target.instantiated),
                       reinterpret_cast<std::uintptr_t>(target.node)};
  const std::lock_guard lock{all->mutex};
  return has_cluster ? !all->clustered.insert(node).second : all->clustered.erase(node) != 0;
}

/// CUDA cannot change an instantiated node's attributes, so the plan must suit those that it has.
inline cudaError_t update_instantiated(const node_target& target, const stored_plan& plan,
                                       const snapshot& loaded, const work_shape& options,
                                       const node_request& request, std::string& why) {
  node_options node;
  if (const cudaError_t status = cuda_graphs::read_options(target.node, node)) return status;
  const extent& compiled = plan.summary.resources.cluster;
  const extent cluster = options.clustered != 0 ? options.cluster : compiled;
  const bool is_whole_clusters = node.cluster.x != 0 &&
                                 round_up(request.grid.x, node.cluster.x) == request.grid.x &&
                                 round_up(request.grid.y, node.cluster.y) == request.grid.y &&
                                 round_up(request.grid.z, node.cluster.z) == request.grid.z;
  const bool cluster_suits = node.cluster.x == 0 ? cluster == compiled
                             : plan.is_clustered ? cluster == node.cluster
                                                 : is_whole_clusters && !plan.is_cooperative;
  const bool carveout_suits =
      !plan.is_cooperative || node.carveout_percent == 0 ||
      blocks_at_carveout(loaded.profile.device,
                         static_cast<std::int64_t>(plan.summary.resources.static_shared_bytes +
                                                   request.dynamic_bytes),
                         node.carveout_percent) >= plan.summary.chosen.blocks_per_sm;
  const char* differing = plan.is_cooperative && !node.is_cooperative ? "cooperative()"
                          : !cluster_suits                            ? "cluster"
                          : !carveout_suits                           ? "carve-out"
                                                                      : nullptr;

  if (differing == nullptr && node.cluster.x == 0 && compiled.x == 0 &&
      (exchange_has_cluster(target, false) || cuda_graphs::has_compiled_cluster(target.node))) {
    // Fewer blocks are resident in clusters, even of one.
    if (plan.is_cooperative) {
      exchange_has_cluster(target, true);
      differing = "cluster";
    } else if (const cudaError_t status =
                   cuda_graphs::reset_cluster(target.instantiated, target.node)) {
      return status;
    }
  }
  if (differing != nullptr) {
    return detail::fail(
        why, cudaErrorInvalidValue,
        "the plan's {} differs from the node's, which CUDA cannot change in an instantiated graph. "
        "Update the node without the cudaGraphExec_t, and instantiate again.",
        {differing});
  }
  if (compiled.volume() > 1) exchange_has_cluster(target, true);
  return cuda_graphs::update(target.instantiated, target.node, request);
}

BLOCKFIT_BODY cudaError_t set_node(node_target& target, const stored_plan& plan,
                                   argument_list arguments, std::string& why) {
  const snapshot* loaded = nullptr;
  if (const cudaError_t status = snapshot_for(plan, loaded, why)) return status;
  if (const cudaError_t status = check_plan(plan, *loaded, why)) return status;
  if (arguments.first_misfit != nullptr) return refuse_argument(*arguments.first_misfit, why);
  if (plan.summary.chosen.is_empty()) {
    return detail::fail(
        why, cudaErrorInvalidValue,
        "a kernel node cannot hold empty work. Leave the node out, or switch it off with "
        "cudaGraphNodeSetEnabled.");
  }
  const work_shape options = options_of(plan);
  attribute_list attributes = plan.attributes;
  if (!target.is_new && plan.is_cooperative && options.carveout_percent == no_carveout) {
    // A node's old carve-out cannot be taken off, and might leave no room for this grid.
    cudaLaunchAttribute& room = attributes.add();
    room.id = cudaLaunchAttributePreferredSharedMemoryCarveout;
    room.val.sharedMemCarveout = static_cast<unsigned>(carveout_needed(*loaded, plan.summary));
  }

  const node_request request{
      detail::request_for(*loaded, plan.summary.chosen, attributes, nullptr, arguments),
      plan.summary.spec->function};
  const cudaError_t status =
      target.is_new ? cuda_graphs::add(target.graph, target.dependencies, target.dependency_count,
                                       request, target.node)
      : target.is_instantiated ? update_instantiated(target, plan, *loaded, options, request, why)
                               : cuda_graphs::update(target.node, request);
  if (status == cudaSuccess || !why.empty()) return status;
  const runtime_api& cuda = *plan.kernel->cuda;
  return detail::fail(
      why, status,
      status == cudaErrorCooperativeLaunchTooLarge && target.is_instantiated
          ? "CUDA refused the graph node ({}: {}). An instantiated node stays cooperative: update "
            "it without the cudaGraphExec_t, and instantiate again."
          : "CUDA refused the graph node ({}: {}). Check the graph, the node and its attributes.",
      {cuda.status_name(status), cuda.status_text(status)});
}

}  // namespace blockfit::detail
