#pragma once

#include "activations.cuh"

/// A block copies one head's key and value, for the token `blockIdx.y` of a prompt.
static __global__ void fill_cache(const float* qkv, sequence_cache* cache) {
  const unsigned head = blockIdx.x;
  const float* key = qkv + blockIdx.y * qkv_width + model_width + head * head_size;
  cache->keys[head][blockIdx.y][threadIdx.x] = key[threadIdx.x];
  cache->values[head][blockIdx.y][threadIdx.x] = key[model_width + threadIdx.x];
}

/// A block fetches one sequence's input and rotary turns at `*position`.
static __global__ void begin_step(const float* inputs, const float* all_turns,
                                  const unsigned* position, float* state, float* turns) {
  const unsigned row = blockIdx.x * context_length + *position;
  state[blockIdx.x * model_width + threadIdx.x] = inputs[row * model_width + threadIdx.x];
  if (threadIdx.x < head_size)
    turns[blockIdx.x * head_size + threadIdx.x] = all_turns[*position * head_size + threadIdx.x];
}

/// After the last position it goes back to the end of the prompt, so that steps can go on for ever.
static __global__ void end_step(unsigned* position) {
  *position = *position + 1 < context_length ? *position + 1 : prompt_length;
}

/// A batch of sequences that each grow by one token in a step. The tokens are fixed in advance, and
/// not sampled, so that one run of the reference gives every step's output.
struct decoder {
  floats inputs = random_array(batch_size * context_length * model_width, 0, 1);
  floats all_turns = rotary_turns(context_length);
  example::device_array<sequence_cache> caches{layer_count * batch_size};
  example::device_array<unsigned> position{std::vector<unsigned>{prompt_length}};
  activations memory{batch_size};

  sequence_cache* caches_of(unsigned layer_index) const {
    return caches.data() + layer_index * batch_size;
  }

  /// Fills the caches from each sequence's first `prompt_length` tokens.
  void read_prompts(const std::vector<layer>& layers, cudaStream_t stream) const {
    const activations prompt{prompt_length};
    for (unsigned sequence = 0; sequence < batch_size; ++sequence) {
      prompt.read(inputs.data() + sequence * context_length * model_width, stream);
      prompt.forward(layers, stream, [&](unsigned layer_index) {
        fill_cache<<<dim3{head_count, prompt_length}, head_size, 0, stream>>>(
            prompt.qkv.data(), caches_of(layer_index) + sequence);
        prompt.attend_to_each_other(stream);
      });
    }
    example::check(cudaStreamSynchronize(stream));
  }

  /// Leaves a row for each sequence in `memory.state`. The position is in device memory, so every
  /// step makes the same launches, and a graph of one needs no update.
  void step(const std::vector<layer>& layers, cudaStream_t stream) const {
    begin_step<<<batch_size, model_width, 0, stream>>>(
        inputs.data(), all_turns.data(), position.data(), memory.state.data(), memory.turns.data());
    memory.forward(layers, stream, [&](unsigned layer_index) {
      launch_cached_attention(stream, memory.qkv.data(), caches_of(layer_index), position.data(),
                              memory.narrow.data());
    });
    end_step<<<1, 1, 0, stream>>>(position.data());
  }
};
