#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <blockfit/detail/backend/api.hpp>
#include <blockfit/detail/backend/driver.hpp>
#include <blockfit/detail/support/compiler.hpp>
#include <blockfit/detail/support/extents.hpp>
#include <cstddef>
#include <initializer_list>

namespace blockfit::detail {

/// The attributes of a node that decide whether a grid can run on it.
struct node_options {
  bool is_cooperative = false;
  extent cluster{0, 0, 0};
  int carveout_percent = 0;  ///< CUDA also gives 0 where none was set
};

/// A launch, whose stream is ignored, and its function as the runtime knows it.
struct node_request : launch_request {
  const void* function;
};

/// Kernel nodes from launch requests.
struct BLOCKFIT_PER_LIBRARY cuda_graphs {
  static cudaError_t add(cudaGraph_t graph, const cudaGraphNode_t* dependencies, std::size_t count,
                         const node_request& request, cudaGraphNode_t& node) {
    const cudaKernelNodeParams parameters = parameters_of(request);
    const cudaError_t added =
        cudaGraphAddKernelNode(&node, graph, dependencies, count, &parameters);
    if (added != cudaSuccess) return detail::consumed(added);
    const cudaError_t status = set_attributes(node, request);
    if (status != cudaSuccess) detail::consumed(cudaGraphDestroyNode(node));
    return status;
  }

  /// CUDA checks new parameters against the node's old cluster and cooperative attributes, so those
  /// go first. They return if the parameters are refused.
  static cudaError_t update(cudaGraphNode_t node, const node_request& request) {
    node_options before;
    if (const cudaError_t status = read_options(node, before)) return status;
    if (const cudaError_t status = change_options(node, before, {})) return status;
    const cudaKernelNodeParams parameters = parameters_of(request);
    const cudaError_t status = detail::consumed(cudaGraphKernelNodeSetParams(node, &parameters));
    if (status == cudaSuccess) return set_attributes(node, request);
    change_options(node, {}, before);
    return status;
  }

  static cudaError_t update(cudaGraphExec_t graph, cudaGraphNode_t node,
                            const node_request& request) {
    const cudaKernelNodeParams parameters = parameters_of(request);
    return detail::consumed(cudaGraphExecKernelNodeSetParams(graph, node, &parameters));
  }

  static cudaError_t read_options(cudaGraphNode_t node, node_options& options) {
    cudaLaunchAttributeValue value{};
    if (const cudaError_t status = detail::consumed(
            cudaGraphKernelNodeGetAttribute(node, cudaLaunchAttributeCooperative, &value)))
      return status;
    options.is_cooperative = value.cooperative != 0;
    // A GPU that has no clusters may refuse the question.
    if (detail::consumed(cudaGraphKernelNodeGetAttribute(node, cudaLaunchAttributeClusterDimension,
                                                         &value)) == cudaSuccess &&
        value.clusterDim.x != 0) {
      options.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
    }
    if (detail::consumed(cudaGraphKernelNodeGetAttribute(
            node, cudaLaunchAttributePreferredSharedMemoryCarveout, &value)) == cudaSuccess) {
      options.carveout_percent = static_cast<int>(value.sharedMemCarveout);
    }
    return cudaSuccess;
  }

  /// Whether the node's function was compiled with clusters of more than one block.
  static bool has_compiled_cluster(cudaGraphNode_t node) {
    CUDA_KERNEL_NODE_PARAMS_v2 parameters{};
    if (get_parameters(node, &parameters) != cudaSuccess || parameters.func == nullptr)
      return false;
    for (const CUfunction_attribute side :
         {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
          CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH}) {
      int blocks = 0;
      if (get_function_attribute(&blocks, side, parameters.func) == cudaSuccess && blocks > 1)
        return true;
    }
    return false;
  }

  /// An instantiated node keeps the last cluster that any of its functions was compiled with, and
  /// silently drops the blocks of a later grid that do not fill one. This gives it a function whose
  /// cluster is one block. That is PTX, since a header cannot add a kernel to its users' files.
  static cudaError_t reset_cluster(cudaGraphExec_t graph, cudaGraphNode_t node) {
    static std::atomic<CUkernel> single_block{nullptr};
    CUkernel kernel = single_block;
    if (kernel == nullptr) {
      const char* code =
          ".version 7.8\n.target sm_90\n.address_size 64\n.visible .entry single_block() "
          ".explicitcluster .reqnctapercluster 1, 1, 1 { ret; }\n";
      CUlibrary library = nullptr;
      if (const cudaError_t status =
              load_library(&library, code, nullptr, nullptr, 0, nullptr, nullptr, 0))
        return status;
      if (const cudaError_t status = get_kernel(&kernel, library, "single_block")) return status;
      single_block = kernel;
    }
    CUDA_KERNEL_NODE_PARAMS_v2 parameters{};
    parameters.gridDimX = parameters.gridDimY = parameters.gridDimZ = 1;
    parameters.blockDimX = parameters.blockDimY = parameters.blockDimZ = 1;
    if (const cudaError_t status = get_function(&parameters.func, kernel)) return status;
    return set_instantiated_parameters(graph, node, &parameters);
  }

 private:
  BLOCKFIT_DRIVER_FUNCTION(get_parameters, cuGraphKernelNodeGetParams, 12000);
  BLOCKFIT_DRIVER_FUNCTION(set_instantiated_parameters, cuGraphExecKernelNodeSetParams, 12000);
  BLOCKFIT_DRIVER_FUNCTION(get_function_attribute, cuFuncGetAttribute, 2020);
  BLOCKFIT_DRIVER_FUNCTION(load_library, cuLibraryLoadData, 12000);
  BLOCKFIT_DRIVER_FUNCTION(get_kernel, cuLibraryGetKernel, 12000);
  BLOCKFIT_DRIVER_FUNCTION(get_function, cuKernelGetFunction, 12000);

  static cudaError_t change_options(cudaGraphNode_t node, const node_options& from,
                                    const node_options& to) {
    cudaLaunchAttributeValue value{};
    if (from.is_cooperative != to.is_cooperative) {
      value.cooperative = to.is_cooperative ? 1 : 0;
      if (const cudaError_t status = detail::consumed(
              cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeCooperative, &value)))
        return status;
    }
    if (from.cluster == to.cluster) return cudaSuccess;
    const dim3 cluster = to_dim3(to.cluster);
    value.clusterDim = {cluster.x, cluster.y, cluster.z};
    return detail::consumed(
        cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeClusterDimension, &value));
  }

  static cudaKernelNodeParams parameters_of(const node_request& request) {
    return {const_cast<void*>(request.function),
            request.grid,
            request.threads,
            request.dynamic_bytes,
            request.arguments,
            nullptr};
  }

  static cudaError_t set_attributes(cudaGraphNode_t node, const node_request& request) {
    for (unsigned i = 0; i < request.attribute_count; ++i) {
      const cudaLaunchAttribute& setting = request.attributes[i];
      // In a graph this is a property of an edge. The plain edge in its place only waits longer.
      if (setting.id == cudaLaunchAttributeProgrammaticStreamSerialization) continue;
      const cudaError_t status = cudaGraphKernelNodeSetAttribute(node, setting.id, &setting.val);
      if (status != cudaSuccess) return detail::consumed(status);
    }
    return cudaSuccess;
  }
};

}  // namespace blockfit::detail
