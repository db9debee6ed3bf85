#pragma once

#include <blockfit/detail/support/names.hpp>
#include <cctype>

#include "findings.hpp"

// Finds the candidates that a compiler's errors refer to. Compilers word errors differently, but
// all print the instantiation's template arguments, which are usually the candidate's values.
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

/// Scores how well template arguments match a candidate; 0 means that some value is missing. Values
/// in axis order score higher. A match without the block size scores lower, but counts, because
/// some kernels take only the block's dimensions.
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

/// The lines of errors, demangled. Warnings name instantiations too, and are left out.
inline std::set<std::string> error_lines(const std::string& output) {
  std::set<std::string> errors;
  bool is_error = false;
  detail::line_reader lines{output};
  for (std::string_view line; lines.next(line);) {
    for_each_token(line.substr(0, line.find_first_of("\"'<")), [&](const std::string& token) {
      if (token == "warning" || token == "remark" || token == "info") is_error = false;
      if (token == "error" || token == "fatal") is_error = true;
    });
    if (is_error && (bake::contains(line, "<") || bake::contains(line, "_Z")))
      errors.insert(demangled(line));
  }
  return errors;
}

/// Reads the errors of successive attempts at one build. Each error line accuses the suspect that
/// matches it best. If the line recurs without that suspect, the next best is accused instead.
class accusations {
 public:
  /// Returns false if the errors accuse no new suspect.
  bool hear(const std::string& output, const pick_list& suspects) {
    bool has_news = false;
    for (const std::string& line : error_lines(output)) {
      pick_list& so_far = by_line_[line];
      const pick* likeliest = likeliest_for(line, suspects, so_far);
      if (likeliest != nullptr) so_far.push_back(*likeliest);
      if (likeliest != nullptr) accused_.insert_or_assign(line, *likeliest);
      if (likeliest == nullptr) accused_.erase(line);
      has_news = has_news || likeliest != nullptr;
    }
    return has_news;
  }

  pick_list accused() const {
    pick_list all;
    for (const auto& each : accused_) add_picks(all, {each.second});
    return all;
  }

 private:
  static const pick* likeliest_for(const std::string& line, const pick_list& suspects,
                                   const pick_list& cleared) {
    const pick* likeliest = nullptr;
    int most = 0;
    std::map<const tuned_member*, point> arguments;
    for (const pick& each : suspects) {
      const auto [known, is_new] = arguments.try_emplace(each.member);
      const std::string function{each.member->tables.front().built.table.function()};
      if (is_new) known->second = arguments_of(bake::unqualified(function), line);
      const int likeness = has(cleared, each) ? 0 : likeness_of(each.candidate, known->second);
      if (likeness > most) likeliest = &each;
      most = std::max(most, likeness);
    }
    return likeliest;
  }

  std::map<std::string, pick_list> by_line_;  ///< every suspect that each line has accused
  std::map<std::string, pick> accused_;
};

}  // namespace tune
