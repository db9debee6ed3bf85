#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <blockfit/detail/support/files.hpp>
#include <cstdio>
#include <string>

namespace blockfit::detail {

/// Readers see the old file or the new one, whenever this process dies. Needs the file's lock.
inline cudaError_t replace_file(const std::string& path, const std::string& text,
                                std::string& why) {
  const std::string draft = path + ".blockfit-draft";
  ::unlink(draft.c_str());
  std::FILE* file = std::fopen(draft.c_str(), "wbx");
  if (file == nullptr) return fail_with_errno(why, "its folder cannot be written");
  struct stat old{};
  if (::stat(path.c_str(), &old) == 0) ::fchmod(::fileno(file), old.st_mode & 0777);
  const bool written = std::fwrite(text.data(), 1, text.size(), file) == text.size() &&
                       std::fflush(file) == 0 && ::fsync(::fileno(file)) == 0;
  cudaError_t status = written ? cudaSuccess : fail_with_errno(why, "it cannot be written");
  std::fclose(file);
  if (written && std::rename(draft.c_str(), path.c_str()) != 0) {
    status = fail_with_errno(why, "it cannot be replaced");
  }
  if (status != cudaSuccess) ::unlink(draft.c_str());
  return status;
}

}  // namespace blockfit::detail
