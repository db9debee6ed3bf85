#pragma once

#include "launches.hpp"
#include "weights.cuh"

/// The memory that some tokens need on their way through the layers.
struct activations {
  unsigned tokens;
  floats turns = rotary_turns(tokens);
  floats state{tokens * model_width};
  floats narrow{tokens * model_width};
  floats update{tokens * model_width};
  floats qkv{tokens * qkv_width};
  floats gated{tokens * 2 * hidden_width};
  floats hidden{tokens * hidden_width};

  /// Takes `state` through the layers. `attend(layer_index)` computes `narrow` from `qkv`.
  template <class Attend>
  void forward(const std::vector<layer>& layers, cudaStream_t stream, Attend attend) const {
    const auto multiply = [&](const floats& in, const matrix& by, const floats& out) {
      launch_matmul(stream, {in.data(), by.values.data(), out.data(), tokens, by.width, by.depth});
    };
    for (unsigned layer_index = 0; layer_index < layer_count; ++layer_index) {
      const layer& weights = layers[layer_index];
      launch_rms_norm(stream, state.data(), weights.attention_norm.data(), narrow.data(), tokens);
      multiply(narrow, weights.qkv, qkv);
      launch_rotary(stream, qkv.data(), turns.data(), tokens);
      attend(layer_index);
      multiply(narrow, weights.mix, update);
      launch_residual(stream, state.data(), update.data(), tokens);

      launch_rms_norm(stream, state.data(), weights.hidden_norm.data(), narrow.data(), tokens);
      multiply(narrow, weights.up, gated);
      launch_swiglu(stream, gated.data(), hidden.data(), tokens);
      multiply(hidden, weights.down, update);
      launch_residual(stream, state.data(), update.data(), tokens);
    }
  }

  /// Starts `state` from the first rows of `input`.
  void read(const float* input, cudaStream_t stream) const {
    example::check(cudaMemcpyAsync(state.data(), input, sizeof(float) * tokens * model_width,
                                   cudaMemcpyDeviceToDevice, stream));
  }

  /// Attention where the tokens are one sequence, from its start.
  void attend_to_each_other(cudaStream_t stream) const {
    launch_attention(stream, qkv.data(), narrow.data(), tokens);
  }
};
