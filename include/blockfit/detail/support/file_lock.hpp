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

namespace blockfit::detail {

constexpr std::chrono::milliseconds usual_lock_patience{10'000};

/// Holds `flock` on a file that exists only meanwhile. The kernel frees the lock when its holder
/// dies, so a file left behind blocks no one.
class file_lock {
 public:
  /// The lock of the file at `guarded`, which is no link.
  explicit file_lock(const std::string& guarded) : path_{guarded + ".blockfit-lock"} {}
  file_lock(const file_lock&) = delete;
  file_lock& operator=(const file_lock&) = delete;
  ~file_lock() {
    if (descriptor_ < 0) return;
    ::unlink(path_.c_str());
    ::close(descriptor_);
  }

  /// Gives up once one and the same holder has kept it for `patience`.
  cudaError_t acquire(std::chrono::milliseconds patience, std::string& why) {
    // On a network file system a file that its last holder has unlinked goes stale. Another user's
    // can vanish between the two ways of opening it.
    constexpr int most_mishaps = 20;
    for (int mishaps = 0; descriptor_ < 0;) {
      int opened = ::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
      const int cause = errno;
      if (opened < 0 && cause == EACCES) opened = ::open(path_.c_str(), O_RDONLY | O_CLOEXEC);
      if (opened < 0) {
        if ((cause == ESTALE || cause == EACCES) && ++mishaps < most_mishaps) continue;
        errno = cause;
        return fail_with_errno(why, "its folder cannot be written");
      }
      const int failure = wait_for(opened, patience);
      if (failure == 0 && is_current(opened)) {
        descriptor_ = opened;
        break;
      }
      ::close(opened);
      if (failure == 0 || ((failure == ESTALE || failure == ENOENT) && ++mishaps < most_mishaps))
        continue;
      if (failure == EWOULDBLOCK) {
        return detail::fail(why, cudaErrorTimeout,
                            "a live process has held {} for {} ms. Stop it, or save later.",
                            {path_, patience.count()});
      }
      errno = failure;
      return fail_with_errno(why, "it cannot be locked");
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

  /// 0 once it is locked, or else an `errno`.
  static int wait_for(int opened, std::chrono::milliseconds patience) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (::flock(opened, LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK && errno != EINTR) return errno;
      if (std::chrono::steady_clock::now() > deadline) return EWOULDBLOCK;
      std::this_thread::sleep_for(std::chrono::milliseconds{2});
    }
    return 0;
  }

  std::string path_;
  int descriptor_ = -1;
};

}  // namespace blockfit::detail
