// The baseline: settings chosen by hand, a plain graph, and no blockfit. The settings were fixed
// before anything was timed, and must stay so.
#include "../support.hpp"
#include "kernels/attention.cuh"
#include "kernels/cached_attention.cuh"
#include "kernels/elementwise.cuh"
#include "kernels/matmul.cuh"
#include "kernels/rms_norm.cuh"
#include "launches.hpp"

void launch_rms_norm(cudaStream_t stream, const float* in, const float* weights, float* out,
                     unsigned tokens) {
  rms_norm<256, 1, 4><<<tokens, 256, 0, stream>>>(in, weights, out, tokens, model_width);
}

// Tiles of 64 × 64, since those of 128 × 128 would leave most SMs idle at these sizes. A
// decoding step has so few rows that it takes the smallest tile, 16 × 32, and the deepest.
void launch_matmul(cudaStream_t stream, const product& m) {
  if (m.height <= 16) {
    matmul<64, 8, 2, 4, 32><<<blocks_for(m.width, 32), 64, 0, stream>>>(m);
    return;
  }
  const dim3 grid{blocks_for(m.width, 64), blocks_for(m.height, 64)};
  matmul<256, 16, 4, 4, 16><<<grid, 256, 0, stream>>>(m);
}

void launch_rotary(cudaStream_t stream, float* qkv, const float* turns, unsigned tokens) {
  const unsigned count = tokens * 2 * model_width;
  rotary<256, 4, 1><<<blocks_for(count, 1024), 256, 0, stream>>>(qkv, turns, count);
}

// Tiles of 64 queries and 64 keys.
void launch_attention(cudaStream_t stream, const float* qkv, float* out, unsigned tokens) {
  const dim3 grid{blocks_for(tokens, 64), head_count};
  attention<256, 8, 2, 64><<<grid, 256, 0, stream>>>(qkv, out, tokens);
}

// Sixteen lanes read a key in one load of four floats each.
void launch_cached_attention(cudaStream_t stream, const float* qkv, sequence_cache* caches,
                             const unsigned* position, float* out) {
  const dim3 grid{head_count, batch_size};
  cached_attention<256, 16><<<grid, 256, 0, stream>>>(qkv, caches, position, out);
}

void launch_swiglu(cudaStream_t stream, const float* in, float* out, unsigned tokens) {
  const unsigned count = tokens * hidden_width;
  swiglu<256, 4, 1><<<blocks_for(count, 1024), 256, 0, stream>>>(in, out, count);
}

void launch_residual(cudaStream_t stream, float* state, const float* update, unsigned tokens) {
  const unsigned count = tokens * model_width;
  residual<256, 4, 1><<<blocks_for(count, 1024), 256, 0, stream>>>(state, update, count);
}

step_graph capture(cudaStream_t stream, const std::function<void()>& step) {
  cudaGraph_t graph = nullptr;
  example::check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  step();
  example::check(cudaStreamEndCapture(stream, &graph));
  cudaGraphExec_t executable = nullptr;
  example::check(cudaGraphInstantiate(&executable, graph));
  example::check(cudaGraphDestroy(graph));
  const std::shared_ptr<CUgraphExec_st> owner{executable, cudaGraphExecDestroy};
  return {[=] { example::check(cudaGraphLaunch(owner.get(), stream)); }, [] { return true; }};
}
