#pragma once

#include <cstddef>
#include <cstdio>
#include <string>
#include <string_view>

// Names come from users and from binaries, so they can hold any bytes.
namespace blockfit::detail {

/// The length of the well-formed UTF-8 character that starts `text`, or 0.
inline std::size_t character_bytes(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return 1;
  const std::size_t length = std::size_t{2} + (lead >= 0xE0 ? 1U : 0U) + (lead >= 0xF0 ? 1U : 0U);
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
  char32_t code = lead & (0x7FU >> length);
  for (const char next : text.substr(1, length - 1)) {
    const auto byte = static_cast<unsigned char>(next);
    if ((byte & 0xC0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3FU);
  }
  const bool shortest = length == 2 || code >= (length == 3 ? 0x800U : 0x10000U);
  return shortest && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF) ? length : 0;
}

/// `escape(out, letter)` writes each ASCII letter. Bytes that are not UTF-8 become U+FFFD.
template <class Escape>
std::string escaped(std::string_view text, Escape escape) {
  std::string out;
  while (!text.empty()) {
    const std::size_t length = character_bytes(text);
    if (length == 1) {
      escape(out, text.front());
    } else {
      out += length == 0 ? "\xEF\xBF\xBD" : text.substr(0, length);
    }
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return out;
}

inline std::string json_string(std::string_view text) {
  return '"' +
         escaped(text,
                 [](std::string& out, char letter) {
                   char code[8] = {letter};
                   if (letter == '"' || letter == '\\') out += '\\';
                   if (letter < ' ')
                     std::snprintf(code, sizeof code, "\\u%04x",
                                   unsigned{static_cast<unsigned char>(letter)});
                   out += code;
                 }) +
         '"';
}

inline std::string xml_text(std::string_view text) {
  return escaped(text, [](std::string& out, char letter) {
    switch (letter) {
      case '<': out += "&lt;"; break;
      case '>': out += "&gt;"; break;
      case '&': out += "&amp;"; break;
      default: out += letter < ' ' ? ' ' : letter;
    }
  });
}

}  // namespace blockfit::detail
