#pragma once

#include <driver_types.h>

#include <blockfit/detail/support/compiler.hpp>
#include <blockfit/detail/support/text.hpp>
#include <blockfit/error.hpp>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace blockfit::detail {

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

}  // namespace blockfit::detail
