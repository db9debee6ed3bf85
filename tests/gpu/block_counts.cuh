#pragma once

// Kernels that count the blocks that ran, with and without clusters.
#include <cooperative_groups.h>

#include <blockfit/devices.hpp>

#include "../support/gpu.cuh"

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
#define ON_HOPPER(...) __VA_ARGS__
#else
#define ON_HOPPER(...)
#endif

/// Counts the blocks that ran, and notes their cluster's size.
__device__ inline void count_block(int* seen) {
  if (threadIdx.x != 0) return;
  atomicAdd(seen, 1);
#if __CUDA_ARCH__ >= 900
  seen[1] = static_cast<int>(cooperative_groups::this_cluster().num_blocks());
#endif
}

template <int VARIANT>
__global__ void plain(int* seen) {
  count_block(seen);
}

template <int BLOCKS>
__global__ void ON_HOPPER(__cluster_dims__(BLOCKS)) clustered(int* seen) {
  count_block(seen);
}

template <int VARIANT>
__global__ void meeting(int* seen) {
  cooperative_groups::this_grid().sync();
  count_block(seen);
}

namespace test {

using plan = blockfit::launch_plan<int*>;

template <auto Function>
auto kernel_of() {
  return blockfit::make_kernel(blockfit::block_sizes<128>, [](auto) { return Function; });
}

template <class Launch>
std::vector<int> seen_after(Launch launch) {
  const device_array<int> seen{2};
  launch(seen.data());
  return seen.read();
}

inline doctest::skip needs_clusters() {
  return doctest::skip(!example::has_gpu() || blockfit::current_device().architecture < 90);
}

}  // namespace test
