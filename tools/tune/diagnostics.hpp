#pragma once

#include <blockfit/detail/support/names.hpp>
#include <cctype>

#include "findings.hpp"

// Which candidates a compiler's errors name. Every compiler words them in its own way, but all give
// the template arguments of the instantiation, and those are mostly the candidate's values.
namespace tune {

/// Calls `visit` with each run of letters, digits and `_`, and each other character.
template <class Visit>
void for_each_token(std::string_view text, Visit visit) {
  const auto is_letter = [](char each) {
    return std::isalnum(static_cast<unsigned char>(each)) != 0 || each == '_';
  };
  while (!text.empty()) {
    const auto length = static_cast<std::size_t>(
        std::find_if_not(text.begin(), text.end(), is_letter) - text.begin());
    visit(std::string{text.substr(0, std::max<std::size_t>(length, 1))});
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
}

/// ptxas and the linker do not demangle.
inline std::string demangled(std::string_view line) {
  std::string text;
  for_each_token(line, [&](const std::string& token) {
    text += detail::starts_with(token, "_Z") ? detail::demangle(token.c_str()) : token;
  });
  return text;
}

/// The integers and bools between the template's name and the end of its arguments.
inline point arguments_of(const std::string& name, std::string_view line) {
  const std::size_t start = line.find(name + '<');
  const std::size_t end = line.find_last_of("]>");
  point numbers;
  if (start == std::string_view::npos || end == std::string_view::npos || end < start) return {};
  std::int64_t sign = 1;
  for_each_token(line.substr(start + name.size(), end - start - name.size()),
                 [&](const std::string& token) {
                   if (token == "true" || token == "false")
                     numbers.push_back(token == "true" ? 1 : 0);
                   if (std::isdigit(static_cast<unsigned char>(token.front())) != 0)
                     numbers.push_back(sign * std::strtoll(token.c_str(), nullptr, 10));
                   sign = token == "-" ? -1 : 1;
                 });
  return numbers;
}

/// 0 unless the arguments have all its values. It is higher if they are in the axes' order, and
/// lower without the block size, which some kernels take only as its sides.
inline int likeness_of(const point& candidate, const point& arguments) {
  for (const std::ptrdiff_t first : {0, 1}) {
    const point values{candidate.begin() + first, candidate.end()};
    std::size_t in_order = 0;
    for (const std::int64_t each : arguments)
      in_order += in_order < values.size() && values[in_order] == each ? 1U : 0U;
    const std::multiset<std::int64_t> all{arguments.begin(), arguments.end()};
    const std::multiset<std::int64_t> own{values.begin(), values.end()};
    if (!own.empty() && std::includes(all.begin(), all.end(), own.begin(), own.end()))
      return (first == 0 ? 3 : 1) + (in_order == values.size() ? 1 : 0);
  }
  return 0;
}

/// Each line of an error that fits one suspect better than any other names it. Warnings name
/// instantiations too, and do not count.
inline pick_list named_in(const std::string& output, const pick_list& suspects) {
  pick_list named;
  bool is_error = false;
  detail::line_reader lines{output};
  for (std::string_view raw; lines.next(raw);) {
    for_each_token(raw.substr(0, raw.find_first_of("\"'<")), [&](const std::string& token) {
      if (token == "warning" || token == "remark" || token == "info") is_error = false;
      if (token == "error" || token == "fatal") is_error = true;
    });
    if (!is_error) continue;
    const std::string line = demangled(raw);
    std::multimap<int, const pick*, std::greater<>> ranked{{0, nullptr}, {0, nullptr}};
    std::map<const tuned_member*, point> arguments;
    for (const pick& each : suspects) {
      const auto [known, is_new] = arguments.try_emplace(each.member);
      const std::string function{each.member->tables.front().built.table.function()};
      if (is_new) known->second = arguments_of(bake::unqualified(function), line);
      if (const int likeness = likeness_of(each.candidate, known->second))
        ranked.emplace(likeness, &each);
    }
    if (ranked.begin()->first > std::next(ranked.begin())->first)
      add_picks(named, {*ranked.begin()->second});
  }
  return named;
}

}  // namespace tune
