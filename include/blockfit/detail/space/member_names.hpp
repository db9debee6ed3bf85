#pragma once

#include <blockfit/detail/space/labels.hpp>
#include <blockfit/detail/support/text.hpp>
#include <cstdio>
#include <cstring>
#include <string>

namespace blockfit::detail {

BLOCKFIT_COLD inline void append_integer(std::string& out, std::int64_t number, bool is_unsigned) {
  char digits[24];
  std::snprintf(digits, sizeof digits, is_unsigned ? "%llu" : "%lld",
                static_cast<long long>(number));
  out += digits;
}

/// "float", "relu", "true" or "128".
BLOCKFIT_COLD inline void append_case(std::string& out, const switch_outline& outline,
                                      std::size_t position) {
  const std::int64_t number = outline.numbers[position];
  if (outline.kind == switch_kind::types || outline.kind == switch_kind::enums) {
    const char* name = std::strstr(outline.names[position](), " = ") + 3;
    // An enumerator loses its scope, and a value without a name its cast.
    for (const char* at = name; outline.kind == switch_kind::enums && *at != '\0'; ++at) {
      if (*at == ':' || *at == ')') name = at + 1;
    }
    out.append(name, std::strlen(name) - 1);
  } else if (outline.kind == switch_kind::bools) {
    out += number != 0 ? "true" : "false";
  } else {
    append_integer(out, number, outline.is_unsigned);
  }
}

/// "float, true", as the compiler spells them.
BLOCKFIT_COLD inline std::string cases_of(const family_outline& family, std::size_t member) {
  std::string cases;
  std::size_t stride = family.member_count;
  for (std::size_t index = 0; index < family.switch_count; ++index) {
    const switch_outline& outline = family.switches[index];
    stride /= outline.count;
    if (index != 0) cases += ", ";
    append_case(cases, outline, member / stride % outline.count);
  }
  return cases;
}

}  // namespace blockfit::detail
