#pragma once

#include <algorithm>
#include <cctype>
#include <cstring>
#include <set>
#include <string>

#include "text.hpp"

namespace bake {

/// Keywords, and the macros that compilers and the commonest headers define.
constexpr char reserved_words[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue contract_assert decltype default delete do double dynamic_cast else enum"
    " explicit export extern false float for friend goto if inline int long mutable namespace new"
    " noexcept not not_eq nullptr operator or or_eq private protected public register"
    " reinterpret_cast requires return short signed sizeof static static_assert static_cast struct"
    " switch template this thread_local throw true try typedef typeid typename typeof union"
    " unsigned using virtual void volatile wchar_t while xor xor_eq"
    " EOF NULL assert errno i386 linux offsetof stderr stdin stdout unix ";

/// Turns the text into a C++ identifier. `fallback` replaces empty text, and precedes a first
/// digit.
inline std::string identifier_for(std::string_view text, const std::string& fallback) {
  std::string name;
  for (const char letter : text) {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0) {
      name += letter;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.empty()) return fallback;
  if (name.back() == '_' && text.back() != '_') name.pop_back();
  if (std::isdigit(name.front()) != 0) return fallback + '_' + name;
  return contains(reserved_words, ' ' + name + ' ') ? name + '_' : name;
}

/// Template arguments, with words for the signs that tell them apart.
inline std::string spelt_out(std::string_view arguments) {
  std::string text;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const char letter = arguments[at];
    const bool is_sign =
        letter == '-' && (at == 0 || std::strchr("[<( ", arguments[at - 1]) != nullptr);
    text += is_sign ? " minus " : letter == '*' ? " pointer " : std::string(1, letter);
  }
  return text;
}

/// Appends the suffix without making a double underscore, which C++ reserves.
inline std::string suffixed(const std::string& name, const std::string& suffix) {
  return name + (name.back() == '_' ? "" : "_") + suffix;
}

inline std::string upper_case(std::string text) {
  for (char& letter : text)
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return text;
}

/// "gemm", from "ns::gemm".
inline std::string unqualified(const std::string& name) {
  const std::size_t colons = name.rfind("::");
  return colons == std::string::npos ? name : name.substr(colons + 2);
}

/// The names of one scope.
class scope {
 public:
  /// Reserves `wanted`, with a number added if it or any of its suffixed forms is taken. A suffix
  /// in upper case makes a macro, whose whole name is in upper case.
  std::string claim(const std::string& wanted, const text_list& suffixes = {}) {
    for (int number = 1;; ++number) {
      std::string name = number == 1 ? wanted : suffixed(wanted, format("{}", {number}));
      text_list forms{name};
      for (const std::string& suffix : suffixes) {
        forms.push_back(suffixed(name, suffix));
        if (suffix == upper_case(suffix)) forms.back() = upper_case(forms.back());
      }
      const auto is_taken = [&](const std::string& form) { return taken_.count(form) != 0; };
      if (std::any_of(forms.begin(), forms.end(), is_taken)) continue;
      taken_.insert(forms.begin(), forms.end());
      return name;
    }
  }

 private:
  std::set<std::string> taken_;
};

}  // namespace bake
