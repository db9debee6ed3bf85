#pragma once

#include <blockfit/detail/support/compiler.hpp>
#include <blockfit/detail/support/stable_hash.hpp>
#include <cstdio>
#include <cstring>
#include <string>

// Template arguments as they appear in a table's name. Tuning files store these names.
namespace blockfit::detail {

/// The comma or closing bracket that ends the argument at `text`, or else the end of the text.
BLOCKFIT_COLD inline const char* end_of_argument(const char* text) {
  for (int depth = 0; *text != '\0'; ++text) {
    if (*text == '<' || *text == '(') {
      ++depth;
    } else if (*text == '>' || *text == ')' ? depth-- == 0 : *text == ',' && depth == 0) {
      break;
    }
  }
  return text;
}

inline std::string text_between(const char* first, const char* end) {
  return std::string{}.append(first, static_cast<std::size_t>(end - first));
}

/// Takes out what GCC, Clang and the demangler spell differently.
BLOCKFIT_COLD inline std::string common_spelling(const char* text, const char* end) {
  constexpr const char* spellings[][2] = {{"long long unsigned int", "unsigned long long"},
                                          {"long unsigned int", "unsigned long"},
                                          {"short unsigned int", "unsigned short"},
                                          {"__int128 unsigned", "unsigned __int128"},
                                          {"long int", "long"},
                                          {"short int", "short"},
                                          {"{anonymous}::", ""},
                                          {"<unnamed>::", ""},
                                          {"(anonymous namespace)::", ""},
                                          {"__cxx11::", ""},
                                          {" >", ">"},
                                          {" *", "*"}};
  std::string common;
  while (*text == ' ') ++text;
  while (end > text && end[-1] == ' ') --end;
  while (text < end) {
    const char* before = text;
    // nvcc gives an unnamed namespace a name for the host compiler, with a hash of the file's path.
    if (std::strncmp(text, "_GLOBAL__N_", 11) == 0) {
      text += std::strcspn(text, ":");
      text += std::strspn(text, ":");
      continue;
    }
    for (const auto& spelling : spellings) {
      const std::size_t length = std::strlen(spelling[0]);
      if (*text != *spelling[0] || std::strncmp(text, spelling[0], length) != 0) continue;
      common += spelling[1];
      text += length;
      break;
    }
    if (text == before) common += *text++;
  }
  return common;
}

/// Whether the type has a device lambda in it, as nvcc wraps one.
inline bool has_lambda(const char* type) { return std::strstr(type, "dl_wrapper_t<") != nullptr; }

/// "step#2" for the second lambda of `ns::step<T>`. Its tag is
/// `__nv_dl_tag<the function's type, &function, ..., number>`.
BLOCKFIT_COLD inline std::string lambda_name(const char* wrapper) {
  const char* tag = std::strstr(wrapper, "_tag<");
  const char* at = end_of_argument(tag != nullptr ? tag + 5 : "");
  std::string name;
  int depth = 0;
  for (const char* letter = at + std::strspn(at, ", &(");
       *letter != '\0' && (depth != 0 || (*letter != '(' && *letter != ',')); ++letter) {
    depth += *letter == '<' ? 1 : 0;
    if (depth == 0) name += *letter;
    if (depth == 0 && (*letter == ':' || *letter == ' ')) name.clear();
    depth -= *letter == '>' ? 1 : 0;
  }
  const char* last = at;
  for (; *at == ','; at = end_of_argument(last)) last = at + 1;
  last += std::strspn(last, " ");
  return (name += '#').append(last, std::strspn(last, "0123456789"));
}

/// One argument. Where anything is left out, a hash of the whole follows, as in "step#2~3fa1".
BLOCKFIT_COLD inline std::string short_argument(const char* first, const char* end) {
  constexpr std::size_t most_letters = 48;
  constexpr std::size_t kept_letters = 32;
  const std::string whole = common_spelling(first, end);
  std::string name;
  stable_hash hash;
  for (const char* at = whole.c_str(); *at != '\0';) {
    const char* after = at + 1;
    const bool is_lambda = std::strncmp(at, "__nv_dl_wrapper_t<", 18) == 0 ||
                           std::strncmp(at, "__nv_hdl_wrapper_t<", 19) == 0;
    if (is_lambda) after = end_of_argument(at);
    is_lambda ? name += lambda_name(at) : name += *at;
    for (; at != after; ++at) {
      if (*at != ' ') hash.add(std::int64_t{static_cast<unsigned char>(*at)});
    }
  }
  if (name.size() > most_letters) {
    name.erase(kept_letters);
    name.erase(smaller(name.find_first_of("<("), name.size()));  // so that brackets stay paired
  }
  if (name.size() == whole.size()) return name;
  char digits[8];
  std::snprintf(digits, sizeof digits, "~%04x", static_cast<unsigned>(hash.value() & 0xFFFF));
  return name += digits;
}

inline void append_argument(std::string& list, const std::string& argument) {
  if (!list.empty() && !argument.empty()) list += ", ";
  list += argument;
}

/// The same for each of "long int, true".
BLOCKFIT_COLD inline std::string short_arguments(const char* text) {
  std::string list;
  while (*text != '\0') {
    const char* end = end_of_argument(text);
    append_argument(list, short_argument(text, end));
    text = *end != '\0' ? end + 1 : end;
  }
  return list;
}

/// Puts `_` in place of each argument of `pattern`, at any depth, that differs in `other`. Returns
/// whether they were compatible: wherever they differed, one of them had `_` already. A pattern
/// that was cut short ends in "...", and only its start is compared.
BLOCKFIT_COLD inline bool merge_signatures(std::string& pattern, const char* other) {
  std::string merged;
  bool is_compatible = true;
  const bool is_cut = !pattern.empty() && pattern.back() == '.';
  for (const char* own = pattern.c_str(); *own != '\0' || *other != '\0';) {
    if (is_cut && *own == '.') {
      merged += own;
      break;
    }
    const std::size_t length = std::strcspn(own, "<>,");
    if (std::strncmp(own, other, length + 1) == 0) {
      const std::size_t taken = own[length] != '\0' ? length + 1 : length;
      merged.append(own, taken);
      own += taken;
      other += taken;
      continue;
    }
    const auto is_any = [](const char* argument) {
      return argument[std::strspn(argument, " ")] == '_' &&
             std::strchr("<>, ", argument[std::strspn(argument, " ") + 1]) != nullptr;
    };
    is_compatible = is_compatible && (is_any(own) || is_any(other));
    merged += *own == ' ' ? " _" : "_";
    own = end_of_argument(own);
    other = end_of_argument(other);
    if (*own != *other || *own == '\0') {  // not even their shapes agree
      is_compatible = is_compatible && (*own == *other || (is_cut && *own == '\0'));
      merged += own;
      break;
    }
    merged += *own++;
    ++other;
  }
  pattern.swap(merged);
  return is_compatible;
}

}  // namespace blockfit::detail
