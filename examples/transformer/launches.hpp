#pragma once

#include <cuda_runtime_api.h>

#include <functional>

#include "shape.hpp"

// One launch of each kernel. tables.cu defines these with blockfit, and hand_picked.cu without it.
void launch_rms_norm(cudaStream_t stream, const float* in, const float* weights, float* out,
                     unsigned tokens);
void launch_matmul(cudaStream_t stream, const product& m);
void launch_rotary(cudaStream_t stream, float* qkv, const float* turns, unsigned tokens);
void launch_attention(cudaStream_t stream, const float* qkv, float* out, unsigned tokens);
void launch_cached_attention(cudaStream_t stream, const float* qkv, sequence_cache* caches,
                             const unsigned* position, float* out);
void launch_swiglu(cudaStream_t stream, const float* in, float* out, unsigned tokens);
void launch_residual(cudaStream_t stream, float* state, const float* update, unsigned tokens);

struct step_graph {
  std::function<void()> replay;
  std::function<bool()> is_settled;  ///< whether replays have stopped trying candidates
};

/// Captures what `step` launches on the stream, and runs nothing. Both files define this too.
step_graph capture(cudaStream_t stream, const std::function<void()>& step);

constexpr unsigned blocks_for(unsigned items, long tile) {
  return static_cast<unsigned>((items + tile - 1) / tile);
}
