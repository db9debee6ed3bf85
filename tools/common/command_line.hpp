#pragma once

#include <getopt.h>

#include <blockfit/detail/support/lines.hpp>
#include <blockfit/detail/support/text.hpp>
#include <blockfit/version.hpp>
#include <cstdio>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

// What every command shares: its arguments, --help, --version, messages and exit statuses.
namespace command {

constexpr int failed = 1;  ///< the command ran, and its answer is no
constexpr int bad_input = 2;

/// Bad input. The message gives the cause, and what to do.
struct refusal : std::runtime_error {
  explicit refusal(const char* pattern, blockfit::detail::text_arguments arguments = {})
      : std::runtime_error{blockfit::detail::format(pattern, arguments)} {}
};

struct option {
  const char* name;   ///< "output"; null for a heading in the help, whose text is `help`
  const char* value;  ///< "FILE"; "" for a flag; "[=NAME]" for an optional value
  const char* help;
  /// Called for each use, in the order of the words, with "" where there is no value.
  std::function<void(const std::string&)> take{};
  char letter = 0;  ///< 'o'
};

/// The help wraps each of these texts, and keeps their line breaks.
struct description {
  const char* name;
  const char* synopsis;  ///< what follows the name, such as "FILE... [options]"
  const char* about;
  std::vector<option> options;
  std::string footer;
};

/// The words that are not options, before and after a `--`. Those after it are untouched.
struct operands {
  std::vector<std::string> before;
  std::vector<std::string> after;
};

namespace detail {

/// `getopt_long` reports an option by its letter, or else by this plus its index.
constexpr int first_index_code = 256;

inline int code_of(const std::vector<option>& options, std::size_t index) {
  const char letter = options[index].letter;
  return letter != 0 ? letter : first_index_code + static_cast<int>(index);
}

inline const option* find_option(const std::vector<option>& options, int code) {
  for (std::size_t index = 0; index < options.size(); ++index)
    if (code_of(options, index) == code) return &options[index];
  return nullptr;
}

inline int argument_kind(const option& each) {
  if (*each.value == '\0') return no_argument;
  return blockfit::detail::starts_with(each.value, "[=") ? optional_argument : required_argument;
}

/// The options as `getopt_long` takes them.
struct getopt_tables {
  std::string letters = "-:";  ///< operands come in their turn as code 1, and nothing is printed
  std::vector<::option> names;

  explicit getopt_tables(const std::vector<option>& options) {
    for (std::size_t index = 0; index < options.size(); ++index) {
      const option& each = options[index];
      if (each.name == nullptr) continue;
      const int kind = argument_kind(each);
      names.push_back({each.name, kind, nullptr, code_of(options, index)});
      if (each.letter == 0) continue;
      letters += each.letter;
      if (kind != no_argument) letters += kind == optional_argument ? "::" : ":";
    }
    names.push_back({});
  }
};

/// Ends with a line break. The first line is taken to be indented already.
inline std::string wrapped(std::string_view text, std::size_t indent = 0) {
  const std::size_t width = 100 - indent;
  std::string lines;
  while (true) {
    std::size_t end = text.find('\n');
    if (text.substr(0, end).size() > width) end = text.rfind(' ', width);
    (lines += text.substr(0, end)) += '\n';
    if (end >= text.size() - 1) return lines;
    text.remove_prefix(end + 1);
    lines.append(indent, ' ');
  }
}

inline std::string help_line(const option& each) {
  constexpr std::size_t help_column = 26;
  if (each.name == nullptr) return '\n' + wrapped(each.help);
  std::string line = "  ";
  if (each.letter != 0) line += {'-', each.letter, ',', ' '};
  blockfit::detail::append(line, argument_kind(each) == required_argument ? "--{} {}" : "--{}{}",
                           {each.name, each.value});
  line += line.size() + 2 > help_column ? '\n' + std::string(help_column, ' ')
                                        : std::string(help_column - line.size(), ' ');
  return line + wrapped(each.help, help_column);
}

inline std::string help_text(const description& described, const std::vector<option>& options) {
  std::string text = blockfit::detail::format(
      "usage: {} {}\n\n{}", {described.name, described.synopsis, wrapped(described.about)});
  if (options.front().name != nullptr) text += '\n';
  for (const option& each : options) text += help_line(each);
  return described.footer.empty() ? text : text + '\n' + wrapped(described.footer);
}

/// Says why `getopt_long` rejected `word`. `code` is its `optopt`.
[[noreturn]] inline void refuse_option(const std::vector<option>& options, int code,
                                       const std::string& word) {
  if (const option* known = find_option(options, code)) {
    if (argument_kind(*known) == no_argument) throw refusal{"--{} takes no value.", {known->name}};
    throw refusal{"--{} needs a value: {}.", {known->name, known->value}};
  }
  const std::string written = word.substr(0, word.find('='));
  std::string meanings;
  for (const option& each : options) {
    if (each.name == nullptr) continue;
    const std::string whole = std::string{"--"} + each.name;
    if (blockfit::detail::starts_with(whole, written))
      meanings += (meanings.empty() ? "" : " or ") + whole;
  }
  if (meanings.empty()) throw refusal{"unrecognized option {}. See --help.", {written}};
  throw refusal{"{} could be {}. Write it in full.", {written, meanings}};
}

}  // namespace detail

/// Calls the `take` of each option that is given. Returns nothing after it has answered `-h`,
/// `--help` or `--version`.
inline std::optional<operands> read(const description& described, int count, char** words) {
  std::vector<option> options = described.options;
  options.push_back({nullptr, "", "About this command:"});
  options.push_back({"help", "", "print this text", {}, 'h'});
  options.push_back({"version", "", "print the version"});
  const detail::getopt_tables tables{options};
  operands found;
  optind = 0;  // forgets any earlier scan
  while (true) {
    const int place = optind == 0 ? 1 : optind;
    const int code =
        ::getopt_long(count, words, tables.letters.c_str(), tables.names.data(), nullptr);
    if (code == -1) break;
    const std::string value = optarg != nullptr ? optarg : "";
    if (code == 1) {
      found.before.push_back(value);
      continue;
    }
    const option* given = detail::find_option(options, code);
    if (given == nullptr) detail::refuse_option(options, optopt, words[place]);
    if (given->letter == 'h') {
      std::fputs(detail::help_text(described, options).c_str(), stdout);
      return {};
    }
    if (given == &options.back()) {
      std::printf("%s %d.%d.%d\n", described.name, BLOCKFIT_VERSION_MAJOR, BLOCKFIT_VERSION_MINOR,
                  BLOCKFIT_VERSION_PATCH);
      return {};
    }
    if (optarg != nullptr && value.empty() && detail::argument_kind(*given) == optional_argument)
      throw refusal{"--{}= has no value. Give one, or leave out the =.", {given->name}};
    if (given->take) given->take(value);
  }
  if (optind < count) found.after.assign(words + optind, words + count);
  return found;
}

/// Reads up to nine digits, in base ten even after a leading zero. `option` is the name for the
/// refusal, such as "--threads"; the dashes may be left out.
inline int whole_number(const char* option, const std::string& text, int least, int most) {
  int number = 0;
  if (blockfit::detail::read_number(text, number) && number >= least && number <= most)
    return number;
  throw refusal{"{}{} is \"{}\". Give a whole number from {} to {}.",
                {*option == '-' ? "" : "--", option, text, least, most}};
}

/// Returns `body()`. If that throws, or the standard output cannot be written, it prints
/// "name: message" and returns `bad_input`.
template <class Body>
int run(const char* name, Body body) {
  try {
    const int status = body();
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw refusal{"cannot write the output."};
    return status;
  } catch (const std::exception& failure) {
    // The command's name takes the place of the library's.
    constexpr std::string_view library = "blockfit: ";
    const char* message = failure.what();
    if (blockfit::detail::starts_with(message, library)) message += library.size();
    std::fprintf(stderr, "%s: %s\n", name, message);
    return bad_input;
  }
}

}  // namespace command
