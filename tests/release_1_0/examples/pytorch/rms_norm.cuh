#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

/// `T` is float, __half or __nv_bfloat16. The arrays are contiguous.
template <class T>
void launch_rms_norm(const T* in, const T* weight, T* out, std::int64_t rows, std::int64_t length,
                     float epsilon, cudaStream_t stream);
