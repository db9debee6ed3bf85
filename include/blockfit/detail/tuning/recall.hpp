#pragma once

#include <algorithm>
#include <blockfit/detail/search/margin.hpp>
#include <blockfit/detail/tuning/tuned_table.hpp>
#include <cmath>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

// From a table's records to the choice for one problem: docs/tuning-file.md.
namespace blockfit::detail {

/// What a choice rests on. An earlier one is worth more.
enum class evidence {
  settled,     ///< this problem, in this build
  unfinished,  ///< the same, but its search was cut short
  same_size,   ///< another build, or other candidates that fitted
  nearest,     ///< another size
  hint,        ///< another GPU, or another size's unfinished search: only where a search starts
  none,
};

struct recollection {
  bool is_of_next_size() const {
    return basis <= evidence::nearest && distance < 1.5 && !times.empty();
  }

  evidence basis = evidence::none;
  shared_record source;
  std::size_t index = 0;
  double distance = 0;                  ///< in powers of two
  std::vector<timed_candidate> times;   ///< on the source's clock, with what like runs add
  std::vector<std::size_t> favourites;  ///< the winners and close finishers of the best few
};

inline double ns_of(const std::vector<timed_candidate>& times, std::size_t index) {
  for (const timed_candidate& each : times) {
    if (each.index == index) return each.ns;
  }
  return 0;
}

/// Adds the candidates that only `earlier` has. Clocks drift, so its times are scaled by those that
/// both have. Returns the scale, or 0 if they have none in common.
inline double pool_times(std::vector<timed_candidate>& times,
                         const std::vector<timed_candidate>& earlier) {
  double log_sum = 0;
  double common = 0;
  std::vector<timed_candidate> added;
  for (const timed_candidate& each : earlier) {
    const double ns = ns_of(times, each.index);
    if (ns == 0) added.push_back(each);
    log_sum += ns != 0 ? std::log(ns / each.ns) : 0;
    common += ns != 0 ? 1 : 0;
  }
  if (common == 0) return 0;
  const double scale = std::exp(log_sum / common);
  for (const timed_candidate& each : added) times.push_back({each.index, scale * each.ns});
  return scale;
}

/// A run under a tool also takes ordinary results, so that it shows the tuned program.
inline bool can_steer(const record& stored, const record& own) {
  return stored.mode == run_mode::ordinary || stored.mode == own.mode;
}

/// The candidate that `recaller` would choose for plain work if it fits, where that is clear
/// without any candidate's resources.
inline std::optional<std::size_t> undisputed_choice(tuned_table& table, const work_class& work,
                                                    const std::string& tag) {
  std::optional<std::size_t> choice;
  for (auto [at, end] = table.times.equal_range(work); at != end; ++at) {
    const record& stored = *at->second.facts;
    if (stored.tag != tag || stored.gpu != table.own().gpu || !can_steer(stored, table.own()))
      continue;
    const std::vector<std::size_t> indices = table.indices_of(stored.best, stored);
    if (at->second.alike == likeness::unknown || (stored.rules.value_or(0) & prefer_rule) != 0 ||
        !table.is_own(stored.source).value_or(true) || indices.size() != 1 ||
        choice.value_or(indices[0]) != indices[0])
      return {};
    choice = indices[0];
  }
  return choice;
}

class recaller {
 public:
  /// `usable` are the candidates that fit and are not banned. `remarks` may be null; it gets a line
  /// for each result of this size that is not taken as it stands.
  recaller(tuned_table& table, const problem_key& key, const std::string& tag,
           const std::vector<entrant>& usable, std::string* remarks = nullptr)
      : table_{table},
        key_{key},
        tag_{tag},
        places_(table.bans.size(), SIZE_MAX),
        remarks_{remarks} {
    for (std::size_t place = 0; place < usable.size(); ++place)
      places_[usable[place].index] = place;
  }

  recollection recall() && {
    const auto [first, end] = table_.times.equal_range(key_.work);
    consult_best_of(first, end);
    if (found_.basis > evidence::same_size) {
      found_ = {};
      remarks_ = nullptr;
      consult_best_of(table_.times.begin(), table_.times.end());
    }
    return std::move(found_);
  }

 private:
  using iterator = decltype(tuned_table::times)::iterator;

  struct relative {
    evidence basis;
    double distance;
    double volume;  ///< so that the smaller size wins a tie
    const shared_record* facts;
  };

  void consult_best_of(iterator first, iterator end) {
    constexpr std::size_t most_considered = 32;
    constexpr std::size_t most_consulted = 3;
    std::vector<relative> relatives;
    for (; first != end; ++first) {
      if (const relative each = relate(first->second); each.basis != evidence::none)
        relatives.push_back(each);
    }
    const auto comes_first = [](const relative& a, const relative& b) {
      const record& first_facts = **a.facts;
      const record& second_facts = **b.facts;
      return std::tuple{a.basis, first_facts.mode, a.distance, a.volume, second_facts.rank()} <
             std::tuple{b.basis, second_facts.mode, b.distance, b.volume, first_facts.rank()};
    };
    std::size_t consulted = 0;
    for (std::size_t round = 0;
         round < most_considered && !relatives.empty() && consulted < most_consulted; ++round) {
      const auto best = std::min_element(relatives.begin(), relatives.end(), comes_first);
      if (consult(*best)) ++consulted;
      relatives.erase(best);
    }
  }

  relative relate(const tuned_table::stored_times& stored) {
    const record& facts = *stored.facts;
    relative found{evidence::none, 0, 0, &stored.facts};
    const work_class work = facts.work.value_or(work_class{});
    if (work.kind != key_.work.kind || facts.tag != tag_ ||
        facts.is_invariant() != key_.is_invariant())
      return found;
    const bool has_size = measure_distance(facts, work, found);
    const char* reason = nullptr;
    found.basis = weigh(stored, has_size, reason);
    if (has_size && reason != nullptr) remark(facts, reason);
    return found;
  }

  /// `reason` gets why a record of this size would not settle the problem.
  evidence weigh(const tuned_table::stored_times& stored, bool has_size, const char*& reason) {
    const record& facts = *stored.facts;
    const auto because = [&](const char* text, evidence basis) {
      reason = text;
      return basis;
    };
    const evidence far_off = facts.is_settled() ? evidence::nearest : evidence::hint;
    if (!can_steer(facts, table_.own())) {
      return because(
          "it was timed in a debug build, under CUDA_LAUNCH_BLOCKING, or under a sanitizer or a "
          "profiler",
          evidence::none);
    }
    if (!table_.concerns_this(stored)) return because("it is for a namesake", evidence::none);
    if (facts.gpu != table_.own().gpu) return because("it is for another GPU", evidence::hint);
    if (!has_size) return far_off;
    // A choice that may owe its place to another preference says no more than another size's does.
    if ((facts.rules.value_or(0) & key_.rules & prefer_rule) != 0 && facts.fits != key_.fits)
      return because("its work had another preference", far_off);
    if (const char* difference = difference_of(stored))
      return because(difference, evidence::same_size);
    return facts.is_settled() ? evidence::settled : evidence::unfinished;
  }

  /// The sum of the distances in log2, from the middle of the class, all of whose problems share
  /// the answer. Returns whether it is of this class.
  bool measure_distance(const record& facts, const work_class& work, relative& found) const {
    const bool is_of_class = work == key_.work;
    const problem_size size = facts.size.value_or(work.middle());
    double own_volume = 0;
    for (std::size_t side = 0; side < size.size() && !is_of_class; ++side) {
      const double power = std::log2(static_cast<double>(larger<std::int64_t>(size[side], 1)));
      found.distance += std::abs(power - larger(key_.work.sizes[side], 0));
      found.volume += power;
      own_volume += larger(key_.work.sizes[side], 0);
    }
    // With no size, a custom grid is known only by the items that it covers.
    const bool has_area =
        work.kind == work_kind::custom && !facts.size && std::abs(own_volume - found.volume) < 0.5;
    if (has_area) found.distance = found.volume = 0;
    found.distance += (facts.dynamic_class != key_.dynamic_class ? 0.25 : 0) +
                      (facts.fits != key_.fits ? 0.125 : 0);
    return is_of_class || has_area;
  }

  /// Why a record of this size and GPU is not of this very problem; null if it is.
  const char* difference_of(const tuned_table::stored_times& stored) {
    const record& facts = *stored.facts;
    if (facts.code != table_.code())
      return "it is for another build, whose candidates or resources differ";
    if (table_.is_own(facts.source) != true)
      return "it is for another file's kernel, which may be a namesake";
    const bool fits_alike = facts.candidates.empty() || facts.fits == key_.fits ||
                            facts.fits == key_.fits_without_preference;
    return fits_alike && facts.dynamic_class == key_.dynamic_class
               ? nullptr
               : "its work had other options, or other candidates that fit";
  }

  /// Where it stands for several, the model's favourite.
  std::optional<std::size_t> find_usable(const point& stored, const record& from) const {
    std::optional<std::size_t> found;
    for (const std::size_t index : table_.indices_of(stored, from)) {
      if (places_[index] < (found ? places_[*found] : SIZE_MAX)) found = index;
    }
    return found;
  }

  /// Far from where it won, a candidate can be much worse than the untuned choice, as a large tile
  /// is on a small problem. The model sees that change.
  bool carries_over(std::size_t winner, const relative& line) const {
    constexpr double far_in_log2 = 2;
    constexpr double most_growth = 1.05;
    if (line.distance <= far_in_log2 || key_.work.kind == work_kind::custom) return true;
    const auto cost_at = [&](const problem_size& size) {
      return cost_over_least(rank_plain_work(table_.profile(), key_.shape_at(size)), winner);
    };
    const record& facts = **line.facts;
    const double where_it_won =
        cost_at(facts.size.value_or(facts.work.value_or(key_.work).middle()));
    return where_it_won == 0 || cost_at(key_.work.middle()) <= most_growth * where_it_won;
  }

  /// False if none of its candidates can be used. Its fastest other stands in for a winner that
  /// cannot.
  bool consult(relative line) {
    constexpr std::size_t most_favoured = 4;
    constexpr double clear_lead = 1.03;
    const record& facts = **line.facts;
    std::vector<timed_candidate> times;
    for (const candidate_record& each : facts.candidates) {
      if (const auto index = find_usable(each.candidate, facts))
        times.push_back({*index, static_cast<double>(each.ns)});
    }
    std::optional<std::size_t> winner = find_usable(facts.best, facts);
    if (!winner && line.basis <= evidence::same_size) remark(facts, absence_of(facts));
    if (!winner && times.empty()) return false;
    if (!winner) line.basis = std::max(line.basis, evidence::same_size);
    const std::size_t index = winner ? *winner : runner_up(times);
    found_.favourites.push_back(index);
    for (std::size_t rank = 0; rank < std::min(times.size(), most_favoured); ++rank)
      found_.favourites.push_back(times[rank].index);
    if (line.basis == evidence::nearest && !carries_over(index, line)) return false;

    if (line.basis < found_.basis) {
      found_ = {line.basis,    *line.facts,      index,
                line.distance, std::move(times), std::move(found_.favourites)};
    } else if (facts.work == found_.source->work && facts.gpu == found_.source->gpu &&
               facts.mode == found_.source->mode && line.distance < found_.distance + 0.2 &&
               (facts.code == found_.source->code || facts.is_baked != found_.source->is_baked)) {
      // Another run's winner, which this one never timed, competes.
      const bool is_new = ns_of(found_.times, index) == 0;
      if (pool_times(found_.times, times) != 0 && is_new && !found_.source->is_fixed() &&
          ns_of(times, index) != 0 &&
          clear_lead * ns_of(found_.times, index) < ns_of(found_.times, found_.index))
        found_.index = index;
    }
    return true;
  }

  /// Of the fastest, the model's favourite.
  std::size_t runner_up(const std::vector<timed_candidate>& times) const {
    double least_ns = HUGE_VAL;
    for (const timed_candidate& each : times) least_ns = std::min(least_ns, each.ns);
    std::optional<std::size_t> found;
    for (const timed_candidate& each : times) {
      if (each.ns <= least_ns * (1 + default_margin) &&
          (!found || places_[each.index] < places_[*found]))
        found = each.index;
    }
    return found.value_or(0);
  }

  const char* absence_of(const record& facts) const {
    const std::vector<std::size_t> indices = table_.indices_of(facts.best, facts);
    if (indices.empty()) return "the table has no such candidate";
    const ban banned = table_.bans[indices.front()];
    return banned == ban::none      ? "that candidate does not fit this work"
           : banned == ban::starved ? "that candidate could not launch"
                                    : "that candidate has failed a check";
  }

  void remark(const record& facts, const char* reason) const {
    constexpr std::size_t most_bytes = 2000;
    if (remarks_ == nullptr || remarks_->size() > most_bytes) return;
    comments::add_lines(*remarks_,
                        format("The stored result best={} ({}) does not settle this: {}.\n",
                               {label(facts.best), facts.gpu, reason}));
  }

  tuned_table& table_;
  const problem_key& key_;
  const std::string& tag_;
  std::vector<std::size_t> places_;  ///< of each candidate among the usable ones
  std::string* remarks_;
  recollection found_;
};

}  // namespace blockfit::detail
