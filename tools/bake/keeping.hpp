#pragma once

#include <algorithm>
#include <cmath>
#include <map>

#include "fallbacks.hpp"
#include "shortlist.hpp"

namespace bake {

/// Chooses a member's kept candidates: the fewest that cover the tuned problems, then the
/// fallbacks, then those that gain enough at sizes that were not tuned.
class keeper {
 public:
  /// The kept candidates by number, each with the reason that it is kept regardless of speed, or
  /// null.
  std::map<std::size_t, const char*> kept;
  bool is_proven = true;  ///< proven that fewer would not cover the tuned problems

  keeper(const std::vector<chart>& charts, std::size_t count,
         std::map<std::size_t, const char*> required, const request& asked)
      : kept{std::move(required)}, count_{count}, bound_{asked.within} {
    for (const chart& each : charts) take(each);
    const std::size_t most = asked.max_candidates.value_or(count);
    const shortlist found = shortlist_for(tuned_losses(), asked.within, most);
    is_proven = found.is_proven;
    for (const std::size_t number : found.candidates) {
      if (kept.try_emplace(number, nullptr).second) movable_.push_back(number);
    }

    add_fallbacks();
    improve();
    const double least_gain = std::max(asked.within / 4, 0.001);
    for (std::size_t chosen = found.candidates.size(); chosen < most && add_one(least_gain);
         ++chosen)
      improve();
  }

 private:
  static constexpr float loss_if_none_fits = 2;

  struct weighted {
    const sample* at;
    double weight;
  };

  /// Collects a chart's samples and needs. Without recorded resources there is no cost model, so
  /// only the tuned sizes count.
  void take(const chart& each) {
    double all = 0;
    for (const sample& at : each.samples) all += at.weight();
    for (const sample& at : each.samples) {
      if (at.problem != nullptr && !at.fixed && !at.measured.empty()) tuned_.push_back(&at);
      if (each.source->profile() != nullptr && !at.fixed)
        samples_.push_back({&at, at.weight() / all});
    }
    if (each.source->profile() == nullptr || each.samples.empty()) return;
    add_needs(each, needs_);
    ++chart_count_;
  }

  double measured_loss(const sample& tuned) const {
    double least = unknown_loss;
    for (const auto& each : kept) {
      const auto found = tuned.measured.find(each.first);
      if (found != tuned.measured.end()) least = std::min(least, found->second);
    }
    return least;
  }

  loss_table tuned_losses() const {
    loss_table table{{}, count_};
    for (const sample* each : tuned_)
      table.problems.push_back({each->measured, measured_loss(*each)});
    return table;
  }

  bool is_met(const need& each) const {
    return std::any_of(each.options.begin(), each.options.end(),
                       [&](std::size_t number) { return kept.count(number) != 0; });
  }

  /// For each candidate, the cost if it were kept too; the last entry is the cost with none added.
  /// A cost is the mean loss plus a fraction of the worst, which counts less far from the tuned
  /// sizes.
  std::vector<double> costs() const {
    constexpr double worst_share = 0.1;
    constexpr double near = 3;
    std::vector<double> means(count_ + 1);
    std::vector<double> worst(count_ + 1);
    for (const auto& [at, weight] : samples_) {
      const double nearness = near / std::max(at->distance, near);
      float now = loss_if_none_fits;
      for (const auto& each : kept) now = std::fmin(now, at->losses[each.first]);
      for (std::size_t number = 0; number <= count_; ++number) {
        const float loss = number < count_ && at->losses[number] < now ? at->losses[number] : now;
        means[number] += weight * double{loss} / chart_count_;
        worst[number] = std::max(worst[number], double{loss} * nearness);
      }
    }
    for (std::size_t number = 0; number <= count_; ++number)
      means[number] += worst_share * worst[number];
    return means;
  }

  static std::size_t cheapest(const index_list& options, const std::vector<double>& costs) {
    return *std::min_element(options.begin(), options.end(),
                             [&](auto a, auto b) { return costs[a] < costs[b]; });
  }

  /// For each candidate, how many unmet needs it would meet.
  index_list needs_met_by_each() const {
    index_list met(count_);
    for (const need& each : needs_) {
      if (is_met(each)) continue;
      for (const std::size_t number : each.options) ++met[number];
    }
    return met;
  }

  /// For each unmet need, keeps the cheapest of its options that meet the most needs.
  void add_fallbacks() {
    sort_stably(needs_,
                [](const need& a, const need& b) { return a.options.size() < b.options.size(); });
    for (const need& each : needs_) {
      if (is_met(each)) continue;
      const index_list met = needs_met_by_each();
      const std::vector<double> all = costs();
      movable_.push_back(*std::min_element(
          each.options.begin(), each.options.end(),
          [&](auto a, auto b) { return std::pair{met[b], all[a]} < std::pair{met[a], all[b]}; }));
      kept.emplace(movable_.back(), each.reason);
    }
  }

  bool add_one(double least_gain) {
    const std::vector<double> all = costs();
    const auto best = std::min_element(all.begin(), all.end());
    if (all.back() - *best < least_gain) return false;
    movable_.push_back(static_cast<std::size_t>(best - all.begin()));
    kept.emplace(movable_.back(), nullptr);
    return true;
  }

  /// The candidates that can replace `leaving`, which is no longer kept.
  index_list replacements_for(std::size_t leaving) const {
    index_list served = needs_met_by_each();
    std::size_t wanting = served[leaving];  // the needs that only `leaving` met
    for (const sample* each : tuned_) {
      const auto own = each->measured.find(leaving);
      if (own == each->measured.end() || measured_loss(*each) <= std::max(bound_, own->second))
        continue;
      ++wanting;
      for (const auto& [number, loss] : each->measured)
        served[number] += loss <= std::max(bound_, own->second) ? 1U : 0U;
    }
    index_list options{leaving};
    for (std::size_t number = 0; number < count_; ++number) {
      if (served[number] == wanting && kept.count(number) == 0) options.push_back(number);
    }
    return options;
  }

  /// Exchanges each candidate in turn for the one that lowers the cost most.
  void improve() {
    constexpr std::size_t most_exchanged = 32;
    for (int round = 0; round < 2 && !samples_.empty() && movable_.size() <= most_exchanged;
         ++round) {
      for (std::size_t& number : movable_) {
        const char* reason = kept[number];
        kept.erase(number);
        number = cheapest(replacements_for(number), costs());
        kept.emplace(number, reason);
      }
    }
  }

  std::size_t count_;
  double bound_;  ///< the largest loss allowed on a tuned problem
  std::vector<const sample*> tuned_;
  std::vector<weighted> samples_;
  double chart_count_ = 0;
  std::vector<need> needs_;
  index_list movable_;
};

}  // namespace bake
