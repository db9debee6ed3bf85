#pragma once

#include "weights.cuh"

// The same layers in double precision, with no tiles and no code in common with kernels/. In each
// kernel, `blockIdx.y` is the token, and `blockIdx.z` the sequence.
namespace reference {

using doubles = example::device_array<double>;

__device__ inline unsigned row() { return blockIdx.z * gridDim.y + blockIdx.y; }
__device__ inline unsigned column() { return blockIdx.x * blockDim.x + threadIdx.x; }

static __global__ void normalise(const double* in, const float* weights, double* out) {
  const double* items = in + row() * model_width;
  double squares = 0;
  for (unsigned i = 0; i < model_width; ++i) squares += items[i] * items[i];
  out[row() * model_width + column()] =
      items[column()] * weights[column()] / sqrt(squares / model_width + 1e-6);
}

static __global__ void multiply(const double* a, const float* b, double* c, unsigned width,
                                unsigned depth, bool adds) {
  double total = adds ? c[row() * width + column()] : 0;
  for (unsigned k = 0; k < depth; ++k) total += a[row() * depth + k] * b[k * width + column()];
  c[row() * width + column()] = total;
}

static __global__ void turn_pairs(double* qkv) {
  double* pair = qkv + row() * qkv_width + 2 * column();
  const double angle =
      blockIdx.y / pow(1e4, static_cast<double>(2 * column() % head_size) / head_size);
  const double x = pair[0];
  const double y = pair[1];
  pair[0] = x * cos(angle) - y * sin(angle);
  pair[1] = x * sin(angle) + y * cos(angle);
}

/// A block is one head of one token, and has shared memory for a weight for each key.
static __global__ void attend(const double* qkv, double* out) {
  extern __shared__ double key_weights[];
  qkv += blockIdx.z * gridDim.y * qkv_width;
  const double* head = qkv + blockIdx.x * head_size;
  for (unsigned key = threadIdx.x; key <= blockIdx.y; key += blockDim.x) {
    double dot = 0;
    for (unsigned i = 0; i < head_size; ++i)
      dot += head[blockIdx.y * qkv_width + i] * head[key * qkv_width + model_width + i];
    key_weights[key] = exp(dot / sqrt(double{head_size}));
  }
  __syncthreads();
  double total = 0;
  double weight_sum = 0;
  for (unsigned key = 0; key <= blockIdx.y; ++key) {
    total += key_weights[key] * qkv[key * qkv_width + 2 * model_width + column()];
    weight_sum += key_weights[key];
  }
  out[row() * model_width + column()] = total / weight_sum;
}

static __global__ void apply_gates(const double* in, double* out) {
  const double* gate = in + row() * 2 * hidden_width + column();
  out[row() * hidden_width + column()] = gate[hidden_width] * *gate / (1 + exp(-*gate));
}

/// `input` holds the sequences one after another, each of `tokens` rows.
inline doubles forward(const std::vector<layer>& layers, const floats& input, unsigned tokens,
                       unsigned sequences = 1) {
  const std::vector<float> start = input.read();
  doubles state{std::vector<double>(start.begin(), start.end())};
  const doubles narrow{sequences * tokens * hidden_width};
  const doubles wide{sequences * tokens * 2 * hidden_width};
  const auto grid = [=](unsigned width) { return dim3{width / head_size, tokens, sequences}; };
  const auto times = [&](const matrix& by, const doubles& out, bool adds) {
    multiply<<<grid(by.width), head_size>>>(narrow.data(), by.values.data(), out.data(), by.width,
                                            by.depth, adds);
  };
  const auto normalise_by = [&](const floats& weights) {
    normalise<<<grid(model_width), head_size>>>(state.data(), weights.data(), narrow.data());
  };
  for (const layer& weights : layers) {
    normalise_by(weights.attention_norm);
    times(weights.qkv, wide, false);
    turn_pairs<<<grid(model_width), head_size>>>(wide.data());
    attend<<<grid(model_width), head_size, tokens * sizeof(double)>>>(wide.data(), narrow.data());
    times(weights.mix, state, true);
    normalise_by(weights.hidden_norm);
    times(weights.up, wide, false);
    apply_gates<<<grid(hidden_width), head_size>>>(wide.data(), narrow.data());
    times(weights.down, state, true);
  }
  example::check(cudaDeviceSynchronize());
  return state;
}

/// Raises `*worst` to the largest difference, which is relative above 1. A NaN counts as infinite.
/// The rows of `got` are compared with every `stride`th row of `expected`.
static __global__ void track_error(const float* got, const double* expected, unsigned stride,
                                   float* worst) {
  const double item = expected[row() * stride * model_width + column()];
  const auto error =
      static_cast<float>(fabs(got[row() * model_width + column()] - item) / fmax(1.0, fabs(item)));
  // Floats that are not negative sort as their bits do.
  if (!(error <= *worst))
    atomicMax(reinterpret_cast<int*>(worst), __float_as_int(isnan(error) ? INFINITY : error));
}

}  // namespace reference
