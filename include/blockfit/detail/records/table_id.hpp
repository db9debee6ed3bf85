#pragma once

#include <algorithm>
#include <blockfit/detail/space/candidate_spec.hpp>
#include <blockfit/detail/space/short_names.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Which table a record is about, and which of its candidates. None of this changes with a rebuild.
namespace blockfit::detail {

/// A candidate: its block size, then its value on each further axis.
using point = std::vector<std::int64_t>;

inline std::string label(const point& candidate) {
  return label(candidate.front(), candidate.data() + 1, candidate.size() - 1);
}

/// The values of each axis, as declared.
using axis_values = std::vector<std::vector<std::int64_t>>;

/// A candidate's index in the product of the axes, or nothing if a value is not on its axis.
inline std::optional<std::size_t> place_in(const axis_values& axes, const point& candidate) {
  std::size_t place = 0;
  for (std::size_t axis = 0; axis < std::min(axes.size(), candidate.size()); ++axis) {
    const auto found = std::find(axes[axis].begin(), axes[axis].end(), candidate[axis]);
    if (found == axes[axis].end()) return {};
    place = place * axes[axis].size() + static_cast<std::size_t>(found - axes[axis].begin());
  }
  return axes.size() == candidate.size() ? std::optional{place} : std::nullopt;
}

inline point point_at(const axis_values& axes, std::size_t place) {
  point candidate(axes.size());
  for (std::size_t axis = axes.size(); axis-- != 0; place /= axes[axis].size())
    candidate[axis] = axes[axis][place % axes[axis].size()];
  return candidate;
}

struct table_id {
  std::string name;               ///< as shown to users: "each[pressure.update]"
  std::string given;              ///< the text of `named`
  std::string cases;              ///< of a family's member
  std::string signature;          ///< with `_` for all that varies; empty if unknown
  std::vector<std::string> axes;  ///< "block" comes first, and one without a name is empty
  int member = 0;
  int member_count = 1;

  std::string_view function() const { return std::string_view{name}.substr(0, name.find('[')); }

  /// A long signature keeps only its start, then "..." and a hash of the whole.
  bool is_cut() const { return signature.size() > most_signature_bytes; }
  static constexpr std::size_t most_signature_bytes = 512;
};

enum class likeness {
  other,
  unknown,  ///< a signature is missing or cut, so only the code hashes can tell
  same,     ///< even if the table has been named since, or its lambda has moved
};

/// How the table of a record relates to the program's `own`.
inline likeness likeness_of(const table_id& stored, const table_id& own) {
  if ((!stored.given.empty() && stored.given != own.given) || stored.cases != own.cases ||
      stored.function() != own.function())
    return likeness::other;

  if (stored.signature.empty()) return stored.name == own.name ? likeness::same : likeness::unknown;
  if (stored.signature == own.signature) return likeness::same;
  const bool is_lambda = has_lambda(own.signature.c_str());
  // A derived name contains a hash of the lambda's type, and so identifies the lambda.
  if (is_lambda && stored.name.find('#') != std::string::npos && stored.given.empty() &&
      own.given.empty())
    return stored.name == own.name ? likeness::same : likeness::other;
  std::string merged = stored.signature;
  const bool is_whole = !stored.is_cut() && !own.is_cut();
  if (!stored.is_cut() && merge_signatures(merged, own.signature.c_str())) return likeness::same;
  if (is_lambda && !stored.given.empty()) return likeness::same;
  return is_whole ? likeness::other : likeness::unknown;
}

/// Matches a stored candidate against axes that may have changed since. Axes are matched by name,
/// or else by position if their number is unchanged. An added or removed axis matches every value.
class point_pattern {
 public:
  point_pattern(const point& stored, const std::vector<std::string>& axes,
                const std::vector<std::string>& own_axes)
      : values_(own_axes.size()) {
    for (std::size_t axis = 0; axis < stored.size(); ++axis) {
      auto place = static_cast<std::size_t>(
          std::find(own_axes.begin(), own_axes.end(), axes[axis]) - own_axes.begin());
      if (axis == 0 || axes[axis].empty() || place == own_axes.size())
        place = axis == 0 || axes.size() == own_axes.size() ? axis : own_axes.size();
      if (place != own_axes.size()) values_[place] = stored[axis];
    }
  }

  /// `value_on(axis)` gives the value of the candidate to test.
  template <class ValueOn>
  bool matches(ValueOn value_on) const {
    for (std::size_t axis = 0; axis < values_.size(); ++axis) {
      if (const auto& value = values_[axis]; value && *value != value_on(axis)) return false;
    }
    return true;
  }

 private:
  std::vector<std::optional<std::int64_t>> values_;
};

}  // namespace blockfit::detail
