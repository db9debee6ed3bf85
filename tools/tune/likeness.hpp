#pragma once

#include <map>

#include "request.hpp"

// Recognises a table, and its code, in builds that compiled different candidates.
namespace tune {

/// Whether two records can describe builds of the same table. A signature has `_` only for the
/// arguments that vary within its own build, so the signatures need only be compatible.
inline bool is_like_table(const record& a, const record& b) {
  std::string pattern = detail::as_pattern(a.table.signature);
  const bool is_cut = a.table.is_cut() || b.table.is_cut();
  return detail::member_name(a.table) == detail::member_name(b.table) &&
         a.table.given == b.table.given && a.table.axes == b.table.axes &&
         ((is_cut && a.table.name == b.table.name) ||
          detail::merge_signatures(pattern, b.table.signature.c_str()));
}

enum class likeness { same, different, unknown };

/// Compares the resources of the candidates that two builds have in common.
inline likeness compare_code(const record& a, const record& b) {
  const auto facts_of = [](const detail::candidate_build& each) {
    return std::tie(each.threads, each.tile, each.dynamic_bytes, each.registers, each.static_bytes,
                    each.local_bytes, each.max_threads);
  };
  std::map<point, const detail::candidate_build*> known;
  for (std::size_t at = 0; at < a.builds.size(); ++at)
    known[a.candidates[at].candidate] = &a.builds[at];
  bool has_common = false;
  for (std::size_t at = 0; at < b.builds.size(); ++at) {
    const auto found = known.find(b.candidates[at].candidate);
    if (found == known.end()) continue;
    if (facts_of(*found->second) != facts_of(b.builds[at])) return likeness::different;
    has_common = true;
  }
  return has_common ? likeness::same : likeness::unknown;
}

}  // namespace tune
