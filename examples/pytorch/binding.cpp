// The PyTorch side of the extension: checks, the current stream, and the element type.
#include <ATen/cuda/EmptyTensor.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/csrc/utils/pybind.h>

#include <algorithm>
#include <array>

#include "rms_norm.cuh"

namespace {

constexpr std::array element_types{at::kFloat, at::kHalf, at::kBFloat16};

at::Tensor rms_norm(const at::Tensor& input, const at::Tensor& weight, float epsilon) {
  TORCH_CHECK(input.is_cuda() && weight.device() == input.device(),
              "input and weight must be on one GPU");
  TORCH_CHECK(weight.scalar_type() == input.scalar_type(), "input and weight must have one dtype");
  TORCH_CHECK(input.dim() >= 1 && weight.dim() == 1 && weight.size(0) == input.size(-1),
              "weight must be a vector as long as input's last dimension");
  const auto type = std::find(element_types.begin(), element_types.end(), input.scalar_type());
  TORCH_CHECK(type != element_types.end(), "rms_norm takes float32, float16 or bfloat16, not ",
              input.scalar_type());
  const c10::cuda::CUDAGuard guard{input.device()};
  at::Tensor out = at::detail::empty_cuda(input.sizes(), input.scalar_type(), input.device(), {});
  if (out.numel() == 0) return out;
  const at::Tensor in = input.contiguous();
  const at::Tensor weights = weight.contiguous();
  launch_rms_norm({type - element_types.begin(), in.element_size(), in.const_data_ptr(),
                   weights.const_data_ptr(), out.mutable_data_ptr(), in.numel() / weight.numel(),
                   weight.numel(), epsilon},
                  c10::cuda::getCurrentCUDAStream());
  return out;
}

/// The step runs on this thread, which keeps the GIL, and its exceptions pass through.
bool warm_up(const pybind11::function& step) {
  return warm_up_norms(c10::cuda::getCurrentCUDAStream(), [&] { step(); });
}

}  // namespace

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
  module.def("rms_norm", rms_norm, "RMS norm over the last dimension; forward only");
  module.def("warm_up", warm_up, "Calls step() until its norms are tuned; false if they are not");
}
