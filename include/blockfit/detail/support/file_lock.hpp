#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <blockfit/detail/support/files.hpp>
#include <cerrno>
#include <chrono>
#include <string>
#include <thread>
#include <utility>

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

}  // namespace blockfit::detail
