#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/blockfit.hpp>
#include <blockfit/detail/graph.hpp>
#include <string>
#include <vector>

// Kernel nodes from plans. Stream capture needs nothing from this header. A node cannot hold empty
// work.
//
//     cudaGraphNode_t node = blockfit::add_kernel_node(graph, {}, kernel.plan(work), data, n);
namespace blockfit {
/// Adds a node that runs the plan, with its work's launch attributes, after `dependencies`.
template <class... Parameters>
BLOCKFIT_RAISES BLOCKFIT_PER_LIBRARY cudaGraphNode_t
add_kernel_node(cudaGraph_t graph, const std::vector<cudaGraphNode_t>& dependencies,
                const launch_plan<Parameters...>& plan, detail::argument<Parameters>... arguments) {
  return detail::set_node_or_raise(
      {nullptr, nullptr, true, false, graph, dependencies.data(), dependencies.size()},
      detail::access::data(plan), arguments...);
}

/// Makes a node run this plan, which may use a different candidate. The node takes its cluster
/// shape and cooperative flag from the plan, and keeps other attributes unless the plan's work sets
/// them. If either overload fails, the node is unchanged.
template <class... Parameters>
BLOCKFIT_RAISES BLOCKFIT_PER_LIBRARY void update_kernel_node(
    cudaGraphNode_t node, const launch_plan<Parameters...>& plan,
    detail::argument<Parameters>... arguments) {
  detail::set_node_or_raise({node}, detail::access::data(plan), arguments...);
}

/// Updates a node of an instantiated graph, where CUDA keeps all the node's attributes. A plan that
/// cannot run with those attributes is an error.
template <class... Parameters>
BLOCKFIT_RAISES BLOCKFIT_PER_LIBRARY void update_kernel_node(
    cudaGraphExec_t graph, cudaGraphNode_t node, const launch_plan<Parameters...>& plan,
    detail::argument<Parameters>... arguments) {
  detail::node_target target{node, graph, false, true};
  target.single_block = detail::single_block_kernel<Parameters...>();
  detail::set_node_or_raise(target, detail::access::data(plan), arguments...);
}

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
