#pragma once

// The model's sizes, which are about those of GPT-2 small.
constexpr unsigned layer_count = 12;
constexpr unsigned head_count = 12;
constexpr unsigned head_size = 64;
constexpr unsigned model_width = head_count * head_size;
constexpr unsigned hidden_width = 2048;

/// A token's queries, then its keys, then its values.
constexpr unsigned qkv_width = 3 * model_width;

/// C = A × B, where A is `height` × `depth`. `width` is a multiple of 4, and `depth` of 32.
struct product {
  const float* a;
  const float* b;
  float* c;
  unsigned height;
  unsigned width;
  unsigned depth;
};
