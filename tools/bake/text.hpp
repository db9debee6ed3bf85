#pragma once

#include <blockfit/detail/store/fields.hpp>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "request.hpp"

// Text on its way from a tuning file to a message, a comment or a literal.
namespace bake {

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// The text that a quoted field stands for.
inline std::string unquoted(std::string_view field) {
  if (blockfit::detail::starts_with(field, "\"")) field = field.substr(1, field.size() - 2);
  std::string text;
  for (std::size_t at = 0; at < field.size(); ++at) {
    const std::string digits{field.substr(at + 1, field[at] == '%' ? 2 : 0)};
    if (digits.size() == 2 && blockfit::detail::made_of(digits, "0123456789ABCDEFabcdef")) {
      text += static_cast<char>(std::strtol(digits.c_str(), nullptr, 16));
      at += 2;
    } else {
      text += field[at];
    }
  }
  return text;
}

/// Safe on a terminal and in a `//` comment: printable, with no backslash and no trigraph.
inline std::string shown(std::string_view text) {
  std::string safe;
  for (const char letter : blockfit::detail::escaped_field(text, '\\'))
    safe += letter == '?' ? "%3F" : std::string(1, letter);
  return safe;
}

inline std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    char escape[5] = {letter};
    if (letter < ' ' || letter > '~' || letter == '"' || letter == '\\' || letter == '?')
      std::snprintf(escape, sizeof escape, "\\%03o", unsigned{static_cast<unsigned char>(letter)});
    literal += escape;
  }
  return literal + '"';
}

/// C++ has no literal for the least integer.
inline std::string number_literal(std::int64_t number) {
  return number == INT64_MIN ? "(-9223372036854775807 - 1)" : format("{}", {number});
}

template <class Items, class Spell>
std::string joined(const Items& items, const char* separator, Spell spell) {
  std::string text;
  const char* before = "";
  for (const auto& item : items) {
    (text += before) += spell(item);
    before = separator;
  }
  return text;
}

/// `"a", "b"`, for a message.
template <class Texts>
std::string quoted_list(const Texts& texts) {
  return joined(texts, ", ", [](const std::string& text) { return '"' + shown(text) + '"'; });
}

/// "1 problem", "2 problems".
inline std::string counted(std::size_t count, const char* noun) {
  return format(count == 1 ? "{} {}" : "{} {}s", {count, noun});
}

}  // namespace bake
