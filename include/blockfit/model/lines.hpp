#pragma once

#include <blockfit/model/error.hpp>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>

// What the text files that people edit have in common.
namespace blockfit::detail {

inline bool starts_with(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

inline std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

/// Gives trimmed lines, whatever their endings, without a byte-order mark.
class line_reader {
 public:
  explicit line_reader(std::string_view text) : rest_{text} {}

  bool next(std::string_view& line) {
    if (rest_.empty()) return false;
    ++number_;
    if (starts_with(rest_, "\xEF\xBB\xBF")) rest_.remove_prefix(3);
    std::size_t end = 0;
    while (end < rest_.size() && rest_[end] != '\n' && rest_[end] != '\r') ++end;
    line = trimmed(rest_.substr(0, end));
    rest_.remove_prefix(smaller(rest_.size(), end + (rest_.substr(end, 2) == "\r\n" ? 2 : 1)));
    return true;
  }

  /// Of the line last given, from 1.
  std::size_t number() const { return number_; }

 private:
  std::string_view rest_;
  std::size_t number_ = 0;
};

/// Digits alone, at most nine of them.
inline bool read_number(std::string_view text, int& number) {
  if (text.empty() || text.size() > 9) return false;
  int read = 0;
  for (const char digit : text) {
    if (digit < '0' || digit > '9') return false;
    read = read * 10 + (digit - '0');
  }
  number = read;
  return true;
}

/// Checks a format's first line, such as "blockfit-tuning 1".
inline cudaError_t check_format_line(std::string_view line, const char* name, int newest,
                                     std::string& why) {
  if (starts_with(line, "\xFF\xFE") || starts_with(line, "\xFE\xFF")) {
    return fail(why, cudaErrorInvalidValue, "it is UTF-16. Save it as UTF-8.");
  }
  line = trimmed(line.substr(0, line.find('#')));
  int version = 0;
  if (!starts_with(line, name) || !read_number(trimmed(line.substr(std::strlen(name))), version) ||
      version < 1) {
    return fail(why, cudaErrorInvalidValue,
                "it does not start with \"{} {}\", so it is not a file of this kind. Name another.",
                {name, newest});
  }
  if (version <= newest) return cudaSuccess;
  return fail(
      why, cudaErrorNotSupported,
      "it is of version {}, and this blockfit reads up to {}. Upgrade, or name another file.",
      {version, newest});
}

inline cudaError_t fail_with_errno(std::string& why, const char* action) {
  const int cause = errno;
  return fail(
      why, cause == ENOENT ? cudaErrorFileNotFound : cudaErrorOperatingSystem, "{}: {}.",
      {action, std::strerror(cause)});  // NOLINT(concurrency-mt-unsafe): safe for known codes
}

/// A missing file gives `cudaErrorFileNotFound`.
inline cudaError_t read_text_file(const std::string& path, std::size_t most_bytes,
                                  std::string& text, std::string& why) {
  const std::unique_ptr<std::FILE, void (*)(std::FILE*)> file{
      std::fopen(path.c_str(), "rb"), [](std::FILE* open) { std::fclose(open); }};
  if (file == nullptr) return fail_with_errno(why, "it cannot be opened");
  char block[1 << 14];
  for (std::size_t read = sizeof block; read == sizeof block;) {
    read = std::fread(block, 1, sizeof block, file.get());
    if (std::ferror(file.get()) != 0) return fail_with_errno(why, "it cannot be read");
    text.append(block, read);
    if (text.size() > most_bytes) {
      return fail(why, cudaErrorInvalidValue, "it is over the limit of {} bytes.", {most_bytes});
    }
  }
  return cudaSuccess;
}

}  // namespace blockfit::detail
