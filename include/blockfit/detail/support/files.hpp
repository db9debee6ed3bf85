#pragma once

#include <blockfit/detail/support/failure.hpp>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string>

namespace blockfit::detail {

inline cudaError_t fail_with_errno(std::string& why, const char* action) {
  const int cause = errno;
  return detail::fail(
      why, cause == ENOENT ? cudaErrorFileNotFound : cudaErrorOperatingSystem, "{}: {}.",
      {action, std::strerror(cause)});  // NOLINT(concurrency-mt-unsafe): safe for known codes
}

/// A missing file gives `cudaErrorFileNotFound`.
inline cudaError_t read_text_file(const std::string& path, std::size_t most_bytes,
                                  std::string& text, std::string& why) {
  const std::unique_ptr<std::FILE, void (*)(std::FILE*)> file{
      std::fopen(path.c_str(), "rb"), [](std::FILE* opened) { std::fclose(opened); }};
  if (file == nullptr) return fail_with_errno(why, "it cannot be opened");
  char block[1 << 14];
  for (std::size_t read = sizeof block; read == sizeof block;) {
    read = std::fread(block, 1, sizeof block, file.get());
    if (std::ferror(file.get()) != 0) return fail_with_errno(why, "it cannot be read");
    text.append(block, read);
    if (text.size() > most_bytes) {
      return detail::fail(why, cudaErrorInvalidValue, "it is over the limit of {} bytes.",
                          {most_bytes});
    }
  }
  return cudaSuccess;
}

}  // namespace blockfit::detail
