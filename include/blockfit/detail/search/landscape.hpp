#pragma once

#include <algorithm>
#include <blockfit/detail/search/race_statistics.hpp>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace blockfit::detail {

/// The number of points on each axis of a table. The last varies fastest in their product.
using axis_lengths = std::vector<std::size_t>;

/// Where a table's candidates lie in the product of its axes.
struct table_layout {
  axis_lengths lengths;
  std::vector<std::size_t> points{};  ///< by candidate index; empty if index and point are equal
};

/// Where some candidates lie on their table's axes.
class lattice {
 public:
  struct separation {
    int axes = 0;   ///< on which two candidates differ
    int steps = 0;  ///< the total distance along those axes
  };

  lattice(const std::vector<entrant>& entrants, const table_layout& layout)
      : axes_{layout.lengths.size()} {
    const axis_lengths& lengths = layout.lengths;
    positions_.reserve(entrants.size() * axes_);
    for (const entrant& each : entrants) {
      std::size_t rest = layout.points.empty() ? each.index : layout.points[each.index];
      for (auto length = lengths.rbegin(); length != lengths.rend(); rest /= *length++)
        positions_.push_back(static_cast<std::int16_t>(rest % *length));
    }
  }

  /// `a` and `b` are positions in the list of entrants.
  separation between(std::size_t a, std::size_t b) const {
    separation apart;
    for (std::size_t axis = 0; axis < axes_; ++axis) {
      const int steps = std::abs(positions_[a * axes_ + axis] - positions_[b * axes_ + axis]);
      apart.axes += steps != 0 ? 1 : 0;
      apart.steps += steps;
    }
    return apart;
  }

 private:
  std::size_t axes_;
  std::vector<std::int16_t> positions_;
};

/// Predicts the times of untried candidates from their neighbours on the axes and from the cost
/// model. All times are logarithms.
class landscape {
 public:
  struct guess {
    std::size_t place;  ///< among the entrants
    double log_ns;
    double doubt;     ///< 1 far from every tried candidate, and less near one
    bool is_in_line;  ///< differs from the leader on only one axis

    double at_best() const { return log_ns - (is_in_line ? in_line_hope : 0) - hope * doubt; }
  };

  landscape(const std::vector<entrant>& entrants, const table_layout& layout)
      : lattice_{entrants, layout} {
    points_.reserve(entrants.size());
    for (const entrant& each : entrants)
      points_.push_back({model_trust * std::log(std::max(each.model_ns, 1.0))});
  }

  /// Replaces the model's prediction. Call this before `learn` for the same place.
  void expect(std::size_t place, double log_ns) { points_[place].prior = log_ns; }

  /// Marks a candidate as being timed, so that it is not proposed again. If `will_guess`, its
  /// neighbours also become less worth trying.
  void visit(std::size_t place, bool will_guess) {
    points_[place].is_visited = true;
    if (will_guess) spread(place, [](point& near, double weight) { near.crowding += weight; });
  }

  bool is_visited(std::size_t place) const { return points_[place].is_visited; }
  bool are_neighbours(std::size_t a, std::size_t b) const {
    return lattice_.between(a, b).steps == 1;
  }

  void learn(std::size_t place, double log_ns) {
    const double surprise = log_ns - points_[place].prior;
    surprise_sum_ += surprise;
    ++learnt_;
    spread(place, [&](point& near, double weight) {
      near.weight += weight;
      near.weighted_surprise += weight * surprise;
    });
  }

  /// The unvisited candidate that could be fastest, given the place of the fastest so far.
  std::optional<guess> most_promising(std::size_t leader) const {
    std::optional<guess> best;
    const double mean = surprise_sum_ / std::max(learnt_, 1.0);
    for (std::size_t place = 0; place < points_.size(); ++place) {
      const point& each = points_[place];
      if (each.is_visited) continue;
      const guess predicted{
          place,
          each.prior + (each.weighted_surprise + mean_weight * mean) / (each.weight + mean_weight),
          1 / std::sqrt(1 + each.crowding / crowded),
          learnt_ > 0 && lattice_.between(place, leader).axes == 1};
      if (!best || predicted.at_best() < best->at_best()) best = predicted;
    }
    return best;
  }

 private:
  // benchmarks/replay_search.cpp evaluates these constants on recorded timings.
  static constexpr double model_trust = 0.5;  ///< the exponent applied to the model's cost
  static constexpr double decay =
      1;  ///< of a timing's weight, for each step and each differing axis
  static constexpr double mean_weight = 0.02;
  static constexpr double crowded = 0.2;
  static constexpr double hope = 0.7;  ///< how far an isolated candidate may beat its guess
  static constexpr double in_line_hope = 0.25;

  struct point {
    double prior;
    double weight = 0;
    double weighted_surprise = 0;
    double crowding = 0;
    bool is_visited = false;
  };

  template <class Add>
  void spread(std::size_t from, Add add) {
    constexpr std::size_t reach = 24;
    double weights[reach];
    for (std::size_t distance = 0; distance < reach; ++distance)
      weights[distance] = std::exp(-decay * static_cast<double>(distance));
    for (std::size_t place = 0; place < points_.size(); ++place) {
      if (points_[place].is_visited) continue;
      const lattice::separation apart = lattice_.between(place, from);
      add(points_[place],
          weights[std::min(static_cast<std::size_t>(apart.axes + apart.steps), reach - 1)]);
    }
  }

  lattice lattice_;
  std::vector<point> points_;
  double surprise_sum_ = 0;
  double learnt_ = 0;
};

}  // namespace blockfit::detail
