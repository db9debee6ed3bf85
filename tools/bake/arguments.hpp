#pragma once

#include <getopt.h>

#include <blockfit/detail/support/lines.hpp>
#include <blockfit/version.hpp>
#include <cstdio>
#include <cstdlib>

#include "identifiers.hpp"
#include "request.hpp"

namespace bake {

constexpr char usage[] = R"(usage: blockfit-bake FILE... [options]

Writes a header with a few candidates that come close to the best at the tuned sizes and around
them, and which to use for which GPU and size. It needs no GPU.

  -o, --output FILE     the header; without it, the standard output
  --within PERCENT      the loss to allow on each problem; 2% by default
  --max-candidates N    choose at most N for each table, and lose as little as that allows
  --keep [NAME=]256:4   also keep this candidate (*)
  --name NAME           what the header calls the kernel
  --allow-untuned[=NAME]
                        a missing file is no error, and a --kernel or NAME without results
                        keeps its whole table (*)
  --plot FILE           also draw which candidate serves which size, as SVG
  --plain               write C++11 that needs neither blockfit nor CUDA
  --unchecked           write --plain although the work had rules of fit

Which results to use:
  --kernel NAME         this kernel, family or member; all by default (*)
  --key KEY             those tuned under with_key(KEY); '' is no key
  --gpu TEXT            those of GPUs whose name contains this (*)
  --table TEXT          those of tables whose name or signature contains this (*)
  --source FILE         those of kernels compiled in this file (*)
  --code HASH           those of this build, in place of the newest (*)

(*) may be repeated. The exit status is 2 on bad input, and the header is then left alone.
)";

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

inline std::size_t read_limit(const std::string& text) {
  int number = 0;
  if (!blockfit::detail::read_number(text, number) || number < 1)
    throw refusal{"--max-candidates is \"{}\". Give a whole number from 1.", {shown(text)}};
  return static_cast<std::size_t>(number);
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

/// Nothing after `--help` or `--version`, which it answers.
inline std::optional<request> read_arguments(int count, char** words) {
  static const option known[] = {{"output", required_argument, nullptr, 'o'},
                                 {"within", required_argument, nullptr, 'w'},
                                 {"max-candidates", required_argument, nullptr, 'm'},
                                 {"keep", required_argument, nullptr, 'e'},
                                 {"name", required_argument, nullptr, 'n'},
                                 {"allow-untuned", optional_argument, nullptr, 'a'},
                                 {"plot", required_argument, nullptr, 'l'},
                                 {"plain", no_argument, nullptr, 'p'},
                                 {"unchecked", no_argument, nullptr, 'u'},
                                 {"kernel", required_argument, nullptr, 'k'},
                                 {"key", required_argument, nullptr, 'y'},
                                 {"gpu", required_argument, nullptr, 'g'},
                                 {"table", required_argument, nullptr, 't'},
                                 {"source", required_argument, nullptr, 's'},
                                 {"code", required_argument, nullptr, 'c'},
                                 {"help", no_argument, nullptr, 'h'},
                                 {"version", no_argument, nullptr, 'v'},
                                 {}};
  request asked;
  // With the leading "-", files come in their turn, as option 1.
  for (int found = 0; (found = ::getopt_long(count, words, "-o:h", known, nullptr)) != -1;) {
    const std::string value = optarg != nullptr ? optarg : "";
    switch (found) {
      case 1: asked.files.push_back(value); break;
      case 'o': asked.output = read_output(value); break;
      case 'w': asked.within = read_within(value); break;
      case 'm': asked.max_candidates = read_limit(value); break;
      case 'e': asked.keep.push_back(value); break;
      case 'n': asked.name = read_name(value); break;
      case 'a':
        asked.allows_untuned = true;
        if (optarg != nullptr) asked.untuned.push_back(read_name(value));
        break;
      case 'l': asked.plot = read_output(value); break;
      case 'p': asked.is_plain = true; break;
      case 'u': asked.is_unchecked = true; break;
      case 'k': asked.kernels.push_back(value); break;
      case 'g': asked.gpus.push_back(value); break;
      case 't': asked.tables.push_back(value); break;
      case 's': asked.sources.push_back(value.substr(value.rfind('/') + 1)); break;
      case 'c': asked.codes.push_back(value); break;
      case 'y':
        if (asked.key) throw refusal{"a header holds one --key. Bake each with its own --name."};
        asked.key = value;
        break;
      case 'h': std::fputs(usage, stdout); return {};
      case 'v':
        std::printf("blockfit-bake %d.%d.%d\n", BLOCKFIT_VERSION_MAJOR, BLOCKFIT_VERSION_MINOR,
                    BLOCKFIT_VERSION_PATCH);
        return {};
      default: throw refusal{"see --help for the options."};
    }
  }
  asked.files.insert(asked.files.end(), words + optind, words + count);
  if (asked.files.empty()) throw refusal{"name a tuning file. See --help."};
  if (asked.is_unchecked && !asked.is_plain)
    throw refusal{"--unchecked is only for --plain. A baked table checks every choice."};
  if (asked.allows_untuned && asked.is_plain)
    throw refusal{"--allow-untuned is not for --plain, which knows only the tuned candidates."};
  if (!asked.plot.empty() && asked.plot == asked.output)
    throw refusal{"--plot and -o name one file."};
  return asked;
}

}  // namespace bake
