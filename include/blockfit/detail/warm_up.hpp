#pragma once

#include <blockfit/detail/tune.hpp>
#include <blockfit/warm_up_options.hpp>
#include <functional>
#include <string>

namespace blockfit::detail {

/// `tuner` may be null; otherwise it counts as used even if the first step does not use it.
BLOCKFIT_PER_LIBRARY cudaError_t run_warm_up(const keyed_tuner* tuner, cudaStream_t stream,
                                             const std::function<void()>& step,
                                             const warm_up_options& options, bool& has_settled,
                                             std::string& why);

BLOCKFIT_RAISES BLOCKFIT_PER_LIBRARY inline bool warm_up_or_raise(const keyed_tuner* tuner,
                                                                  cudaStream_t stream,
                                                                  const std::function<void()>& step,
                                                                  const warm_up_options& options) {
  bool has_settled = false;
  std::string why;
  if (const cudaError_t status =
          detail::run_warm_up(tuner, stream, step, options, has_settled, why))
    detail::raise(status, "cannot warm up: {}", {why});
  return has_settled;
}

}  // namespace blockfit::detail

#ifdef BLOCKFIT_INCLUDES_CORE_BODIES
#include <blockfit/detail/warm_up.ipp>
#endif
