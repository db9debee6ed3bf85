#pragma once

#include <blockfit/detail/support/compiler.hpp>
#include <cstdlib>
#include <cstring>
#include <string>

#if __has_include(<cxxabi.h>)
#include <cxxabi.h>
#endif

namespace blockfit::detail {

/// The input itself, where it is not a mangled name.
BLOCKFIT_COLD inline std::string demangle(const char* mangled) {
  char* readable = nullptr;
#if __has_include(<cxxabi.h>)
  if (mangled[0] == 'N' || (mangled[0] == '_' && mangled[1] == 'Z')) {
    readable = abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr);
  }
#endif
  std::string text;
  text += readable != nullptr ? readable : mangled;
  std::free(readable);
  return text;
}

/// "smooth<256>(float*, long)", from a kernel's symbol or the type name of its `function_tag`.
/// The tag of a function that is not a template may lack the parameter list.
BLOCKFIT_COLD inline std::string signature_of(const char* symbol_or_tag) {
  std::string text = demangle(symbol_or_tag);
  constexpr char tag[] = "blockfit::detail::function_tag<&";
  const char* from = text.c_str();
  const char* to = from + text.size();
  if (std::strncmp(from, tag, sizeof tag - 1) == 0) {
    from += sizeof tag - 1;
    to -= to[-2] == ' ' ? 2 : 1;
    if (*from == '(' && to[-1] == ')') {
      ++from;
      --to;
    }
  }
  if (std::strncmp(from, "void ", 5) == 0) from += 5;
  text.erase(static_cast<std::size_t>(to - text.c_str()));
  text.erase(0, static_cast<std::size_t>(from - text.c_str()));
  return text;
}

/// "filters::smooth", from "filters::smooth<256>(float*, long)".
BLOCKFIT_COLD inline std::string template_name(const std::string& signature) {
  constexpr char unnamed[] = "(anonymous namespace)::";
  std::string name;
  for (const char* at = signature.c_str(); *at != '\0' && *at != '<';) {
    if (std::strncmp(at, unnamed, sizeof unnamed - 1) == 0) {
      at += sizeof unnamed - 1;
    } else if (*at == '(') {
      break;
    } else {
      name.append(at++, 1);
    }
  }
  return name;
}

}  // namespace blockfit::detail
