#pragma once

// nvcc reports a launch in device code with a page of errors or an unhelpful flag, and one in a
// `__host__ __device__` function with only a warning. The functions of a plain launch are therefore
// declared for both sides, and on the device they cause one link error that shows this name.
#if defined(__NVCC__) && defined(__CUDACC__)
#define BLOCKFIT_HOST_ONLY __host__ __device__
extern "C" __device__ void blockfit_plans_and_launches_only_in_host_code_not_in_device_code();
#else
#define BLOCKFIT_HOST_ONLY
#endif

// The body of such a function.
#if defined(__NVCC__) && defined(__CUDA_ARCH__)
#define BLOCKFIT_ON_HOST(...)                                         \
  blockfit_plans_and_launches_only_in_host_code_not_in_device_code(); \
  __builtin_unreachable()
#else
#define BLOCKFIT_ON_HOST(...) __VA_ARGS__
#endif
