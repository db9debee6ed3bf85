#pragma once

#include <type_traits>

namespace blockfit::detail {

#ifdef __CUDACC__
/// Does nothing, in clusters of one block: see `cuda_graphs::update_without_cluster`. As a
/// template, it is compiled only into files that update instantiated graphs.
template <class...>
static __global__ void
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
__cluster_dims__(1, 1, 1)
#endif
    single_block() {
}
#endif

/// That kernel; null in a file of plain C++.
template <class... Dependent>
const void* single_block_kernel() {
#ifdef __CUDACC__
  return reinterpret_cast<const void*>(single_block<std::void_t<Dependent...>>);
#else
  return nullptr;
#endif
}

}  // namespace blockfit::detail
