#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <driver_types.h>

#include <stdexcept>
#include <string>

namespace blockfit {

/// The only exception type that blockfit throws. It is thrown before anything launches, and
/// `what()` names the kernel, the cause and a remedy. Under `-fno-exceptions` the message is
/// printed and the program aborts. The `try_` functions return the status instead.
///
///     catch (const blockfit::error& failure) { return failure.status(); }
class error : public std::runtime_error {
 public:
  error(cudaError_t status, const std::string& message)
      : std::runtime_error{message}, status_{status} {}

  cudaError_t status() const noexcept { return status_; }

 private:
  cudaError_t status_;
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
