#pragma once

#include <blockfit/detail/planner/fit.hpp>
#include <blockfit/detail/space/work_checks.hpp>
#include <blockfit/detail/support/names.hpp>
#include <cfloat>
#include <cstring>

// The choice of a baked table. blockfit-bake's plain header must choose alike: docs/baking.md.
namespace blockfit::detail {

/// After the `work_kind`s.
constexpr int invariant_rows_kind = work_kind_count;

/// A template argument of `_` stands for any. A pattern that was cut short ends in "...".
BLOCKFIT_COLD inline bool matches_signature(const char* pattern, const char* signature) {
  for (char before = '\0'; *pattern != '\0' && std::strncmp(pattern, "...", 3) != 0;
       before = *pattern++) {
    if (*pattern == '_' && (before == '<' || before == ' ') &&
        (pattern[1] == ',' || pattern[1] == '>')) {
      for (int depth = 0;
           *signature != '\0' && (depth != 0 || (*signature != ',' && *signature != '>'));
           ++signature)
        depth += std::strchr("<(", *signature) != nullptr   ? 1
                 : std::strchr(">)", *signature) != nullptr ? -1
                                                            : 0;
    } else if (*pattern != *signature++) {
      return false;
    }
  }
  return *pattern != '\0' || *signature == '\0';
}

/// Keeps the choices of this member and table, and for each kind of work those of the nearest
/// architecture.
BLOCKFIT_COLD inline void take_baked_choices(table_profile& profile) {
  const baked_outline& outline = *profile.table->facts().baked;
  const char* type_name = profile.table->first().type_name;
  const std::string signature = signature_of(type_name != nullptr ? type_name : "");
  const auto distance_of = [&](std::size_t place) {
    const int lead = outline.choices[place].architecture - profile.device.architecture;
    return lead > 0 ? 2 * lead + 1 : -2 * lead;
  };
  int least[invariant_rows_kind + 1] = {};
  for (int& each : least) each = 1 << 30;
  for (std::size_t place = 0; place < outline.choice_count; ++place) {
    const baked_choice& given = outline.choices[place];
    baked_point& point = profile.baked[place];
    if (given.table != nullptr && type_name != nullptr &&
        !matches_signature(given.table, signature.c_str()))
      continue;
    point = {
        outline.indices[given.kept],
        0,
        {static_cast<double>(given.x), static_cast<double>(given.y), static_cast<double>(given.z)}};
    while (point.kind < invariant_rows_kind &&
           std::strcmp(given.work, name_of(static_cast<work_kind>(point.kind))) != 0)
      ++point.kind;
    if (point.index != SIZE_MAX) least[point.kind] = smaller(least[point.kind], distance_of(place));
  }
  for (std::size_t place = 0; place < outline.choice_count; ++place) {
    if (distance_of(place) != least[profile.baked[place].kind])
      profile.baked[place].index = SIZE_MAX;
  }
}

/// Narrows `least`, which starts at `count_limit`, to what this grid covers on each side.
inline void note_covered(extent& least, const extent& grid, const extent& tile) {
  least = {smaller(least.x, saturating_product(grid.x, tile.x)),
           smaller(least.y, saturating_product(grid.y, tile.y)),
           smaller(least.z, saturating_product(grid.z, tile.z))};
}

inline extent sizes_for_baked(const planning_input& input) {
  const work_shape& shape = input.work.shape;
  if (shape.kind == work_kind::rows)
    return {input.ignores_count ? 1 : shape.count.volume(), shape.row_length};
  if (shape.kind != work_kind::custom || shape.has(has_size)) return shape.count;
  extent least{count_limit, count_limit, count_limit};
  for (const candidate_profile* each : input.profile.runnable()) {
    const fit found = assess(input, *each);
    if (found.blocked_by == obstacle::none) note_covered(least, found.grid, each->spec->tile);
  }
  return least;
}

/// The nearest size's choice that `allowed` holds, and with `must_fit` that fits; the smaller size
/// on a tie. `input` is `for_any_count`'s.
BLOCKFIT_OUT_OF_LINE inline const candidate_profile* nearest_baked(const planning_input& input,
                                                                   index_range allowed,
                                                                   bool must_fit) {
  constexpr double beyond_rounding = 0.999999999;
  const extent size = sizes_for_baked(input);
  const double sizes[] = {static_cast<double>(size.x), static_cast<double>(size.y),
                          static_cast<double>(size.z)};
  const int kind =
      input.ignores_count ? invariant_rows_kind : static_cast<int>(input.work.shape.kind);
  const candidate_profile* nearest = nullptr;
  double least = DBL_MAX;
  for (const baked_point& point : input.profile.baked) {
    if (point.kind != kind || !allowed.holds(point.index)) continue;
    double ratio = 1;
    for (int side = 0; side < 3; ++side) {
      const double asked = larger(sizes[side], 1.0);
      ratio *= larger(asked, point.sizes[side]) / smaller(asked, point.sizes[side]);
    }
    const candidate_profile& candidate = input.profile.candidates[point.index];
    if (ratio >= beyond_rounding * least ||
        (must_fit && assess(input, candidate).blocked_by != obstacle::none))
      continue;
    nearest = &candidate;
    least = ratio;
  }
  return nearest;
}

/// The nearest nearly always fits, so at first only that one is assessed.
inline bool choose_baked(const planning_input& input, index_range allowed, choice& chosen) {
  const candidate_profile* nearest = nearest_baked(input, allowed, false);
  if (nearest == nullptr || fit_only(input, *nearest, chosen)) return nearest != nullptr;
  nearest = nearest_baked(input, allowed, true);
  return nearest != nullptr && fit_only(input, *nearest, chosen);
}

/// Whether the baked table decides the work under the default policy.
inline bool has_baked_choice(const planning_input& input, choice& chosen) {
  return input.profile.baked.size() != 0 &&
         choose_baked(for_any_count(input), input.profile.table->all(), chosen);
}

}  // namespace blockfit::detail
