#pragma once

#include <blockfit/baked_choice.hpp>
#include <blockfit/baked_rows.hpp>
#include <blockfit/detail/space/labels.hpp>
#include <blockfit/detail/space/table_source.hpp>
#include <cstddef>
#include <string>

// What a declaration keeps of its baked header for run time.
namespace blockfit::detail {

template <class Row>
struct row_list {
  const Row* first = nullptr;
  std::size_t count = 0;

  constexpr const Row* begin() const { return first; }
  constexpr const Row* end() const { return first + count; }
  constexpr const Row& operator[](std::size_t place) const { return first[place]; }
};

/// Which candidate serves which table, GPU and size.
struct baked_map {
  row_list<baked_gpu> gpus;
  row_list<baked_name> tables;
  row_list<baked_region> regions;
};

/// What the members of a family share.
struct baked_header {
  baked_map map;
  row_list<baked_choice> choices;      ///< all that version 1 has
  row_list<const char*> axis_names;    ///< the header's name for each declared axis
  row_list<std::size_t> switch_order;  ///< the declared switch for each of the header's
};

/// One member's part of the header.
struct baked_source : baked_outline {
  const baked_header* header;
  int place;
  const char* unverified_cases;  ///< the header's cases if the match is approximate; or empty
  std::size_t first_kept;
  row_list<std::size_t> points;  ///< the points of the kept rows from `first_kept` on

  /// The point of a kept row; SIZE_MAX if it is another member's, or is no longer allowed.
  constexpr std::size_t point_of(int kept) const {
    const std::size_t row = static_cast<std::size_t>(kept) - first_kept;
    return row < points.count ? points[row] : SIZE_MAX;
  }
};

/// The `apply` of every `baked_source`.
BLOCKFIT_PER_LIBRARY cudaError_t apply_baked(const kernel_state& kernel, table_profile& profile,
                                             std::string& why);

/// A tuning file keeps only the start of a long name.
constexpr bool is_same_axis_name(const char* stored, const char* declared) {
  constexpr std::size_t compared_letters = 64;
  for (std::size_t at = 0; at < compared_letters; ++at) {
    if (stored[at] != declared[at]) return false;
    if (stored[at] == '\0') break;
  }
  return true;
}

/// Whether a declared axis's name shows that it was matched to another axis's values. Axis 0 is the
/// block size. A name that only one side has is not a mismatch.
constexpr bool is_misnamed(row_list<const char*> stored, std::size_t axis, const char* declared) {
  if (*declared == '\0' || stored.count == 0) return false;
  if (*stored[axis] != '\0') return !is_same_axis_name(stored[axis], declared);
  for (std::size_t other = 1; other < stored.count; ++other) {
    if (is_same_axis_name(stored[other], declared)) return true;
  }
  return false;
}

}  // namespace blockfit::detail
