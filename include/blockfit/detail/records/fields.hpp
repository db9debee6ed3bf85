#pragma once

#include <blockfit/detail/support/lines.hpp>
#include <blockfit/detail/support/text.hpp>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

// The `name=value` fields that the lines of a tuning file are made of.
namespace blockfit::detail {

/// Writes `%XX` for every byte that an editor or the reader could change, and for `also`.
inline std::string escaped_field(std::string_view text, char also = '"') {
  std::string out;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    char escape[4] = {letter};
    if (byte < ' ' || byte > '~' || letter == '"' || letter == '%' || letter == also)
      std::snprintf(escape, sizeof escape, "%%%02X", unsigned{byte});
    out += escape;
  }
  return out;
}

inline std::string unescaped_field(std::string_view text) {
  std::string out;
  for (std::size_t at = 0; (at = text.find('%')) != std::string_view::npos;) {
    const std::string digits{text.substr(at + 1, 2)};
    const bool is_escape = digits.size() == 2 && made_of(digits, "0123456789ABCDEFabcdef");
    out += text.substr(0, at);
    out += is_escape ? static_cast<char>(std::strtol(digits.c_str(), nullptr, 16)) : '%';
    text.remove_prefix(at + (is_escape ? 3 : 1));
  }
  return out += text;
}

inline std::string hash_text(std::uint64_t hash) {
  char digits[17];
  std::snprintf(digits, sizeof digits, "%016llx", static_cast<unsigned long long>(hash));
  return digits;
}

inline std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.push_back(text.substr(0, end));
  }
  return parts;
}

struct field {
  std::string name;        ///< in lower case
  std::string_view value;  ///< without its quotes, but with its escapes
  std::string_view whole;

  bool is(const char* known) const { return std::strcmp(name.c_str(), known) == 0; }
};

/// Takes a field off the front of `rest`, which must be trimmed. Returns false if there is none.
inline bool take_field(std::string_view& rest, field& taken) {
  const std::size_t equals = rest.find('=');
  taken.name = lower_case(trimmed(rest.substr(0, equals)));
  if (equals == std::string_view::npos || taken.name.empty() ||
      !made_of(taken.name, "abcdefghijklmnopqrstuvwxyz0123456789_-."))
    return false;
  const std::string_view value = trimmed(rest.substr(equals + 1));
  const bool is_quoted = starts_with(value, "\"");
  const std::size_t end = is_quoted ? value.find('"', 1) : value.find_first_of(" \t#");
  if (is_quoted && end == std::string_view::npos) return false;
  taken.value = is_quoted ? value.substr(1, end - 1) : value.substr(0, end);
  taken.whole =
      rest.substr(0, rest.size() - value.size() + taken.value.size() + (is_quoted ? 2 : 0));
  rest = trimmed(rest.substr(taken.whole.size()));
  return is_quoted || !taken.value.empty();
}

}  // namespace blockfit::detail
