#pragma once

#include <cuda_runtime_api.h>

#include "shape.hpp"

// One launch of each kernel. tables.cu defines these with blockfit, and hand_picked.cu without it.
void launch_rms_norm(cudaStream_t stream, const float* in, const float* weights, float* out,
                     unsigned tokens);
void launch_matmul(cudaStream_t stream, const product& m);
void launch_rotary(cudaStream_t stream, float* qkv, const float* turns, unsigned tokens);
void launch_attention(cudaStream_t stream, const float* qkv, float* out, unsigned tokens);
void launch_swiglu(cudaStream_t stream, const float* in, float* out, unsigned tokens);
void launch_residual(cudaStream_t stream, float* state, const float* update, unsigned tokens);

constexpr unsigned blocks_for(unsigned items, long tile) {
  return static_cast<unsigned>((items + tile - 1) / tile);
}
