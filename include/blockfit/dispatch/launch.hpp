#pragma once

#include <blockfit/dispatch/arguments.hpp>
#include <blockfit/dispatch/decide.hpp>
#include <blockfit/dispatch/snapshot.hpp>
#include <blockfit/model/choice.hpp>
#include <blockfit/model/work.hpp>
#include <string>

namespace blockfit::detail {

inline launch_request request_for(const snapshot& on, const choice& chosen,
                                  const attribute_list& attributes, cudaStream_t stream,
                                  argument_list arguments) {
  const candidate_spec& spec = *on.profile.candidates[chosen.index].spec;
  return {spec.function,
          on.loaded[chosen.index].handle,
          chosen.grid,
          to_dim3(spec.threads),
          chosen.dynamic_bytes,
          stream,
          arguments.addresses,
          attributes.begin(),
          static_cast<unsigned>(attributes.size())};
}

BLOCKFIT_COLD inline cudaError_t refuse_launch(const snapshot& on, const choice& chosen,
                                               cudaError_t status, std::string& why) {
  const runtime_api& cuda = *on.kernel->cuda;
  return fail(
      why, status,
      "CUDA refused candidate {} with a grid of {} and {} dynamic shared bytes ({}: {}). "
      "Check that the stream belongs to device {}, that the attributes suit it, that "
      "nothing lowered the function's shared limit, and that no earlier kernel faulted.",
      {label(*on.profile.candidates[chosen.index].spec), extent{chosen.grid}, chosen.dynamic_bytes,
       cuda.status_name(status), cuda.status_text(status), on.device});
}

/// Every launch ends here. `on` is the calling thread's context.
inline cudaError_t launch_choice(const snapshot& on, const choice& chosen,
                                 const attribute_list& attributes, cudaStream_t stream,
                                 argument_list arguments, std::string& why) {
  if (arguments.first_misfit != nullptr) return refuse_argument(*arguments.first_misfit, why);
  if (chosen.is_empty()) return cudaSuccess;
  const cudaError_t status =
      on.kernel->cuda->launch(request_for(on, chosen, attributes, stream, arguments));
  return status == cudaSuccess ? status : refuse_launch(on, chosen, status, why);
}

inline bool is_empty(const work_shape& shape) { return shortest_side(shape.count) == 0; }

/// Empty work needs no device and no candidate that fits, but its input is still checked.
BLOCKFIT_COLD inline cudaError_t launch_nothing(const work_shape& shape, argument_list arguments,
                                                std::string& why) {
  if (arguments.first_misfit != nullptr) return refuse_argument(*arguments.first_misfit, why);
  return check_work(shape, why);
}

BLOCKFIT_OUT_OF_LINE inline cudaError_t launch_work(const kernel_state* kernel,
                                                    const work_data& work, cudaStream_t stream,
                                                    argument_list arguments, std::string& why) {
  if (is_empty(work.shape)) return launch_nothing(work.shape, arguments, why);
  const snapshot* on = nullptr;
  choice chosen;
  if (const cudaError_t status = current_snapshot(kernel, on, why)) return status;
  if (const cudaError_t status = decide_by_default(*on, work, chosen, why)) return status;
  return launch_choice(*on, chosen, work.attributes, stream, arguments, why);
}

}  // namespace blockfit::detail
