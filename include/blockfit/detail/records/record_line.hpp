#pragma once

#include <algorithm>
#include <blockfit/detail/records/values.hpp>
#include <blockfit/detail/space/name_match.hpp>
#include <string>
#include <string_view>

// One record as a line of a tuning file, and back: docs/formats.md.
namespace blockfit::detail {

/// The line ends in a required hash of fixed width, so a truncated line is never valid.
inline std::string write_record(const record& facts) {
  if (!facts.damaged_line.empty()) return facts.damaged_line;
  const table_id& table = facts.table;
  const bool is_timed = facts.kind == record_kind::timed;
  std::string line = format("kernel=\"{}\"", {escaped_field(table.name)});
  const auto add = [&](bool is_wanted, const char* name, const std::string& value) {
    if (is_wanted) append(line, " {}={}", {name, value});
  };
  const auto add_text = [&](bool is_wanted, const char* name, const std::string& text) {
    if (is_wanted) append(line, " {}=\"{}\"", {name, escaped_field(text)});
  };
  if (!is_timed) add(true, kind_names[static_cast<int>(facts.kind)], candidates_text(facts));
  add_text(!facts.is_verdict(), "gpu", facts.gpu);
  add(facts.threads_per_sm != 0, "sm_threads", format("{}", {facts.threads_per_sm}));
  add(facts.start.has_value(), "start", format("{}", {facts.start.value_or(0)}));
  add_text(!facts.cause.empty(), "cause", facts.cause);
  add(facts.mode != run_mode::ordinary, "mode", mode_names[static_cast<int>(facts.mode)]);
  if (facts.work) add(true, "work", work_text(*facts.work));
  add(is_timed, "dynamic", class_text(facts.dynamic_class));
  add_text(is_timed, "tag", facts.tag);
  if (is_timed) add(true, "best", label(facts.best));
  if (facts.size && facts.work) add(true, "size", size_text(facts.work->kind, *facts.size));
  add(facts.tiled_sides != 0, "tiled", side_names[facts.tiled_sides]);
  add(is_timed, "state", stage_names[static_cast<int>(facts.stage)]);
  add(facts.searched_count != 0, "timed",
      format("{}/{}", {facts.timed_count, facts.searched_count}));
  if (is_timed) add(!facts.candidates.empty(), "ns", candidates_text(facts));
  add(facts.verified_count.has_value(), "verified",
      format("{}", {facts.verified_count.value_or(0)}));
  for (const int& left : facts.rechecks)
    append(line, &left == facts.rechecks.data() ? " rechecks={}" : ",{}", {left});
  add(facts.rules.has_value(), "rules", rules_text(facts.rules.value_or(0)));
  line += facts.unknown_fields;
  for (const std::string& axis : table.axes)
    append(line, &axis == table.axes.data() ? " axes=\"{}" : ":{}", {escaped_field(axis, ':')});
  line += '"';
  for (const std::vector<std::int64_t>& axis : facts.values)
    append(line, &axis == facts.values.data() ? " values={}" : ":{}", {values_text(axis)});
  add_text(!table.given.empty(), "named", table.given);
  add_text(!table.cases.empty() || table.name != table.function(), "cases", table.cases);
  add(table.member_count != 1, "member", format("{}/{}", {table.member, table.member_count}));
  add_text(!table.signature.empty(), "table", table.signature);
  add_text(!facts.source.empty(), "source", facts.source);
  add(facts.date_ms != 0, "date", date_text(facts.date_ms));
  add(facts.is_baked, "baked", "yes");
  add(facts.binary != 0, "binary", hash_text(facts.binary));
  add(true, "code", hash_text(facts.code));
  add(is_timed, "fits", hash_text(facts.fits));
  return line;
}

/// Reads the lines of every version.
class record_reader {
 public:
  /// `line` must be trimmed.
  explicit record_reader(std::string_view line) {
    std::string_view rest = line;
    for (field taken; !rest.empty() && rest.front() != '#' && flaw.empty();) {
      const std::string_view start = rest.substr(0, 30);
      if (!take_field(rest, taken)) {
        flaw = format("\"{}\" is no field such as best=256", {escaped_field(start)});
      } else if (has(taken.name.c_str())) {
        flaw = format("{}= is given twice", {taken.name});
      } else if (!read_field(taken)) {
        flaw = format(
            taken.name == "best" ? "{}= is no candidate such as 256 or 256:4" : "{}= is malformed",
            {taken.name});
      }
    }
    comment = rest;
    if (flaw.empty()) check_fields();
    if (!flaw.empty()) salvage_failure(line);
    migrate();
  }

  record facts;
  std::string comment;
  std::string flaw;  ///< if not empty, `facts` is valid only if it has a `damaged_line`

 private:
  bool has(const char* name) const {
    const std::size_t length = std::strlen(name);
    const char* at = seen_.c_str();
    while ((at = std::strstr(at + 1, name)) != nullptr && (at[-1] != ' ' || at[length] != ' '))
      continue;
    return at != nullptr;
  }

  bool read_field(const field& taken) {
    constexpr std::size_t most_name_bytes = 4096;
    if (seen_.size() > most_name_bytes) return false;
    (seen_ += taken.name) += ' ';
    table_id& table = facts.table;
    for (const auto& [known, text] : {std::pair{"kernel", &table.name},
                                      {"named", &table.given},
                                      {"cases", &table.cases},
                                      {"table", &table.signature},
                                      {"source", &facts.source},
                                      {"gpu", &facts.gpu},
                                      {"cause", &facts.cause},
                                      {"tag", &facts.tag}}) {
      if (!taken.is(known)) continue;
      *text = unescaped_field(taken.value);
      return true;
    }
    if (taken.is("axes")) {
      for (const std::string_view axis : split(taken.value, ':'))
        table.axes.push_back(unescaped_field(axis));
      return true;
    }
    return read_value(taken, lower_case(taken.value));
  }

  /// Reads a field whose value is not free text.
  bool read_value(const field& taken, const std::string& value) {
    table_id& table = facts.table;

    if (taken.is("best")) return read_point(value, facts.best);
    if (taken.is("mode")) return read_name(value, mode_names, facts.mode);
    if (taken.is("state")) return read_name(value, stage_names, facts.stage);
    if (taken.is("work")) return read_work(value, facts.work.emplace());
    if (taken.is("size")) return read_size(value, facts.size.emplace());
    if (taken.is("rules")) return read_rules(value, facts.rules.emplace());
    if (taken.is("tiled")) return read_name(value, side_names, facts.tiled_sides);
    if (taken.is("values")) return read_values(value, facts.values);
    if (taken.is("rechecks")) {
      const auto counts = split(value, ',');
      return std::all_of(counts.begin(), counts.end(), [&](std::string_view count) {
        return read_number(count, facts.rechecks.emplace_back());
      });
    }
    if (taken.is("sm_threads")) return read_number(value, facts.threads_per_sm);
    if (taken.is("verified")) return read_number(value, facts.verified_count.emplace());
    if (taken.is("start")) return read_number(value, facts.start.emplace());
    if (taken.is("timed")) return read_pair(value, facts.timed_count, facts.searched_count);
    if (taken.is("member"))
      return read_pair(value, table.member, table.member_count) &&
             table.member < table.member_count;
    if (taken.is("date")) return read_date(value, facts.date_ms);
    if (taken.is("baked")) return (facts.is_baked = value == "yes") || value == "no";
    if (taken.is("binary")) return read_hash(value, facts.binary);
    if (taken.is("code")) return read_hash(value, facts.code);
    if (taken.is("fits")) return read_hash(value, facts.fits);
    if (std::int64_t bytes = 0; taken.is("dynamic")) {
      if (!read_count(value, bytes)) return false;
      facts.dynamic_class = size_class(bytes);
      return true;
    }
    if (taken.is("ns") || read_name(taken.name, kind_names, facts.kind))
      return facts.candidates.empty() && read_candidates(value, facts.kind, facts);
    (facts.unknown_fields += ' ') += taken.whole;
    return true;
  }

  void check_fields() {
    const bool is_timed = facts.kind == record_kind::timed;
    const auto expect = [&](const char* name, bool is_wanted) {
      if (is_wanted != has(name))
        flaw = format(is_wanted ? "{}= is missing" : "{}= does not go with such a line", {name});
    };
    expect("values", facts.kind == record_kind::built);
    for (const char* name : {"fits", "best", "dynamic", "tag"}) expect(name, is_timed);
    if (is_timed) expect("work", true);
    expect("gpu", !facts.is_verdict());
    for (const char* name : {"code", "kernel"}) expect(name, true);
    if (!flaw.empty()) return;
    if (!is_timed) facts.stage = search_stage::settled;
    const point& first = is_timed ? facts.best : facts.candidates.front().candidate;
    if (!has("axes")) unnamed_axes_for(first);
    const auto check = [&](const point& candidate) {
      if (candidate.size() == facts.table.axes.size()) return;
      flaw = format("{} is no candidate: it needs one value for each of the {} axes",
                    {label(candidate), facts.table.axes.size()});
    };
    for (const candidate_record& each : facts.candidates) check(each.candidate);
    check(first);
    if (!facts.values.empty() && facts.values.size() != facts.table.axes.size())
      flaw = "values= needs one list for each axis";
  }

  void unnamed_axes_for(const point& candidate) {
    facts.table.axes.assign(candidate.size(), "");
    facts.table.axes.front() = "block";
  }

  /// Recovers a failed check from a damaged line, so that damage cannot make a wrong candidate
  /// usable. Only the kernel and the candidate are trusted.
  void salvage_failure(std::string_view line) {
    record failure;
    const std::string text = lower_case(line);
    field taken;
    const auto find = [&](const char* name) {
      std::string_view rest = line.substr(smaller(text.find(name), line.size()));
      return take_field(rest, taken);
    };
    failure.kind = record_kind::failed;
    failure.table = facts.table;
    if (find("kernel=")) failure.table.name = unescaped_field(taken.value);
    if (find("failed=")) read_candidates(taken.value, failure.kind, failure);
    facts = {};
    if (failure.table.name.empty() || failure.candidates.empty()) return;
    failure.candidates.resize(1);
    failure.table.signature.clear();
    failure.damaged_line = line;
    facts = std::move(failure);
    if (const point& first = facts.candidates[0].candidate; first.size() != facts.table.axes.size())
      unnamed_axes_for(first);
  }

  /// Converts a line of version 1 or 2. Besides having fewer fields, those marked a tool run in the
  /// GPU's name, and ended the kernel's name with the compiler's spelling of its cases.
  void migrate() {
    constexpr std::string_view tool_suffix = ", under a tool";
    const std::size_t length = facts.gpu.size() - smaller(facts.gpu.size(), tool_suffix.size());
    if (std::string_view{facts.gpu}.substr(length) == tool_suffix) {
      facts.gpu.erase(length);
      facts.mode = run_mode::tool;
    }
    table_id& table = facts.table;
    if (has("cases") || table.name == table.function()) return;
    table.cases = short_arguments(take_brackets(table.name).c_str());
    if (!table.cases.empty()) append(table.name, "[{}]", {table.cases});
  }

  std::string seen_ = " ";  ///< the names of the fields so far, between blanks
};

}  // namespace blockfit::detail
