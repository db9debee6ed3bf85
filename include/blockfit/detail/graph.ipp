#pragma once

#include <blockfit/detail/backend/graph.hpp>
#include <blockfit/detail/dispatch/launch.hpp>
#include <blockfit/detail/dispatch/plans.hpp>
#include <blockfit/detail/graph.hpp>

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

inline cudaError_t refuse_instantiated(const char* differing, std::string& why) {
  return detail::fail(
      why, cudaErrorInvalidValue,
      "the plan's {} differs from the node's, which CUDA cannot change in an instantiated graph. "
      "Update the node without the cudaGraphExec_t, and instantiate again.",
      {differing});
}

/// For a plan without clusters, on a node that may have kept one. Clusters of one block are slower
/// than none, so the node is left alone where no cluster could drop a block or hang the grid.
inline cudaError_t update_unclustered(const node_target& target, const stored_plan& plan,
                                      const snapshot& loaded, const node_options& node,
                                      const launch_request& request, std::string& why) {
  const seen_clusters& possible = seen_clusters::of(node.is_cooperative);
  const bool has_clusters = max_cluster_blocks(loaded.profile.device.architecture) != 0;
  if (!has_clusters ||
      (node.is_cooperative ? possible.is_empty() : possible.all_divide(request.grid)))
    return cuda_graphs::update(target.instantiated, target.node, request);
  if (node.is_cooperative) {  // fewer blocks are resident in clusters, and CUDA does not check that
    work_shape alone = options_of(plan);
    alone.clustered = 1;
    resident_counts now;
    if (const cudaError_t status = count_resident(loaded, plan.summary.chosen, alone, now))
      return status;
    if (now.blocks < extent{request.grid}.volume()) return refuse_instantiated("cluster", why);
  }
  return cuda_graphs::update_without_cluster(target.instantiated, target.node, request,
                                             target.single_block);
}

/// CUDA cannot change an instantiated node's attributes, so the plan must suit those that it has.
inline cudaError_t update_instantiated(const node_target& target, const stored_plan& plan,
                                       const snapshot& loaded, const node_options& node,
                                       const launch_request& request, std::string& why) {
  const work_shape options = options_of(plan);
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
  if (plan.is_cooperative && !node.is_cooperative) return refuse_instantiated("cooperative()", why);
  if (!cluster_suits) return refuse_instantiated("cluster", why);
  if (!carveout_suits) return refuse_instantiated("carve-out", why);
  if (!plan.is_clustered) return update_unclustered(target, plan, loaded, node, request, why);
  seen_clusters::of(node.is_cooperative).add(cluster);
  if (node.is_cooperative) {
    stored_plan together = plan;
    together.is_cooperative = true;
    if (const cudaError_t status = check_residency(together, loaded, why)) return status;
  }
  return cuda_graphs::update(target.instantiated, target.node, request);
}

inline cudaError_t update_node(const node_target& target, const stored_plan& plan,
                               const snapshot& loaded, const launch_request& request,
                               std::string& why) {
  node_options node;
  if (const cudaError_t status = cuda_graphs::read_options(target.node, node)) return status;
  if (!loaded.functions[plan.summary.chosen.index].can_wait &&
      loaded.profile.device.architecture >= 90 && cuda_graphs::has_programmatic_edge(target.node)) {
    return detail::fail(
        why, cudaErrorInvalidValue,
        "the node has a programmatic dependency, and code that was built below sm_90 "
        "cannot wait for one. Build it for sm_90 or later, or capture the graph again.");
  }
  // The node's function may not be a candidate, and its graph may have been instantiated with it.
  seen_clusters::of(node.is_cooperative).add(node.cluster);
  seen_clusters::of(node.is_cooperative).add(cuda_graphs::compiled_cluster(target.node));
  return target.is_instantiated ? update_instantiated(target, plan, loaded, node, request, why)
                                : cuda_graphs::update(target.node, request);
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
  if (plan.is_trial) warn_of_kept_trial(plan);
  attribute_list attributes = plan.attributes;
  if (!target.is_new && plan.is_cooperative && options_of(plan).carveout_percent == no_carveout) {
    // A node's old carve-out cannot be taken off, and might leave no room for this grid.
    cudaLaunchAttribute& room = attributes.add();
    room.id = cudaLaunchAttributePreferredSharedMemoryCarveout;
    room.val.sharedMemCarveout = static_cast<unsigned>(carveout_needed(*loaded, plan.summary));
  }

  const auto set = [&](const launch_request& request) {
    return target.is_new ? cuda_graphs::add(target.graph, target.dependencies,
                                            target.dependency_count, request, target.node)
                         : update_node(target, plan, *loaded, request, why);
  };
  const launch_request request =
      detail::request_for(*loaded, plan.summary.chosen, nullptr, arguments);
  // A programmatic dependency is a property of an edge. The plain edge in its place only waits
  // longer.
  const cudaError_t status = target.is_instantiated
                                 ? set(request)
                                 : detail::with_attributes(request, attributes, false, set);
  if (status == cudaSuccess || !why.empty()) return status;
  if (status == cudaErrorInvalidClusterSize && target.is_instantiated)
    return refuse_instantiated("cluster", why);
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
