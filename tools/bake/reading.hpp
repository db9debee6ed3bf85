#pragma once

#include <blockfit/detail/store/results_file.hpp>
#include <charconv>
#include <climits>
#include <optional>

#include "records.hpp"

// From tuning files to records: docs/tuning-file.md.
namespace bake {

namespace store = blockfit::detail;

inline std::optional<point> read_point(std::string_view text) {
  point candidate;
  for (const std::string_view part : store::split(text, ':')) {
    const auto read =
        std::from_chars(part.data(), part.data() + part.size(), candidate.emplace_back());
    if (read.ec != std::errc{} || read.ptr != part.data() + part.size()) return {};
  }
  if (candidate.front() < 1 || candidate.front() > INT_MAX) return {};
  return candidate;
}

inline point point_on(const text_list& axes, std::string_view text) {
  const std::optional<point> candidate = read_point(text);
  if (!candidate || candidate->size() != axes.size()) {
    throw refusal{"{} is no candidate: it needs a block size and {}",
                  {std::string{text}, counted(axes.size() - 1, "further value")}};
  }
  return *candidate;
}

inline void read_kernel_name(const std::string& field, origin& into) {
  const std::string name = unquoted(field);
  const std::size_t bracket = !name.empty() && name.back() == ']' ? name.find('[') : name.size();
  into.kernel = name.substr(0, bracket);
  into.cases = name.substr(into.kernel.size());
}

inline text_list read_axes(std::string_view field) {
  text_list axes;
  for (const std::string_view name : store::split(field.substr(1, field.size() - 2), ':'))
    axes.push_back(unquoted(name));
  return axes;
}

inline int read_architecture(std::string_view gpu) {
  const std::size_t at = gpu.rfind(", sm_");
  int architecture = 0;
  if (at == std::string_view::npos ||
      !store::read_number(store::split(gpu.substr(at + 5), ',').front(), architecture))
    throw refusal{"gpu= names no architecture, such as sm_90"};
  return architecture;
}

/// Sizes written as powers of two, as in "2^8x2^1,2^10".
inline store::problem_size read_classes(const std::string& text) {
  std::string plain;
  for (const char* at = text.c_str(); *at != '\0';) {
    if (at[0] != '2' || at[1] != '^') {
      plain += *at++;
      continue;
    }
    char* end = nullptr;
    const long power = std::strtol(at + 2, &end, 10);
    plain += end != at + 2 && power <= 62 ? number_literal(std::int64_t{1} << power) : "^";
    at = end;
  }
  const std::optional<store::problem_size> size = store::read_size(plain);
  if (!size) throw refusal{"{} is no class of sizes, such as 2^10", {text}};
  return *size;
}

inline std::array<std::int64_t, 3> sizes_for(const std::string& work, store::problem_size size) {
  for (std::int64_t& side : size) side = std::max<std::int64_t>(side, 1);
  const auto [x, y, z, length] = size;
  const auto times = [](std::int64_t a, std::int64_t b) {
    return a > store::count_limit / b ? store::count_limit : a * b;
  };
  if (work == "invariant_rows") return {1, length, 1};
  if (work == "rows") return {times(times(x, y), z), length, 1};
  return {x, y, z};
}

inline void read_timings(const store::result_details& details, result& into) {
  // A line lists the times within this ratio of the winner's, until it is full.
  constexpr double listed_ratio = 1.25;
  const std::vector<store::labelled_time> times = store::read_times(details.ns);
  for (const store::labelled_time& each : times) {
    into.ns[point_on(into.axes, each.label)] = static_cast<double>(each.ns);
    into.unlisted_ns = std::max(into.unlisted_ns, static_cast<double>(each.ns));
  }
  if (times.size() < 32 && details.ns.size() <= 4096)
    into.unlisted_ns = listed_ratio * static_cast<double>(times.front().ns);
  into.is_edited = point_on(into.axes, times.front().label) != into.best;
  const std::vector<std::string_view> counts = store::split(details.timed, '/');
  into.has_timed_all = counts.size() == 2 && counts[0] == counts[1];
}

inline void read_details(const store::result_details& details, result& into) {
  into.version = 2;
  into.table = unquoted(details.table);
  into.date = details.date;
  const std::vector<std::string_view> place = store::split(details.member, '/');
  if (place.size() != 2 || !store::read_number(place[0], into.member) ||
      !store::read_number(place[1], into.members) || into.member >= into.members)
    throw refusal{"member={} is no place in a family, such as 0/1", {details.member}};
  for (const std::string_view rule : store::split(details.rules, ',')) {
    if (rule == "batch_invariant") {
      into.work = "invariant_rows";
    } else if (rule != "none" && rule != "prefer") {
      into.rules_of_fit.emplace(rule);
    }
  }
  into.sizes = sizes_for(into.work, store::read_size(details.size).value_or(store::problem_size{}));
  read_timings(details, into);
}

inline result result_from(const store::result_key& key, const store::stored_result& stored) {
  result read;
  read_kernel_name(key.kernel, read);
  read.source = unquoted(key.source);
  read.code = key.code;
  read.gpu = unquoted(key.gpu);
  read.architecture = read_architecture(read.gpu);
  read.key = unquoted(key.tag);
  read.bucket = format("{} {} {}", {key.work, key.dynamic, key.fits});
  read.work = key.work.substr(0, key.work.find('('));
  read.dynamic_bytes = read_classes(key.dynamic).front();
  read.is_settled = stored.is_settled();
  read.axes = stored.details ? read_axes(stored.details->axes)
                             : text_list(store::split(stored.best, ':').size());
  read.best = point_on(read.axes, stored.best);
  if (stored.details) {
    read_details(*stored.details, read);
  } else {
    const std::size_t first = read.work.size() + 1;
    read.sizes =
        sizes_for(read.work, read_classes(key.work.substr(first, key.work.size() - first - 1)));
    read.ns[read.best] = 1;
  }
  return read;
}

inline mark mark_from(const store::mark_key& key, const std::string& label) {
  mark read;
  read_kernel_name(key.kernel, read);
  read.table = unquoted(key.table);
  read.source = unquoted(key.source);
  read.code = key.code;
  read.axes = read_axes(key.axes);
  read.verdict = key.verdict;
  read.candidate = point_on(read.axes, label);
  return read;
}

/// Any damage is refused, since the line may have been a failed check or a needed candidate.
inline void read_file(const std::string& path, records& into) {
  store::result_set set;
  blockfit::load_report report;
  std::string text;
  std::string why;
  if (store::read_results_file(path, text, report.found, why) != cudaSuccess ||
      store::read_results(text, set, report, why) != cudaSuccess)
    throw refusal{"{}: {}", {path, why}};
  if (!report.found) throw refusal{"{}: there is no such file.", {path}};
  for (const auto& [key, stored] : set.results) {
    try {
      into.results.push_back(result_from(key, stored));
    } catch (const refusal& flaw) {
      report.damaged.push_back(
          format("kernel={} work={}: {}", {key.kernel, key.work, flaw.what()}));
    }
  }
  for (const auto& [key, stored] : set.marks) {
    try {
      for (const std::string& label : stored.labels) into.marks.push_back(mark_from(key, label));
    } catch (const refusal& flaw) {
      report.damaged.push_back(format("kernel={} {}=: {}", {key.kernel, key.verdict, flaw.what()}));
    }
  }
  if (report.damaged.empty()) return;
  constexpr std::size_t most_listed = 20;
  why = format("{} has {} to repair or delete:",
               {path, counted(report.damaged.size(), "damaged line")});
  report.damaged.resize(std::min(report.damaged.size(), most_listed));
  for (const std::string& line : report.damaged) append(why, "\n  {}", {line});
  throw refusal{"{}", {why}};
}

}  // namespace bake
