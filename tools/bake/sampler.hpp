#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "chart.hpp"

// Computes each candidate's loss: measured at the tuned sizes, and estimated between and beyond
// them.
namespace bake {

/// Groups the records by problem, in order of precedence. A baked build's records join those of any
/// other build.
inline std::vector<record_list> problems_in(const record_list& records) {
  std::map<std::tuple<detail::work_class, int, std::uint64_t>, record_list> problems;
  for (const record* each : records) {
    std::tuple key{each->problem_class(), each->dynamic_class, each->is_baked ? 0 : each->fits};
    const auto other = problems.lower_bound(key);
    if (each->is_baked && other != problems.end() &&
        detail::can_pool(*other->second.front(), *each))
      key = other->first;
    record_list& known = problems[key];
    known.push_back(each);
    if (each->is_baked == known.front()->is_baked && each->rank() > known.front()->rank())
      std::swap(known.front(), known.back());
  }
  std::vector<record_list> lists;
  lists.reserve(problems.size());
  for (auto& each : problems) lists.push_back(std::move(each.second));
  return lists;
}

/// Whether two tuned problems of one size need their dynamic shared bytes to get their winners.
inline bool needs_split_by_bytes(const std::vector<sample>& tuned) {
  const auto winner_of = [](const sample& at) {
    std::pair best{HUGE_VALF, std::size_t{0}};
    for (std::size_t number = 0; number < at.losses.size(); ++number) {
      if (at.fits(number)) best = std::min(best, {at.losses[number], number});
    }
    return best.second;
  };
  std::map<size_sides, std::vector<const sample*>> by_size;
  for (const sample& each : tuned) {
    // A baked build measures the dynamic bytes on a different candidate.
    if (each.problem->is_baked || each.losses.empty()) continue;
    const std::size_t own = winner_of(each);
    for (const sample* other : by_size[each.sides]) {
      if (other->problem->dynamic_class == each.problem->dynamic_class) continue;
      const std::size_t rival = winner_of(*other);
      if (own != rival && each.fits(rival) && other->fits(own)) return true;
    }
    by_size[each.sides].push_back(&each);
  }
  return false;
}

/// Fills a chart.
class sampler {
 public:
  static constexpr std::size_t most_sizes = 4096;

  /// `records` are the source's records for the chart's kind of work.
  sampler(chart& filled, record_list records, std::size_t number_count)
      : chart_{filled}, records_{std::move(records)}, number_count_{number_count} {}

  void fill(bool may_split_by_bytes) {
    for (const record_list& problem : problems_in(records_)) add_tuned(problem);
    chart_.tuned_count = chart_.samples.size();
    chart_.splits_by_bytes = may_split_by_bytes && needs_split_by_bytes(chart_.samples);
    for (sample& each : chart_.samples) {
      if (chart_.splits_by_bytes)
        each.dynamic_bytes = detail::middle_of(each.problem->dynamic_class);
    }
    if (chart_.tuned_count != 0) add_untuned();
  }

 private:
  /// The logarithms of the expected times.
  std::vector<float> expected_at(const detail::sized_work& work) const {
    const std::vector<double> ns = chart_.source->estimates->at(work, records_).ns;
    std::vector<float> times(number_count_, NAN);
    for (std::size_t index = 0; index < ns.size(); ++index) {
      if (chart_.numbers[index] != SIZE_MAX && std::isfinite(ns[index]))
        times[chart_.numbers[index]] = static_cast<float>(std::log(ns[index]));
    }
    return times;
  }

  /// Subtracts the least time from all. Returns false if no candidate fits.
  static bool subtract_least(std::vector<float>& times) {
    float least = HUGE_VALF;
    for (const float each : times) least = std::fmin(least, each);
    for (float& each : times) each -= least;
    return std::isfinite(least);
  }

  /// Whether the search timed all that fitted, so that a candidate without a time did not fit.
  static bool shows_fit(const record& facts) {
    return facts.is_complete() && !facts.is_baked &&
           (facts.rules.value_or(0) & detail::rules_of_fit) != 0;
  }

  /// A measurement overrides an estimate, and the search's winner wins a tie.
  void add_tuned(const record_list& problem) {
    constexpr float least_untimed_loss = 0.25F;
    constexpr float tie = 1e-6F;
    detail::observation seen = detail::observe(problem, chart_.source->finder());
    const record& facts = *seen.leading;
    const std::size_t winner =
        seen.winners.empty() ? SIZE_MAX : chart_.numbers[seen.winners.front()];
    if (facts.candidates.empty() && !seen.winners.empty()) seen.times = {{seen.winners.front(), 1}};
    const detail::sized_work work = detail::sized_work::of(facts);
    sample tuned{work.sides(), 0, expected_at(work), &facts};
    subtract_least(tuned.losses);
    for (float& each : tuned.losses) each = shows_fit(facts) ? NAN : each + least_untimed_loss;

    double least_ns = HUGE_VAL;
    for (const detail::timed_candidate& each : seen.times) {
      if (chart_.numbers[each.index] == SIZE_MAX) continue;
      tuned.measured[chart_.numbers[each.index]] = each.ns;
      least_ns = std::min(least_ns, each.ns);
    }
    for (auto& [number, loss] : tuned.measured) {
      loss = loss / least_ns - 1;
      tuned.losses[number] = static_cast<float>(std::log1p(loss)) + (number == winner ? 0 : tie);
    }
    if (facts.is_edited() && winner != SIZE_MAX) tuned.losses[*(tuned.fixed = winner)] = -1;
    chart_.rules |= facts.rules.value_or(0) & detail::rules_of_fit;
    chart_.samples.push_back(std::move(tuned));
  }

  /// The sizes to sample in one dimension: `steps` per power of two, up to eight times beyond the
  /// tuned sizes, and a few far below, where a large tile loses most. A dimension that is always 1
  /// is unused.
  static std::set<std::int64_t> sizes_on(double low, double high, double steps) {
    constexpr double beyond = 3;
    std::set<std::int64_t> sizes;
    // Avoids powers of two, which favour large tiles.
    const auto add = [&](double power) {
      sizes.insert(std::llround(std::exp2(std::clamp(power + 0.1, 0.0, 61.0))));
    };
    for (int step = 0; high != 0 && step <= steps * (high - low + 2 * beyond); ++step)
      add(std::floor(low) - beyond + step / steps);
    for (const int below : {5, 7, 10, 14}) add(std::floor(low) - below);
    return sizes;
  }

  static std::vector<size_sides> untuned_sizes(const size_range& range) {
    constexpr double finest_steps = 3;
    std::set<std::int64_t> on[3];
    for (int round = 1; round == 1 || on[0].size() * on[1].size() * on[2].size() > most_sizes;
         ++round) {
      for (std::size_t side = 0; side < 3; ++side)
        on[side] = sizes_on(range.low[side], range.high[side], 2 * finest_steps / (1 + round));
    }
    std::vector<size_sides> sizes;
    for (const std::int64_t x : on[0]) {
      for (const std::int64_t y : on[1]) {
        for (const std::int64_t z : on[2]) {
          const double volume = size_range::powers_of({x, y, z})[3];
          if (volume >= range.low[3] - 15 && volume <= std::min(range.high[3] + 5, 61.0))
            sizes.push_back({x, y, z});
        }
      }
    }
    return sizes;
  }

  /// A size is sampled for each class of dynamic shared bytes that the nearest tuned size has.
  void add_untuned() {
    const size_range range{chart_.samples};
    std::map<size_sides, std::set<std::int64_t>> bytes_at;
    for (const sample& each : chart_.samples) bytes_at[each.sides].insert(each.dynamic_bytes);
    for (const size_sides& sides : untuned_sizes(range)) {
      const std::size_t nearest = nearest_to(sides, [](const sample&) { return true; });
      for (const std::int64_t bytes : bytes_at[chart_.samples[nearest].sides])
        add_untuned(sides, range.distance_to(sides), bytes);
    }
  }

  /// Which candidates the work's rules allow at an untuned size is unknown. The size is sampled
  /// with those that fitted the nearest tuned problem, and at a lower weight with each other such
  /// set nearby.
  void add_untuned(const size_sides& sides, double distance, std::int64_t bytes) {
    constexpr std::size_t most_fit_sets = 4;
    std::size_t like =
        nearest_to(sides, [&](const sample& each) { return each.dynamic_bytes == bytes; });
    const record& nearest = *chart_.samples[like].problem;
    sample untuned{sides, distance, expected_at(detail::sized_work::of(nearest).with_sides(sides))};
    untuned.dynamic_bytes = bytes;
    std::set<std::uint64_t> fit_sets;
    for (; like != SIZE_MAX && fit_sets.size() < most_fit_sets; untuned.distance += 1) {
      fit_sets.insert(chart_.samples[like].problem->fits);
      add_fitting_as(chart_.samples[like], untuned);
      like = nearest_to(sides, [&](const sample& each) {
        return each.dynamic_bytes == bytes && shows_fit(*each.problem) &&
               fit_sets.count(each.problem->fits) == 0;
      });
    }
  }

  void add_fitting_as(const sample& tuned, sample untuned) {
    for (std::size_t number = 0; number < number_count_ && shows_fit(*tuned.problem); ++number) {
      if (!tuned.fits(number)) untuned.losses[number] = NAN;
    }
    if (subtract_least(untuned.losses)) chart_.samples.push_back(std::move(untuned));
  }

  /// The nearest tuned sample that qualifies, or SIZE_MAX.
  template <class Condition>
  std::size_t nearest_to(const size_sides& sides, Condition qualifies) const {
    std::pair nearest{HUGE_VAL, SIZE_MAX};
    for (std::size_t place = 0; place < chart_.tuned_count; ++place) {
      const sample& each = chart_.samples[place];
      if (qualifies(each))
        nearest = std::min(nearest, {detail::distance_between(sides, each.sides), place});
    }
    return nearest.second;
  }

  chart& chart_;
  record_list records_;
  std::size_t number_count_;
};

}  // namespace bake
