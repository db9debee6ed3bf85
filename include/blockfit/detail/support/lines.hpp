#pragma once

#include <blockfit/detail/support/failure.hpp>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

// What the text files that people edit have in common.
namespace blockfit::detail {

inline bool starts_with(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

inline bool made_of(std::string_view text, std::string_view letters) {
  return text.find_first_not_of(letters) == std::string_view::npos;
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

/// Digits alone, at most nine of them. Not by `std::from_chars`: unoptimised, GCC's has a unique
/// symbol, which keeps `dlclose` from unloading the user's library.
inline bool read_number(std::string_view text, int& number) {
  if (text.empty() || text.size() > 9 || !made_of(text, "0123456789")) return false;
  number = static_cast<int>(std::strtol(std::string{text}.c_str(), nullptr, 10));
  return true;
}

constexpr char conflict_advice[] = "it is a Git conflict marker. Resolve the conflict";

inline bool is_conflict_marker(std::string_view line) {
  return starts_with(line, "<<<<<<<") || starts_with(line, "|||||||") ||
         starts_with(line, "=======") || starts_with(line, ">>>>>>>");
}

/// Checks a format's first line, such as "blockfit-tuning 1".
inline cudaError_t check_format_line(std::string_view line, const char* name, int newest,
                                     std::string& why) {
  if (starts_with(line, "\xFF\xFE") || starts_with(line, "\xFE\xFF")) {
    return detail::fail(why, cudaErrorInvalidValue, "it is UTF-16. Save it as UTF-8.");
  }
  if (is_conflict_marker(line))
    return detail::fail(why, cudaErrorInvalidValue,
                        "its first line is a Git conflict marker. Resolve the conflict.");
  line = trimmed(line.substr(0, line.find('#')));
  int version = 0;
  if (!starts_with(line, name) || !read_number(trimmed(line.substr(std::strlen(name))), version) ||
      version < 1) {
    return detail::fail(
        why, cudaErrorInvalidValue,
        "it does not start with \"{} {}\", so it is not a file of this kind. Name another.",
        {name, newest});
  }
  if (version <= newest) return cudaSuccess;
  return detail::fail(
      why, cudaErrorNotSupported,
      "it is of version {}, and this blockfit reads up to {}. Upgrade, or name another file.",
      {version, newest});
}

}  // namespace blockfit::detail
