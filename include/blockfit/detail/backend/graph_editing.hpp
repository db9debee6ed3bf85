#pragma once

#include <blockfit/detail/backend/graph.hpp>
#include <blockfit/detail/backend/timing.hpp>
#include <vector>

namespace blockfit::detail {

/// The properties of a graph that decide how it may be instantiated.
struct graph_contents {
  std::size_t kernel_count = 0;
  bool has_priorities = false;
  bool has_device_updates = false;  ///< such a graph can be instantiated only once
};

struct graph_edge {
  cudaGraphNode_t from;
  cudaGraphNode_t to;
  CUgraphEdgeData data{};  ///< zeros for a plain edge
};

/// The CUDA calls that capture a graph, add nodes around its own, and replay it.
class BLOCKFIT_PER_LIBRARY cuda_graph_editing {
  BLOCKFIT_DRIVER_FUNCTION(begin, cuStreamBeginCapture, 10010);
  BLOCKFIT_DRIVER_FUNCTION(get_capture, cuStreamGetCaptureInfo, 12030);
  BLOCKFIT_DRIVER_FUNCTION(get_nodes, cuGraphGetNodes, 10000);
  BLOCKFIT_DRIVER_FUNCTION(get_type, cuGraphNodeGetType, 10000);
  BLOCKFIT_DRIVER_FUNCTION(get_edges, cuGraphGetEdges, 12030);
  BLOCKFIT_DRIVER_FUNCTION(remove_edges, cuGraphRemoveDependencies, 12030);
  BLOCKFIT_DRIVER_FUNCTION(add_edges, cuGraphAddDependencies, 12030);
  BLOCKFIT_DRIVER_FUNCTION(add_empty, cuGraphAddEmptyNode, 10000);
  BLOCKFIT_DRIVER_FUNCTION(add_record, cuGraphAddEventRecordNode, 11010);
  BLOCKFIT_DRIVER_FUNCTION(instantiate_with, cuGraphInstantiateWithFlags, 11040);

 public:
  BLOCKFIT_DRIVER_FUNCTION(end_capture, cuStreamEndCapture, 10000);
  BLOCKFIT_DRIVER_FUNCTION(set_event, cuGraphExecEventRecordNodeSetEvent, 11010);
  BLOCKFIT_DRIVER_FUNCTION(launch, cuGraphLaunch, 10000);
  BLOCKFIT_DRIVER_FUNCTION(destroy_instantiated, cuGraphExecDestroy, 10000);

  /// Uses thread-local mode, so that other threads stay free to make any call.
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

  static cudaError_t read_edges(cudaGraph_t graph, std::vector<graph_edge>& edges) {
    std::size_t count = 0;
    cudaError_t status = get_edges(graph, nullptr, nullptr, nullptr, &count);
    if (status != cudaSuccess || count == 0) return status;
    std::vector<CUgraphNode> from(count);
    std::vector<CUgraphNode> to(count);
    std::vector<CUgraphEdgeData> data(count);
    status = get_edges(graph, from.data(), to.data(), data.data(), &count);
    for (std::size_t each = 0; each < count; ++each)
      edges.push_back({from[each], to[each], data[each]});
    return status;
  }

  static cudaError_t add(cudaGraph_t graph, const graph_edge& edge) {
    return add_edges(graph, &edge.from, &edge.to, &edge.data, 1);
  }
  static cudaError_t remove(cudaGraph_t graph, const graph_edge& edge) {
    return remove_edges(graph, &edge.from, &edge.to, &edge.data, 1);
  }

  static cudaError_t add_event_node(cudaGraph_t graph, cudaEvent_t event, cudaGraphNode_t& node) {
    return add_record(&node, graph, nullptr, 0, event);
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
};

}  // namespace blockfit::detail
