#pragma once

#include <blockfit/detail/intrinsics/single_block.hpp>
#include <blockfit/detail/kernel.hpp>
#include <cstddef>
#include <string>

namespace blockfit::detail {

/// The node that is to run a plan: a new node of `graph`, or an existing one.
struct node_target {
  cudaGraphNode_t node = nullptr;
  cudaGraphExec_t instantiated = nullptr;
  bool is_new = false;
  bool is_instantiated = false;
  cudaGraph_t graph = nullptr;
  const cudaGraphNode_t* dependencies = nullptr;
  std::size_t dependency_count = 0;
  const void* single_block = nullptr;  ///< `single_block_kernel()`, for an instantiated graph
};

/// Checks the plan as a launch would. Sets `target.node` if it is new.
BLOCKFIT_PER_LIBRARY cudaError_t set_node(node_target& target, const stored_plan& plan,
                                          argument_list arguments, std::string& why);

template <class... Arguments>
BLOCKFIT_RAISES BLOCKFIT_PER_LIBRARY cudaGraphNode_t
set_node_or_raise(node_target target, const stored_plan& plan, const Arguments&... arguments) {
  packed_arguments<sizeof...(Arguments)> packed{arguments...};
  detail::or_raise(plan.kernel, [&](std::string& why) {
    return detail::set_node(target, plan, packed.list(), why);
  });
  return target.node;
}

}  // namespace blockfit::detail

#ifdef BLOCKFIT_INCLUDES_BODIES
#include <blockfit/detail/graph.ipp>
#endif
