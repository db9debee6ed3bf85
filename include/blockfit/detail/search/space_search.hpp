#pragma once

#include <algorithm>
#include <blockfit/detail/search/landscape.hpp>
#include <blockfit/detail/search/point_pool.hpp>
#include <blockfit/detail/search/point_space.hpp>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace blockfit::detail {

/// A point that was compiled.
struct tried_point {
  std::size_t point;
  double ns;  ///< 0 if it did not build, did not fit or failed

  double ns_or_infinity() const { return ns > 0 ? ns : HUGE_VAL; }
};

/// Searches a space that is too large to compile, one batch of points per build. The search keeps
/// no state, so the same tries give the same batch. benchmarks/replay_spaces.cpp evaluates it.
struct space_search {
  static constexpr std::size_t usual_batch = 24;

  const point_space& space;
  /// In the order of trying. Points that are not allowed are ignored.
  std::vector<tried_point> tried;
  /// The best points of similar problems, the likeliest first. Some may not be allowed here.
  std::vector<std::size_t> favourites{};

  /// Up to `most` allowed points that are neither tried nor `excluded`. Favourites go first, and
  /// then each leader in turn gets its most promising point. Excluded points count as pending, so
  /// the batch spreads away from them.
  std::vector<std::size_t> ask(std::size_t most, const std::vector<std::size_t>& excluded) const {
    std::vector<tried_point> ranked = allowed_tries();
    std::sort(ranked.begin(), ranked.end(), [](const tried_point& a, const tried_point& b) {
      return std::pair{a.ns_or_infinity(), a.point} < std::pair{b.ns_or_infinity(), b.point};
    });
    std::vector<std::size_t> points = points_of(ranked);
    for (const std::size_t point : excluded) {
      if (space.allows(point)) points.push_back(point);
    }
    const std::size_t taken = points.size();
    const std::vector<std::size_t> leaders = leaders_of(ranked);

    point_pool pool{space, points};
    for (const std::size_t point : favourites) pool.add(point);
    const std::size_t favoured = pool.points().size();
    pool.fill(std::max(most, sampled));
    for (const std::size_t place : leaders) {
      pool.add_crosses(points[place], crosses_per_leader);
      pool.add_lines(points[place]);
    }
    points.insert(points.end(), pool.points().begin(), pool.points().end());

    landscape land = landscape_of(points, taken);
    if (!leaders.empty()) teach(land, points, levels_of(ranked));
    std::vector<std::size_t> batch;
    while (batch.size() < most) {
      const std::size_t turn = taken + batch.size();
      const std::size_t leader = leaders.empty() ? 0 : leaders[turn % leaders.size()];
      const auto guess = land.most_promising(leader);
      if (!guess) break;
      const std::size_t place = batch.size() < favoured ? turn : guess->place;
      land.visit(place, true);
      batch.push_back(points[place]);
    }
    return batch;
  }

  /// Whether another batch is likely to gain: a favourite is untried, or points are left and the
  /// last two batches of this size improved the best time.
  bool is_promising(std::size_t batch = usual_batch) const {
    const std::vector<tried_point> tries = allowed_tries();
    point_pool left{space, points_of(tries)};
    for (const std::size_t point : favourites) left.add(point);
    if (!left.points().empty()) return true;
    if (has_stalled(tries, 2 * std::max(batch, std::size_t{usual_batch}))) return false;
    left.fill(1);
    return !left.points().empty();
  }

 private:
  static constexpr std::size_t sampled = 2048;
  static constexpr std::size_t crosses_per_leader = 512;

  static bool is_faster(const tried_point& a, const tried_point& b) {
    return a.ns_or_infinity() < b.ns_or_infinity();
  }

  static std::vector<std::size_t> points_of(const std::vector<tried_point>& tries) {
    std::vector<std::size_t> points;
    points.reserve(tries.size());
    for (const tried_point& each : tries) points.push_back(each.point);
    return points;
  }

  std::vector<tried_point> allowed_tries() const {
    std::vector<tried_point> tries;
    for (const tried_point& each : tried) {
      if (space.allows(each.point)) tries.push_back(each);
    }
    return tries;
  }

  static bool has_stalled(const std::vector<tried_point>& tries, std::size_t patience) {
    constexpr std::size_t fewest_tries = 128;
    constexpr double least_gain = 1.02;
    if (tries.size() < fewest_tries || tries.size() <= patience) return false;
    const auto latest = tries.end() - static_cast<std::ptrdiff_t>(patience);
    const double before = std::min_element(tries.begin(), latest, is_faster)->ns_or_infinity();
    const double since = std::min_element(latest, tries.end(), is_faster)->ns_or_infinity();
    return since * least_gain >= before;
  }

  /// The positions of the local optima: the fastest tries that differ from every faster one on more
  /// than one axis. A space often has several, and a search from only one would stay there. Empty
  /// while there are too few tries to compare.
  std::vector<std::size_t> leaders_of(const std::vector<tried_point>& ranked) const {
    constexpr std::size_t fewest_tries = 8;
    constexpr std::size_t most_leaders = 4;
    std::vector<std::size_t> leaders;
    if (ranked.size() < fewest_tries) return leaders;
    const lattice grid{entrants_of(points_of(ranked)), {space.lengths}};
    for (std::size_t place = 0; place < ranked.size() && leaders.size() < most_leaders; ++place) {
      std::size_t faster = 0;
      while (faster < place && grid.between(place, faster).axes > 1) ++faster;
      if (faster == place && ranked[place].ns > 0) leaders.push_back(place);
    }
    return leaders;
  }

  static std::vector<entrant> entrants_of(const std::vector<std::size_t>& points) {
    std::vector<entrant> entrants;
    entrants.reserve(points.size());
    for (const std::size_t point : points) entrants.push_back({point});
    return entrants;
  }

  /// The first `taken` points are visited.
  landscape landscape_of(const std::vector<std::size_t>& points, std::size_t taken) const {
    landscape land{entrants_of(points), {space.lengths}};
    // Crowding skips visited points, so marking them all first keeps its cost linear.
    for (const bool crowds : {false, true}) {
      for (std::size_t place = 0; place < taken; ++place) land.visit(place, crowds);
    }
    return land;
  }

  /// Replaces the log times by ranks with a mean of 0. The slower half and the failures share one
  /// level, since it does not matter how slow a loser is.
  static std::vector<double> levels_of(const std::vector<tried_point>& ranked) {
    constexpr double range = 1.5;  // about the range of log times, which `landscape` expects
    const auto timed = std::lower_bound(ranked.begin(), ranked.end(), tried_point{}, is_faster);
    const double half = static_cast<double>(timed - ranked.begin()) / 2;
    std::vector<double> levels;
    double sum = 0;
    for (const tried_point& each : ranked) {
      const auto rank = std::lower_bound(ranked.begin(), timed, each, is_faster) - ranked.begin();
      levels.push_back(range * std::min(static_cast<double>(rank) / half, 1.0));
      sum += levels.back();
    }
    for (double& level : levels) level -= sum / static_cast<double>(levels.size());
    return levels;
  }

  /// `levels` belong to the first `points`. In place of the cost model, each value on each axis
  /// gets an average effect on the level, which also predicts points that are far from every try.
  void teach(landscape& land, const std::vector<std::size_t>& points,
             const std::vector<double>& levels) const {
    constexpr std::size_t most_bins = 16;
    constexpr double shrinkage = 10;  // as if each bin held so many more tries of no effect
    std::vector<double> expected(points.size());
    for (const point_axis& axis : varying_axes(space.lengths)) {
      const auto bin = [&](std::size_t place) {
        return axis.position(points[place]) * most_bins / axis.length;
      };
      double sums[most_bins]{};
      double counts[most_bins]{};
      for (std::size_t place = 0; place < levels.size(); ++place) {
        sums[bin(place)] += levels[place] - expected[place];
        ++counts[bin(place)];
      }
      for (std::size_t place = 0; place < points.size(); ++place)
        expected[place] += sums[bin(place)] / (counts[bin(place)] + shrinkage);
    }
    for (std::size_t place = 0; place < points.size(); ++place) land.expect(place, expected[place]);
    for (std::size_t place = 0; place < levels.size(); ++place) land.learn(place, levels[place]);
  }
};

}  // namespace blockfit::detail
