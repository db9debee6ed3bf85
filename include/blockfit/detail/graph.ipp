#pragma once

#include <blockfit/detail/backend/graph.hpp>
#include <blockfit/detail/dispatch/launch.hpp>
#include <blockfit/detail/dispatch/plans.hpp>
#include <blockfit/detail/graph.hpp>

namespace blockfit::detail {

BLOCKFIT_BODY cudaError_t set_node(node_target& target, const stored_plan& plan,
                                   argument_list arguments, std::string& why) {
  const snapshot* loaded = nullptr;
  if (const cudaError_t status = snapshot_for(plan, loaded, why)) return status;
  if (arguments.first_misfit != nullptr) return refuse_argument(*arguments.first_misfit, why);
  if (plan.summary.chosen.is_empty()) {
    return fail(why, cudaErrorInvalidValue,
                "a kernel node cannot hold empty work. Leave the node out, or switch it off with "
                "cudaGraphNodeSetEnabled.");
  }
  const launch_request request =
      request_for(*loaded, plan.summary.chosen, plan.attributes, nullptr, arguments);
  const cudaError_t status =
      target.is_new ? cuda_graphs::add(target.graph, target.dependencies, target.dependency_count,
                                       request, target.node)
      : target.is_instantiated ? cuda_graphs::update(target.instantiated, target.node, request)
                               : cuda_graphs::update(target.node, request);
  if (status == cudaSuccess) return status;
  const runtime_api& cuda = *plan.kernel->cuda;
  return fail(why, status,
              "CUDA refused the graph node ({}: {}). Check the graph, the node and its attributes.",
              {cuda.status_name(status), cuda.status_text(status)});
}

}  // namespace blockfit::detail
