#pragma once

#include <algorithm>
#include <cmath>
#include <tuple>

#include "chart.hpp"

// Which kept candidate serves which sizes.
namespace bake {

constexpr std::int64_t any_size = INT64_MAX;

/// A row of a baked header. A launch uses the first region that contains its size and whose
/// candidate fits.
struct region {
  size_sides bounds;
  std::size_t number;
  std::int64_t dynamic_bytes = any_size;  ///< upper bound

  bool holds(const size_sides& sides) const {
    return sides[0] <= bounds[0] && sides[1] <= bounds[1] && sides[2] <= bounds[2];
  }
};

/// The candidate that the regions choose for a sample, or nothing if none fits.
inline std::optional<std::size_t> choice_for(const std::vector<region>& regions, const sample& at) {
  for (const region& each : regions) {
    if (each.holds(at.sides) && at.dynamic_bytes <= each.dynamic_bytes && at.fits(each.number))
      return each.number;
  }
  return {};
}

/// Splits the sizes in two recursively, until one choice suits all the samples of each part. The
/// lower part comes first, so upper bounds alone tell the parts apart.
class region_finder {
 public:
  std::vector<region> regions;

  region_finder(const chart& served, index_list kept) : kept_{std::move(kept)} {
    std::vector<regrets> all;
    for (const sample& each : served.samples) {
      regrets found{&each, {}, each.problem != nullptr ? tuned_weight : each.weight()};
      all_weight_ += each.weight();
      float least = HUGE_VALF;
      for (const std::size_t number : kept_) least = std::fmin(least, each.losses[number]);
      for (const std::size_t number : kept_) found.over_best.push_back(each.losses[number] - least);
      if (std::isfinite(least)) all.push_back(std::move(found));
    }
    part whole;
    for (const regrets& each : all) whole.push_back(&each);
    divide(whole, {{any_size, any_size, any_size}, 0}, 0);
  }

 private:
  static constexpr double tuned_weight = 100;
  static constexpr std::size_t bytes_side = 3;  ///< dynamic shared bytes act as a fourth dimension

  static std::int64_t side_of(const sample& at, std::size_t side) {
    return side == bytes_side ? at.dynamic_bytes : at.sides[side];
  }

  struct regrets {
    const sample* at;
    std::vector<float> over_best;  ///< by kept candidate; NaN if it does not fit
    double weight;
  };

  using part = std::vector<const regrets*>;

  struct cut {
    std::tuple<double, std::size_t> cost{HUGE_VAL, 0};  ///< the loss, then the imbalance
    std::size_t side = 0;
    std::int64_t bound = any_size;
  };

  /// The index in `kept_` of the candidate that loses least where it fits. Ties go to the one that
  /// fits the most samples.
  std::size_t best_for(const part& samples) const {
    std::tuple best{HUGE_VAL, 0.0, std::size_t{0}};
    for (std::size_t place = 0; place < kept_.size(); ++place) {
      double loss = 0;
      double weight = 0;
      for (const regrets* each : samples) {
        if (std::isnan(each->over_best[place])) continue;
        loss += each->weight * double{each->over_best[place]};
        weight += each->weight;
      }
      if (weight > 0) best = std::min(best, {loss / weight, -weight, place});
    }
    return std::get<2>(best);
  }

  /// Lists candidates in order, each for the samples that the earlier ones do not fit. Returns
  /// false if a tuned problem would lose anything, or the others enough to justify another region.
  bool list_choices(part samples, index_list& numbers) const {
    constexpr double most_loss = 0.1;
    constexpr double most_mean_loss = 0.002;
    bool suits_all = true;
    double lost = 0;
    while (!samples.empty()) {
      const std::size_t place = best_for(samples);
      numbers.push_back(kept_[place]);
      const auto is_served = [&](const regrets* each) {
        const double loss = each->over_best[place];
        if (std::isnan(loss)) return false;
        lost += each->at->weight() * loss;
        suits_all = suits_all && loss <= (each->at->problem != nullptr
                                              ? 0
                                              : most_loss * std::sqrt(1 + each->at->distance));
        return true;
      };
      samples.erase(std::remove_if(samples.begin(), samples.end(), is_served), samples.end());
    }
    return suits_all && lost <= most_mean_loss * all_weight_;
  }

  /// For each prefix of the samples, the least loss that a single candidate has on it.
  template <class Iterator>
  std::vector<double> running_losses(Iterator first, Iterator end) const {
    constexpr double fall_through_loss = 0.1;  // for a misfit, which a later region serves
    std::vector<double> sums(kept_.size());
    std::vector<double> least{0};
    for (; first != end; ++first) {
      for (std::size_t place = 0; place < sums.size(); ++place) {
        const double loss = (*first)->over_best[place];
        sums[place] += (*first)->weight * (std::isnan(loss) ? fall_through_loss : loss);
      }
      least.push_back(*std::min_element(sums.begin(), sums.end()));
    }
    return least;
  }

  /// The roundest number from `low` up to `high`, since a size just over a round one takes another
  /// tile.
  static std::int64_t bound_between(std::int64_t low, std::int64_t high) {
    std::int64_t bound = high - 1;
    while ((bound & (bound - 1)) >= low) bound &= bound - 1;
    return bound;
  }

  /// With `halves`, the cut is chosen only for balance, which bounds the recursion's depth.
  cut best_cut(part samples, bool halves) const {
    cut best;
    for (std::size_t side = 0; side <= bytes_side; ++side) {
      const auto size_at = [&](std::size_t place) { return side_of(*samples[place]->at, side); };
      sort_stably(samples, [&](const regrets* a, const regrets* b) {
        return side_of(*a->at, side) < side_of(*b->at, side);
      });
      const std::vector<double> below = running_losses(samples.begin(), samples.end());
      const std::vector<double> above = running_losses(samples.rbegin(), samples.rend());
      for (std::size_t count = 1; count < samples.size(); ++count) {
        const std::int64_t low = size_at(count - 1);
        const std::int64_t high = size_at(count);
        const std::size_t rest = samples.size() - count;
        const std::tuple cost{halves ? 0 : below[count] + above[rest], std::max(count, rest)};
        if (low == high || cost >= best.cost) continue;
        // A cut midway between the centres of two classes of bytes splits neither class.
        best = {cost, side,
                side == bytes_side ? low + (high - low - 1) / 2 : bound_between(low, high)};
      }
    }
    return best;
  }

  /// Appends a region, and drops those just before it that it contains and that have its candidate.
  void add(const region& next) {
    while (!regions.empty() && regions.back().number == next.number &&
           next.holds(regions.back().bounds) && regions.back().dynamic_bytes <= next.dynamic_bytes)
      regions.pop_back();
    regions.push_back(next);
  }

  // NOLINTNEXTLINE(misc-no-recursion): `best_cut` bounds the depth
  void divide(const part& samples, const region& whole, int depth) {
    constexpr int deepest_free_cut = 16;
    index_list numbers;
    const cut found =
        list_choices(samples, numbers) ? cut{} : best_cut(samples, depth > deepest_free_cut);
    if (found.bound == any_size) {
      for (const std::size_t number : numbers) add({whole.bounds, number, whole.dynamic_bytes});
      return;
    }
    part lower;
    part upper;
    for (const regrets* each : samples)
      (side_of(*each->at, found.side) <= found.bound ? lower : upper).push_back(each);
    region below = whole;
    (found.side == bytes_side ? below.dynamic_bytes : below.bounds[found.side]) = found.bound;
    divide(lower, below, depth + 1);
    divide(upper, whole, depth + 1);
  }

  index_list kept_;
  double all_weight_ = 0;
};

}  // namespace bake
