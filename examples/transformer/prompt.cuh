#pragma once

#include "launches.hpp"
#include "weights.cuh"

/// A run of tokens, and the memory that it needs on its way through the layers.
struct prompt {
  unsigned tokens;
  floats input = random_array(tokens * model_width, 0, 1);
  floats turns = rotary_turns(tokens);
  floats state{tokens * model_width};
  floats narrow{tokens * model_width};
  floats update{tokens * model_width};
  floats qkv{tokens * qkv_width};
  floats gated{tokens * 2 * hidden_width};
  floats hidden{tokens * hidden_width};

  /// Leaves the last layer's output in `state`.
  void forward(const std::vector<layer>& layers, cudaStream_t stream) const {
    const auto multiply = [&](const floats& in, const matrix& by, const floats& out) {
      launch_matmul(stream, {in.data(), by.values.data(), out.data(), tokens, by.width, by.depth});
    };
    example::check(cudaMemcpyAsync(state.data(), input.data(), sizeof(float) * tokens * model_width,
                                   cudaMemcpyDeviceToDevice, stream));
    for (const layer& weights : layers) {
      launch_rms_norm(stream, state.data(), weights.attention_norm.data(), narrow.data(), tokens);
      multiply(narrow, weights.qkv, qkv);
      launch_rotary(stream, qkv.data(), turns.data(), tokens);
      launch_attention(stream, qkv.data(), narrow.data(), tokens);
      multiply(narrow, weights.mix, update);
      launch_residual(stream, state.data(), update.data(), tokens);

      launch_rms_norm(stream, state.data(), weights.hidden_norm.data(), narrow.data(), tokens);
      multiply(narrow, weights.up, gated);
      launch_swiglu(stream, gated.data(), hidden.data(), tokens);
      multiply(hidden, weights.down, update);
      launch_residual(stream, state.data(), update.data(), tokens);
    }
  }
};
