#pragma once

#include <blockfit/detail/store/results.hpp>
#include <blockfit/detail/support/failure.hpp>
#include <blockfit/detail/support/lines.hpp>
#include <blockfit/load_report.hpp>
#include <string>
#include <string_view>

// A set of results as the text of a tuning file, and back.
namespace blockfit::detail {

constexpr char results_format[] = "blockfit-tuning";
constexpr int results_version = 2;
constexpr std::size_t most_results_bytes = std::size_t{32} << 20;
constexpr std::size_t most_results = 100'000;

inline cudaError_t check_results_size(std::size_t bytes, std::size_t lines, std::string& why) {
  if (bytes <= most_results_bytes && lines <= most_results) return cudaSuccess;
  return detail::fail(
      why, cudaErrorInvalidValue,
      "it is over the limit of {} bytes or {} results. Split it, or delete stale lines.",
      {most_results_bytes, most_results});
}

/// Returns what is wrong with the line, or nothing. Of two results with one key, the later counts.
inline std::string read_line(std::string_view line, const std::string& lines_before,
                             result_set& set, load_report& report) {
  if (is_conflict_marker(line)) return conflict_advice;
  if (line.size() > most_line_bytes) return format("it is over {} bytes long", {most_line_bytes});
  mark_key marked{{}, {}, verdict_of(line), {}, {}, {}};
  if (!marked.verdict.empty()) {
    std::string labels;
    remarks kept{lines_before, {}};
    if (std::string flaw = read_mark(line, marked, labels, kept.comment); !flaw.empty())
      return flaw;
    stored_mark& held = entry(set.marks, marked);
    for (const std::string_view label : split(labels, ',')) held.labels.emplace(label);
    result_set::take_remarks(held.kept, kept);
    return {};
  }
  result_key key;
  stored_result read;
  if (std::string flaw = read_result(line, key, read); !flaw.empty()) return flaw;
  stored_result& held = entry(set.results, key);
  result_set::take_remarks(held.kept, {lines_before, read.kept.comment});
  read.kept = std::move(held.kept);
  held = std::move(read);
  ++report.results;
  return {};
}

/// Blank text is an empty set.
inline cudaError_t read_results(std::string_view text, result_set& set, load_report& report,
                                std::string& why) {
  if (const cudaError_t status = check_results_size(text.size(), 0, why)) return status;
  bool has_header = false;
  std::string kept;
  std::size_t seen = 0;
  line_reader lines{text};
  for (std::string_view line; lines.next(line);) {
    if (line.empty()) continue;
    if (line.front() == '#') {
      kept.append(line) += '\n';
    } else if (!has_header) {
      if (const cudaError_t status = check_format_line(line, results_format, results_version, why))
        return status;
      has_header = true;
      set.header.lines_before.swap(kept);
      set.header.comment = line.substr(smaller(line.find('#'), line.size()));
    } else if (const cudaError_t status = check_results_size(0, ++seen, why)) {
      return status;
    } else if (const std::string flaw = read_line(line, kept, set, report); !flaw.empty()) {
      report.damaged.push_back(format("line {}: {}", {lines.number(), flaw}));
      kept.append("# damaged: ").append(line) += '\n';
    } else {
      kept.clear();
    }
  }
  if (!has_header && !kept.empty())
    return check_format_line({}, results_format, results_version, why);
  set.lines_after = kept;
  return cudaSuccess;
}

/// The lines of a mark. A failure gets one to itself, to be read or deleted alone.
inline std::vector<std::string> lines_of(const mark_key& key, const stored_mark& mark) {
  const std::size_t most_bytes = key.verdict == failed_mark ? 0 : 1000;
  std::vector<std::string> lines;
  for (const std::string& label : mark.labels) {
    if (lines.empty() || lines.back().size() + label.size() > most_bytes) {
      lines.push_back(label);
    } else {
      (lines.back() += ',') += label;
    }
  }
  for (std::string& line : lines) line = write_mark(key, line);
  return lines;
}

inline std::size_t line_count(const result_set& set) {
  std::size_t count = set.results.size();
  for (const auto& [key, mark] : set.marks) count += lines_of(key, mark).size();
  return count;
}

/// A file with only lines of version 1 stays of that version, so that release 1.0 still reads it.
inline std::string write_results(const result_set& set) {
  const auto is_old = [](const auto& result) { return !result.second.details; };
  const bool stays_old = set.marks.empty() && !set.results.empty() &&
                         std::all_of(set.results.begin(), set.results.end(), is_old);
  std::string text;
  const auto add = [&](const std::string& line, const remarks& kept) {
    text += kept.lines_before + line + (kept.comment.empty() ? "" : " ") + kept.comment + '\n';
  };
  add(format("{} {}", {results_format, stays_old ? 1 : results_version}), set.header);
  for (const auto& marked : set.marks) {
    remarks kept = marked.second.kept;
    for (const std::string& line : lines_of(marked.first, marked.second))
      add(line, std::exchange(kept, {}));
  }
  for (const auto& [key, result] : set.results) add(write_result(key, result), result.kept);
  return text + set.lines_after;
}

}  // namespace blockfit::detail
