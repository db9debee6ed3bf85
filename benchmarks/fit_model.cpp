// Fits the cost model's constants to recorded sweeps, never to their held-out kernels.
#include <algorithm>
#include <blockfit/devices.hpp>
#include <cmath>
#include <cstdio>
#include <functional>
#include <map>
#include <vector>

#include "suite/replay.hpp"

namespace {

using namespace blockfit::detail;

struct named_constant {
  const char* name;
  double cost_constants::* value;
  double guess;  ///< a round figure to start from, and to stay near where the data say little
};

constexpr named_constant fitted[] = {
    {"block_latency_ns", &cost_constants::block_latency_ns, 800},
    {"loop_trip_ns", &cost_constants::loop_trip_ns, 150},
    {"item_latency_ns", &cost_constants::item_latency_ns, 20},
    {"warp_stagger_ns", &cost_constants::warp_stagger_ns, 20},
    {"barrier_ns_per_warp", &cost_constants::barrier_ns_per_warp, 20},
    {"set_up_latency_ns", &cost_constants::set_up_latency_ns, 30},
    {"warp_item_ns", &cost_constants::warp_item_ns, 4},
    {"set_up_ns_per_byte", &cost_constants::set_up_ns_per_byte, 0.03},
    {"ragged_waves", &cost_constants::ragged_waves, 1},
    {"spill_slowdown", &cost_constants::spill_slowdown, 2},
    {"merge_ns_per_block", &cost_constants::merge_ns_per_block, 2},
    {"merge_ns_per_byte", &cost_constants::merge_ns_per_byte, 0.007},
};

struct sample {
  const bench::recorded_case* recorded;
  bench::replay model;
  std::size_t fold;
};

using selection = std::function<bool(const sample&)>;

/// Mostly the time lost by the choice, softened so that it has a slope. A little of it is the
/// error in the shape of the curve near its top, which keeps the constants physical.
double loss_of(sample& each, const cost_constants& constants) {
  constexpr double softness = 0.02;
  constexpr double shape_share = 0.1;
  each.model.use(constants);
  const table_profile& profile = each.model.profile();
  const planning_input input = each.model.input();
  const work_size size = size_of(input);
  std::vector<double> log_costs;
  std::vector<double> regrets;
  const double best_ns = each.recorded->best_ns();
  std::string why;
  for_each_fit(input, why, [&](const candidate_profile& candidate, const fit& found) {
    log_costs.push_back(
        std::log(cost_of(profile, candidate, input.work.shape, size, found).total_ns));
    regrets.push_back(std::log(each.recorded->candidates[candidate.spec->index].ns / best_ns));
  });

  const double least = *std::min_element(log_costs.begin(), log_costs.end());
  double odds = 0, regret = 0, weights = 0, error = 0, squared_error = 0;
  for (std::size_t i = 0; i < regrets.size(); ++i) {
    const double chance = std::exp((least - log_costs[i]) / softness);
    odds += chance;
    regret += chance * regrets[i] * (1 + regrets[i]);
    const double weight = std::exp(-2 * regrets[i]);
    const double miss = log_costs[i] - regrets[i];
    weights += weight;
    error += weight * miss;
    squared_error += weight * miss * miss;
  }
  return regret / odds + shape_share * (squared_error / weights - std::pow(error / weights, 2));
}

double loss_of(std::vector<sample>& all, const selection& counts, const cost_constants& constants) {
  constexpr double pull_of_guess = 3e-4;
  double total = 0;
  int count = 0;
  for (sample& each : all) {
    if (!counts(each)) continue;
    total += loss_of(each, constants);
    ++count;
  }
  total /= count;
  for (const named_constant& each : fitted) {
    total += pull_of_guess * std::pow(std::log(constants.*each.value / each.guess), 2);
  }
  return total;
}

/// Coordinate descent, by ever smaller factors.
cost_constants fit_constants(std::vector<sample>& all, const selection& counts) {
  cost_constants best;
  for (const named_constant& each : fitted) best.*each.value = each.guess;
  double least = loss_of(all, counts, best);
  for (const double step : {1.5, 1.2, 1.1, 1.04}) {
    for (bool improved = true; improved;) {
      improved = false;
      for (std::size_t move = 0; move < 2 * std::size(fitted); ++move) {
        cost_constants tried = best;
        tried.*fitted[move / 2].value *= move % 2 == 0 ? step : 1 / step;
        const double loss = loss_of(all, counts, tried);
        if (loss >= least) continue;
        least = loss;
        best = tried;
        improved = true;
      }
    }
  }
  return best;
}

void add_scores(std::vector<sample>& all, const selection& counts, const cost_constants& constants,
                bench::score_summary& scores) {
  for (sample& each : all) {
    if (!counts(each)) continue;
    each.model.use(constants);
    scores.add(each.recorded->score(each.model.best_fit()));
  }
}

void fit_and_report(const bench::recording& cases, const blockfit::device_limits& device) {
  std::map<std::string, std::size_t> folds;
  std::vector<sample> all;
  for (const bench::recorded_case& recorded : cases) {
    if (recorded.held_out) continue;
    const std::size_t fold = folds.try_emplace(recorded.kernel, folds.size()).first->second;
    all.push_back({&recorded, {recorded, device}, fold});
  }
  if (all.empty()) throw std::runtime_error{"there is no case that is not held out"};
  const selection everything = [](const sample&) { return true; };
  const cost_constants constants = fit_constants(all, everything);
  for (const named_constant& each : fitted) {
    std::printf("%-20s %8.3g  (now %.3g)\n", each.name, constants.*each.value,
                cost_constants{}.*each.value);
  }

  bench::score_summary seen;
  bench::score_summary unseen;
  add_scores(all, everything, constants, seen);
  for (std::size_t fold = 0; fold < folds.size(); ++fold) {
    const cost_constants without =
        fit_constants(all, [=](const sample& each) { return each.fold != fold; });
    add_scores(all, [=](const sample& each) { return each.fold == fold; }, without, unseen);
  }
  std::printf("On the %zu kernels of the fit: %.3f (worst %.2f)\n", folds.size(),
              seen.geometric_mean(), seen.worst());
  std::printf("Each of them left out in turn: %.3f (worst %.2f)\n", unseen.geometric_mean(),
              unseen.worst());
}

}  // namespace

int main(int count, char** words) {
  if (count < 3) {
    std::fputs("usage: fit_model SWEEP.csv... GPU\n", stderr);
    return 2;
  }
  try {
    bench::recording cases;
    for (int file = 1; file < count - 1; ++file) {
      const bench::recording part = bench::read_csv(words[file]);
      cases.insert(cases.end(), part.begin(), part.end());
    }
    fit_and_report(cases, blockfit::known_device(words[count - 1]));
    return 0;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
  }
}
