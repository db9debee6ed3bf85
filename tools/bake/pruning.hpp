#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "baked.hpp"
#include "shortlist.hpp"
#include "verdicts.hpp"

// From the results of one kernel or member to its kept candidates and choices.
namespace bake {

/// Smaller problems come first, to win a tie. Of those with one size, the first choice that fits
/// runs, so the least demanding work comes first, and leaves the others to fall through.
inline bool comes_before(const result* a, const result* b) {
  const auto order = [](const result& each) {
    const auto [x, y, z] = each.sizes;
    const long double volume = static_cast<long double>(x) * static_cast<long double>(y) * z;
    return std::tuple_cat(std::tie(each.architecture, each.work), std::tuple{volume, x, y, z},
                          std::tuple{each.dynamic_bytes, each.rules_of_fit.size()},
                          std::tie(each.table, each.bucket, each.code));
  };
  return order(*a) < order(*b);
}

class pruner {
 public:
  pruner(const result_list& results, const verdicts& marks) : problems_{results}, marks_{marks} {
    std::sort(problems_.begin(), problems_.end(), comes_before);
    member_.index = results.front()->member;
    member_.cases = results.front()->cases;
    for (const result* problem : problems_) {
      if (problem->knows_table()) member_.tables.insert(problem->table);
      for (const auto& time : problem->ns) usable_[time.first] = 0;
    }
    for (auto at = usable_.begin(); at != usable_.end();)
      at = is_allowed(at->first) ? std::next(at) : usable_.erase(at);
    std::size_t index = 0;
    for (auto& candidate : usable_) candidate.second = index++;
    for (const point& candidate : marks.needed()) require(candidate, "needed");
    for (const result* problem : problems_) {
      if (problem->facts->is_edited()) require(problem->best, "an edited best=");
    }
  }

  /// Keeps it whatever its speed, unless it has failed a check.
  void require(const point& candidate, const char* reason) {
    if (is_allowed(candidate)) kept_.try_emplace(candidate, kept_candidate{candidate, 0, reason});
  }

  baked_member prune(const request& asked) && {
    const shortlist found =
        shortlist_for(losses(), asked.within, asked.max_candidates.value_or(usable_.size()));
    member_.is_proven = found.is_proven;
    const std::set<std::size_t> chosen{found.candidates.begin(), found.candidates.end()};
    for (const auto& [candidate, index] : usable_) {
      if (chosen.count(index) != 0) kept_.try_emplace(candidate, kept_candidate{candidate, 0, ""});
    }
    if (kept_.empty()) {
      throw refusal{"nothing of {} is left: {} failed a check. Repair the kernel, and tune again.",
                    {shown(problems_.front()->full_name()), joined(member_.failed, ", ", label)}};
    }
    std::vector<point> picks;
    for (const result* problem : problems_) ++kept_[picks.emplace_back(pick(*problem))].problems;
    const std::map<point, std::size_t> places = list_kept();
    for (std::size_t index = 0; index < problems_.size(); ++index) {
      member_.choices.push_back({problems_[index], places.at(picks[index]),
                                 fastest_ns(*problems_[index]), loss_at(index, picks)});
    }
    return std::move(member_);
  }

 private:
  bool is_allowed(const point& candidate) {
    if (marks_.has_failed(candidate)) member_.failed.insert(candidate);
    return member_.failed.count(candidate) == 0;
  }

  bool follows_edit(const result& problem) const {
    return problem.facts->is_edited() && kept_.count(problem.best) != 0;
  }

  /// Infinite if all its candidates have failed.
  double fastest_ns(const result& problem) const {
    double fastest = unknown_loss;
    for (const auto& [candidate, ns] : problem.ns) {
      if (usable_.count(candidate) != 0) fastest = std::min(fastest, ns);
    }
    return fastest;
  }

  loss_table losses() const {
    loss_table table{{}, usable_.size()};
    for (const result* problem : problems_) {
      const double fastest = fastest_ns(*problem);
      if (follows_edit(*problem) || fastest == unknown_loss) continue;
      problem_losses& row = table.problems.emplace_back();
      for (const auto& [candidate, ns] : problem->ns) {
        const auto usable = usable_.find(candidate);
        if (usable != usable_.end()) row.by_candidate[usable->second] = ns / fastest - 1;
        if (kept_.count(candidate) != 0) row.already = std::min(row.already, ns / fastest - 1);
      }
    }
    return table;
  }

  static double distance(const point& a, const point& b) {
    const auto scale = [](std::int64_t value) { return std::asinh(static_cast<double>(value)); };
    double sum = 0;
    for (std::size_t axis = 0; axis < a.size(); ++axis)
      sum += std::abs(scale(a[axis]) - scale(b[axis]));
    return sum;
  }

  /// The fastest kept one. Where none has a time, the one nearest to the winner on the axes.
  point pick(const result& problem) const {
    if (follows_edit(problem)) return problem.best;
    const point* fastest = nullptr;
    std::pair least{unknown_loss, true};
    for (const auto& [candidate, ns] : problem.ns) {
      const std::pair rank{ns, candidate != problem.best};
      if (kept_.count(candidate) == 0 || rank >= least) continue;
      fastest = &candidate;
      least = rank;
    }
    if (fastest != nullptr) return *fastest;
    const auto is_nearer = [&](const auto& a, const auto& b) {
      return distance(a.first, problem.best) < distance(b.first, problem.best);
    };
    return std::min_element(kept_.begin(), kept_.end(), is_nearer)->first;
  }

  /// An earlier choice for the same size runs in place of its own if it fits, which a time proves.
  std::optional<double> loss_at(std::size_t index, const std::vector<point>& picks) const {
    const result& problem = *problems_[index];
    std::size_t first = index;
    while (first > 0 && shares_size(*problems_[first - 1], problem)) --first;
    for (std::size_t at = first; at <= index; ++at) {
      const auto time = problem.ns.find(picks[at]);
      if (problems_[at]->table == problem.table && time != problem.ns.end())
        return time->second / fastest_ns(problem) - 1;
    }
    return {};
  }

  /// Returns their places.
  std::map<point, std::size_t> list_kept() {
    std::vector<kept_candidate>& list = member_.kept;
    for (auto& [candidate, kept] : kept_) {
      kept.is_checked = marks_.has_passed(candidate);
      if (kept.problems > 0 || !kept.reason.empty()) list.push_back(kept);
    }
    std::sort(list.begin(), list.end(), [](const kept_candidate& a, const kept_candidate& b) {
      return std::tie(b.problems, a.values) < std::tie(a.problems, b.values);
    });
    std::map<point, std::size_t> places;
    for (std::size_t place = 0; place < list.size(); ++place) places[list[place].values] = place;
    return places;
  }

  result_list problems_;
  const verdicts& marks_;
  std::map<point, std::size_t> usable_;  ///< timed and not failed, with its index in the losses
  std::map<point, kept_candidate> kept_;
  baked_member member_;
};

}  // namespace bake
