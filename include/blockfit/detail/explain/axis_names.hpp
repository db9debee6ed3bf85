#pragma once

#include <blockfit/candidate_view.hpp>
#include <string>

namespace blockfit::detail {

inline bool has_names(const candidate_view& candidate) {
  return access::data(candidate)->names != nullptr;
}

/// "block", or "block:items:?" for a table with names: the heading over its labels.
inline std::string label_heading(const candidate_view& candidate) {
  std::string heading = "block";
  for (std::size_t axis = 0; has_names(candidate) && axis < candidate.value_count(); ++axis) {
    (heading += ':') += candidate.axis_name(axis).empty() ? "?" : candidate.axis_name(axis);
  }
  return heading;
}

/// "256:4 (items=4)"; the label alone for a table without names.
inline std::string named_label(const candidate_view& candidate) {
  std::string names;
  for (std::size_t axis = 0; axis < candidate.value_count(); ++axis) {
    if (candidate.axis_name(axis).empty()) continue;
    append(names, names.empty() ? " ({}={}" : ", {}={}",
           {access::data(candidate)->names[axis], access::data(candidate)->values[axis]});
  }
  return format(names.empty() ? "{}" : "{}{})", {candidate.label(), names});
}

}  // namespace blockfit::detail
