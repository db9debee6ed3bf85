#pragma once

#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <blockfit/detail/support/files.hpp>
#include <cerrno>
#include <chrono>
#include <string>

namespace blockfit::detail {

constexpr std::chrono::milliseconds usual_lock_patience{10'000};

/// Holds `flock` on a temporary lock file. The operating system frees the lock when its holder
/// dies, so a file that is left behind blocks no one.
class BLOCKFIT_PER_LIBRARY file_lock {
 public:
  /// The lock for the file at `guarded`, which must not be a symbolic link.
  explicit file_lock(const std::string& guarded) : path_{guarded + ".blockfit-lock"} {
    // A lock lasts while any copy of its descriptor is open, so a forked child closes its copies.
    [[maybe_unused]] static const int is_registered = ::pthread_atfork(nullptr, nullptr, [] {
      for (std::atomic<int>& each : open_files) {
        if (const int held = each.exchange(0); held > 0) ::close(held - 1);
      }
    });
  }
  file_lock(const file_lock&) = delete;
  file_lock& operator=(const file_lock&) = delete;
  ~file_lock() {
    if (descriptor_ >= 0) ::unlink(path_.c_str());
    close();
  }

  /// Gives up once a single holder has kept the lock for `patience`.
  BLOCKFIT_COLD cudaError_t acquire(std::chrono::milliseconds patience, std::string& why) {
    // On a network file system, a file that its last holder has unlinked goes stale.
    constexpr int most_retries = 20;
    for (int retries = 0;; close()) {
      int failure = open();
      if (failure == EACCES && ++retries < most_retries && wait_for_other_user()) continue;
      if (failure == 0) failure = wait(patience);
      if (failure == 0 && is_current()) return cudaSuccess;
      const bool was_opened = descriptor_ >= 0;
      const bool is_stale = failure == ESTALE || (was_opened && failure == ENOENT);
      if (failure == 0 || (is_stale && ++retries < most_retries)) continue;
      close();
      if (failure == EWOULDBLOCK) {
        return detail::fail(why, cudaErrorTimeout,
                            "a live process has held {} for {} ms. Stop it, or save later.",
                            {path_, patience.count()});
      }
      errno = failure;
      return fail_with_errno(why,
                             was_opened ? "it cannot be locked" : "its folder cannot be written");
    }
  }

 private:
  static constexpr useconds_t pause_us = 2000;

  // `open` and `wait` return 0, or else an `errno`.

  int open() {
    descriptor_ = ::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (descriptor_ < 0) return errno;
    for (std::atomic<int>& each : open_files) {
      int none = 0;
      if (each.compare_exchange_strong(none, descriptor_ + 1)) break;
    }
    ::fchmod(descriptor_, 0666);  // whatever the umask: NFS locks only files that one may write
    return 0;
  }

  int wait(std::chrono::milliseconds patience) const {
    for (auto waited_us = patience.count() * 1000; ::flock(descriptor_, LOCK_EX | LOCK_NB) != 0;
         waited_us -= pause_us) {
      if (errno != EWOULDBLOCK && errno != EINTR) return errno;
      if (waited_us <= 0) return EWOULDBLOCK;
      ::usleep(pause_us);
    }
    return 0;
  }

  void close() {
    if (descriptor_ < 0) return;
    for (std::atomic<int>& each : open_files) {
      int own = descriptor_ + 1;
      each.compare_exchange_strong(own, 0);
    }
    ::flock(descriptor_, LOCK_UN);
    ::close(descriptor_);
    descriptor_ = -1;
  }

  /// Waits on another user's lock file that cannot be opened. Either its owner is about to make it
  /// writable, or it was left behind. Returns false if there is none, or it cannot be removed.
  bool wait_for_other_user() const {
    constexpr int most_pauses = 500;
    for (int pauses = 0; pauses < most_pauses; ++pauses) {
      if (::faccessat(AT_FDCWD, path_.c_str(), R_OK | W_OK, AT_EACCESS) == 0 || errno == ENOENT)
        return true;
      ::usleep(pause_us);
    }
    return ::unlink(path_.c_str()) == 0;
  }

  /// False once the last holder has unlinked the file.
  bool is_current() const {
    struct stat held{};
    struct stat named{};
    return ::fstat(descriptor_, &held) == 0 && ::stat(path_.c_str(), &named) == 0 &&
           held.st_ino == named.st_ino && held.st_dev == named.st_dev;
  }

  static inline std::atomic<int> open_files[32];  ///< each descriptor plus one, or 0

  std::string path_;
  int descriptor_ = -1;
};

}  // namespace blockfit::detail
