#pragma once

#include <cuda_runtime_api.h>

#include <blockfit/detail/backend/api.hpp>
#include <blockfit/detail/backend/driver.hpp>
#include <blockfit/detail/support/compiler.hpp>
#include <cstddef>

namespace blockfit::detail {

/// Kernel nodes from launch requests, whose stream is ignored.
struct BLOCKFIT_PER_LIBRARY cuda_graphs {
  static cudaError_t add(cudaGraph_t graph, const cudaGraphNode_t* dependencies, std::size_t count,
                         const launch_request& request, cudaGraphNode_t& node) {
    const cudaKernelNodeParams parameters = parameters_of(request);
    const cudaError_t added =
        cudaGraphAddKernelNode(&node, graph, dependencies, count, &parameters);
    if (added != cudaSuccess) return consumed(added);
    const cudaError_t status = set_attributes(node, request);
    if (status != cudaSuccess) consumed(cudaGraphDestroyNode(node));
    return status;
  }

  static cudaError_t update(cudaGraphNode_t node, const launch_request& request) {
    const cudaKernelNodeParams parameters = parameters_of(request);
    const cudaError_t status = consumed(cudaGraphKernelNodeSetParams(node, &parameters));
    return status != cudaSuccess ? status : set_attributes(node, request);
  }

  static cudaError_t update(cudaGraphExec_t graph, cudaGraphNode_t node,
                            const launch_request& request) {
    const cudaKernelNodeParams parameters = parameters_of(request);
    return consumed(cudaGraphExecKernelNodeSetParams(graph, node, &parameters));
  }

 private:
  static cudaKernelNodeParams parameters_of(const launch_request& request) {
    return {const_cast<void*>(request.function),
            request.grid,
            request.threads,
            request.dynamic_bytes,
            request.arguments,
            nullptr};
  }

  static cudaError_t set_attributes(cudaGraphNode_t node, const launch_request& request) {
    for (unsigned i = 0; i < request.attribute_count; ++i) {
      const cudaLaunchAttribute& setting = request.attributes[i];
      // In a graph this is a property of an edge. The plain edge in its place only waits longer.
      if (setting.id == cudaLaunchAttributeProgrammaticStreamSerialization) continue;
      const cudaError_t status = cudaGraphKernelNodeSetAttribute(node, setting.id, &setting.val);
      if (status != cudaSuccess) return consumed(status);
    }
    return cudaSuccess;
  }
};

}  // namespace blockfit::detail
