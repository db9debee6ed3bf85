#pragma once

#include <blockfit/detail/backend/timing.hpp>
#include <blockfit/detail/support/failure.hpp>
#include <string>

namespace blockfit::detail {

/// An earlier fault must not be blamed on a candidate, so this also waits for the stream.
inline cudaError_t check_can_wait(cudaStream_t stream, const char* caller, std::string& why) {
  bool capturing = false;
  if (const cudaError_t status = cuda_timing::is_capturing(stream, capturing)) return status;
  if (!capturing) return cuda_timing::synchronize(stream);
  return detail::fail(why, cudaErrorStreamCaptureUnsupported,
                      "{}() must wait for its trials, which a capturing stream never runs. Call it "
                      "before the capture begins.",
                      {caller});
}

}  // namespace blockfit::detail
