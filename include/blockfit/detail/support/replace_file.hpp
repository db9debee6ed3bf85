#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

#include <blockfit/detail/support/file_lock.hpp>
#include <blockfit/detail/support/files.hpp>
#include <climits>
#include <cstdio>
#include <cstring>
#include <string>

// Saving that changes only a file's contents. This header needs POSIX.
namespace blockfit::detail {

/// A path that still names the same file if the program changes its working directory.
inline std::string absolute_path(const std::string& path) {
  char folder[PATH_MAX];
  return path[0] == '/' || ::getcwd(folder, sizeof folder) == nullptr ? path
                                                                      : folder + ('/' + path);
}

/// Where a chain of symbolic links ends, whether or not a file is there yet. A loop stays a link,
/// which then fails to open.
inline std::string follow_links(std::string path) {
  constexpr int most_links = 40;
  for (int links = 0; links < most_links; ++links) {
    char target[PATH_MAX];
    const ssize_t length = ::readlink(path.c_str(), target, sizeof target);
    if (length <= 0) break;
    path.erase(target[0] == '/' ? 0 : path.rfind('/') + 1);
    path.append(target, static_cast<std::size_t>(length));
  }
  return path;
}

/// Closes the file. A pipe or a terminal cannot be synced, which is no failure.
inline cudaError_t write_and_close(int descriptor, const std::string& text, std::string& why) {
  bool is_written = true;
  for (std::size_t done = 0; is_written && done < text.size();) {
    const ssize_t count = ::write(descriptor, text.data() + done, text.size() - done);
    is_written = count > 0 || errno == EINTR;
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  is_written = is_written && (::fsync(descriptor) == 0 || errno == EINVAL);
  const cudaError_t status =
      is_written ? cudaSuccess : fail_with_errno(why, "it cannot be written");
  ::close(descriptor);
  return status;
}

/// Overwrites the file in place. Space is reserved first, so a full disk leaves the file unchanged.
inline cudaError_t overwrite_file(const std::string& path, const std::string& text,
                                  std::string& why) {
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0) return fail_with_errno(why, "it cannot be written");
  const auto size = static_cast<off_t>(text.size());
  struct stat old{};
  if (::fstat(descriptor, &old) == 0 && S_ISREG(old.st_mode)) {
    const int failure = ::posix_fallocate(descriptor, 0, size);
    const bool has_room = failure != ENOSPC && failure != EDQUOT && failure != EFBIG;
    if (::ftruncate(descriptor, has_room ? size : old.st_size) != 0 || !has_room) {
      if (!has_room) errno = failure;
      const cudaError_t status = fail_with_errno(why, "it cannot be written");
      ::close(descriptor);
      return status;
    }
  }
  return write_and_close(descriptor, text, why);
}

/// Extended attributes include access control lists.
inline void copy_extended_attributes([[maybe_unused]] const std::string& from,
                                     [[maybe_unused]] int to) {
#ifdef __linux__
  constexpr std::size_t most_bytes = 1 << 16;  // the kernel's limit, for the names and for a value
  std::string names(most_bytes, '\0');
  std::string value(most_bytes, '\0');
  const ssize_t length = ::listxattr(from.c_str(), names.data(), names.size());
  for (const char* name = names.data(); name - names.data() < length;
       name += std::strlen(name) + 1) {
    const ssize_t size = ::getxattr(from.c_str(), name, value.data(), value.size());
    if (size >= 0) ::fsetxattr(to, name, value.data(), static_cast<std::size_t>(size), 0);
  }
#endif
}

/// Gives a new file the old one's group, mode and attributes, and its owner where that is allowed.
/// Returns the reason that the new file cannot replace the old one, or null.
inline const char* take_place_of(const std::string& path, const struct stat& old, int draft) {
  if (old.st_nlink > 1) return "it has hard links. Use a symbolic link, or a copy";
  if (::fchown(draft, old.st_uid, old.st_gid) != 0 &&
      ::fchown(draft, static_cast<uid_t>(-1), old.st_gid) != 0)
    return "it belongs to a group that you are not in. Change its group";
  copy_extended_attributes(path, draft);
  ::fchmod(draft, old.st_mode & 07777);
  return nullptr;
}

/// Readers see the old file or the new one, whenever this process dies. If that cannot be
/// guaranteed, returns `cudaErrorNotPermitted`. Needs the file's lock, and a path that is not a
/// symbolic link.
BLOCKFIT_COLD inline cudaError_t replace_file(const std::string& path, const std::string& text,
                                              std::string& why) {
  struct stat old{};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  if (exists ? ::access(path.c_str(), W_OK) != 0 : errno != ENOENT)
    return fail_with_errno(why, "it cannot be written");
  const std::string draft = path + ".blockfit-draft";
  ::unlink(draft.c_str());
  const int descriptor =
      ::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
  if (descriptor < 0) return fail_with_errno(why, "its folder cannot be written");
  const char* obstacle = exists ? detail::take_place_of(path, old, descriptor) : nullptr;
  cudaError_t status = write_and_close(descriptor, text, why);
  if (status == cudaSuccess && obstacle == nullptr) {
    if (std::rename(draft.c_str(), path.c_str()) == 0) return cudaSuccess;
    obstacle = errno == EBUSY   ? "it is a mount of its own. Mount its folder instead"
               : errno == EPERM ? "it is another user's, in a sticky folder. Use another folder"
                                : nullptr;
    if (obstacle == nullptr) status = fail_with_errno(why, "it cannot be replaced");
  }
  ::unlink(draft.c_str());
  if (status != cudaSuccess) return status;
  return detail::fail(why, cudaErrorNotPermitted, "it cannot be replaced in one step, since {}.",
                      {obstacle});
}

/// For a file that can be regenerated, and so may be written in place. The path may also be a pipe,
/// or be in a folder that is not writable.
inline cudaError_t save_file(const std::string& given_path, const std::string& text,
                             std::string& why) {
  struct stat old{};
  const bool exists = ::stat(given_path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) return overwrite_file(given_path, text, why);
  const std::string path = follow_links(given_path);
  file_lock lock{path};
  cudaError_t status = lock.acquire(usual_lock_patience, why);
  if (status == cudaSuccess) {
    status = replace_file(path, text, why);
    if (status != cudaErrorNotPermitted) return status;
  }
  if (!exists || status == cudaErrorTimeout) return status;
  why.clear();
  return overwrite_file(path, text, why);
}

}  // namespace blockfit::detail
