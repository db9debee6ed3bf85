#pragma once

#include <algorithm>
#include <blockfit/detail/backend/graph.hpp>
#include <blockfit/detail/backend/timing.hpp>
#include <vector>

namespace blockfit::detail {

/// What in a graph decides how it may be instantiated.
struct graph_contents {
  std::size_t kernel_count = 0;
  bool has_priorities = false;
  bool has_device_updates = false;  ///< such a graph can be instantiated only once
};

/// The CUDA calls that capture a graph, add nodes around its own, and replay it.
class BLOCKFIT_PER_LIBRARY cuda_graph_editing {
  BLOCKFIT_DRIVER_FUNCTION(begin, cuStreamBeginCapture, 10010);
  BLOCKFIT_DRIVER_FUNCTION(get_capture, cuStreamGetCaptureInfo, 12030);
  BLOCKFIT_DRIVER_FUNCTION(get_nodes, cuGraphGetNodes, 10000);
  BLOCKFIT_DRIVER_FUNCTION(get_type, cuGraphNodeGetType, 10000);
  BLOCKFIT_DRIVER_FUNCTION(get_dependents, cuGraphNodeGetDependentNodes, 12030);
  BLOCKFIT_DRIVER_FUNCTION(add_edges, cuGraphAddDependencies, 12030);
  BLOCKFIT_DRIVER_FUNCTION(add_empty, cuGraphAddEmptyNode, 10000);
  BLOCKFIT_DRIVER_FUNCTION(add_record, cuGraphAddEventRecordNode, 11010);
  BLOCKFIT_DRIVER_FUNCTION(instantiate_with, cuGraphInstantiateWithFlags, 11040);

 public:
  BLOCKFIT_DRIVER_FUNCTION(end_capture, cuStreamEndCapture, 10000);
  BLOCKFIT_DRIVER_FUNCTION(set_event, cuGraphExecEventRecordNodeSetEvent, 11010);
  BLOCKFIT_DRIVER_FUNCTION(launch, cuGraphLaunch, 10000);
  BLOCKFIT_DRIVER_FUNCTION(destroy_instantiated, cuGraphExecDestroy, 10000);

  /// Other threads stay free to make any call.
  static cudaError_t begin_capture(cudaStream_t stream) {
    return begin(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  }

  /// `graph` is null unless the stream is capturing. `node` is the one that its last launch made.
  static void read_capture(cudaStream_t stream, cudaGraph_t& graph, cudaGraphNode_t& node) {
    CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
    const CUgraphNode* last = nullptr;
    const CUgraphEdgeData* edges = nullptr;
    std::size_t count = 0;
    if (get_capture(stream, &state, nullptr, &graph, &last, &edges, &count) != cudaSuccess ||
        state != CU_STREAM_CAPTURE_STATUS_ACTIVE)
      graph = nullptr;
    node = graph != nullptr && count == 1 ? *last : nullptr;
  }

  static graph_contents contents_of(cudaGraph_t graph) {
    graph_contents found;
    std::size_t count = 0;
    get_nodes(graph, nullptr, &count);
    std::vector<CUgraphNode> nodes(count);
    if (count != 0) get_nodes(graph, nodes.data(), &count);
    for (CUgraphNode node : nodes) {
      CUgraphNodeType type{};
      if (get_type(node, &type) != cudaSuccess || type != CU_GRAPH_NODE_TYPE_KERNEL) continue;
      ++found.kernel_count;
      found.has_priorities |= attribute_of(node, CU_LAUNCH_ATTRIBUTE_PRIORITY).priority != 0;
      found.has_device_updates |=
          attribute_of(node, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE)
              .deviceUpdatableKernelNode.deviceUpdatable != 0;
    }
    return found;
  }

  /// A graph that allocates or frees memory cannot lose a node, and then keeps an empty one.
  static bool can_remove_nodes(cudaGraph_t graph) {
    cudaGraphNode_t probe = nullptr;
    return add_empty(&probe, graph, nullptr, 0) == cudaSuccess &&
           cuda_graphs::destroy_node(probe) == cudaSuccess;
  }

  /// These two add a node that records `event`. No edge is taken away, so removing that node
  /// restores the graph. `added` is set even if they fail later.
  static cudaError_t record_before(cudaGraph_t graph, cudaGraphNode_t node, cudaEvent_t event,
                                   cudaGraphNode_t& added) {
    return record_between(graph, neighbours(node, cuda_graphs::get_dependencies), {node}, event,
                          added);
  }
  static cudaError_t record_after(cudaGraph_t graph, cudaGraphNode_t node, cudaEvent_t event,
                                  cudaGraphNode_t& added) {
    return record_between(graph, {node}, neighbours(node, get_dependents), event, added);
  }

  static cudaError_t instantiate(cudaGraph_t graph, const graph_contents& contents,
                                 cudaGraphExec_t& ready) {
    const unsigned flags =
        contents.has_priorities ? unsigned{CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY} : 0;
    return cuda_timing::relaxed([&] { return instantiate_with(&ready, graph, flags); });
  }

 private:
  static CUlaunchAttributeValue attribute_of(cudaGraphNode_t node, CUlaunchAttributeID id) {
    CUlaunchAttributeValue value{};
    cuda_graphs::get_attribute(node, id, &value);
    return value;
  }

  /// Two nodes can be joined by several kinds of edge.
  template <class Query>
  static std::vector<CUgraphNode> neighbours(cudaGraphNode_t node, Query& query) {
    std::size_t count = 0;
    query(node, nullptr, nullptr, &count);
    std::vector<CUgraphNode> nodes(count);
    std::vector<CUgraphEdgeData> edges(count);
    if (count != 0) query(node, nodes.data(), edges.data(), &count);
    std::sort(nodes.begin(), nodes.end());
    nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
    return nodes;
  }

  static cudaError_t record_between(cudaGraph_t graph, const std::vector<CUgraphNode>& earlier,
                                    const std::vector<CUgraphNode>& later, cudaEvent_t event,
                                    cudaGraphNode_t& added) {
    cudaError_t status = add_record(&added, graph, earlier.data(), earlier.size(), event);
    for (auto each = later.begin(); status == cudaSuccess && each != later.end(); ++each)
      status = add_edges(graph, &added, &*each, nullptr, 1);
    return status;
  }
};

}  // namespace blockfit::detail
