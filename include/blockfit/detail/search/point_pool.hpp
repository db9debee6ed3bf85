#pragma once

#include <algorithm>
#include <blockfit/detail/search/point_space.hpp>
#include <cstddef>
#include <random>
#include <unordered_set>
#include <utility>
#include <vector>

namespace blockfit::detail {

/// A set of allowed points that is small enough to predict a time for each. The set depends only on
/// the arguments, and is the same on every platform.
class point_pool {
 public:
  /// The pool excludes the `taken` points, whose count also seeds its random samples.
  point_pool(const point_space& space, const std::vector<std::size_t>& taken)
      : space_{&space}, seen_{taken.begin(), taken.end()}, random_{seen_.size()} {}

  const std::vector<std::size_t>& points() const { return points_; }

  /// Ignores a point that is taken, not allowed, or already in the pool.
  void add(std::size_t point) {
    if (space_->allows(point) && seen_.insert(point).second) points_.push_back(point);
  }

  /// Adds random points until the pool has `count`, or none are left.
  void fill(std::size_t count) {
    // A probe misses the cache, so it costs as much as scanning many points.
    constexpr std::size_t points_per_probe = 128;
    const std::size_t size = space_->is_allowed.size();
    for (std::size_t probe = 0; probe < size / points_per_probe && points_.size() < count; ++probe)
      add(below(size));
    if (points_.size() >= count) return;
    for (const std::size_t point : scanned_sample(count - points_.size())) add(point);
  }

  /// Adds the points that differ from `centre` on one axis. On a long axis the distances double.
  void add_lines(std::size_t centre) {
    constexpr std::size_t longest_whole = 32;
    for (const point_axis& axis : axes_) {
      const std::size_t from = axis.position(centre);
      for (std::size_t steps = 1;
           steps<axis.length; steps += axis.length> longest_whole ? steps : 1) {
        if (steps <= from) add(axis.moved(centre, from - steps));
        if (from + steps < axis.length) add(axis.moved(centre, from + steps));
      }
    }
  }

  /// Tries `count` times to add `centre` with a few axes copied from another point of the pool.
  /// That gets past constraints which let some axes change only together.
  void add_crosses(std::size_t centre, std::size_t count) {
    constexpr int most_changes = 3;
    const std::size_t donors = axes_.empty() ? 0 : points_.size();
    for (std::size_t cross = 0; cross < count && donors != 0; ++cross) {
      const std::size_t donor = points_[below(donors)];
      std::size_t point = centre;
      for (int change = 0; change < most_changes; ++change) {
        const point_axis& axis = axes_[below(axes_.size())];
        point = axis.moved(point, axis.position(donor));
      }
      add(point);
    }
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }

  /// Reservoir sampling, which finds the points however sparse they are.
  std::vector<std::size_t> scanned_sample(std::size_t count) {
    std::vector<std::size_t> sample;
    std::size_t met = 0;
    const auto first = space_->is_allowed.begin();
    const auto last = space_->is_allowed.end();
    for (auto at = std::find(first, last, true); at != last; at = std::find(at + 1, last, true)) {
      const auto point = static_cast<std::size_t>(at - first);
      if (seen_.count(point) != 0) continue;
      const std::size_t slot = below(++met);
      if (sample.size() < count) {
        sample.push_back(point);
        std::swap(sample[slot], sample.back());
      } else if (slot < count) {
        sample[slot] = point;
      }
    }
    return sample;
  }

  const point_space* space_;
  std::vector<point_axis> axes_ = varying_axes(space_->lengths);
  std::unordered_set<std::size_t> seen_;
  std::mt19937_64 random_;
  std::vector<std::size_t> points_;
};

}  // namespace blockfit::detail
