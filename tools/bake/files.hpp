#pragma once

#include <blockfit/detail/records/gpu_model.hpp>
#include <blockfit/detail/records/tuning_file.hpp>
#include <filesystem>

#include "baker.hpp"
#include "text.hpp"

namespace bake {

/// The file's contents, or "" if it does not exist.
inline std::string text_of(const std::string& path) {
  std::string text;
  std::string why;
  const cudaError_t status = detail::read_text_file(path, detail::most_trial_file_bytes, text, why);
  if (status != cudaSuccess && status != cudaErrorFileNotFound)
    throw refusal{"{}: {}", {path, why}};
  return text;
}

/// Writes to standard output if `path` is empty.
inline void write_text(const std::string& path, const std::string& text) {
  std::string why;
  if (path.empty()) {
    if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0)
      throw refusal{"cannot write the output."};
  } else if (detail::save_file(path, text, why) != cudaSuccess) {
    throw refusal{"{}: {}", {path, why}};
  }
}

/// The same for every path to one file, which need not exist.
inline std::string real_path(const std::string& path) {
  return std::filesystem::weakly_canonical(detail::absolute_path(detail::follow_links(path)))
      .string();
}

/// The folder in which blockfit-tune works on this file.
inline std::string trials_folder(const std::string& tuning_file) {
  return real_path(tuning_file) + detail::trials_suffix;
}

/// A damaged line is an error, since it may have recorded a failed check or a needed candidate.
inline void read_file(const std::string& path, bool may_be_missing, detail::record_set& into) {
  detail::tuning_text read;
  std::string why;
  if (detail::load_tuning(path, read, why) != cudaSuccess) throw refusal{"{}: {}", {path, why}};
  if (!read.report.found && !may_be_missing)
    throw refusal{"{}: there is no such file. Before the first tuning, add --allow-untuned.",
                  {path}};
  text_list& damaged = read.report.damaged;
  read.records.for_each([&](const detail::record_set::line& line) {
    const record& facts = *line.facts;
    if (!facts.is_verdict() && detail::device_of(facts.gpu).architecture == 0) {
      damaged.push_back(format("kernel=\"{}\": gpu= names no architecture, such as sm_90",
                               {shown(facts.table.name)}));
    }
  });
  if (damaged.empty()) return into.merge(read.records, true);
  constexpr std::size_t most_listed = 20;
  constexpr std::size_t most_letters = 200;
  why = format("{} has {} to repair or delete:", {path, counted(damaged.size(), "damaged line")});
  damaged.resize(std::min(damaged.size(), most_listed));
  for (const std::string& line : damaged) append(why, "\n  {}", {line.substr(0, most_letters)});
  throw refusal{"{}", {why}};
}

/// Refuses an output path that would overwrite a tuning file.
inline void refuse_tuning_file(const char* option, const std::string& path, const request& asked) {
  std::string text;
  std::string ignored;
  bool is_found = true;
  bool is_one = std::find(asked.files.begin(), asked.files.end(), path) != asked.files.end();
  detail::read_tuning_file(path, text, is_found, ignored);
  detail::line_reader lines{text};
  for (std::string_view line; !is_one && lines.next(line);)
    is_one = detail::format_version(line, detail::tuning_format) != 0 ||
             detail::starts_with(line, "kernel=\"");
  constexpr std::string_view ending = ".tuning";
  if (is_one ||
      (path.size() >= ending.size() && path.substr(path.size() - ending.size()) == ending))
    throw refusal{"{} names the tuning file {}. Name another file.", {option, path}};
}

/// Refuses an output path that cannot be written, or that holds anything but an earlier output,
/// which has a line that starts with `mark`.
inline void check_output(const char* option, const std::string& path, const char* kind,
                         std::string_view mark, const request& asked) {
  if (path.empty()) return;
  refuse_tuning_file(option, path, asked);
  if (!std::filesystem::is_directory(std::filesystem::absolute(path).parent_path()))
    throw refusal{"{} names {}, whose folder does not exist.", {option, path}};
  const std::string text = std::filesystem::is_regular_file(path) ? text_of(path) : "";
  bool may_replace = text.find_first_not_of(" \t\r\n") == std::string::npos;
  detail::line_reader lines{text};
  for (std::string_view line; !may_replace && lines.next(line);)
    may_replace = detail::starts_with(line, mark);
  if (!may_replace)
    throw refusal{"{} names {}, which is no {}. Name another file, or delete it.",
                  {option, path, kind}};
}

/// Call this before writing the header of `asked`, or `plot`. Either path may be empty.
inline void check_outputs(const request& asked, const std::string& plot) {
  check_output("--plot", plot, "SVG picture", "<svg ", asked);
  check_output("-o", asked.output, "baked header", header_mark, asked);
  if (!plot.empty() && !asked.output.empty() && real_path(plot) == real_path(asked.output))
    throw refusal{"--plot and -o name one file."};
}

}  // namespace bake
