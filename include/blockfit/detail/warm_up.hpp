#pragma once

#include <blockfit/detail/kernel.hpp>
#include <blockfit/warm_up_options.hpp>
#include <functional>
#include <string>

namespace blockfit::detail {

/// `begin`, which may be empty, is called once the warm-up is active.
BLOCKFIT_PER_LIBRARY cudaError_t run_warm_up(const std::function<void()>& begin,
                                             cudaStream_t stream, const std::function<void()>& step,
                                             const warm_up_options& options, bool& has_settled,
                                             std::string& why);

BLOCKFIT_RAISES BLOCKFIT_PER_LIBRARY inline bool warm_up_or_raise(
    const std::function<void()>& begin, cudaStream_t stream, const std::function<void()>& step,
    const warm_up_options& options) {
  bool has_settled = false;
  std::string why;
  if (const cudaError_t status =
          detail::run_warm_up(begin, stream, step, options, has_settled, why))
    detail::raise(status, "cannot warm up: {}", {why});
  return has_settled;
}

}  // namespace blockfit::detail

#ifdef BLOCKFIT_INCLUDES_CORE_BODIES
#include <blockfit/detail/warm_up.ipp>
#endif
