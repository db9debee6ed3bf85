#pragma once

#include "activations.cuh"

/// A run of tokens that goes through the layers all at once.
struct prompt {
  unsigned tokens;
  floats input = random_array(tokens * model_width, 0, 1);
  activations memory{tokens};

  /// Leaves the last layer's output in `memory.state`.
  void forward(const std::vector<layer>& layers, cudaStream_t stream) const {
    memory.read(input.data(), stream);
    memory.forward(layers, stream, [&](unsigned) { memory.attend_to_each_other(stream); });
  }
};
