#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <set>

#include "recorded_table.hpp"

// What each candidate loses at the tuned sizes, and by the estimate between and beyond them.
namespace bake {

using detail::size_sides;

/// The candidates that a member may keep, numbered in their order.
using candidate_numbers = std::map<point, std::size_t>;

struct sample {
  size_sides sides;
  double distance = 0;  ///< from the nearest tuned size, in powers of two
  /// By candidate's number: the logarithm of its time over the fastest's; NaN if it does not fit.
  std::vector<float> losses;

  // Only at a tuned size.
  const record* problem = nullptr;
  std::map<std::size_t, double> measured{};  ///< time over the fastest's, less 1
  std::optional<std::size_t> fixed{};        ///< by an edited `best`

  bool fits(std::size_t number) const { return !std::isnan(losses[number]); }
  double weight() const { return 1 / ((1 + distance) * (1 + distance)); }
};

/// One kind of work of one table on one GPU.
struct chart {
  std::size_t table;
  std::string gpu;
  std::string work;  ///< as in a `baked_region`
  std::shared_ptr<recorded_table> source;
  std::vector<std::size_t>
      numbers;                    ///< by the source's index; SIZE_MAX for one that is not allowed
  std::vector<sample> samples{};  ///< the tuned ones first
  std::size_t tuned_count = 0;
  unsigned rules = 0;  ///< of fit, in any of its problems
};

inline std::string work_of(const record& facts) {
  return facts.is_invariant() ? "invariant_rows" : detail::name_of(facts.problem_class().kind);
}

/// The records of each problem, the one that counts most first. A baked build's join any other's.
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

/// Fills a chart.
class sampler {
 public:
  static constexpr std::size_t most_cells = 4096;

  /// `records` are the source's of the chart's kind of work.
  sampler(chart& filled, record_list records, std::size_t number_count)
      : chart_{filled}, records_{std::move(records)}, number_count_{number_count} {
    for (const record_list& problem : problems_in(records_)) add_tuned(problem);
    chart_.tuned_count = chart_.samples.size();
    if (chart_.tuned_count != 0) add_untuned();
  }

 private:
  using cell = std::array<int, 3>;  ///< the size class of each side

  static cell cell_of(const size_sides& sides) {
    return {detail::size_class(sides[0]), detail::size_class(sides[1]),
            detail::size_class(sides[2])};
  }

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

  /// False if none fits.
  static bool subtract_least(std::vector<float>& times) {
    float least = HUGE_VALF;
    for (const float each : times) least = std::fmin(least, each);
    for (float& each : times) each -= least;
    return std::isfinite(least);
  }

  /// Whether those that it has not timed do not fit.
  static bool shows_fit(const record& facts) {
    return facts.is_complete() && !facts.is_baked &&
           (facts.rules.value_or(0) & detail::rules_of_fit) != 0;
  }

  /// A measurement counts before an expectation, and the search's winner wins a tie.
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

  /// On one side: each `step`th class to eight times beyond the tuned ones, and a few far below,
  /// where a large tile loses most. A side that is always 1 is not in use.
  std::set<int> classes_on(std::size_t side, int step) const {
    constexpr int beyond = 3;
    int low = INT_MAX;
    int high = 0;
    for (const sample& each : chart_.samples) {
      low = std::min(low, cell_of(each.sides)[side]);
      high = std::max(high, cell_of(each.sides)[side]);
    }
    std::set<int> classes;
    for (int at = low - beyond; at <= high + beyond && high != 0; at += step)
      classes.insert(std::clamp(at, 0, 61));
    for (const int below : {5, 7, 10, 14}) classes.insert(std::max(low - below, 0));
    return classes;
  }

  std::vector<cell> untuned_cells() const {
    std::set<int> xs;
    std::set<int> ys;
    std::set<int> zs;
    for (int step = 1; step == 1 || xs.size() * ys.size() * zs.size() > most_cells; ++step) {
      xs = classes_on(0, step);
      ys = classes_on(1, step);
      zs = classes_on(2, step);
    }
    std::set<cell> tuned;
    int least_volume = INT_MAX;
    int most_volume = 0;
    for (const sample& each : chart_.samples) {
      const auto [x, y, z] = *tuned.insert(cell_of(each.sides)).first;
      least_volume = std::min(least_volume, x + y + z - 14);
      most_volume = std::max(most_volume, std::min(x + y + z + 5, 61));
    }
    std::vector<cell> cells;
    for (const int x : xs) {
      for (const int y : ys) {
        for (const int z : zs) {
          if (x + y + z >= least_volume && x + y + z <= most_volume && tuned.count({x, y, z}) == 0)
            cells.push_back({x, y, z});
        }
      }
    }
    return cells;
  }

  /// Which candidates a rule lets through there is unknown. So a size is sampled with those that
  /// fitted the nearest tuned problem, and again with those of the nearest that had others.
  void add_untuned() {
    for (const cell& at : untuned_cells()) {
      const size_sides sides{detail::middle_of(at[0]), detail::middle_of(at[1]),
                             detail::middle_of(at[2])};
      const std::size_t first = nearest_to(sides, [](const sample&) { return true; });
      const std::size_t second = nearest_to(sides, [&](const sample& each) {
        return shows_fit(*each.problem) &&
               each.problem->fits != chart_.samples[first].problem->fits;
      });
      const sample untuned{
          sides, detail::distance_between(sides, chart_.samples[first].sides),
          expected_at(detail::sized_work::of(*chart_.samples[first].problem).with_sides(sides))};
      for (const std::size_t like : {first, second}) {
        if (like != SIZE_MAX) add_fitting_as(chart_.samples[like], untuned);
      }
    }
  }

  void add_fitting_as(const sample& tuned, sample untuned) {
    for (std::size_t number = 0; number < number_count_ && shows_fit(*tuned.problem); ++number) {
      if (!tuned.fits(number)) untuned.losses[number] = NAN;
    }
    if (subtract_least(untuned.losses)) chart_.samples.push_back(std::move(untuned));
  }

  /// Among the tuned samples; SIZE_MAX if none qualifies.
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
