#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <blockfit/detail/support/files.hpp>
#include <string>
#include <string_view>

namespace blockfit::detail {

/// A file's bytes, paged in only as they are read. Needs POSIX.
class mapped_file {
 public:
  mapped_file() = default;
  mapped_file(const mapped_file&) = delete;
  mapped_file& operator=(const mapped_file&) = delete;
  ~mapped_file() {
    if (size_ != 0) ::munmap(start_, size_);
  }

  /// Call this only once.
  cudaError_t open(const std::string& path, std::string& why) {
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return fail_with_errno(why, "it cannot be opened");
    const cudaError_t status = map(descriptor, why);
    ::close(descriptor);
    return status;
  }

  std::string_view bytes() const { return {static_cast<const char*>(start_), size_}; }

  /// Gives back the memory of what has been read; reading it again pages it in again.
  void release_pages() const {
    if (size_ != 0) ::madvise(start_, size_, MADV_DONTNEED);
  }

 private:
  cudaError_t map(int descriptor, std::string& why) {
    struct stat found{};
    if (::fstat(descriptor, &found) != 0) return fail_with_errno(why, "it cannot be read");
    if (!S_ISREG(found.st_mode)) {
      return detail::fail(why, cudaErrorInvalidValue,
                          "it is a folder, a pipe or a device. Name a file.");
    }
    const auto size = static_cast<std::size_t>(found.st_size);
    if (size == 0) return cudaSuccess;
    void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (start == MAP_FAILED) return fail_with_errno(why, "it cannot be mapped");
    start_ = start;
    size_ = size;
    return cudaSuccess;
  }

  void* start_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace blockfit::detail
