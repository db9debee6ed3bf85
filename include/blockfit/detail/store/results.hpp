#pragma once

#include <blockfit/detail/store/result_line.hpp>
#include <blockfit/detail/support/failure.hpp>
#include <blockfit/detail/support/lines.hpp>
#include <blockfit/detail/support/unloadable.hpp>
#include <blockfit/load_report.hpp>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace blockfit::detail {

constexpr char results_format[] = "blockfit-tuning";
constexpr int results_version = 1;
constexpr std::size_t most_results_bytes = std::size_t{32} << 20;
constexpr std::size_t most_results = 100'000;

struct stored_result {
  std::string best;
  bool is_fresh = false;       ///< measured or imported here, so it replaces a file's older answer
  std::string lines_before{};  ///< comments and damaged lines, which a save keeps
  std::string comment{};
};

/// The contents of a results file.
struct result_set {
  std::string lines_before;
  std::string header_comment;
  std::map<result_key, stored_result> results;
  std::string lines_after;

  /// The code hash and label of each candidate whose output was found wrong. Not written.
  std::set<std::pair<std::string, std::string>> retracted;

  void drop_retracted() {
    for (auto at = results.begin(); at != results.end();) {
      const bool is_wrong = retracted.count({at->first[first_hash_field], at->second.best}) != 0;
      if (is_wrong) lines_after += at->second.lines_before;
      at = is_wrong ? results.erase(at) : std::next(at);
    }
  }

  /// Adds what `other` has that this lacks, and takes its fresh answers.
  void merge(const result_set& other) {
    retracted.insert(other.retracted.begin(), other.retracted.end());
    drop_retracted();
    for (const auto& [key, result] : other.results) {
      stored_result& held = entry(results, key);
      if (held.best.empty() || result.is_fresh) held.best = result.best;
    }
  }
};

inline cudaError_t check_results_size(std::size_t bytes, std::size_t lines, std::string& why) {
  if (bytes <= most_results_bytes && lines <= most_results) return cudaSuccess;
  return detail::fail(
      why, cudaErrorInvalidValue,
      "it is over the limit of {} bytes or {} results. Split it, or delete stale lines.",
      {most_results_bytes, most_results});
}

/// Blank text is an empty set. Of two lines with one key, the later counts.
inline cudaError_t read_results(std::string_view text, result_set& set, load_report& report,
                                std::string& why) {
  if (const cudaError_t status = check_results_size(text.size(), 0, why)) return status;
  bool has_header = false;
  std::string kept;
  line_reader lines{text};
  for (std::string_view line; lines.next(line);) {
    if (line.empty()) continue;
    if (line.front() == '#') {
      kept.append(line) += '\n';
    } else if (!has_header) {
      if (const cudaError_t status =
              check_format_line(line, results_format, results_version, why)) {
        return status;
      }
      has_header = true;
      set.lines_before.swap(kept);
      set.header_comment = line.substr(smaller(line.find('#'), line.size()));
    } else {
      result_key key;
      stored_result read;
      const std::string flaw = read_result(line, key, read.best, read.comment);
      if (flaw.empty()) {
        stored_result& held = entry(set.results, key);
        read.lines_before = held.lines_before + kept;
        // Of two lines with one key the later counts, but no comment is lost.
        if (!held.comment.empty()) read.lines_before += held.comment + '\n';
        held = read;
        kept.clear();
        ++report.results;
      } else {
        report.damaged.push_back(format("line {}: {}", {lines.number(), flaw}));
        kept.append("# damaged: ").append(line) += '\n';
      }
      const std::size_t seen = report.results + report.damaged.size();
      if (const cudaError_t status = check_results_size(0, seen, why)) return status;
    }
  }
  if (!has_header && !kept.empty())
    return check_format_line({}, results_format, results_version, why);
  set.lines_after = kept;
  return cudaSuccess;
}

inline std::string write_results(const result_set& set) {
  std::string text = set.lines_before + format("{} {}", {results_format, results_version});
  text += set.header_comment.empty() ? "\n" : " " + set.header_comment + "\n";
  for (const auto& [key, result] : set.results) {
    text += result.lines_before + write_result(key, result.best);
    text += result.comment.empty() ? "\n" : " " + result.comment + "\n";
  }
  return text + set.lines_after;
}

}  // namespace blockfit::detail
