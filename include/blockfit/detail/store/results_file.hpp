#pragma once

#include <sys/stat.h>

#include <blockfit/detail/store/results_text.hpp>
#include <blockfit/detail/support/file_lock.hpp>
#include <blockfit/detail/support/replace_file.hpp>
#include <cerrno>
#include <chrono>
#include <string>

// Loading and saving results. This header needs POSIX.
namespace blockfit::detail {

/// A missing file is empty.
inline cudaError_t read_results_file(const std::string& path, std::string& text, bool& is_found,
                                     std::string& why) {
  struct stat found{};
  if (::stat(path.c_str(), &found) != 0) {
    is_found = false;
    return errno == ENOENT ? cudaSuccess : fail_with_errno(why, "it cannot be opened");
  }
  if (!S_ISREG(found.st_mode)) {
    return detail::fail(why, cudaErrorInvalidValue, "it is a folder or a device. Name a file.");
  }
  if (const cudaError_t status =
          check_results_size(static_cast<std::size_t>(found.st_size), 0, why))
    return status;
  return read_text_file(path, most_results_bytes, text, why);
}

/// Merges `mine` into the file. A file that does not load is left as it is.
inline cudaError_t save_results(const std::string& given_path, const result_set& mine,
                                std::string& why,
                                std::chrono::milliseconds patience = usual_lock_patience) {
  const std::string path = follow_links(given_path);
  file_lock lock{path};
  if (const cudaError_t status = lock.acquire(patience, why)) return status;
  result_set all;
  load_report report;
  std::string text;
  if (const cudaError_t status = read_results_file(path, text, report.found, why)) return status;
  if (const cudaError_t status = read_results(text, all, report, why)) return status;
  all.merge(mine);
  text = write_results(all);
  if (const cudaError_t status = check_results_size(text.size(), line_count(all), why)) {
    return status;
  }
  return replace_file(path, text, why);
}

}  // namespace blockfit::detail
