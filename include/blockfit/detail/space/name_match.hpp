#pragma once

#include <blockfit/detail/space/short_names.hpp>
#include <cstring>
#include <string>

// Matches the names by which users refer to a table: in BLOCKFIT_PIN, in BLOCKFIT_TUNE_SKIP and on
// a command line.
namespace blockfit::detail {

/// The end of the name at `text` in a list: a comma or `=` outside its brackets.
BLOCKFIT_COLD inline const char* end_of_name(const char* text) {
  for (int depth = 0; *text != '\0' && (depth > 0 || (*text != ',' && *text != '=')); ++text)
    depth += *text == '[' ? 1 : *text == ']' ? -1 : 0;
  return text;
}

/// Whether `wanted`, which may omit blanks and hashes, gives the first arguments of `list`.
BLOCKFIT_COLD inline bool starts_arguments(const char* wanted, const char* list) {
  for (bool has_any = false;; ++wanted, ++list, has_any = true) {
    wanted += std::strspn(wanted, " ");
    list += std::strspn(list, " ");
    if (*list == '~' && *wanted != '~') list += 1 + std::strspn(list + 1, "0123456789abcdef");
    if (*wanted == '\0') return has_any && (*list == ',' || *list == '\0');
    if (*wanted != *list) return false;
  }
}

/// Splits "norm[float, true]" in two.
BLOCKFIT_COLD inline std::string take_brackets(std::string& name) {
  const std::size_t opening = name.find('[');
  if (opening == std::string::npos || name.back() != ']') return {};
  std::string list = text_between(&name[opening + 1], &name.back());
  name.erase(opening);
  return list;
}

/// `wanted` may leave out leading namespaces, the brackets or the last arguments in them, or all
/// that is outside them.
BLOCKFIT_COLD inline bool is_called(std::string name, std::string wanted) {
  wanted.erase(wanted.find_last_not_of(' ') + 1).erase(0, std::strspn(wanted.c_str(), " "));
  const std::string list = take_brackets(name);
  if (starts_arguments(wanted.c_str(), list.c_str())) return true;
  const std::string wanted_list = take_brackets(wanted);
  wanted.erase(wanted.find_last_not_of(' ') + 1);
  const std::size_t rest = name.size() - smaller(name.size(), wanted.size());
  const bool has_function =
      wanted.empty() ? !wanted_list.empty()
                     : wanted == name.c_str() + rest && (rest == 0 || name[rest - 1] == ':');
  return has_function &&
         (wanted_list.empty() || starts_arguments(wanted_list.c_str(), list.c_str()) ||
          starts_arguments(short_arguments(wanted_list.c_str()).c_str(), list.c_str()));
}

}  // namespace blockfit::detail
