#pragma once

#include <blockfit/detail/dispatch/arguments.hpp>
#include <blockfit/detail/dispatch/decide.hpp>
#include <blockfit/detail/dispatch/failures.hpp>
#include <blockfit/detail/dispatch/snapshot.hpp>
#include <blockfit/detail/dispatch/storage_signal.hpp>
#include <blockfit/detail/planner/choice.hpp>
#include <blockfit/detail/space/work_checks.hpp>
#include <cstdio>
#include <string>

namespace blockfit::detail {

BLOCKFIT_COLD inline cudaError_t refuse_argument(const misfit& bad, std::string& why) {
  char value[32];
  if (bad.value.bits == 0) {
    std::snprintf(value, sizeof value, "%.20g", bad.value.rounded);
  } else {
    const bool is_negative = bad.value.rounded < 0;
    std::snprintf(value, sizeof value, "%s%llu", is_negative ? "-" : "",
                  static_cast<unsigned long long>(is_negative ? -bad.value.bits : bad.value.bits));
  }
  return detail::fail(
      why, cudaErrorInvalidValue,
      "argument {} is {}, which does not fit its {}-bit {} parameter. Widen the parameter, "
      "or cast the value if wrapping is meant.",
      {bad.position, value, bad.parameter_bits, bad.parameter_signed ? "signed" : "unsigned"});
}

/// The request has no attributes yet.
inline launch_request request_for(const snapshot& loaded, const choice& chosen, cudaStream_t stream,
                                  argument_list arguments) {
  const loaded_candidate& function = loaded.functions[chosen.index];
  dim3 grid = chosen.grid;
  if (function.has_block_size) {
    const dim3 cluster = to_dim3(loaded.profile.candidates[chosen.index].resources.cluster);
    grid = {grid.x / cluster.x, grid.y / cluster.y, grid.z / cluster.z};
  }
  const unsigned bytes = detail::signalling_bytes(loaded, chosen, stream);
  return {function.handle, grid, function.threads, bytes, stream, arguments.addresses, nullptr, 0};
}

/// Calls `start(request)` with a copy of the attributes, since CUDA writes into them. Without
/// `may_overlap` the kernel waits for all of the previous one.
template <class Start>
BLOCKFIT_OUT_OF_LINE cudaError_t with_attributes(launch_request request,
                                                 const attribute_list& attributes, bool may_overlap,
                                                 Start start) {
  attribute_list passed;
  for (const cudaLaunchAttribute& setting : attributes) {
    if (!may_overlap && setting.id == cudaLaunchAttributeProgrammaticStreamSerialization) continue;
    cudaLaunchAttribute& copy = passed.add() = setting;
    if (copy.id == cudaLaunchAttributeDeviceUpdatableKernelNode)
      copy.val.deviceUpdatableKernelNode.devNode = nullptr;
  }
  request.attributes = passed.begin();
  request.attribute_count = static_cast<unsigned>(passed.size());
  const cudaError_t status = start(request);
  if (status == cudaSuccess) detail::hand_back(attributes, passed);
  return status;
}

BLOCKFIT_COLD inline cudaError_t refuse_launch(const snapshot& loaded, const choice& chosen,
                                               cudaError_t status, std::string& why) {
  const runtime_api& cuda = *loaded.kernel->cuda;
  const char* advice = detail::advice_for(status);
  if (status == cudaErrorInvalidValue) {
    advice =
        loaded.functions[chosen.index].has_block_size
            ? "its threads must be those of its __block_size__, and its launch attributes valid"
            : "a launch attribute is invalid, or something has lowered the function's limit of "
              "dynamic shared memory";
  }
  return detail::fail(
      why, status,
      "CUDA refused candidate {} with a grid of {} and {} dynamic shared bytes: {} ({}: {}).",
      {label(*loaded.profile.candidates[chosen.index].spec), extent{chosen.grid},
       chosen.dynamic_bytes, advice, cuda.status_name(status), cuda.status_text(status)});
}

/// Every launch ends here. `loaded` must belong to the calling thread's context.
inline cudaError_t launch_choice(const snapshot& loaded, const choice& chosen,
                                 const attribute_list& attributes, cudaStream_t stream,
                                 argument_list arguments, std::string& why) {
  if (arguments.first_misfit != nullptr) return refuse_argument(*arguments.first_misfit, why);
  if (chosen.is_empty()) return cudaSuccess;
  const launch_request request = detail::request_for(loaded, chosen, stream, arguments);
  const auto launch = loaded.kernel->cuda->launch;
  const cudaError_t status =
      attributes.empty() ? launch(request)
                         : detail::with_attributes(request, attributes,
                                                   loaded.functions[chosen.index].can_wait, launch);
  return status == cudaSuccess ? status : detail::refuse_launch(loaded, chosen, status, why);
}

/// Empty work needs no device and no candidate that fits, but its input is still checked.
BLOCKFIT_COLD inline cudaError_t launch_nothing(const work_shape& shape, argument_list arguments,
                                                std::string& why) {
  if (arguments.first_misfit != nullptr) return refuse_argument(*arguments.first_misfit, why);
  return check_work(shape, why);
}

}  // namespace blockfit::detail
