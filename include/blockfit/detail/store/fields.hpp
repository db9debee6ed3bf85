#pragma once

#include <blockfit/detail/support/lines.hpp>
#include <blockfit/detail/support/text.hpp>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

// The `name=value` fields that the lines of a tuning file are made of.
namespace blockfit::detail {

/// With `%XX` for every byte that an editor or this reader could change, and for `also`.
inline std::string escaped_field(std::string_view text, char also = '"') {
  std::string out;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    char escape[4] = {letter};
    if (byte < ' ' || byte > '~' || letter == '"' || letter == '%' || letter == also) {
      std::snprintf(escape, sizeof escape, "%%%02X", unsigned{byte});
    }
    out += escape;
  }
  return out;
}

inline std::string quoted_field(std::string_view text) { return '"' + escaped_field(text) + '"'; }

inline std::string hash_field(std::uint64_t hash) {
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

/// Takes `name=value` off the front of `rest`.
inline bool take_field(std::string_view& rest, std::string_view name, std::string& value) {
  if (!starts_with(rest, name)) return false;
  rest = trimmed(rest.substr(name.size()));
  if (!starts_with(rest, "=")) return false;
  rest = trimmed(rest.substr(1));
  const bool quoted = starts_with(rest, "\"");
  const std::size_t end = quoted ? rest.find('"', 1) : rest.find_first_of(" \t#");
  if (quoted && end == std::string_view::npos) return false;
  value = rest.substr(0, quoted ? end + 1 : end);
  rest = trimmed(rest.substr(value.size()));
  for (const char letter : value) {
    if (letter < ' ' || letter > '~') return false;
  }
  return !value.empty();
}

inline bool is_label(std::string_view text) {
  return !text.empty() && made_of(text, "0123456789:-") && text.front() > '0' &&
         text.front() <= '9' && text.back() != ':' && text.back() != '-';
}

inline bool is_quoted(std::string_view value) { return value.front() == '"'; }

inline bool is_hash(std::string_view value) {
  return value.size() == 16 && made_of(value, "0123456789abcdef");
}

/// One field of a kind of line, and where its value is kept. `Text` may be const.
template <class Text>
struct field {
  const char* name;
  Text& value;
  bool (*is_well_formed)(std::string_view);
};

template <class Text>
using field_list = std::vector<field<Text>>;

/// Takes the fields off the front of `rest`. Returns what is wrong, or nothing.
inline std::string take_fields(std::string_view& rest, const field_list<std::string>& fields) {
  for (const field<std::string>& each : fields) {
    if (!take_field(rest, each.name, each.value) || !each.is_well_formed(each.value))
      return format(each.is_well_formed == is_label
                        ? "{}= is missing, or is no candidate such as 256 or 256:4"
                        : "{}= is missing or malformed",
                    {each.name});
  }
  return {};
}

inline void append_fields(std::string& line, const field_list<const std::string>& fields) {
  for (const field<const std::string>& each : fields)
    append(line, line.empty() ? "{}={}" : " {}={}", {each.name, each.value});
}

}  // namespace blockfit::detail
