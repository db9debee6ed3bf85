#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>

#include "recorded_table.hpp"

// Each candidate's loss at many sizes, from which a baked table's regions are chosen.
namespace bake {

using detail::size_sides;

/// The candidates that a member may keep, numbered in order. blockfit-bake refers to a candidate by
/// this *number*. A candidate's *index* is its position in the library's table on one GPU, and its
/// *row* is its position in the header's list. A *place* is a position in any other list.
using candidate_numbers = std::map<point, std::size_t>;

struct sample {
  size_sides sides;
  double distance = 0;  ///< powers of two beyond the tuned range; lowers the weight
  /// By candidate's number: the logarithm of its time over the fastest's; NaN if it does not fit.
  std::vector<float> losses;

  // The next three members are set only at a tuned size.
  const record* problem = nullptr;
  std::map<std::size_t, double> measured{};  ///< time over the fastest's, less 1
  std::optional<std::size_t> fixed{};        ///< the user's choice, from an edited `best`

  /// The centre of the sample's class of dynamic shared bytes, or 0 if the chart ignores those.
  std::int64_t dynamic_bytes = 0;

  bool fits(std::size_t number) const { return !std::isnan(losses[number]); }
  double weight() const { return 1 / ((1 + distance) * (1 + distance)); }
};

/// The samples for one kind of work, of one table on one GPU.
struct chart {
  std::size_t table;
  std::string gpu;
  std::string work;  ///< as in a `baked_region`
  std::shared_ptr<recorded_table> source;
  index_list numbers;             ///< by the source's index; SIZE_MAX for one that is not allowed
  std::vector<sample> samples{};  ///< the tuned ones first
  std::size_t tuned_count = 0;
  unsigned rules = 0;            ///< the rules of fit in any of its problems
  bool splits_by_bytes = false;  ///< some of its problems differ only in dynamic shared bytes
};

inline std::string work_of(const record& facts) {
  return facts.is_invariant() ? "invariant_rows" : detail::name_of(facts.problem_class().kind);
}

/// The minimum and maximum of each dimension, and last of their product, as powers of two.
struct size_range {
  using powers = std::array<double, 4>;

  powers low{HUGE_VAL, HUGE_VAL, HUGE_VAL, HUGE_VAL};
  powers high{};

  explicit size_range(const std::vector<sample>& samples) {
    for (const sample& each : samples) {
      const powers at = powers_of(each.sides);
      for (std::size_t side = 0; side < at.size(); ++side) {
        low[side] = std::min(low[side], at[side]);
        high[side] = std::max(high[side], at[side]);
      }
    }
  }

  static powers powers_of(const size_sides& sides) {
    const auto power = [&](std::size_t side) {
      return std::log2(static_cast<double>(sides[side]));
    };
    return {power(0), power(1), power(2), power(0) + power(1) + power(2)};
  }

  double distance_to(const size_sides& sides) const {
    powers out = powers_of(sides);
    for (std::size_t side = 0; side < out.size(); ++side)
      out[side] = std::max({low[side] - out[side], out[side] - high[side], 0.0});
    return std::max(out[0] + out[1] + out[2], out[3]);
  }
};

}  // namespace bake
