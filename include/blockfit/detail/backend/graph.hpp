#pragma once

#include <cuda_runtime_api.h>

#include <blockfit/detail/backend/api.hpp>
#include <blockfit/detail/backend/driver.hpp>
#include <blockfit/detail/backend/ptx_kernel.hpp>
#include <blockfit/detail/support/compiler.hpp>
#include <blockfit/detail/support/extents.hpp>
#include <vector>

namespace blockfit::detail {

/// The attributes of a node that decide whether a grid can run on it.
struct node_options {
  bool is_cooperative = false;
  extent cluster{0, 0, 0};
  int carveout_percent = 0;  ///< CUDA also gives 0 where none was set
};

/// Kernel nodes from launch requests, whose stream is ignored. They go through the driver, since
/// the function may belong to another library's runtime. A call that fails leaves the graph as it
/// was.
struct BLOCKFIT_PER_LIBRARY cuda_graphs {
  static cudaError_t add(cudaGraph_t graph, const cudaGraphNode_t* dependencies, std::size_t count,
                         const launch_request& request, cudaGraphNode_t& node) {
    const node_parameters parameters = parameters_of(request);
    if (const cudaError_t status = add_node(&node, graph, dependencies, count, &parameters))
      return status;
    const cudaError_t status = set_attributes(node, request);
    if (status != cudaSuccess) destroy_node(node);
    return status;
  }

  /// CUDA checks new parameters against the node's old cluster and cooperative attributes, so those
  /// are removed first, and restored if the parameters are refused.
  static cudaError_t update(cudaGraphNode_t node, const launch_request& request) {
    node_options before;
    if (const cudaError_t status = read_options(node, before)) return status;
    if (const cudaError_t status = try_elsewhere(request)) return status;
    if (const cudaError_t status = change_options(node, before, {})) return status;
    const node_parameters parameters = parameters_of(request);
    const cudaError_t status = set_parameters(node, &parameters);
    if (status == cudaSuccess) return set_attributes(node, request);
    change_options(node, {}, before);
    return status;
  }

  static cudaError_t update(cudaGraphExec_t graph, cudaGraphNode_t node,
                            const launch_request& request) {
    const node_parameters parameters = parameters_of(request);
    return set_instantiated_parameters(graph, node, &parameters);
  }

  /// An instantiated node keeps the last cluster shape that any of its functions had, and silently
  /// drops the blocks of a later grid that do not fill a cluster. The node therefore passes through
  /// a function whose cluster is one block. The request is also tried first, so that it fails
  /// before any change.
  static cudaError_t update_without_cluster(cudaGraphExec_t graph, cudaGraphNode_t node,
                                            const launch_request& request,
                                            const void* single_block) {
    launch_request between{nullptr, 1, 1, 0, nullptr, nullptr, nullptr, 0};
    if (const cudaError_t status = load_single_block(single_block, between.handle)) return status;
    if (const cudaError_t status = update(graph, node, request)) return status;
    // A node with a cluster attribute refuses that function, and CUDA has checked the grid against
    // it.
    const cudaError_t status = update(graph, node, between);
    if (status == cudaErrorInvalidClusterSize) return cudaSuccess;
    return status != cudaSuccess ? status : update(graph, node, request);
  }

  static cudaError_t read_options(cudaGraphNode_t node, node_options& options) {
    CUlaunchAttributeValue value{};
    if (const cudaError_t status = get_attribute(node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value))
      return status;
    options.is_cooperative = value.cooperative != 0;
    // A GPU that has no clusters may refuse the question.
    if (get_attribute(node, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &value) == cudaSuccess &&
        value.clusterDim.x != 0)
      options.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
    if (get_attribute(node, CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, &value) ==
        cudaSuccess)
      options.carveout_percent = static_cast<int>(value.sharedMemCarveout);
    return cudaSuccess;
  }

  /// The cluster that the node's function was compiled with, or zeros.
  static extent compiled_cluster(cudaGraphNode_t node) {
    node_parameters parameters{};
    return get_parameters(node, &parameters) == cudaSuccess && parameters.func != nullptr
               ? cluster_of(parameters.func)
               : extent{0, 0, 0};
  }

  /// Whether the node may start before one that it depends on has ended.
  static bool has_programmatic_edge(cudaGraphNode_t node) {
    std::size_t count = 0;
    if (get_dependencies(node, nullptr, nullptr, &count) != cudaSuccess || count == 0) return false;
    std::vector<CUgraphNode> earlier(count);
    std::vector<CUgraphEdgeData> edges(count);
    get_dependencies(node, earlier.data(), edges.data(), &count);
    for (const CUgraphEdgeData& edge : edges) {
      if (edge.type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC) return true;
    }
    return false;
  }

  /// The node's own copies of the arguments, valid until it is updated. Null unless it runs
  /// `request`.
  static void** arguments_of(cudaGraphNode_t node, const launch_request& request) {
    node_parameters has{};
    const bool is_it = get_parameters(node, &has) == cudaSuccess && has.func == request.handle &&
                       extent{has.gridDimX, has.gridDimY, has.gridDimZ} == extent{request.grid} &&
                       has.extra == nullptr;
    static void* no_arguments = nullptr;
    return !is_it ? nullptr : has.kernelParams != nullptr ? has.kernelParams : &no_arguments;
  }

  /// For a request whose arguments are the node's own. CUDA may free those before it has read them,
  /// so a node in a scratch graph keeps a copy meanwhile.
  static cudaError_t update_in_place(cudaGraphNode_t node, launch_request request) {
    cudaGraph_t scratch = nullptr;
    cudaGraphNode_t holder = nullptr;
    if (const cudaError_t status = create_graph(&scratch, 0)) return status;
    cudaError_t status = add(scratch, nullptr, 0, request, holder);
    if (status == cudaSuccess) {
      request.arguments = arguments_of(holder, request);
      const node_parameters parameters = parameters_of(request);
      status = set_parameters(node, &parameters);
    }
    destroy_graph(scratch);
    return status;
  }

  BLOCKFIT_DRIVER_FUNCTION(destroy_graph, cuGraphDestroy, 10000);
  BLOCKFIT_DRIVER_FUNCTION(destroy_node, cuGraphDestroyNode, 10000);
  BLOCKFIT_DRIVER_FUNCTION(get_attribute, cuGraphKernelNodeGetAttribute, 11000);

 private:
  using node_parameters = CUDA_KERNEL_NODE_PARAMS_v2;

  BLOCKFIT_DRIVER_FUNCTION(create_graph, cuGraphCreate, 10000);
  BLOCKFIT_DRIVER_FUNCTION(add_node, cuGraphAddKernelNode, 12000);
  BLOCKFIT_DRIVER_FUNCTION(get_dependencies, cuGraphNodeGetDependencies, 12030);
  BLOCKFIT_DRIVER_FUNCTION(set_attribute, cuGraphKernelNodeSetAttribute, 11000);
  BLOCKFIT_DRIVER_FUNCTION(get_parameters, cuGraphKernelNodeGetParams, 12000);
  BLOCKFIT_DRIVER_FUNCTION(set_parameters, cuGraphKernelNodeSetParams, 12000);
  BLOCKFIT_DRIVER_FUNCTION(set_instantiated_parameters, cuGraphExecKernelNodeSetParams, 12000);
  BLOCKFIT_DRIVER_FUNCTION(get_function_attribute, cuFuncGetAttribute, 2020);

  static extent cluster_of(CUfunction function) {
    const auto side = [&](CUfunction_attribute which) {
      int blocks = 0;
      get_function_attribute(&blocks, which, function);
      return blocks;
    };
    return {side(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH),
            side(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
            side(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)};
  }

  /// The caller's own machine code needs no compiler in the driver. A file of plain C++, or one
  /// that was built below sm_90, has none with a cluster, and gets PTX.
  static cudaError_t load_single_block(const void* compiled, void*& handle) {
    static ptx_kernel from_ptx{
        "single_block",
        ".version 7.8\n.target sm_90\n.address_size 64\n.visible .entry single_block() "
        ".explicitcluster .reqnctapercluster 1, 1, 1 { ret; }\n"};
    CUfunction function = nullptr;
    if (compiled != nullptr &&
        detail::without_last_error(cudaGetFuncBySymbol(&function, compiled)) == cudaSuccess &&
        cluster_of(function).x != 0) {
      handle = function;
      return cudaSuccess;
    }
    const cudaError_t status = from_ptx.load(function);
    handle = function;
    return status;
  }

  /// A node's old parameters cannot be restored, so the request is first tried in a scratch graph.
  static cudaError_t try_elsewhere(const launch_request& request) {
    cudaGraph_t scratch = nullptr;
    cudaGraphNode_t node = nullptr;
    if (const cudaError_t status = create_graph(&scratch, 0)) return status;
    const cudaError_t status = add(scratch, nullptr, 0, request, node);
    destroy_graph(scratch);
    return status;
  }

  static cudaError_t change_options(cudaGraphNode_t node, const node_options& from,
                                    const node_options& to) {
    CUlaunchAttributeValue value{};
    if (from.is_cooperative != to.is_cooperative) {
      value.cooperative = to.is_cooperative ? 1 : 0;
      if (const cudaError_t status = set_attribute(node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value))
        return status;
    }
    if (from.cluster == to.cluster) return cudaSuccess;
    const dim3 cluster = to_dim3(to.cluster);
    value.clusterDim = {cluster.x, cluster.y, cluster.z};
    return set_attribute(node, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &value);
  }

  static node_parameters parameters_of(const launch_request& request) {
    const dim3& grid = request.grid;
    const dim3& threads = request.threads;
    return {static_cast<CUfunction>(request.handle),
            grid.x,
            grid.y,
            grid.z,
            threads.x,
            threads.y,
            threads.z,
            request.dynamic_bytes,
            request.arguments,
            nullptr,
            nullptr,
            nullptr};
  }

  static cudaError_t set_attributes(cudaGraphNode_t node, const launch_request& request) {
    CUlaunchAttribute* updatable = nullptr;
    for (unsigned i = 0; i < request.attribute_count; ++i) {
      CUlaunchAttribute& setting = detail::for_driver(request.attributes)[i];
      if (setting.id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE) {
        updatable = &setting;
      } else if (const cudaError_t status = set_attribute(node, setting.id, &setting.value)) {
        return status;
      }
    }
    return updatable != nullptr ? make_updatable(node, *updatable) : cudaSuccess;
  }

  /// Call this last, since a device-updatable node cannot be removed. CUDA refuses to do it twice.
  static cudaError_t make_updatable(cudaGraphNode_t node, CUlaunchAttribute& setting) {
    CUlaunchAttributeValue now{};
    if (get_attribute(node, setting.id, &now) != cudaSuccess ||
        now.deviceUpdatableKernelNode.devNode == nullptr) {
      if (const cudaError_t status = set_attribute(node, setting.id, &setting.value)) return status;
    }
    return get_attribute(node, setting.id, &setting.value);
  }
};

}  // namespace blockfit::detail
