#pragma once

#include <blockfit/detail/declare/baked_copy.hpp>
#include <blockfit/detail/declare/options.hpp>
#include <blockfit/detail/declare/starting_set.hpp>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

// The points that a baked header keeps of one member's table.
namespace blockfit::detail {

/// Never defined, so that the linker's error message shows this name.
BLOCKFIT_PER_LIBRARY const kernel_state*
an_axis_was_renamed_or_moved_since_baking_so_tune_with_BLOCKFIT_IGNORE_BAKED_and_bake_again(  // NOLINT
    const table_labels&);

struct row_span {
  std::size_t first = 0;
  std::size_t end = 0;
};

/// The range of kept rows for each of the header's members.
template <class Results>
struct BLOCKFIT_PER_LIBRARY kept_spans {
  static constexpr std::size_t row_count = sizeof(Results::kept) / sizeof(Results::kept[0]);

  static constexpr std::size_t count_places() {
    long long last = 0;
    for (std::size_t row = 0; row < row_count; ++row) {
      if (Results::kept[row][0] > last) last = Results::kept[row][0];
    }
    return static_cast<std::size_t>(last) + 1;
  }

  static constexpr std::size_t place_count = count_places();

  static constexpr auto list_spans() {
    constant_array<row_span, place_count> spans{};
    for (std::size_t row = 0; row < row_count; ++row) {
      row_span& span = spans.items[Results::kept[row][0]];
      span = {span.end == 0 ? row : span.first, row + 1};
    }
    return spans;
  }

  static constexpr constant_array<row_span, place_count> all = list_spans();

  static constexpr row_span of(int place) {
    return static_cast<std::size_t>(place) < place_count ? all.items[place] : row_span{};
  }
};

/// `Axes` is a `baked_axes`.
template <class Results, class Product, std::size_t Member, class Space, class Axes>
struct BLOCKFIT_PER_LIBRARY kept_points : selection_in<Space> {
  static constexpr bool is_pruned = true;
  static constexpr member_match match = match_member<Results, Product>(Member);
  static constexpr row_span span = kept_spans<Results>::of(match.place);

  struct listing {
    std::size_t by_row[span.end - span.first + 1] = {};
    std::size_t items[span.end - span.first + 1] = {};
    std::size_t count = 0;
    bool has_every_value = true;

    constexpr void insert(std::size_t point) {
      std::size_t place = count;
      while (place != 0 && items[place - 1] > point) --place;
      if (place != 0 && items[place - 1] == point) return;
      for (std::size_t later = count++; later != place; --later) items[later] = items[later - 1];
      items[place] = point;
    }
  };

  static constexpr listing list_points() {
    listing found;
    for (std::size_t row = span.first; row != span.end; ++row) {
      found.by_row[row - span.first] = SIZE_MAX;
      if (Results::kept[row][0] != match.place) continue;
      const std::size_t point = Axes::point_of_row(row);
      if (point == SIZE_MAX) found.has_every_value = false;
      if (point != SIZE_MAX && Space::allows(point))
        found.insert(found.by_row[row - span.first] = point);
    }
    return found;
  }

  static constexpr listing points = list_points();
  static constexpr std::size_t count = points.count;
  static constexpr baked_source source{{apply_baked}, &baked_copy<Results, Product, Axes>::header,
                                       match.place,   match.unverified_cases,
                                       span.first,    {points.by_row, span.end - span.first}};

  static constexpr std::size_t point_at(std::size_t place) { return points.items[place]; }
  static constexpr const baked_outline* outline() { return &source; }

  /// A misnamed axis causes a link error if the kernel is initialised as a constant. Otherwise the
  /// error is reported on the kernel's first use.
  static constexpr state_finder finder([[maybe_unused]] const table_labels& labels,
                                       state_finder usual) {
    if constexpr (Results::version != 1) {
      if (__builtin_is_constant_evaluated()) {
        if (Axes::has_misnamed(labels))
          return an_axis_was_renamed_or_moved_since_baking_so_tune_with_BLOCKFIT_IGNORE_BAKED_and_bake_again;
      }
    }
    return usual;
  }
};

/// Whether `describe` skips every kept point from index `Place` on.
template <class Describe, class Kept, std::size_t Place = 0>
constexpr bool skips_kept() {
  if constexpr (Place == Kept::count) {
    return true;
  } else if constexpr (Kept::space::template is_skipped<Describe, Kept::point_at(Place)>) {
    return skips_kept<Describe, Kept, Place + 1>();
  } else {
    return false;
  }
}

/// The points compiled for a member without results. A header from blockfit-tune names the starting
/// attempt to use.
template <class Results, class = void>
struct without_results : unbaked<> {};
template <class Results>
struct without_results<Results, std::void_t<decltype(Results::start)>> : started<Results::start> {};

/// Independent of any table, so that a family reports the error once and not for each member.
template <bool HasEveryValue>
constexpr bool report_values() {
  static_assert(HasEveryValue,
                "blockfit: the baked header keeps a value that is gone from its axis; tune "
                "with -DBLOCKFIT_IGNORE_BAKED, and bake again.");
  return HasEveryValue;
}

/// The counterpart of `not_baked` for a declaration with a baked header.
template <class Results>
struct BLOCKFIT_PER_LIBRARY baked_from {
  /// Says in one sentence why the header does not suit the declaration.
  template <std::size_t Members, class... Axes>
  static constexpr bool check() {
    if constexpr (Results::version != 1 && Results::version != 2) {
      static_assert(sizeof(Results) == 0,
                    "blockfit: the baked header is of a newer version; upgrade blockfit, or bake "
                    "again with this one.");
      return false;
    } else if constexpr (std::extent_v<decltype(Results::kept), 1> != 1 + sizeof...(Axes)) {
      static_assert(sizeof(Results) == 0,
                    "blockfit: the baked header has another number of axes; tune with "
                    "-DBLOCKFIT_IGNORE_BAKED, and bake again.");
      return false;
    } else if constexpr (Results::version == 1) {
      static_assert(static_cast<std::size_t>(Results::members) == Members,
                    "blockfit: the baked header is for another number of members; tune with "
                    "-DBLOCKFIT_IGNORE_BAKED, and bake again.");
      return static_cast<std::size_t>(Results::members) == Members;
    } else {
      static_assert(!baked_axes<Results, Axes...>::order.moves_unnamed,
                    "blockfit: an axis without a name seems to have moved since the header was "
                    "baked; move it back, or tune with -DBLOCKFIT_IGNORE_BAKED and bake again.");
      return !baked_axes<Results, Axes...>::order.moves_unnamed;
    }
  }

  /// A member has no results if the header lacks it, or if the declaration excludes all its kept
  /// candidates.
  template <class Describe, class Product, std::size_t Member, class Space, class... Axes>
  static constexpr auto select() {
    using kept = kept_points<Results, Product, Member, Space, baked_axes<Results, Axes...>>;
    if constexpr (!report_values<kept::points.has_every_value>()) {
      return failed_selection{};
    } else if constexpr (skips_kept<Describe, kept>()) {
      return
          typename without_results<Results>::template selection<Describe, Product, Member, Space>{};
    } else {
      return kept{};
    }
  }

  template <class Describe, class Product, std::size_t Member, class Space, class... Axes>
  using selection = decltype(select<Describe, Product, Member, Space, Axes...>());
};

}  // namespace blockfit::detail
