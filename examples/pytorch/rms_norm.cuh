#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>

/// The arrays are contiguous.
struct rms_norm_call {
  std::int64_t type;  ///< 0 for float, 1 for half, 2 for bfloat16
  std::int64_t element_bytes;
  const void* in;
  const void* weight;
  void* out;
  std::int64_t rows;
  std::int64_t length;
  float epsilon;
};

void launch_rms_norm(const rms_norm_call& call, cudaStream_t stream);

/// Under BLOCKFIT_TUNE, runs the step until its norms are tuned, and otherwise once.
bool warm_up_norms(cudaStream_t stream, const std::function<void()>& step);
