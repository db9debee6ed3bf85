#pragma once

#include <algorithm>
#include <map>

#include "baked.hpp"
#include "keeping.hpp"
#include "sampler.hpp"
#include "verdicts.hpp"

namespace bake {

/// From the records of one kernel or member to its kept candidates and their regions.
class member_baker {
 public:
  /// `added` are the candidates from `--keep`.
  member_baker(member_records tables, const verdicts& marks, const std::set<point>& added,
               const request& asked)
      : marks_{marks}, asked_{asked} {
    member_.tables = std::move(tables);
    member_.place = member_.newest().table.member;
    member_.rules = marks.needed_rules;
    for (const point& candidate : added) {
      if (!is_declared(candidate)) {
        throw refusal{"--keep {} is no candidate of {}.",
                      {label(candidate), shown(member_of(member_.newest()))}};
      }
      required_.emplace(candidate, "--keep");
    }
    for (const point& candidate : marks.needed) required_.emplace(candidate, "needed");
    for (std::size_t table = 0; table < member_.tables.size(); ++table) list_charts(table);
    number_candidates();
    for (chart& each : charts_) fill(each);
  }

  baked_member bake() && {
    std::map<std::size_t, const char*> required;
    for (const auto& [candidate, reason] : required_) {
      if (numbers_.count(candidate) != 0) required.emplace(numbers_[candidate], reason);
    }
    const keeper chosen{charts_, numbers_.size(), required, asked_};

    member_.is_proven = chosen.is_proven;
    index_list kept;
    for (const auto& each : chosen.kept) kept.push_back(each.first);
    bool has_regions = false;
    for (chart& each : charts_) {
      std::vector<region> regions = region_finder{each, kept}.regions;
      has_regions = has_regions || !regions.empty();
      member_.charts.push_back({std::move(each), std::move(regions)});
    }
    if (!has_regions) refuse_nothing_left();
    list_kept(chosen.kept);
    return std::move(member_);
  }

 private:
  bool is_declared(const point& candidate) const {
    return std::any_of(member_.tables.begin(), member_.tables.end(),
                       [&](const table_records& table) { return table.declares(candidate); });
  }

  /// blockfit-tune's candidates are trusted only after a run alone, since a wrong result may have
  /// been overwritten by the other candidates of its run.
  bool is_trusted(const chart& served, const point& candidate) const {
    return asked_.trusts_all || !member_.tables[served.table].start() ||
           marks_.has_failed(candidate) ||
           std::any_of(served.source->times.begin(), served.source->times.end(),
                       [&](const record* each) {
                         return each->best == candidate || each->has_verified(candidate);
                       });
  }

  bool is_checked(const point& candidate) const {
    const record_list& times = member_.tables.front().times;
    return marks_.has_passed(candidate) ||
           std::any_of(times.begin(), times.end(),
                       [&](const record* each) { return each->has_verified(candidate); });
  }

  void list_charts(std::size_t table) {
    std::map<std::string, std::set<std::string>, decltype(&gpu_comes_before)> works{
        gpu_comes_before};
    for (const record* each : member_.tables[table].times) {
      works[each->gpu].insert(work_of(*each));
      if (member_.rules)
        member_.rules = each->rules ? std::optional{*member_.rules | *each->rules} : std::nullopt;
    }
    for (const auto& [gpu, kinds] : works) {
      const auto source = std::make_shared<recorded_table>(member_.tables[table], gpu);
      for (const std::string& work : kinds) charts_.push_back({table, gpu, work, source, {}});
    }
  }

  /// A candidate that has failed a check gets no number, and so is never kept.
  void number_candidates() {
    for (const auto& each : required_) {
      if (is_declared(each.first)) numbers_.emplace(each.first, 0);
    }
    for (const chart& served : charts_) {
      for (const auto& each : served.source->indices) {
        if (member_.tables[served.table].declares(each.first) && is_trusted(served, each.first))
          numbers_.emplace(each.first, 0);
      }
    }
    for (auto at = numbers_.begin(); at != numbers_.end();) {
      const bool has_failed = marks_.has_failed(at->first);
      if (has_failed) member_.failed.insert(at->first);
      at->second = points_.size();
      if (!has_failed) points_.push_back(at->first);
      at = has_failed ? numbers_.erase(at) : std::next(at);
    }
  }

  void fill(chart& served) {
    constexpr std::size_t most_losses = 100'000'000;
    served.numbers.assign(served.source->count(), SIZE_MAX);
    for (const auto& [candidate, index] : served.source->indices) {
      const auto found = numbers_.find(candidate);
      if (found != numbers_.end() && member_.tables[served.table].declares(candidate))
        served.numbers[index] = found->second;
    }
    record_list records;
    for (const record* each : served.source->times) {
      if (work_of(*each) == served.work) records.push_back(each);
    }
    if (losses_ + (records.size() + sampler::most_sizes) * numbers_.size() > most_losses) {
      throw refusal{
          "{} has too many problems and candidates to bake at once. Choose some with --table or "
          "--gpu.",
          {shown(member_of(member_.newest()))}};
    }
    sampler{served, std::move(records), numbers_.size()}.fill(!asked_.is_plain);
    losses_ += served.samples.size() * numbers_.size();
    for (const sample& each : served.samples) {
      if (each.fixed) required_.emplace(points_[*each.fixed], "an edited best=");
      if (served.splits_by_bytes && each.problem != nullptr) require_first_fit(served, each);
    }
    if (!asked_.trusts_all) drop_unverified(served);
  }

  /// A candidate can be wrong at only one size, so a tuned problem does not use candidates that
  /// blockfit-tune verified only on other problems.
  void drop_unverified(chart& served) const {
    constexpr float barred_loss = 100;
    for (sample& each : served.samples) {
      if (each.problem == nullptr || !each.problem->verified_count) continue;
      for (std::size_t number = 0; number < points_.size(); ++number) {
        if (each.problem->has_verified(points_[number]) || each.problem->best == points_[number])
          continue;
        each.losses[number] += barred_loss;  // not NaN: the candidate still fits, and so could run
        each.measured.erase(number);
      }
    }
  }

  /// Keeps the first candidate that fits the problem. A problem's dynamic shared bytes are measured
  /// on that candidate, so a launch needs it to identify the problem.
  void require_first_fit(const chart& served, const sample& tuned) {
    const auto first = std::find_if(served.numbers.begin(), served.numbers.end(), [&](auto number) {
      return number != SIZE_MAX && tuned.fits(number);
    });
    if (first != served.numbers.end())
      required_.emplace(points_[*first], "to tell dynamic shared bytes apart");
  }

  [[noreturn]] void refuse_nothing_left() const {
    throw refusal{
        member_.failed.empty()
            ? "nothing of {} is left: its newest build has none of the timed candidates{}. Tune "
              "again."
            : "nothing of {} is left: {} failed a check. Repair the kernel, and tune again.",
        {shown(member_of(member_.newest())), listed(member_.failed, label)}};
  }

  void list_kept(const std::map<std::size_t, const char*>& chosen) {
    std::map<std::size_t, std::size_t> uses;
    for (const baked_chart& each : member_.charts) {
      for (std::size_t place = 0; place < each.tuned_count; ++place) {
        if (const auto number = choice_for(each.regions, each.samples[place])) ++uses[*number];
      }
    }
    for (const auto& [number, reason] : chosen)
      member_.kept.push_back(
          {points_[number], number, uses[number], reason, is_checked(points_[number])});
    sort_stably(member_.kept, [](const auto& a, const auto& b) { return a.problems > b.problems; });
  }

  const verdicts& marks_;
  const request& asked_;
  baked_member member_;
  std::vector<chart> charts_;
  std::map<point, const char*> required_;
  candidate_numbers numbers_;
  std::vector<point> points_;  ///< by number
  std::size_t losses_ = 0;
};

}  // namespace bake
