#pragma once

#include <algorithm>
#include <blockfit/detail/store/key.hpp>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// The lines of a tuning file: docs/tuning-file.md. Each ends in a hash of fixed width, so one that
// was cut short is never valid.
namespace blockfit::detail {

constexpr std::size_t most_line_bytes = 16384;
constexpr std::size_t most_tag_bytes = 256;

/// What version 2 adds to a result, as written.
struct result_details {
  std::string size;
  std::string state;  ///< "settled", "finalists" or "unfinished"
  std::string timed;
  std::string ns;
  std::string rules;
  std::string axes;
  std::string table;
  std::string member;
  std::string date;

  /// 0 if `timed` starts with no such number.
  std::size_t timed_count() const {
    int count = 0;
    return read_number(std::string_view{timed}.substr(0, timed.find('/')), count)
               ? static_cast<std::size_t>(count)
               : 0;
  }
};

/// Comments and damaged lines, which a save keeps.
struct remarks {
  std::string lines_before;
  std::string comment;
};

struct stored_result {
  std::string best;
  bool is_fresh = false;  ///< measured or imported here, so it replaces a file's older answer
  std::optional<result_details> details{};  ///< none in a line of version 1
  remarks kept{};

  std::string_view date() const { return details ? std::string_view{details->date} : ""; }
  bool is_settled() const { return !details || details->state == "settled"; }

  /// How far its search came; higher is further.
  int stage() const { return details && details->state == "finalists" ? 1 : is_settled() ? 2 : 0; }
};

/// "4096x4096", or "512,768" for rows.
inline std::string size_field(work_kind kind, const problem_size& size) {
  return format(kind == work_kind::rows ? "{},{}" : "{}",
                {extent{size[0], size[1], size[2]}, size[3]});
}

/// Digits alone, up to `count_limit`.
inline bool read_count(std::string_view text, std::int64_t& count) {
  if (text.empty() || !made_of(text, "0123456789")) return false;
  count = std::strtoll(std::string{text}.c_str(), nullptr, 10);
  return count <= count_limit;
}

inline std::optional<problem_size> read_size(std::string_view text) {
  problem_size size{1, 1, 1, 0};
  const std::size_t comma = text.find(',');
  const std::vector<std::string_view> sides = split(text.substr(0, comma), 'x');
  if (sides.size() > 3 ||
      (comma != std::string_view::npos && !read_count(text.substr(comma + 1), size[3])))
    return {};
  for (std::size_t side = 0; side < sides.size(); ++side) {
    if (!read_count(sides[side], size[side])) return {};
  }
  return size;
}

struct labelled_time {
  std::string_view label;
  std::int64_t ns;
};

/// From "256:4@1520,128:4@1544"; empty if that is malformed.
inline std::vector<labelled_time> read_times(std::string_view text) {
  std::vector<labelled_time> times;
  for (const std::string_view part : split(text, ',')) {
    const std::size_t at = part.find('@');
    labelled_time time{part.substr(0, at), 0};
    if (at == std::string_view::npos || !is_label(time.label) ||
        !read_count(part.substr(at + 1), time.ns) || time.ns == 0)
      return {};
    times.push_back(time);
  }
  return times;
}

inline bool is_work(std::string_view value) {
  const std::size_t bracket = value.find('(');
  for (std::size_t kind = 0; kind < work_kind_count; ++kind) {
    if (value.substr(0, bracket) != name_of(static_cast<work_kind>(kind))) continue;
    return value.back() == ')' && made_of(value.substr(bracket), "0123456789^x,()");
  }
  return false;
}

inline bool is_label_list(std::string_view value) {
  const std::vector<std::string_view> labels = split(value, ',');
  return std::all_of(labels.begin(), labels.end(), is_label);
}

template <class Key, class Text>
field_list<Text> leading_fields(Key& key, Text& best) {
  return {{"kernel", key.kernel, is_quoted},
          {"gpu", key.gpu, is_quoted},
          {"work", key.work, is_work},
          {"dynamic", key.dynamic,
           [](std::string_view value) { return made_of(value, "0123456789^"); }},
          {"tag", key.tag, is_quoted},
          {"best", best, is_label}};
}

template <class Details, class Text>
field_list<Text> detail_fields(Details& details, Text& source) {
  using text = std::string_view;
  return {{"size", details.size, [](text value) { return read_size(value).has_value(); }},
          {"state", details.state,
           [](text value) {
             return value == "settled" || value == "finalists" || value == "unfinished";
           }},
          {"timed", details.timed, [](text value) { return made_of(value, "0123456789/"); }},
          {"ns", details.ns, [](text value) { return !read_times(value).empty(); }},
          {"rules", details.rules,
           [](text value) { return made_of(value, "abcdefghijklmnopqrstuvwxyz_,"); }},
          {"axes", details.axes, is_quoted},
          {"table", details.table, is_quoted},
          {"member", details.member, [](text value) { return made_of(value, "0123456789/"); }},
          {"source", source, is_quoted},
          {"date", details.date, [](text value) { return made_of(value, "0123456789-:.TZ"); }}};
}

template <class Key, class Text>
field_list<Text> mark_fields(Key& key, Text& labels) {
  return {{"kernel", key.kernel, is_quoted}, {key.verdict.c_str(), labels, is_label_list},
          {"axes", key.axes, is_quoted},     {"table", key.table, is_quoted},
          {"source", key.source, is_quoted}, {"code", key.code, is_hash}};
}

inline std::string write_result(const result_key& key, const stored_result& result) {
  std::string line;
  append_fields(line, leading_fields(key, result.best));
  if (result.details) append_fields(line, detail_fields(*result.details, key.source));
  append_fields(line, {{"code", key.code, is_hash}, {"fits", key.fits, is_hash}});
  return line;
}

inline std::string write_mark(const mark_key& key, const std::string& labels) {
  std::string line;
  append_fields(line, mark_fields(key, labels));
  return line;
}

/// "failed" for a line that marks candidates so; empty for any other line.
inline std::string verdict_of(std::string_view line) {
  std::string kernel;
  if (!take_field(line, "kernel", kernel)) return {};
  for (const char* verdict : {failed_mark, passed_mark, needed_mark}) {
    if (starts_with(line, verdict)) return verdict;
  }
  return {};
}

inline std::string take_comment(std::string_view rest, const char* last_field,
                                std::string& comment) {
  comment = rest;
  return rest.empty() || rest.front() == '#' ? "" : format("there is text after {}=", {last_field});
}

// These two return what is wrong with the line, or nothing.

inline std::string read_result(std::string_view line, result_key& key, stored_result& result) {
  std::string flaw = take_fields(line, leading_fields(key, result.best));
  if (flaw.empty() && !starts_with(line, "code"))
    flaw = take_fields(line, detail_fields(*(result.details = result_details{}), key.source));
  if (flaw.empty())
    flaw = take_fields(line, {{"code", key.code, is_hash}, {"fits", key.fits, is_hash}});
  return flaw.empty() ? take_comment(line, "fits", result.kept.comment) : flaw;
}

/// `key.verdict` is set.
inline std::string read_mark(std::string_view line, mark_key& key, std::string& labels,
                             std::string& comment) {
  const std::string flaw = take_fields(line, mark_fields(key, labels));
  return flaw.empty() ? take_comment(line, "code", comment) : flaw;
}

}  // namespace blockfit::detail
