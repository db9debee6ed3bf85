#pragma once

#include <algorithm>
#include <blockfit/detail/records/record_line.hpp>
#include <blockfit/detail/records/record_set.hpp>
#include <blockfit/detail/support/failure.hpp>
#include <blockfit/load_report.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// A set of records as the text of a tuning file, and back.
namespace blockfit::detail {

constexpr char tuning_format[] = "blockfit-tuning";
constexpr int tuning_version = 3;
constexpr std::size_t most_tuning_bytes = std::size_t{32} << 20;
constexpr std::size_t most_tuning_lines = 100'000;

struct tuning_text {
  record_set records;
  comments heading;    ///< the comments on the format line
  std::string ending;  ///< damaged lines, as they were, and the comments after the last record
  load_report report;
};

inline cudaError_t check_tuning_size(std::size_t bytes, std::size_t lines, std::string& why) {
  if (bytes <= most_tuning_bytes && lines <= most_tuning_lines) return cudaSuccess;
  return detail::fail(
      why, cudaErrorInvalidValue,
      "it is over the limit of {} bytes or {} results. Split it, or delete stale lines.",
      {most_tuning_bytes, most_tuning_lines});
}

/// The format line may appear anywhere, and many times, as after `sort` or `cat`.
inline cudaError_t check_tuning_format(std::string_view text, std::string& why) {
  if (text.size() > most_tuning_bytes) return check_tuning_size(text.size(), 0, why);
  bool is_blank = true;
  bool has_format = false;
  std::size_t count = 0;
  line_reader lines{text};
  for (std::string_view line; lines.next(line);) {
    is_blank = is_blank && line.empty();
    if (format_version(line, tuning_format) != 0) {
      if (const cudaError_t status = check_format_line(line, tuning_format, tuning_version, why))
        return status;
      has_format = true;
    } else if (!line.empty() && line.front() != '#') {
      ++count;
    }
  }
  return is_blank || has_format ? check_tuning_size(text.size(), count, why)
                                : check_format_line({}, tuning_format, tuning_version, why);
}

/// Sorts first, so that the order of the file's lines cannot break a tie.
inline void add_sorted(std::vector<record_set::line>& found, record_set& records) {
  std::sort(found.begin(), found.end(), [](const auto& a, const auto& b) {
    const record& first = *a.facts;
    const record& second = *b.facts;
    if (first.question() != second.question()) return first.question() < second.question();
    if (first.rank() != second.rank()) return first.rank() > second.rank();
    return write_record(first) < write_record(second);
  });
  for (record_set::line& each : found) records.add(std::move(each));
}

/// Blank text is an empty set. Both sides of a Git conflict are read, since records merge.
inline cudaError_t read_tuning(std::string_view text, tuning_text& read, std::string& why) {
  constexpr std::string_view set_aside = "# damaged: ";  // version 2's prefix for a damaged line
  if (const cudaError_t status = check_tuning_format(text, why)) return status;
  std::vector<record_set::line> found;
  std::string above;
  line_reader lines{text};
  for (std::string_view line; lines.next(line);) {
    if (starts_with(line, set_aside) && line.find(" failed=") != std::string_view::npos)
      line = trimmed(line.substr(set_aside.size()));
    if (line.empty() || is_conflict_marker(line)) continue;
    if (line.front() == '#') {
      above.append(line) += '\n';
    } else if (format_version(line, tuning_format) != 0) {
      read.heading.add({std::exchange(above, {}),
                        std::string{line.substr(smaller(line.find('#'), line.size()))}});
    } else if (record_reader reader{line}; reader.flaw.empty()) {
      read.report.results += reader.facts.kind == record_kind::timed ? 1 : 0;
      found.push_back(
          {share(new record{std::move(reader.facts)}), {std::exchange(above, {}), reader.comment}});
    } else {
      read.report.damaged.push_back(format("line {}: {}", {lines.number(), reader.flaw}));
      if (reader.facts.damaged_line.empty()) {
        read.ending.append(std::exchange(above, {})).append(line) += '\n';
      } else {
        found.push_back(
            {share(new record{std::move(reader.facts)}), {std::exchange(above, {}), ""}});
      }
    }
  }
  read.ending += above;
  add_sorted(found, read.records);
  return cudaSuccess;
}

inline std::string write_tuning(const tuning_text& contents) {
  std::string text;
  const auto add = [&](const std::string& line, const comments& notes) {
    ((text += notes.above) += line) += notes.beside.empty() ? "" : " ";
    (text += notes.beside) += '\n';
  };
  add(format("{} {}", {tuning_format, tuning_version}), contents.heading);
  contents.records.for_each(
      [&](const record_set::line& each) { add(write_record(*each.facts), each.notes); });
  return text + contents.ending;
}

}  // namespace blockfit::detail
