#pragma once

#include <blockfit/detail/support/lines.hpp>
#include <cstdlib>

#include "../common/command_line.hpp"
#include "identifiers.hpp"
#include "request.hpp"

namespace bake {

constexpr char command_name[] = "blockfit-bake";

inline double read_within(const std::string& text) {
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  const std::string digits{text.c_str(), static_cast<const char*>(end)};
  const std::string_view unit = blockfit::detail::trimmed(end);
  if (digits.empty() || !blockfit::detail::made_of(digits, "0123456789.") ||
      (!unit.empty() && unit != "%"))
    throw refusal{"--within is \"{}\". Write a percentage, such as 2% or 0.5%.", {shown(text)}};
  if (unit.empty() && number != 0) {
    throw refusal{"--within {} could be a percentage or a fraction. Write it with %, as in 2%.",
                  {text}};
  }
  return number / 100;
}

inline std::string read_name(const std::string& text) {
  if (identifier_for(text, "kernel") != text)
    throw refusal{"\"{}\" cannot be a name in C++. Choose another.", {shown(text)}};
  return text;
}

inline std::string read_output(const std::string& text) {
  if (text.empty()) throw refusal{"an output's name is empty. Name a file, or leave it out."};
  return text == "-" ? "" : text;
}

/// The options that say what a header keeps, and under which name. They write to `asked`, which
/// must outlive them.
inline std::vector<command::option> keeping_options(request& asked) {
  using text = const std::string&;
  return {
      {"within", "PERCENT", "the loss to allow on each problem; 2% by default",
       [&](text value) { asked.within = read_within(value); }},
      {"max-candidates", "N", "choose at most N for each table, and lose as little as that allows",
       [&](text value) {
         asked.max_candidates = static_cast<std::size_t>(
             command::whole_number("--max-candidates", value, 1, 999'999'999));
       }},
      {"keep", "[NAME=]256:4", "also keep this candidate; may be repeated",
       [&](text value) { asked.keep.push_back(value); }},
      {"name", "NAME", "what the header calls the kernel",
       [&](text value) { asked.name = read_name(value); }},
      {"key", "KEY", "use the results tuned under with_key(KEY); '' is no key", [&](text value) {
         if (asked.key) throw refusal{"a header holds one --key. Bake each with its own --name."};
         asked.key = value;
       }}};
}

inline std::vector<command::option> all_options(request& asked) {
  using text = const std::string&;
  const auto add_to = [](text_list& list) {
    return [&list](text value) { list.push_back(value); };
  };
  std::vector<command::option> options{
      {"output", "FILE", "the header; without it, the standard output",
       [&](text value) { asked.output = read_output(value); }, 'o'},
      {"plot", "FILE", "also draw which candidate serves which size, as SVG",
       [&](text value) { asked.plot = read_output(value); }},
      {"plain", "", "write C++11 that needs neither blockfit nor CUDA",
       [&](text) { asked.is_plain = true; }},
      {"unchecked", "",
       "write --plain although the work had a where, shared-memory rules, clusters or a "
       "cooperative launch",
       [&](text) { asked.is_unchecked = true; }},
      {"allow-untuned", "[=NAME]",
       "a missing file is no error, and a --kernel or NAME without results keeps its whole table; "
       "may be repeated",
       [&](text value) {
         asked.allows_untuned = true;
         if (!value.empty()) asked.untuned.push_back(read_name(value));
       }}};
  const std::vector<command::option> selecting{
      {nullptr, "", "Which results to use; each may be repeated:"},
      {"kernel", "NAME", "this kernel, family or member; all by default", add_to(asked.kernels)},
      {"gpu", "TEXT", "those of GPUs whose name contains this", add_to(asked.gpus)},
      {"table", "TEXT", "those of tables whose name or signature contains this",
       add_to(asked.tables)},
      {"source", "FILE", "those of kernels compiled in this file",
       [&](text value) { asked.sources.push_back(value.substr(value.rfind('/') + 1)); }},
      {"code", "HASH", "those of this build, in place of the newest", add_to(asked.codes)}};
  for (const command::option& each : keeping_options(asked)) options.push_back(each);
  for (const command::option& each : selecting) options.push_back(each);
  return options;
}

/// Returns nothing after it has answered `--help` or `--version`.
inline std::optional<request> read_arguments(int count, char** words) {
  request asked;
  const command::description described{
      command_name, "FILE... [options]",
      "Writes a header with a few candidates that come close to the best at the tuned sizes and "
      "around them, and which to use for which GPU and size. It needs no GPU.",
      all_options(asked),
      "Exit status: 0 on success; 2 on bad input, and the header is then left alone."};
  const std::optional<command::operands> files = command::read(described, count, words);
  if (!files) return {};
  asked.files = files->before;
  asked.files.insert(asked.files.end(), files->after.begin(), files->after.end());
  if (asked.files.empty()) throw refusal{"name a tuning file. See --help."};
  if (asked.is_unchecked && !asked.is_plain)
    throw refusal{"--unchecked is only for --plain. A baked table checks every choice."};
  if (asked.allows_untuned && asked.is_plain)
    throw refusal{"--allow-untuned is not for --plain, which knows only the tuned candidates."};
  return asked;
}

}  // namespace bake
