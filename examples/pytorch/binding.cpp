// The PyTorch side of the extension: checks, the current stream, and the element type.
#include <ATen/cuda/EmptyTensor.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <torch/csrc/utils/pybind.h>

#include <blockfit/blockfit.hpp>

#include "rms_norm.cuh"

namespace {

template <class T>
void launch_as(const at::Tensor& in, const at::Tensor& weight, const at::Tensor& out,
               float epsilon) {
  const blockfit::stream_view stream = c10::cuda::getCurrentCUDAStream();
  launch_rms_norm(static_cast<const T*>(in.const_data_ptr()),
                  static_cast<const T*>(weight.const_data_ptr()),
                  static_cast<T*>(out.mutable_data_ptr()), in.numel() / weight.numel(),
                  weight.numel(), epsilon, stream.get());
}

at::Tensor rms_norm(const at::Tensor& input, const at::Tensor& weight, float epsilon) {
  TORCH_CHECK(input.is_cuda() && weight.device() == input.device(),
              "input and weight must be on one GPU");
  TORCH_CHECK(weight.scalar_type() == input.scalar_type(), "input and weight must have one dtype");
  TORCH_CHECK(input.dim() >= 1 && weight.dim() == 1 && weight.size(0) == input.size(-1),
              "weight must be a vector as long as input's last dimension");
  const c10::cuda::CUDAGuard guard{input.device()};
  at::Tensor out = at::detail::empty_cuda(input.sizes(), input.scalar_type(), input.device(), {});
  if (out.numel() == 0) return out;
  const at::Tensor in = input.contiguous();
  switch (in.scalar_type()) {
    case at::kFloat: launch_as<float>(in, weight.contiguous(), out, epsilon); break;
    case at::kHalf: launch_as<__half>(in, weight.contiguous(), out, epsilon); break;
    case at::kBFloat16: launch_as<__nv_bfloat16>(in, weight.contiguous(), out, epsilon); break;
    default:
      TORCH_CHECK(false, "rms_norm takes float32, float16 or bfloat16, not ", in.scalar_type());
  }
  return out;
}

}  // namespace

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
  module.def("rms_norm", rms_norm, "RMS norm over the last dimension; forward only");
}
