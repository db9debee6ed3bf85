#pragma once

#include <sys/stat.h>

#include <blockfit/detail/store/results.hpp>
#include <blockfit/detail/support/file_lock.hpp>
#include <blockfit/detail/support/replace_file.hpp>
#include <cerrno>
#include <chrono>
#include <string>

// Loading and saving results. This header needs POSIX.
namespace blockfit::detail {

/// A missing file is an empty set.
inline cudaError_t load_results(const std::string& path, result_set& set, load_report& report,
                                std::string& why) {
  struct stat found{};
  if (::stat(path.c_str(), &found) != 0) {
    report.found = false;
    return errno == ENOENT ? cudaSuccess : fail_with_errno(why, "it cannot be opened");
  }
  if (!S_ISREG(found.st_mode)) {
    return detail::fail(why, cudaErrorInvalidValue, "it is a folder or a device. Name a file.");
  }
  std::string text;
  cudaError_t status = check_results_size(static_cast<std::size_t>(found.st_size), 0, why);
  if (status == cudaSuccess) status = read_text_file(path, most_results_bytes, text, why);
  return status != cudaSuccess ? status : read_results(text, set, report, why);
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
  if (const cudaError_t status = load_results(path, all, report, why)) return status;
  all.merge(mine);
  const std::string text = write_results(all);
  if (const cudaError_t status = check_results_size(text.size(), all.results.size(), why)) {
    return status;
  }
  return replace_file(path, text, why);
}

}  // namespace blockfit::detail
