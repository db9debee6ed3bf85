#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "replay.hpp"

// Fitting the cost model's constants to recorded timings.
namespace bench {

using blockfit::detail::cost_constants;

struct named_constant {
  const char* name;
  double cost_constants::* value;
  double guess;  ///< a round figure to start from, and to stay near where the data say little
};

constexpr named_constant fitted_constants[] = {
    {"typical_flops", &cost_constants::typical_flops, 12},
    {"block_latency_ns", &cost_constants::block_latency_ns, 600},
    {"loop_trip_ns", &cost_constants::loop_trip_ns, 200},
    {"byte_latency_ns", &cost_constants::byte_latency_ns, 2.5},
    {"flop_latency_ns", &cost_constants::flop_latency_ns, 1.5},
    {"warp_stagger_ns", &cost_constants::warp_stagger_ns, 15},
    {"barrier_ns_per_warp", &cost_constants::barrier_ns_per_warp, 20},
    {"set_up_latency_ns", &cost_constants::set_up_latency_ns, 20},
    {"warp_byte_ns", &cost_constants::warp_byte_ns, 0.4},
    {"warp_flop_ns", &cost_constants::warp_flop_ns, 0.1},
    {"warp_row_ns", &cost_constants::warp_row_ns, 15},
    {"set_up_ns_per_byte", &cost_constants::set_up_ns_per_byte, 0.07},
    {"barrier_idling", &cost_constants::barrier_idling, 0.2},
    {"draining_share", &cost_constants::draining_share, 0.3},
    {"thread_fetches", &cost_constants::thread_fetches, 3},
    {"block_fetches", &cost_constants::block_fetches, 25},
    {"split_warp_cost", &cost_constants::split_warp_cost, 0.2},
    {"conflict_cost", &cost_constants::conflict_cost, 0.25},
    {"lost_rows_cost", &cost_constants::lost_rows_cost, 1},
    {"spill_slowdown", &cost_constants::spill_slowdown, 2},
    {"twin_slowdown", &cost_constants::twin_slowdown, 0.2},
    {"team_slowdown", &cost_constants::team_slowdown, 0.05},
    {"tile_atomic_ns", &cost_constants::tile_atomic_ns, 1.5},
    {"merge_ns_per_block", &cost_constants::merge_ns_per_block, 2},
    {"merge_ns_per_byte", &cost_constants::merge_ns_per_byte, 0.007},
};

/// One recorded case, with its hint or without.
class model_sample {
 public:
  model_sample(const recorded_case& recorded, const blockfit::device_limits& device, bool is_hinted)
      : recorded_{&recorded}, model_{recorded, device}, is_hinted_{is_hinted} {
    using namespace blockfit::detail;
    if (is_hinted) model_.hint(recorded.per_item);
    work_ = model_of(model_.input());
    const double best_ns = recorded.best_ns();
    std::string why;
    for_each_fit(model_.input(), why, [&](const candidate_profile& candidate, const fit& found) {
      const double regret = std::log(recorded.candidates[candidate.spec->index].ns / best_ns);
      points_.push_back({candidate.spec->index, found, regret, std::exp(-2 * regret), 0});
    });
  }

  const recorded_case& recorded() const { return *recorded_; }
  bool is_hinted() const { return is_hinted_; }

  double score(const cost_constants& constants) {
    model_.use(constants);
    return recorded_->score(model_.best_fit());
  }

  /// It serves every sample that `has_table_of` this one.
  const blockfit::detail::table_profile& profile_with(const cost_constants& constants) {
    model_.use(constants);
    return model_.profile();
  }

  bool has_table_of(const model_sample& other) const {
    const std::vector<recorded_candidate>& own = recorded_->candidates;
    const std::vector<recorded_candidate>& others = other.recorded_->candidates;
    return recorded_->kernel == other.recorded_->kernel &&
           std::equal(own.begin(), own.end(), others.begin(), others.end(),
                      [](const recorded_candidate& a, const recorded_candidate& b) {
                        return a.tile == b.tile && a.own_dynamic_bytes == b.own_dynamic_bytes &&
                               a.resources == b.resources;
                      });
  }

  /// Mostly the time lost by the choice, softened so that it has a slope. A large loss counts for
  /// more than its share: halving the speed is as bad as 18 losses of a tenth. The rest is
  /// the error in the shape of the curve near its top, which the estimate and the searches rely on.
  double loss(const blockfit::detail::table_profile& profile) {
    constexpr double softness = 0.015;
    constexpr double negligible = 12 * softness;
    constexpr double aversion = 4;
    constexpr double shape_share = 0.5;
    double least = HUGE_VAL;
    for (point& each : points_) {
      each.log_cost =
          std::log(cost_of(profile, profile.candidates[each.index], work_, each.found).total_ns);
      least = std::min(least, each.log_cost);
    }
    double odds = 0, regret = 0, weights = 0, error = 0, squared_error = 0;
    for (const point& each : points_) {
      const double gap = each.log_cost - least;
      const double chance = gap < negligible ? std::exp(-gap / softness) : 0;
      odds += chance;
      regret += chance * each.regret * (1 + aversion * each.regret);
      const double miss = each.log_cost - each.regret;
      weights += each.weight;
      error += each.weight * miss;
      squared_error += each.weight * miss * miss;
    }
    return regret / odds + shape_share * (squared_error / weights - std::pow(error / weights, 2));
  }

 private:
  struct point {
    std::size_t index;
    blockfit::detail::fit found;
    double regret;  ///< the logarithm of its time over the best
    double weight;
    double log_cost;
  };

  const recorded_case* recorded_;
  replay model_;
  bool is_hinted_;
  blockfit::detail::modelled_work work_;
  std::vector<point> points_;
};

/// What the fit minimises. Each kernel weighs the same, however often it was recorded.
class objective {
 public:
  explicit objective(const std::vector<model_sample*>& samples) {
    for (model_sample* each : samples) {
      ++counts_[each->recorded().kernel];
      const auto same = std::find_if(tables_.begin(), tables_.end(), [&](const auto& table) {
        return each->has_table_of(*table.front());
      });
      (same != tables_.end() ? *same : tables_.emplace_back()).push_back(each);
    }
  }

  double operator()(const cost_constants& constants) const {
    constexpr double wide_weight = 2;  // such kernels are fewer, and have more to lose
    constexpr double pull_of_guess = 3e-3;
    double total = 0;
    double weights = 0;
    for (const std::vector<model_sample*>& table : tables_) {
      const recorded_case& recorded = table.front()->recorded();
      const double weight = (recorded.is_wide() ? wide_weight : 1) / counts_.at(recorded.kernel);
      const blockfit::detail::table_profile& profile = table.front()->profile_with(constants);
      for (model_sample* each : table) {
        total += weight * each->loss(profile);
        weights += weight;
      }
    }
    total /= weights;
    for (const named_constant& each : fitted_constants)
      total += pull_of_guess * std::pow(std::log(constants.*each.value / each.guess), 2);
    return total;
  }

 private:
  std::vector<std::vector<model_sample*>> tables_;
  std::map<std::string, int> counts_;
};

inline cost_constants guessed_constants() {
  cost_constants guessed;
  for (const named_constant& each : fitted_constants) guessed.*each.value = each.guess;
  return guessed;
}

/// Coordinate descent by one factor, until no move helps.
inline cost_constants descend(const objective& loss_of, cost_constants best, double step) {
  double least = loss_of(best);
  for (bool improved = true; improved;) {
    improved = false;
    for (std::size_t move = 0; move < 2 * std::size(fitted_constants); ++move) {
      cost_constants tried = best;
      tried.*fitted_constants[move / 2].value *= move % 2 == 0 ? step : 1 / step;
      const double loss = loss_of(tried);
      if (loss >= least) continue;
      least = loss;
      best = tried;
      improved = true;
    }
  }
  return best;
}

inline cost_constants fit_constants(const std::vector<model_sample*>& samples) {
  cost_constants best = guessed_constants();
  const objective loss_of{samples};
  for (const double step : {1.5, 1.2, 1.1, 1.04}) best = descend(loss_of, best, step);
  return best;
}

}  // namespace bench
