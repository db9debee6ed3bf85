#pragma once

#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fake_gpu.hpp"
#include "scratch_folder.hpp"

namespace test {

/// What a process with this variable prints on stderr, up to and at its exit. `body` gets the GPUs,
/// which last until then, or else the usual kernel.
template <class Body>
std::string stderr_with(const char* name, const char* value, Body body, int expected_status = 0) {
  const scratch_folder folder;
  std::fflush(nullptr);
  const pid_t child = ::fork();
  if (child == 0) {
    ::setenv(name, value, 1);
    if (std::freopen((folder / "log").c_str(), "w", stderr) == nullptr) std::_Exit(1);
    fake_gpus gpus;
    try {
      if constexpr (std::is_invocable_v<Body, fake_gpus&>) {
        body(gpus);
      } else {
        body(usual_kernel());
      }
    } catch (const blockfit::error& refusal) {
      std::fprintf(stderr, "threw %s\n", refusal.what());
    }
    std::exit(0);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  CHECK(status == expected_status);
  return read_file(folder / "log");
}

}  // namespace test
