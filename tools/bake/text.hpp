#pragma once

#include <blockfit/detail/records/fields.hpp>
#include <blockfit/detail/support/stable_hash.hpp>
#include <cstdint>
#include <cstdio>
#include <string>

#include "request.hpp"

// Text on its way from a tuning file to a message, a comment or a literal.
namespace bake {

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Makes text safe for a terminal and for a `//` comment: short and printable, with no backslash
/// and no trigraph. Different inputs give different outputs.
inline std::string shown(std::string_view text) {
  constexpr std::size_t most_letters = 100;
  std::string safe;
  for (const char letter : detail::escaped_field(text, '\\'))
    safe += letter == '?' ? "%3F" : std::string(1, letter);
  if (safe.size() <= most_letters) return safe;
  return safe.substr(0, most_letters - 8) + "..." +
         detail::hash_text(detail::stable_hash{}.add_text(safe).value()).substr(11);
}

inline std::string label(const point& candidate) { return detail::label(candidate); }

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

/// Lists the first few items, for a message.
template <class Items, class Spell>
std::string listed(const Items& items, Spell spell) {
  constexpr std::size_t most_letters = 300;
  std::string text;
  std::size_t left = items.size();
  for (auto item = items.begin(); left != 0 && text.size() < most_letters; ++item, --left)
    (text += text.empty() ? "" : ", ") += spell(*item);
  return left == 0 ? text : format("{}, and {} more", {text, left});
}

/// `"a", "b"`.
template <class Texts>
std::string quoted_list(const Texts& texts) {
  return listed(texts, [](const std::string& text) { return '"' + shown(text) + '"'; });
}

/// "1 problem", "2 problems".
inline std::string counted(std::size_t count, const char* noun) {
  return format(count == 1 ? "{} {}" : "{} {}s", {count, noun});
}

}  // namespace bake
