#pragma once

// The model's sizes, which are about those of GPT-2 small.
constexpr unsigned layer_count = 12;
constexpr unsigned head_count = 12;
constexpr unsigned head_size = 64;
constexpr unsigned model_width = head_count * head_size;
constexpr unsigned hidden_width = 2048;

/// A token's queries, then its keys, then its values.
constexpr unsigned qkv_width = 3 * model_width;

// Decoding takes a batch of sequences from the end of their prompts to the context's length.
constexpr unsigned batch_size = 16;
constexpr unsigned prompt_length = 300;
constexpr unsigned decoded_length = 128;
constexpr unsigned context_length = prompt_length + decoded_length;

/// What one layer remembers of one sequence.
struct alignas(16) sequence_cache {
  float keys[head_count][context_length][head_size];
  float values[head_count][context_length][head_size];
};

/// C = A × B, where A is `height` × `depth`. `width` is a multiple of 4, and `depth` of 32.
struct product {
  const float* a;
  const float* b;
  float* c;
  unsigned height;
  unsigned width;
  unsigned depth;
};
