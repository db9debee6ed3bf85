#pragma once

#include <array>
#include <blockfit/detail/space/work_checks.hpp>
#include <blockfit/detail/store/key.hpp>
#include <blockfit/detail/support/lines.hpp>
#include <blockfit/detail/support/text.hpp>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

// One line of a results file: docs/tuning-file.md.
namespace blockfit::detail {

constexpr std::size_t most_line_bytes = 8192;
constexpr std::size_t most_tag_bytes = 256;

/// The fields that identify a result, as written. Their order sorts the file.
using result_key = std::array<std::string, 7>;
constexpr const char* result_fields[] = {"kernel", "gpu", "work", "dynamic", "tag", "code", "fits"};
constexpr std::size_t first_hash_field = 5;

/// In quotes, with `%XX` for every byte that an editor or this reader could change.
inline std::string quoted_field(std::string_view text) {
  std::string out = "\"";
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    char escape[4] = {letter};
    if (byte < ' ' || byte > '~' || letter == '"' || letter == '%') {
      std::snprintf(escape, sizeof escape, "%%%02X", unsigned{byte});
    }
    out += escape;
  }
  return out + '"';
}

inline std::string hash_field(std::uint64_t hash) {
  char digits[17];
  std::snprintf(digits, sizeof digits, "%016llx", static_cast<unsigned long long>(hash));
  return digits;
}

inline std::string class_field(int size) { return size < 0 ? "0" : format("2^{}", {size}); }

inline result_key key_for(const build_identity& build, const bucket_key& bucket,
                          const std::string& tag) {
  constexpr std::size_t most_name_bytes = 1024;  // the code hash covers the whole name
  const auto [x, y, z, length] = bucket.sizes;
  std::string work = format("{}({}", {name_of(bucket.kind), class_field(x)});
  if (y != 0 || z != 0) append(work, "x{}", {class_field(y)});
  if (z != 0) append(work, "x{}", {class_field(z)});
  if (bucket.kind == work_kind::rows) append(work, ",{}", {class_field(length)});
  return {quoted_field(build.kernel.substr(0, most_name_bytes)),
          quoted_field(build.gpu),
          work + ")",
          class_field(bucket.dynamic_bytes),
          quoted_field(tag),
          hash_field(build.code),
          hash_field(bucket.fits)};
}

/// The hashes come last and have a fixed width, so a line that was cut short is never valid.
inline std::string write_result(const result_key& key, const std::string& best) {
  std::string line;
  for (std::size_t field = 0; field < key.size(); ++field) {
    if (field == first_hash_field) append(line, " best={}", {best});
    append(line, field == 0 ? "{}={}" : " {}={}", {result_fields[field], key[field]});
  }
  return line;
}

/// Takes `name=value` off the front of `rest`.
inline bool take_field(std::string_view& rest, std::string_view name, std::string& value) {
  if (!starts_with(rest, name)) return false;
  rest = trimmed(rest.substr(name.size()));
  if (!starts_with(rest, "=")) return false;
  rest = trimmed(rest.substr(1));
  const bool quoted = starts_with(rest, "\"");
  const std::size_t end = quoted ? rest.find('"', 1) : rest.find_first_of(" \t#");
  if (quoted && end == std::string_view::npos) return false;
  value = rest.substr(0, quoted ? end + 1 : end);
  rest = trimmed(rest.substr(value.size()));
  for (const char letter : value) {
    if (letter < ' ' || letter > '~') return false;
  }
  return !value.empty();
}

inline bool is_label(std::string_view text) {
  return made_of(text, "0123456789:-") && text.front() > '0' && text.front() <= '9' &&
         text.back() != ':' && text.back() != '-';
}

inline bool is_well_formed(std::size_t field, std::string_view value) {
  const std::string_view name = result_fields[field];
  if (field >= first_hash_field) return value.size() == 16 && made_of(value, "0123456789abcdef");
  if (name == "dynamic") return made_of(value, "0123456789^");
  if (name != "work") return value.front() == '"';
  const std::size_t bracket = value.find('(');
  for (std::size_t kind = 0; kind < work_kind_count; ++kind) {
    if (value.substr(0, bracket) != name_of(static_cast<work_kind>(kind))) continue;
    return value.back() == ')' && made_of(value.substr(bracket), "0123456789^x,()");
  }
  return false;
}

/// Returns what is wrong with the line, or nothing.
inline std::string read_result(std::string_view line, result_key& key, std::string& best,
                               std::string& comment) {
  if (is_conflict_marker(line)) return conflict_advice;
  if (line.size() > most_line_bytes) return format("it is over {} bytes long", {most_line_bytes});
  for (std::size_t field = 0; field < key.size(); ++field) {
    if (field == first_hash_field && !(take_field(line, "best", best) && is_label(best))) {
      return "best= is missing, or is no candidate such as 256 or 256:4";
    }
    if (!take_field(line, result_fields[field], key[field]) || !is_well_formed(field, key[field])) {
      return format("{}= is missing or malformed", {result_fields[field]});
    }
  }
  if (!line.empty() && line.front() != '#') return "there is text after fits=";
  comment = line;
  return {};
}

}  // namespace blockfit::detail
