#pragma once

#include <sys/stat.h>

#include <blockfit/detail/records/tuning_text.hpp>
#include <blockfit/detail/support/file_lock.hpp>
#include <blockfit/detail/support/replace_file.hpp>
#include <cerrno>
#include <chrono>
#include <string>

// Loading and saving records. This header needs POSIX.
namespace blockfit::detail {

/// A missing file is empty.
inline cudaError_t read_tuning_file(const std::string& path, std::string& text, bool& is_found,
                                    std::string& why) {
  struct stat found{};
  if (::stat(path.c_str(), &found) != 0) {
    is_found = false;
    return errno == ENOENT ? cudaSuccess : fail_with_errno(why, "it cannot be opened");
  }
  if (!S_ISREG(found.st_mode))
    return detail::fail(why, cudaErrorInvalidValue, "it is a folder or a device. Name a file.");
  if (const cudaError_t status = check_tuning_size(static_cast<std::size_t>(found.st_size), 0, why))
    return status;
  return read_text_file(path, most_tuning_bytes, text, why);
}

inline cudaError_t load_tuning(const std::string& path, tuning_text& read, std::string& why) {
  std::string text;
  const cudaError_t status = read_tuning_file(path, text, read.report.found, why);
  return status != cudaSuccess ? status : read_tuning(text, read, why);
}

/// Calls `edit(tuning_text&)` on the file, under its lock. A file that fails to load is left alone.
template <class Edit>
cudaError_t edit_tuning(const std::string& given_path, Edit edit, std::string& why,
                        std::chrono::milliseconds patience = usual_lock_patience) {
  const std::string path = follow_links(given_path);
  file_lock lock{path};
  if (const cudaError_t status = lock.acquire(patience, why)) return status;
  tuning_text all;
  if (const cudaError_t status = load_tuning(path, all, why)) return status;
  edit(all);
  const std::string text = write_tuning(all);
  const cudaError_t status = check_tuning_format(text, why);
  return status != cudaSuccess ? status : replace_file(path, text, why);
}

/// Merges `mine` into the file.
inline cudaError_t save_tuning(const std::string& path, const record_set& mine, std::string& why,
                               std::chrono::milliseconds patience = usual_lock_patience) {
  return edit_tuning(path, [&](tuning_text& all) { all.records.merge(mine); }, why, patience);
}

}  // namespace blockfit::detail
