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

inline std::string lower_case(std::string_view text) {
  std::string lower{text};
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

/// Gives trimmed lines, whatever their endings, without a byte-order mark.
class line_reader {
 public:
  explicit line_reader(std::string_view text) : rest_{text} {}

  bool next(std::string_view& line) {
    if (rest_.empty()) return false;
    ++number_;
    if (starts_with(rest_, "\xEF\xBB\xBF")) rest_.remove_prefix(3);
    // Both searches stay short, whichever ending the text has.
    std::size_t end = std::string_view::npos;
    for (std::size_t reach = 256; end == std::string_view::npos; reach *= 2) {
      const std::string_view ahead = rest_.substr(0, reach);
      end = ahead.find('\n');
      end = smaller(end, ahead.substr(0, end).find('\r'));
      if (reach >= rest_.size()) end = smaller(end, rest_.size());
    }
    line = trimmed(rest_.substr(0, end));
    rest_.remove_prefix(smaller(rest_.size(), end + (rest_.substr(end, 2) == "\r\n" ? 2 : 1)));
    return true;
  }

  /// The one-based number of the last line returned.
  std::size_t number() const { return number_; }

 private:
  std::string_view rest_;
  std::size_t number_ = 0;
};

/// Accepts one to nine digits. Avoids `std::from_chars`: unoptimised, GCC's has a unique symbol,
/// which keeps `dlclose` from unloading the user's library.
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

/// The version in a line such as "blockfit-tuning 1"; 0 for any other line.
inline int format_version(std::string_view line, std::string_view name) {
  int version = 0;
  if (lower_case(line.substr(0, name.size())) != name) return version;
  read_number(trimmed(line.substr(name.size(), line.find('#') - name.size())), version);
  return version;
}

inline cudaError_t check_format_line(std::string_view line, const char* name, int newest,
                                     std::string& why) {
  if (is_conflict_marker(line))
    return detail::fail(why, cudaErrorInvalidValue,
                        "its first line is a Git conflict marker. Resolve the conflict.");
  const int version = format_version(line, name);
  if (version == 0) {
    return detail::fail(why, cudaErrorInvalidValue,
                        "it does not start with \"{} {}\" in UTF-8, so it is not a file of this "
                        "kind. Name another, or save it as UTF-8.",
                        {name, newest});
  }
  if (version <= newest) return cudaSuccess;
  return detail::fail(
      why, cudaErrorNotSupported,
      "it is of version {}, and this blockfit reads up to {}. Upgrade, or name another file.",
      {version, newest});
}

}  // namespace blockfit::detail
