// Graphs and their instantiations. Edges have no data, and nodes no attributes.
#include <cudaTypedefs.h>

#include <algorithm>

#include "state.hpp"

namespace stand_in {
namespace {

using node_list = std::vector<CUgraphNode>;

bool has(const node_list& nodes, CUgraphNode node) {
  return std::find(nodes.begin(), nodes.end(), node) != nodes.end();
}

void erase(node_list& nodes, CUgraphNode node) {
  nodes.erase(std::remove(nodes.begin(), nodes.end(), node), nodes.end());
}

CUresult hand_out(const node_list& found, CUgraphNode* nodes, std::size_t* count) {
  *count = nodes != nullptr ? std::min(*count, found.size()) : found.size();
  if (nodes != nullptr) std::copy_n(found.begin(), *count, nodes);
  return CUDA_SUCCESS;
}

CUresult get_edges(CUgraph graph, CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData*,
                   std::size_t* count) {
  node_list earlier;
  node_list later;
  for (CUgraphNode each : graph->nodes) {
    earlier.insert(earlier.end(), each->dependencies.begin(), each->dependencies.end());
    later.resize(earlier.size(), each);
  }
  hand_out(earlier, from, count);
  return hand_out(later, to, count);
}

CUresult remove_edges(CUgraph, const CUgraphNode* from, const CUgraphNode* to,
                      const CUgraphEdgeData*, std::size_t count) {
  return driver_call("remove_edge", [&] {
    for (std::size_t edge = 0; edge < count; ++edge) erase(to[edge]->dependencies, from[edge]);
  });
}

CUresult add_edges(CUgraph, const CUgraphNode* from, const CUgraphNode* to, const CUgraphEdgeData*,
                   std::size_t count) {
  return driver_call("add_edge", [&] {
    for (std::size_t edge = 0; edge < count; ++edge) {
      if (has(to[edge]->dependencies, from[edge])) return cudaErrorInvalidValue;
      to[edge]->dependencies.push_back(from[edge]);
    }
    return cudaSuccess;
  });
}

CUresult add_empty(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, std::size_t count) {
  return driver_call(nullptr, [&] {
    *node = add_node({graph, CU_GRAPH_NODE_TYPE_EMPTY, {after, after + count}, [] { return 0.0; }});
  });
}

CUresult add_kernel(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, std::size_t count,
                    const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return driver_call(nullptr, [&] {
    *node = add_node({graph, CU_GRAPH_NODE_TYPE_KERNEL, {after, after + count}, {}});
    (*node)->kernel = *kernel;  // it is never run
  });
}

void set_record(CUgraphNode_st& node, CUevent event) {
  node.event = event;
  node.run = [event] { return stamp(event), ++host().event_nodes_run, 2000.0; };
}

CUresult add_record(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, std::size_t count,
                    CUevent event) {
  return driver_call("add_event_node", [&] {
    *node = add_node({graph, CU_GRAPH_NODE_TYPE_EVENT_RECORD, {after, after + count}, {}});
    set_record(**node, event);
  });
}

CUresult destroy_node(CUgraphNode node) {
  return driver_call("destroy_node", [&] {
    if (!has(node->graph->nodes, node)) return cudaErrorInvalidValue;
    erase(node->graph->nodes, node);
    for (CUgraphNode each : node->graph->nodes) erase(each->dependencies, node);
    return cudaSuccess;
  });
}

/// A node runs as soon as its dependencies allow, and the newest first, so a missing edge shows.
cudaError_t instantiate(CUgraphExec* ready, CUgraph graph) {
  CUgraphExec_st fresh;
  const auto is_placed = [&](CUgraphNode node) { return fresh.copies.count(node) != 0; };
  for (node_list left = graph->nodes; !left.empty(); erase(left, fresh.order.back())) {
    const auto next = std::find_if(left.rbegin(), left.rend(), [&](CUgraphNode node) {
      return std::all_of(node->dependencies.begin(), node->dependencies.end(), is_placed);
    });
    if (next == left.rend()) return cudaErrorInvalidValue;
    fresh.order.push_back(*next);
    fresh.copies.emplace(*next, **next);
  }
  *ready = &all().instantiations.emplace_back(std::move(fresh));
  ++host().live_instantiations;
  return cudaSuccess;
}

/// Calls `change` on the instantiation's copy of a node that is still in its graph.
template <class Change>
CUresult change_copy(const char* name, CUgraphExec ready, CUgraphNode node, Change change) {
  return driver_call(name, [&] {
    const bool is_known = ready != nullptr && !ready->is_destroyed &&
                          ready->copies.count(node) != 0 && has(node->graph->nodes, node);
    return is_known ? change(ready->copies.at(node)) : cudaErrorInvalidValue;
  });
}

CUresult swap(CUgraphExec ready, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return change_copy("swap", ready, node,
                     [&](CUgraphNode_st& copy) { return set_kernel(copy, *kernel); });
}

CUresult set_event(CUgraphExec ready, CUgraphNode node, CUevent event) {
  return change_copy("set_event", ready, node, [&](CUgraphNode_st& copy) {
    if (event->context != copy.event->context) return cudaErrorInvalidValue;
    return set_record(copy, event), cudaSuccess;
  });
}

cudaError_t replay(CUgraphExec ready, cudaStream_t stream) {
  if (ready == nullptr || ready->is_destroyed) return cudaErrorInvalidValue;
  for (const auto& [node, copy] : ready->copies) {
    if (copy.kernel.func != nullptr && host().starves && host().starves(threads_of(copy.kernel)))
      return cudaErrorMemoryAllocation;
  }
  for (CUgraphNode node : ready->order) {
    if (const cudaError_t status = enqueue(stream, [&] { return ready->copies.at(node).run; }))
      return status;
  }
  return cudaSuccess;
}

/// A second destruction shows in the count.
template <class Handle>
cudaError_t destroy(Handle handle, int& live_count) {
  return call(nullptr, [&] {
    --live_count;
    return std::exchange(handle->is_destroyed, true) ? cudaErrorInvalidValue : cudaSuccess;
  });
}

}  // namespace

CUgraphNode add_node(CUgraphNode_st node) {
  CUgraphNode added = &all().nodes.emplace_back(std::move(node));
  return added->graph->nodes.emplace_back(added);
}

void add_graph_entries(entry_points& entries) {
  STAND_IN_ENTRY(cuGraphGetEdges, 12030, get_edges);
  STAND_IN_ENTRY(cuGraphRemoveDependencies, 12030, remove_edges);
  STAND_IN_ENTRY(cuGraphAddDependencies, 12030, add_edges);
  STAND_IN_ENTRY(cuGraphAddEmptyNode, 10000, add_empty);
  STAND_IN_ENTRY(cuGraphAddEventRecordNode, 11010, add_record);
  STAND_IN_ENTRY(cuGraphDestroyNode, 10000, destroy_node);
  STAND_IN_ENTRY(cuGraphExecKernelNodeSetParams, 12000, swap);
  STAND_IN_ENTRY(cuGraphExecEventRecordNodeSetEvent, 11010, set_event);
  STAND_IN_ENTRY(cuGraphGetNodes, 10000, [](CUgraph graph, CUgraphNode* nodes, std::size_t* count) {
    return hand_out(graph->nodes, nodes, count);
  });
  STAND_IN_ENTRY(cuGraphNodeGetDependencies, 12030,
                 [](CUgraphNode node, CUgraphNode* nodes, CUgraphEdgeData*, std::size_t* count) {
                   return hand_out(node->dependencies, nodes, count);
                 });
  STAND_IN_ENTRY(cuGraphNodeGetType, 10000, [](CUgraphNode node, CUgraphNodeType* type) {
    return *type = node->type, CUDA_SUCCESS;
  });
  STAND_IN_ENTRY(cuGraphKernelNodeGetParams, 12000,
                 [](CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* kernel) {
                   return *kernel = node->kernel, CUDA_SUCCESS;
                 });
  STAND_IN_ENTRY(cuGraphCreate, 10000, [](CUgraph* graph, unsigned) {
    return driver_call(nullptr,
                       [&] { *graph = &all().graphs.emplace_back(), ++host().live_graphs; });
  });
  STAND_IN_ENTRY(cuGraphAddKernelNode, 12000, add_kernel);
  STAND_IN_ENTRY(cuGraphKernelNodeSetParams, 12000,
                 [](CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* kernel) {
                   return driver_call("swap", [&] { return set_kernel(*node, *kernel); });
                 });
  STAND_IN_ENTRY(cuGraphKernelNodeGetAttribute, 11000,
                 [](CUgraphNode, CUkernelNodeAttrID, CUkernelNodeAttrValue* value) {
                   return *value = {}, CUDA_SUCCESS;
                 });
  STAND_IN_ENTRY(cuGraphInstantiateWithFlags, 11040,
                 [](CUgraphExec* ready, CUgraph graph, unsigned long long) {
                   return driver_call("instantiate", [&] { return instantiate(ready, graph); });
                 });
  STAND_IN_ENTRY(cuGraphLaunch, 10000, [](CUgraphExec ready, CUstream stream) {
    return driver_call("replay", [&] { return replay(ready, stream); });
  });
  STAND_IN_ENTRY(cuGraphDestroy, 10000,
                 [](CUgraph graph) { return static_cast<CUresult>(cudaGraphDestroy(graph)); });
  STAND_IN_ENTRY(cuGraphExecDestroy, 10000, [](CUgraphExec ready) {
    return static_cast<CUresult>(cudaGraphExecDestroy(ready));
  });
}

}  // namespace stand_in

using namespace stand_in;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): CUDA's are in another style
extern "C" {

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, std::size_t* count) {
  return static_cast<cudaError_t>(hand_out(graph->nodes, nodes, count));
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* ready, cudaGraph_t graph, unsigned long long) {
  return runtime_call("instantiate", [&] { return instantiate(ready, graph); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t ready, cudaStream_t stream) {
  return runtime_call("replay", [&] { return replay(ready, stream); });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return destroy(graph, host().live_graphs); }

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t ready) {
  return destroy(ready, host().live_instantiations);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
