#pragma once

#include <algorithm>
#include <blockfit/detail/estimate/modelled_size.hpp>
#include <blockfit/detail/estimate/observation.hpp>
#include <blockfit/detail/records/gpu_model.hpp>
#include <blockfit/detail/support/unloadable.hpp>
#include <cmath>
#include <map>
#include <vector>

namespace blockfit::detail {

/// A tuned problem that an estimate rests on.
struct estimate_source {
  const observation* seen;
  double share;     ///< of the weight; the model has what is left
  double distance;  ///< in powers of two, plus penalties for other differences
};

struct expectation {
  sized_work work;
  double model_power = 1;  ///< how closely the times follow the model's, from one size to the next
  std::vector<double> ns;  ///< for each candidate; infinite where it does not fit plain work
  std::vector<estimate_source> sources;  ///< heaviest first; empty if no record is informative
};

/// Each candidate's expected time at any size: the model's, corrected by how wrong the model was
/// for that candidate at the tuned sizes nearby. benchmarks/score_estimate.cpp scores the
/// constants.
class estimator {
 public:
  /// What every timing includes, and the model leaves out.
  static constexpr double launch_ns = 1400;

  /// `profile` is null if no candidate's resources are known. The profile and the records must
  /// outlive the estimator.
  estimator(const table_profile* profile, std::size_t count, candidate_finder find, std::string gpu)
      : profile_{profile},
        count_{count},
        find_{std::move(find)},
        gpu_{std::move(gpu)},
        device_{device_of(gpu_)} {}

  /// `records` must be timed, and of the same kind of work as `asked`. Another GPU's records count
  /// only if this GPU has none.
  expectation at(const sized_work& asked, const std::vector<const record*>& records) {
    const std::vector<double> model = modelled_times(profile_, count_, asked);
    // The model counts as one more source, with no error.
    std::vector<double> errors = model;
    const double mean = mean_of(model);
    for (double& each : errors) each = model_weight * (1 - model_trust) * (each - mean);
    std::vector<double> weights(count_, double{model_weight});
    expectation expected{asked, 1, {}, {}};
    double all_weight = model_weight;
    double level = 0;
    for (const auto& [gap, tuned] : nearest(asked, records)) {
      const double spread = shape_factor * spread_between(model, tuned->model);
      const double distance =
          gap.size * std::min(least_size_factor + spread, 1.0) + gap.rest + spread;
      const double weight = 1 / (distance * distance + closest * closest);
      for (std::size_t index = 0; index < count_; ++index) {
        if (std::isnan(tuned->errors[index])) continue;
        errors[index] += weight * tuned->errors[index];
        weights[index] += weight;
      }
      level += weight * (tuned->level + least_of(model));
      all_weight += weight;
      expected.sources.push_back({&tuned->seen, weight, distance});
    }
    for (estimate_source& each : expected.sources) each.share /= all_weight;
    std::sort(expected.sources.begin(), expected.sources.end(),
              [](const auto& a, const auto& b) { return a.share > b.share; });

    expected.model_power = model_trust + (1 - model_trust) * model_weight / all_weight;
    expected.ns = model;
    for (std::size_t index = 0; index < count_; ++index)
      expected.ns[index] = model_trust * model[index] + errors[index] / weights[index];
    const double shift =
        (level + model_weight * least_of(model)) / all_weight - least_of(expected.ns);
    for (double& each : expected.ns)
      each = std::isnan(each) ? HUGE_VAL : launch_ns + std::exp(each + shift);
    return expected;
  }

 private:
  static constexpr double model_trust = 0.75;   ///< the exponent applied to the model's time
  static constexpr double model_weight = 0.03;  ///< the weight of a size at a distance of six
  static constexpr double closest = 0.1;

  /// Sizes are further apart where the model ranks the candidates differently, as on the two sides
  /// of a full wave. This turns the spread of that difference into a distance.
  static constexpr double shape_factor = 10;
  /// Where the model ranks them alike, as with many waves, the size matters less.
  static constexpr double least_size_factor = 0.4;

  // What adds to a record's distance.
  static constexpr double other_demands = 0.25;
  static constexpr double unfinished_search = 1;
  static constexpr double other_architecture = 4;

  /// All times in this struct are logarithms.
  struct tuned_size {
    observation seen;
    std::size_t record_count = 0;
    std::vector<double> model;
    std::vector<double> errors;  ///< with a mean of 0; NaN where it did not fit
    double level = 0;            ///< the least time, over the model's least
  };

  struct separation {
    double size = 0;  ///< the sum over the sides, in powers of two
    double rest = 0;
  };

  using near_size = std::pair<separation, const tuned_size*>;

  static double least_of(const std::vector<double>& values) {
    double least = HUGE_VAL;
    for (const double each : values) least = std::fmin(least, each);
    return least;
  }

  /// Ignores NaNs, and returns NaN if all values are.
  static double mean_of(const std::vector<double>& values) {
    double count = 0;
    double sum = 0;
    for (const double each : values) {
      count += std::isnan(each) ? 0 : 1;
      sum += std::isnan(each) ? 0 : each;
    }
    return count > 0 ? sum / count : double{NAN};
  }

  /// The standard deviation of their differences.
  static double spread_between(const std::vector<double>& a, const std::vector<double>& b) {
    double count = 0;
    double sum = 0;
    double squares = 0;
    for (std::size_t index = 0; index < a.size(); ++index) {
      const double difference = a[index] - b[index];
      if (std::isnan(difference)) continue;
      count += 1;
      sum += difference;
      squares += difference * difference;
    }
    return count > 0 ? std::sqrt(std::max(squares - sum * sum / count, 0.0) / count) : 0;
  }

  /// The recorded size, scaled to give each SM of this GPU the same amount of work.
  sized_work work_here(const record& facts) const {
    sized_work work = sized_work::of(facts);
    const int sm_count = facts.gpu != gpu_ ? device_of(facts.gpu).sm_count : 0;
    if (sm_count != 0 && work.size[0] < count_limit >> 20) {
      work.size[0] = std::llround(static_cast<double>(work.size[0]) * device_.sm_count / sm_count);
    }
    return work;
  }

  separation separation_of(const sized_work& asked, const record& facts) const {
    const bool is_alien =
        facts.gpu != gpu_ && device_of(facts.gpu).architecture != device_.architecture;
    return {distance_between(asked.sides(), work_here(facts).sides()),
            (facts.dynamic_class != asked.dynamic_class ? other_demands : 0) +
                (facts.is_settled() ? 0 : unfinished_search) + (is_alien ? other_architecture : 0)};
  }

  /// A single unfinished timing compares no candidates.
  static bool is_informative(const record& facts) {
    return facts.candidates.size() > 1 || facts.is_settled();
  }

  std::vector<near_size> nearest(const sized_work& asked,
                                 const std::vector<const record*>& records) {
    constexpr std::size_t most_records = 32;
    constexpr std::size_t most_sizes = 8;
    const auto is_own = [&](const record* facts) {
      return is_informative(*facts) && facts->gpu == gpu_;
    };
    const bool has_own = std::any_of(records.begin(), records.end(), is_own);
    std::vector<std::pair<double, std::size_t>> order;
    for (std::size_t place = 0; place < records.size(); ++place) {
      if (has_own ? !is_own(records[place]) : !is_informative(*records[place])) continue;
      const separation gap = separation_of(asked, *records[place]);
      order.emplace_back(gap.size + gap.rest, place);
    }
    const auto end =
        order.begin() + static_cast<std::ptrdiff_t>(std::min(order.size(), most_records));
    std::partial_sort(order.begin(), end, order.end());
    order.erase(end, order.end());

    std::vector<near_size> sizes;
    while (!order.empty() && sizes.size() < most_sizes) {
      const tuned_size& tuned =
          prepared(take_class_of(*records[order.front().second], records, order));
      if (!tuned.errors.empty())
        sizes.emplace_back(separation_of(asked, *tuned.seen.leading), &tuned);
    }
    return sizes;
  }

  /// Takes the records of one size class out of `order`, highest precedence first.
  static std::vector<const record*> take_class_of(
      const record& first, const std::vector<const record*>& records,
      std::vector<std::pair<double, std::size_t>>& order) {
    std::vector<const record*> taken;
    const auto take = [&](const std::pair<double, std::size_t>& each) {
      const record& facts = *records[each.second];
      if (facts.work != first.work || facts.gpu != first.gpu ||
          facts.dynamic_class != first.dynamic_class)
        return false;
      taken.push_back(&facts);
      if (std::pair{facts.mode, taken.front()->rank()} <
          std::pair{taken.front()->mode, facts.rank()})
        std::swap(taken.front(), taken.back());
      return true;
    };
    order.erase(std::remove_if(order.begin(), order.end(), take), order.end());
    return taken;
  }

  const tuned_size& prepared(const std::vector<const record*>& records) {
    tuned_size& tuned = entry(prepared_, records.front());
    if (tuned.record_count == records.size()) return tuned;
    tuned = {observe(records, find_),
             records.size(),
             modelled_times(profile_, count_, work_here(*records.front())),
             {},
             0};
    find_errors(tuned);
    return tuned;
  }

  /// A choice that the user has fixed in the file counts as the fastest.
  std::vector<double> measured_times(const observation& seen) const {
    constexpr double fixed_lead = 0.95;
    constexpr double least_own_share = 0.4;
    const auto own_part = [](double ns) {
      return std::log(std::max(ns - launch_ns, least_own_share * ns));
    };
    std::vector<double> times(count_, NAN);
    for (const timed_candidate& each : seen.times) times[each.index] = own_part(each.ns);
    if (!seen.leading->is_fixed()) return times;
    const double ns = seen.times.empty() ? 1 : fixed_lead * least_ns(seen.times);
    for (const std::size_t index : seen.winners) times[index] = own_part(ns);
    return times;
  }

  /// A search skips unpromising candidates, so an untimed one is assumed to have the average error,
  /// and to have lost. Leaves no errors if none of the record's candidates still exists.
  void find_errors(tuned_size& tuned) const {
    constexpr double least_untimed_loss = 0.2;
    std::vector<double> times = measured_times(tuned.seen);
    const auto errors = [&] {
      std::vector<double> all = times;
      for (std::size_t index = 0; index < count_; ++index)
        all[index] -= model_trust * tuned.model[index];
      return all;
    };
    const double usual = mean_of(errors());
    if (std::isnan(usual)) return;
    const double least = least_of(times);
    const record& leading = *tuned.seen.leading;
    const bool lacks_only_unfit =
        leading.is_complete() && (leading.rules.value_or(0) & rules_of_fit) != 0;
    for (std::size_t index = 0; index < count_ && !lacks_only_unfit; ++index) {
      if (std::isnan(times[index]))
        times[index] =
            std::max(model_trust * tuned.model[index] + usual, least + least_untimed_loss);
    }
    tuned.errors = errors();
    const double mean = mean_of(tuned.errors);
    for (double& each : tuned.errors) each -= mean;
    tuned.level = tuned.seen.times.empty() ? 0 : least - least_of(tuned.model);
  }

  const table_profile* profile_;
  std::size_t count_;
  candidate_finder find_;
  std::string gpu_;
  device_limits device_;
  std::map<const record*, tuned_size> prepared_;  ///< by the leading record
};

}  // namespace blockfit::detail
