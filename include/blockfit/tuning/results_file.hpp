#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <blockfit/model/lines.hpp>
#include <blockfit/tuning/results.hpp>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <utility>

// Loading and saving results. This header needs POSIX.
namespace blockfit::detail {

/// Holds `flock` on a file that exists only meanwhile. The kernel frees the lock when its holder
/// dies, so a file left behind blocks no one.
class file_lock {
 public:
  explicit file_lock(std::string path) : path_{std::move(path)} {}
  file_lock(const file_lock&) = delete;
  file_lock& operator=(const file_lock&) = delete;
  ~file_lock() {
    if (descriptor_ < 0) return;
    ::unlink(path_.c_str());
    ::close(descriptor_);
  }

  /// Gives up once one and the same holder has kept it for `patience`.
  cudaError_t acquire(std::chrono::milliseconds patience, std::string& why) {
    while (descriptor_ < 0) {
      int opened = ::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
      if (opened < 0 && errno == EACCES) {
        opened = ::open(path_.c_str(), O_RDONLY | O_CLOEXEC);  // it may be another user's
        errno = EACCES;
      }
      if (opened < 0) return fail_with_errno(why, "its folder cannot be written");
      const cudaError_t status = wait_for(opened, patience, why);
      if (status == cudaSuccess && is_current(opened)) {
        descriptor_ = opened;
      } else {
        ::close(opened);
      }
      if (status != cudaSuccess) return status;
    }
    return cudaSuccess;
  }

 private:
  /// False once the last holder has unlinked the file.
  bool is_current(int opened) const {
    struct stat held{};
    struct stat named{};
    return ::fstat(opened, &held) == 0 && ::stat(path_.c_str(), &named) == 0 &&
           held.st_ino == named.st_ino && held.st_dev == named.st_dev;
  }

  cudaError_t wait_for(int opened, std::chrono::milliseconds patience, std::string& why) const {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (::flock(opened, LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK && errno != EINTR)
        return fail_with_errno(why, "it cannot be locked");
      if (std::chrono::steady_clock::now() > deadline) {
        return fail(why, cudaErrorTimeout,
                    "a live process has held {} for {} ms. Stop it, or save later.",
                    {path_, patience.count()});
      }
      std::this_thread::sleep_for(std::chrono::milliseconds{2});
    }
    return cudaSuccess;
  }

  std::string path_;
  int descriptor_ = -1;
};

/// A missing file is an empty set.
inline cudaError_t load_results(const std::string& path, result_set& set, load_report& report,
                                std::string& why) {
  struct stat found{};
  if (::stat(path.c_str(), &found) != 0) {
    report.found = false;
    return errno == ENOENT ? cudaSuccess : fail_with_errno(why, "it cannot be opened");
  }
  if (!S_ISREG(found.st_mode)) {
    return fail(why, cudaErrorInvalidValue, "it is a folder or a device. Name a file.");
  }
  std::string text;
  cudaError_t status = check_results_size(static_cast<std::size_t>(found.st_size), 0, why);
  if (status == cudaSuccess) status = read_text_file(path, most_results_bytes, text, why);
  return status != cudaSuccess ? status : read_results(text, set, report, why);
}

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

/// Merges `mine` into the file. A file that does not load is left as it is.
inline cudaError_t save_results(std::string path, const result_set& mine, std::string& why,
                                std::chrono::milliseconds patience = std::chrono::seconds{10}) {
  if (char* target = ::realpath(path.c_str(), nullptr)) {  // a link stays a link
    path = target;
    std::free(target);
  }
  file_lock lock{path + ".blockfit-lock"};
  if (const cudaError_t status = lock.acquire(patience, why)) return status;
  result_set all;
  load_report report;
  if (const cudaError_t status = load_results(path, all, report, why)) return status;
  if (report.found && ::access(path.c_str(), W_OK) != 0) {
    return fail_with_errno(why, "it cannot be written");
  }
  all.merge(mine);
  const std::string text = write_results(all);
  if (const cudaError_t status = check_results_size(text.size(), all.results.size(), why)) {
    return status;
  }
  return replace_file(path, text, why);
}

}  // namespace blockfit::detail
