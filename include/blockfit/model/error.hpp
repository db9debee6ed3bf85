#pragma once

#include <driver_types.h>

#include <blockfit/model/compiler.hpp>
#include <blockfit/model/text.hpp>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace blockfit {

/// Everything blockfit throws. Under `-fno-exceptions` the message is printed and the program
/// aborts; the `try_` functions return `status()` instead.
class error : public std::runtime_error {
 public:
  error(cudaError_t status, const std::string& message)
      : std::runtime_error{message}, status_{status} {}

  cudaError_t status() const noexcept { return status_; }

 private:
  cudaError_t status_;
};

namespace detail {

// Inside blockfit, a step that can fail returns a status and, only then, fills `why`.
BLOCKFIT_COLD inline cudaError_t fail(std::string& why, cudaError_t status, const char* pattern,
                                      text_arguments arguments = {}) {
  append(why, pattern, arguments);
  return status;
}

[[noreturn]] BLOCKFIT_RAISES BLOCKFIT_COLD inline void raise(cudaError_t status,
                                                             const char* pattern,
                                                             text_arguments arguments = {}) {
  std::string message = "blockfit: ";
  append(message, pattern, arguments);
#if BLOCKFIT_HAS_EXCEPTIONS
  throw error{status, message};
#else
  std::fprintf(stderr, "%s (status %d)\n", message.c_str(), static_cast<int>(status));
  std::abort();
#endif
}

}  // namespace detail
}  // namespace blockfit
