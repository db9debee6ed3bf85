#pragma once

#include <blockfit/detail/space/table_source.hpp>
#include <cmath>
#include <cstdlib>
#include <optional>

#include "../bake/arguments.hpp"

namespace tune {

namespace detail = blockfit::detail;
using bake::counted;
using bake::label;
using bake::shown;
using bake::text_list;
using command::refusal;
using detail::append;
using detail::format;
using detail::note_kind;
using detail::point;
using detail::record;
using detail::record_kind;
using detail::trial_note;

constexpr char command_name[] = "blockfit-tune";

/// What the command line asks for.
struct request {
  bake::request baking;  ///< has the one tuning file, and the header if any
  text_list program;
  std::string build;
  std::string check;
  std::string plot;
  std::optional<double> run_seconds;
  double most_seconds = HUGE_VAL;
  std::size_t fewest_tries = 0;
  std::size_t most_tries = detail::most_compiled_points;
  std::optional<std::size_t> batch;

  const std::string& file() const { return baking.files.front(); }
};

inline double read_seconds(const char* option, const std::string& text) {
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  const std::string unit = detail::lower_case(detail::trimmed(end));
  const double scale = unit.empty() || unit == "s" ? 1 : unit == "m" ? 60 : unit == "h" ? 3600 : 0;
  if (number * scale > 0 && std::isfinite(number)) return number * scale;
  throw refusal{"{} is \"{}\". Write a time such as 90s, 10m or 2h.", {option, shown(text)}};
}

inline std::string read_path(const char* option, const std::string& text) {
  if (text.empty() || text == "-") throw refusal{"{} needs the name of a file.", {option}};
  return text;
}

inline std::vector<command::option> all_options(request& asked) {
  using text = const std::string&;
  const auto count = [](const char* option, text value) {
    return static_cast<std::size_t>(
        command::whole_number(option, value, 1, int{detail::most_compiled_points}));
  };
  std::vector<command::option> options{
      {"build", "COMMAND", "the shell command that builds the program",
       [&](text value) { asked.build = value; }},
      {"output", "FILE", "the baked header; leave it out if the build bakes, as with blockfit_bake",
       [&](text value) { asked.baking.output = read_path("-o", value); }, 'o'},
      {"kernel", "NAME", "tune and bake this kernel; all by default; may be repeated",
       [&](text value) { asked.baking.kernels.push_back(value); }},
      {"check", "COMMAND",
       "a shell command that must succeed after each run; it reads the program's standard output",
       [&](text value) { asked.check = value; }},
      {"plot", "FILE", "draw the best time against the candidates tried, as SVG",
       [&](text value) { asked.plot = read_path("--plot", value); }},
      {nullptr, "", "Limits; a TIME is like 90s, 10m or 2h:"},
      {"max-time", "TIME", "try no more after this, and go on to the last build",
       [&](text value) { asked.most_seconds = read_seconds("--max-time", value); }},
      {"max-tries", "N", "try at most N candidates on each problem, counting those in the file",
       [&, count](text value) { asked.most_tries = count("--max-tries", value); }},
      {"min-tries", "N", "try at least N, even if more are unlikely to help",
       [&, count](text value) { asked.fewest_tries = count("--min-tries", value); }},
      {"batch", "N", "the new candidates of each kernel in one build",
       [&, count](text value) { asked.batch = count("--batch", value); }},
      {"timeout", "TIME",
       "a run that takes longer has hung; by default ten times the first run, and 10 s more",
       [&](text value) { asked.run_seconds = read_seconds("--timeout", value); }},
      {nullptr, "", "What the header keeps, as for blockfit-bake:"}};
  for (const command::option& each : bake::keeping_options(asked.baking)) {
    // The program's tuner has no keys.
    if (std::string_view{each.name} != "key") options.push_back(each);
  }
  return options;
}

/// Returns nothing after it has answered `--help` or `--version`.
inline std::optional<request> read_arguments(int count, char** words) {
  request asked;
  const command::description described{
      command_name, "FILE [options] -- PROGRAM [ARGUMENT...]",
      "Finds the fastest candidates of a program's kernels. It builds the program with a batch of "
      "them, runs it, and repeats while that is likely to help. It ends by baking the winners, and "
      "building once more. FILE is the tuning file, from which a later search continues.",
      all_options(asked),
      "Exit status: 0 on success; 1 if the build or the program fails with no new candidate; 2 on "
      "bad input."};
  const std::optional<command::operands> given = command::read(described, count, words);
  if (!given) return {};
  if (given->before.size() != 1 || given->after.empty())
    throw refusal{"name one tuning file, and the program after --. See --help."};
  asked.baking.files = {read_path("the tuning file", given->before.front())};
  asked.baking.allows_untuned = true;
  asked.program = given->after;
  if (asked.fewest_tries > asked.most_tries) throw refusal{"--min-tries is over --max-tries."};
  return asked;
}

}  // namespace tune
