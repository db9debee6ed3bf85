#pragma once

#include <algorithm>
#include <blockfit/detail/search/allowance.hpp>
#include <blockfit/detail/store/shelf.hpp>
#include <blockfit/detail/tuning/identity.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace blockfit::detail {

/// Why a tuner keeps away from a candidate. A later one outranks an earlier.
enum class ban : char {
  none,
  starved,           ///< its launch lacked memory or registers
  failed_elsewhere,  ///< it failed a check in another build, and has not passed one in this
  failed,
};

/// A stored label, as the points that it names on this table's axes.
class label_pattern {
 public:
  /// With other `axes` than the table's own, the points go by the axes' names.
  label_pattern(std::string_view label, std::string_view axes, std::string_view own_axes) {
    const std::vector<std::string_view> points = split(label, ':');
    const std::vector<std::string_view> names = split(axes.substr(1, axes.size() - 2), ':');
    const std::vector<std::string_view> own = split(own_axes.substr(1, own_axes.size() - 2), ':');
    points_.resize(own.size());
    is_whole_ = points.size() == names.size();
    for (std::size_t axis = 0; axis < std::min(points.size(), names.size()); ++axis) {
      auto place =
          static_cast<std::size_t>(std::find(own.begin(), own.end(), names[axis]) - own.begin());
      if (names[axis].empty() || place == own.size())
        place = names.size() == own.size() ? axis : own.size();
      is_whole_ = is_whole_ && place != own.size();
      if (place != own.size())
        points_[place] = std::strtoll(std::string{points[axis]}.c_str(), nullptr, 10);
    }
  }

  /// Whether every point of the label has found its axis.
  bool is_whole() const { return is_whole_; }

  bool matches(const candidate_spec& spec) const {
    for (std::size_t axis = 0; axis < points_.size(); ++axis) {
      const std::optional<std::int64_t>& wanted = points_[axis];
      if (wanted && *wanted != (axis == 0 ? spec.block_size : spec.values[axis - 1])) return false;
    }
    return true;
  }

 private:
  std::vector<std::optional<std::int64_t>> points_;
  bool is_whole_;
};

/// One table on one model of GPU, as a tuner knows it. Not thread-safe.
class tuned_build {
 public:
  tuned_build(const table_profile& source, const table_identity& identity,
              std::string first_signature, double exploring_share)
      : profile{&source},
        fields{identity.fields},
        declaration{identity.declaration},
        budget{exploring_share},
        bans(source.candidates.size()),
        signature_{std::move(first_signature)} {}

  const table_profile* profile;
  build_fields fields;
  std::uint64_t declaration;
  allowance budget;
  std::vector<ban> bans;

  const candidate_spec& spec(std::size_t index) const { return *profile->candidates[index].spec; }

  /// Whether a line that names this source file is about this kernel; nothing where that is
  /// unknown.
  std::optional<bool> is_own(const std::string& source) {
    if (source.empty() || source == fields.source) return true;
    if (!has_read_code_) is_private_ = is_private_kernel(*profile, signature_);
    has_read_code_ = true;
    return is_private_ ? std::optional{!*is_private_} : std::nullopt;
  }

  /// Brings `bans` up to date with the marks. Returns whether they have changed.
  bool read_marks(const shelf& stored) {
    std::vector<ban> marked(bans.size());
    std::vector<bool> has_passed(bans.size());
    stored.for_each_mark(fields.kernel, [&](const mark_key& key, const stored_mark& mark) {
      const bool is_this_build = key.code == fields.code;
      const bool counts =
          key.verdict == failed_mark || (key.verdict == passed_mark && is_this_build);
      if (!counts || (!is_this_build && key.table != fields.table) ||
          !is_own(key.source).value_or(true))
        return;
      for (const std::size_t index : candidates_in(mark, is_this_build ? fields.axes : key.axes)) {
        if (key.verdict == passed_mark)
          has_passed[index] = true;
        else
          marked[index] =
              std::max(marked[index], is_this_build ? ban::failed : ban::failed_elsewhere);
      }
    });
    for (std::size_t index = 0; index < bans.size(); ++index) {
      if (marked[index] == ban::failed_elsewhere && has_passed[index]) marked[index] = ban::none;
      if (bans[index] == ban::starved) marked[index] = std::max(marked[index], ban::starved);
    }
    return std::exchange(bans, marked) != marked;
  }

 private:
  std::vector<std::size_t> candidates_in(const stored_mark& mark, const std::string& axes) const {
    std::vector<std::size_t> indices;
    for (const std::string& label : mark.labels) {
      const label_pattern pattern{label, axes, fields.axes};
      for (std::size_t index = 0; index < bans.size() && pattern.is_whole(); ++index) {
        if (spec(index).is_compiled() && pattern.matches(spec(index))) indices.push_back(index);
      }
    }
    return indices;
  }

  std::string signature_;
  bool has_read_code_ = false;
  std::optional<bool> is_private_;
};

}  // namespace blockfit::detail
