#pragma once

#include <blockfit/detail/records/fields.hpp>
#include <blockfit/detail/records/record.hpp>
#include <blockfit/detail/space/work_checks.hpp>
#include <cerrno>
#include <climits>
#include <ctime>
#include <string>
#include <string_view>

// The values of a tuning file's fields, as text and back. Each reader returns whether its text,
// which is in lower case, was well formed.
namespace blockfit::detail {

constexpr const char* kind_names[] = {"failed", "passed", "needed", "built"};
constexpr const char* mode_names[] = {"ordinary", "debug", "blocking", "tool"};
constexpr const char* stage_names[] = {"unfinished", "finalists", "settled"};
constexpr const char* rule_names[] = {"where",       "shared", "cluster",
                                      "cooperative", "prefer", "batch_invariant"};

template <class Enum, std::size_t Count>
bool read_name(std::string_view text, const char* const (&names)[Count], Enum& value) {
  const auto found = std::find(names, names + Count, text);
  if (found != names + Count) value = static_cast<Enum>(found - names);
  return found != names + Count;
}

inline bool read_integer(std::string_view text, std::int64_t& number) {
  const std::string digits{text};
  char* end = nullptr;
  errno = 0;
  number = std::strtoll(digits.c_str(), &end, 10);
  return !text.empty() && errno == 0 && end == digits.c_str() + digits.size();
}

/// "4096" or "2^12", up to `count_limit`.
inline bool read_count(std::string_view text, std::int64_t& count) {
  const bool is_power = starts_with(text, "2^");
  if (!read_integer(text.substr(is_power ? 2 : 0), count) || count < 0) return false;
  if (is_power) count = count > 62 ? INT64_MAX : std::int64_t{1} << count;
  return count <= count_limit;
}

inline bool read_hash(std::string_view text, std::uint64_t& hash) {
  hash = std::strtoull(std::string{text}.c_str(), nullptr, 16);
  return text.size() == 16 && made_of(text, "0123456789abcdef");
}

/// "2/7".
inline bool read_pair(std::string_view text, int& first, int& second) {
  const std::vector<std::string_view> parts = split(text, '/');
  return parts.size() == 2 && read_number(parts[0], first) && read_number(parts[1], second);
}

/// "256:4".
inline bool read_point(std::string_view text, point& candidate) {
  for (const std::string_view part : split(text, ':')) {
    if (!read_integer(part, candidate.emplace_back())) return false;
  }
  return candidate.front() >= 1 && candidate.front() <= INT_MAX;
}

/// "4096x4096", or "512,768" for rows.
inline bool read_size(std::string_view text, problem_size& size) {
  size = {1, 1, 1, 0};
  const std::size_t comma = text.find(',');
  const std::vector<std::string_view> sides = split(text.substr(0, comma), 'x');
  for (std::size_t side = 0; side < sides.size(); ++side) {
    if (side == 3 || !read_count(sides[side], size[side])) return false;
  }
  return comma == std::string_view::npos || read_count(text.substr(comma + 1), size[3]);
}

inline std::string size_text(work_kind kind, const problem_size& size) {
  return format(kind == work_kind::rows ? "{},{}" : "{}",
                {extent{size[0], size[1], size[2]}, size[3]});
}

/// "64,128:1,2,4".
inline bool read_values(std::string_view text, std::vector<std::vector<std::int64_t>>& values) {
  for (const std::string_view axis : split(text, ':')) {
    values.emplace_back();
    for (const std::string_view part : split(axis, ',')) {
      if (!read_integer(part, values.back().emplace_back())) return false;
    }
  }
  return true;
}

inline std::string values_text(const std::vector<std::int64_t>& axis) {
  std::string text;
  for (const std::int64_t value : axis) append(text, text.empty() ? "{}" : ",{}", {value});
  return text;
}

/// "32x8/128x8/0/0/40/4096/0/256/6".
inline bool read_build(std::string_view text, candidate_build& build) {
  constexpr std::int64_t most = std::int64_t{1} << 30;
  const std::vector<std::string_view> parts = split(text, '/');
  auto part = parts.begin();
  if (parts.size() != 9) return false;
  for (extent* shape : {&build.threads, &build.tile}) {
    problem_size sides;
    if (!read_size(*part++, sides)) return false;
    *shape = {sides[0], sides[1], sides[2]};
    if (shortest_side(*shape) < 1) return false;
  }
  for (std::int64_t* number :
       {&build.rows_per_block, &build.dynamic_bytes, &build.registers, &build.static_bytes,
        &build.local_bytes, &build.max_threads, &build.blocks_per_sm}) {
    if (!read_count(*part++, *number)) return false;
    *number = smaller(*number, most);
  }
  constexpr std::int64_t most_registers = 255;
  return build.registers <= most_registers;
}

/// "256:4,128:4". Each has `@` and its nanoseconds if they are timed, or its build if they are
/// built.
inline bool read_candidates(std::string_view text, record_kind kind, record& facts) {
  for (const std::string_view part : split(text, ',')) {
    candidate_record& each = facts.candidates.emplace_back();
    const std::size_t at = part.find('@');
    const std::string_view rest = part.substr(at + 1);
    if (!read_point(part.substr(0, at), each.candidate) ||
        (at != std::string_view::npos) != (kind >= record_kind::built) ||
        (kind == record_kind::timed && (!read_count(rest, each.ns) || each.ns == 0)) ||
        (kind == record_kind::built && !read_build(rest, facts.builds.emplace_back())))
      return false;
  }
  return true;
}

inline std::string candidates_text(const record& facts) {
  std::string text;
  for (std::size_t place = 0; place < facts.candidates.size(); ++place) {
    const candidate_record& each = facts.candidates[place];
    append(text, each.ns != 0 ? "{}{}@{}" : "{}{}",
           {place == 0 ? "" : ",", label(each.candidate), each.ns});
    if (facts.builds.empty()) continue;
    const candidate_build& build = facts.builds[place];
    append(text, "@{}/{}/{}/{}/{}/{}/{}/{}/{}",
           {build.threads, build.tile, build.rows_per_block, build.dynamic_bytes, build.registers,
            build.static_bytes, build.local_bytes, build.max_threads, build.blocks_per_sm});
  }
  return text;
}

constexpr const char* side_names[] = {"none", "x", "y", "xy", "z", "xz", "yz", "xyz"};

/// "rows(2^8x2^1,2^10)".
inline bool read_work(std::string_view text, work_class& work) {
  const std::size_t opening = text.find('(');
  problem_size size;
  if (opening == std::string_view::npos || text.back() != ')' ||
      !read_size(text.substr(opening + 1, text.size() - opening - 2), size))
    return false;
  for (std::size_t kind = 0; kind < work_kind_count; ++kind) {
    work = work_class::of(static_cast<work_kind>(kind), size);
    if (text.substr(0, opening) == name_of(work.kind))
      return work.kind == work_kind::rows || size[3] == 0;
  }
  return false;
}

inline std::string class_text(int size) { return size < 0 ? "0" : format("2^{}", {size}); }

inline std::string work_text(const work_class& work) {
  const auto [x, y, z, length] = work.sizes;
  std::string text = format("{}({}", {name_of(work.kind), class_text(x)});
  if (y != 0 || z != 0) append(text, "x{}", {class_text(y)});
  if (z != 0) append(text, "x{}", {class_text(z)});
  if (work.kind == work_kind::rows) append(text, ",{}", {class_text(length)});
  return text + ")";
}

/// "none", or "where,prefer".
inline bool read_rules(std::string_view text, unsigned& rules) {
  for (const std::string_view name : split(text, ',')) {
    unsigned bit = 0;
    if (!read_name(name, rule_names, bit)) return text == "none";
    rules |= 1U << bit;
  }
  return true;
}

inline std::string rules_text(unsigned rules) {
  std::string text;
  for (unsigned bit = 0; bit < std::size(rule_names); ++bit) {
    if ((rules >> bit & 1) != 0) append(text, text.empty() ? "{}" : ",{}", {rule_names[bit]});
  }
  return text.empty() ? "none" : text;
}

/// "2026-01-31T12:00:00.000Z".
inline bool read_date(std::string_view text, std::int64_t& ms) {
  const std::string date{text};
  std::tm parts{};
  const char* rest = ::strptime(date.c_str(), "%Y-%m-%dt%H:%M:%S.", &parts);
  int fraction = 0;
  if (rest == nullptr || std::strlen(rest) != 4 || rest[3] != 'z' ||
      !read_number({rest, 3}, fraction) || parts.tm_year < 70 || parts.tm_year > 8000)
    return false;
  ms = std::int64_t{::timegm(&parts)} * 1000 + fraction;
  return true;
}

inline std::string date_text(std::int64_t ms) {
  const std::time_t seconds = ms / 1000;
  std::tm parts{};
  char text[32];
  std::strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", ::gmtime_r(&seconds, &parts));
  return format("{}.{}Z", {text, format("{}", {1000 + ms % 1000}).c_str() + 1});
}

}  // namespace blockfit::detail
