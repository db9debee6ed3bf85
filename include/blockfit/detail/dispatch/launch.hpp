#pragma once

#include <blockfit/detail/dispatch/arguments.hpp>
#include <blockfit/detail/dispatch/decide.hpp>
#include <blockfit/detail/dispatch/snapshot.hpp>
#include <blockfit/detail/planner/choice.hpp>
#include <blockfit/detail/space/work_checks.hpp>
#include <cstdio>
#include <string>

namespace blockfit::detail {

BLOCKFIT_COLD inline cudaError_t refuse_argument(const misfit& bad, std::string& why) {
  char value[32];
  std::snprintf(value, sizeof value, "%.20Lg", bad.value);
  return fail(
      why, cudaErrorInvalidValue,
      "argument {} is {}, which does not fit its {}-bit {} parameter. Widen the parameter, "
      "or cast the value if wrapping is meant.",
      {bad.position, value, bad.parameter_bits, bad.parameter_signed ? "signed" : "unsigned"});
}

inline launch_request request_for(const snapshot& loaded, const choice& chosen,
                                  const attribute_list& attributes, cudaStream_t stream,
                                  argument_list arguments) {
  const candidate_spec& spec = *loaded.profile.candidates[chosen.index].spec;
  return {spec.function,
          loaded.functions[chosen.index].handle,
          chosen.grid,
          to_dim3(spec.threads),
          chosen.dynamic_bytes,
          stream,
          arguments.addresses,
          attributes.begin(),
          static_cast<unsigned>(attributes.size())};
}

BLOCKFIT_COLD inline cudaError_t refuse_launch(const snapshot& loaded, const choice& chosen,
                                               cudaError_t status, std::string& why) {
  const runtime_api& cuda = *loaded.kernel->cuda;
  return fail(
      why, status,
      "CUDA refused candidate {} with a grid of {} and {} dynamic shared bytes ({}: {}). "
      "Check that the stream belongs to device {}, that the attributes suit it, that "
      "nothing lowered the function's shared limit, and that no earlier kernel faulted.",
      {label(*loaded.profile.candidates[chosen.index].spec), extent{chosen.grid},
       chosen.dynamic_bytes, cuda.status_name(status), cuda.status_text(status), loaded.device});
}

/// Every launch ends here. `loaded` is the calling thread's context.
inline cudaError_t launch_choice(const snapshot& loaded, const choice& chosen,
                                 const attribute_list& attributes, cudaStream_t stream,
                                 argument_list arguments, std::string& why) {
  if (arguments.first_misfit != nullptr) return refuse_argument(*arguments.first_misfit, why);
  if (chosen.is_empty()) return cudaSuccess;
  const cudaError_t status =
      loaded.kernel->cuda->launch(request_for(loaded, chosen, attributes, stream, arguments));
  return status == cudaSuccess ? status : refuse_launch(loaded, chosen, status, why);
}

/// Empty work needs no device and no candidate that fits, but its input is still checked.
BLOCKFIT_COLD inline cudaError_t launch_nothing(const work_shape& shape, argument_list arguments,
                                                std::string& why) {
  if (arguments.first_misfit != nullptr) return refuse_argument(*arguments.first_misfit, why);
  return check_work(shape, why);
}

}  // namespace blockfit::detail
