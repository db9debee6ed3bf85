#pragma once

// Kernel nodes from plans. Stream capture needs nothing from this header.
#include <blockfit/blockfit.hpp>
#include <blockfit/runtime/graph.hpp>
#include <string>
#include <vector>

namespace blockfit {
namespace detail {

/// Checks the plan as a launch would, then calls `apply(request)`.
template <class Apply>
BLOCKFIT_RAISES BLOCKFIT_PER_LIBRARY void with_node_request(const stored_plan& plan,
                                                            argument_list arguments, Apply apply) {
  const snapshot* on = nullptr;
  std::string why;
  cudaError_t status = snapshot_for(plan, on, why);
  if (status == cudaSuccess && arguments.first_misfit != nullptr) {
    status = refuse_argument(*arguments.first_misfit, why);
  } else if (status == cudaSuccess && plan.chosen.is_empty()) {
    status = fail(why, cudaErrorInvalidValue,
                  "a kernel node cannot hold empty work. Leave the node out, or switch it off with "
                  "cudaGraphNodeSetEnabled.");
  } else if (status == cudaSuccess) {
    status = apply(request_for(*on, plan.chosen, plan.attributes, nullptr, arguments));
    if (status != cudaSuccess) {
      append(why,
             "CUDA refused the graph node ({}: {}). Check the graph, the node and its attributes.",
             {on->kernel->cuda->status_name(status), on->kernel->cuda->status_text(status)});
    }
  }
  if (status != cudaSuccess) raise_for(plan.kernel(), status, why);
}

}  // namespace detail

/// Adds a node that runs the plan, with its work's launch attributes, after `dependencies`.
template <class... Parameters>
BLOCKFIT_RAISES BLOCKFIT_PER_LIBRARY cudaGraphNode_t
add_kernel_node(cudaGraph_t graph, const std::vector<cudaGraphNode_t>& dependencies,
                const launch_plan<Parameters...>& plan, detail::argument<Parameters>... arguments) {
  cudaGraphNode_t node = nullptr;
  detail::with_node_request(plan.internals(), detail::packed_arguments{arguments...}.list(),
                            [&](const auto& request) {
                              return detail::cuda_graphs::add(graph, dependencies.data(),
                                                              dependencies.size(), request, node);
                            });
  return node;
}

/// Makes a node run this plan, which may be another candidate. Attributes that the plan's work
/// does not name stay as they were.
template <class... Parameters>
BLOCKFIT_RAISES BLOCKFIT_PER_LIBRARY void update_kernel_node(
    cudaGraphNode_t node, const launch_plan<Parameters...>& plan,
    detail::argument<Parameters>... arguments) {
  detail::with_node_request(
      plan.internals(), detail::packed_arguments{arguments...}.list(),
      [&](const auto& request) { return detail::cuda_graphs::update(node, request); });
}

/// The same in an instantiated graph, where CUDA keeps all the node's attributes.
template <class... Parameters>
BLOCKFIT_RAISES BLOCKFIT_PER_LIBRARY void update_kernel_node(
    cudaGraphExec_t graph, cudaGraphNode_t node, const launch_plan<Parameters...>& plan,
    detail::argument<Parameters>... arguments) {
  detail::with_node_request(
      plan.internals(), detail::packed_arguments{arguments...}.list(),
      [&](const auto& request) { return detail::cuda_graphs::update(graph, node, request); });
}

}  // namespace blockfit
