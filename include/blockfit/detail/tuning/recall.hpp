#pragma once

#include <algorithm>
#include <blockfit/detail/search/margin.hpp>
#include <blockfit/detail/tuning/tuned_table.hpp>
#include <cmath>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

// Finds the records that apply to one problem, and the choice that follows: docs/formats.md.
namespace blockfit::detail {

/// The evidence for a choice, from strongest to weakest.
enum class evidence {
  settled,     ///< this problem, in this build
  unfinished,  ///< the same, but its search was cut short
  same_size,   ///< this size, but in another build or with other candidates fitting
  other_sizes,
  other_gpu,
  none,
};

struct recollection {
  evidence basis = evidence::none;
  const record* source = nullptr;  ///< the record with the highest precedence
  std::size_t index = 0;
  std::vector<timed_candidate> times;  ///< of the usable candidates, where this size was timed
  expectation expected;                ///< where this size was not timed
};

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

inline bool is_like_work(const record& facts, const problem_key& key, const std::string& tag) {
  return facts.problem_class().kind == key.work.kind && facts.tag == tag &&
         facts.is_invariant() == key.is_invariant();
}

/// All sizes in a class share one choice, whichever size came first. The estimate is therefore for
/// a size in the class that was tuned, as on another GPU, or else for the middle of the class.
inline expectation expect(tuned_table& table, const problem_key& key, const std::string& tag) {
  sized_work asked{key.work.kind, key.work.middle(), key.is_invariant(), 0, key.dynamic_class};
  std::vector<const record*> records;
  for (const auto& [work, stored] : table.times) {
    const record& facts = *stored.facts;
    if (!is_like_work(facts, key, tag) || !can_steer(facts, table.own()) ||
        !table.concerns_this(stored))
      continue;
    records.push_back(&facts);
    if (work == key.work) asked.size = facts.timed_size();
    asked.tiled_sides = facts.tiled_sides;
  }
  return records.empty() ? expectation{} : table.estimates().at(asked, records);
}

class recaller {
 public:
  /// `usable` are the candidates that fit and are not banned, in the model's order. `remarks` may
  /// be null; it gets a line for each result of this size that is not taken as it stands.
  recaller(tuned_table& table, const problem_key& key, const std::string& tag,
           const std::vector<entrant>& usable, std::string* remarks = nullptr)
      : table_{table},
        key_{key},
        tag_{tag},
        usable_{usable},
        places_(table.bans.size(), SIZE_MAX),
        remarks_{remarks} {
    for (std::size_t place = 0; place < usable.size(); ++place)
      places_[usable[place].index] = place;
  }

  recollection recall() const {
    std::vector<relative> relatives = relatives_of_this_size();
    recollection found;
    while (!relatives.empty() && !take_measured(relatives, found))
      relatives.erase(relatives.begin());
    if (found.basis == evidence::none) take_estimate(found);
    return found;
  }

 private:
  struct relative {
    evidence basis;
    const record* facts;
  };

  /// Sorted by precedence, highest first.
  std::vector<relative> relatives_of_this_size() const {
    const auto standing = [&](const relative& each) {
      const record& facts = *each.facts;
      return std::tuple{each.basis, facts.mode, facts.dynamic_class != key_.dynamic_class,
                        facts.fits != key_.fits};
    };
    const auto comes_before = [&](const relative& a, const relative& b) {
      return standing(a) != standing(b) ? standing(a) < standing(b)
                                        : a.facts->rank() > b.facts->rank();
    };
    std::vector<relative> relatives;
    auto [at, end] = table_.times.equal_range(key_.work);
    if (at == end && key_.work.kind == work_kind::custom)
      std::tie(at, end) = std::pair{table_.times.begin(), table_.times.end()};
    for (; at != end; ++at) {
      const record& facts = *at->second.facts;
      if (!is_like_work(facts, key_, tag_) || !is_of_this_size(facts)) continue;
      const auto [basis, objection] = weigh(at->second);
      if (objection != nullptr) remark(facts, objection);
      const relative found{basis, &facts};
      if (basis != evidence::none)
        relatives.insert(std::upper_bound(relatives.begin(), relatives.end(), found, comes_before),
                         found);
    }
    return relatives;
  }

  /// With no size, a custom grid is known only by the items that it covers.
  bool is_of_this_size(const record& facts) const {
    const auto volume = [](const work_class& work) {
      return larger(work.sizes[0], 0) + larger(work.sizes[1], 0) + larger(work.sizes[2], 0);
    };
    return facts.work == key_.work ||
           (!facts.size && volume(facts.problem_class()) == volume(key_.work));
  }

  /// The evidence that a record of this size gives, and the reason that it does not settle the
  /// problem.
  std::pair<evidence, const char*> weigh(const tuned_table::stored_times& stored) const {
    const record& facts = *stored.facts;
    if (!can_steer(facts, table_.own())) {
      return {evidence::none,
              "it was timed in a debug build, under CUDA_LAUNCH_BLOCKING, or under a sanitizer or "
              "a profiler"};
    }
    if (!table_.concerns_this(stored)) return {evidence::none, "it is for a namesake"};
    if (facts.gpu != table_.own().gpu) return {evidence::none, "it is for another GPU"};
    if ((facts.rules.value_or(0) & key_.rules & prefer_rule) != 0 && facts.fits != key_.fits)
      return {evidence::none, "its work had another preference"};
    if (facts.code != table_.code())
      return {evidence::same_size, "it is for another build, whose candidates or resources differ"};
    if (table_.is_own(facts.source) != true)
      return {evidence::same_size, "it is for another file's kernel, which may be a namesake"};
    const bool fits_alike = facts.candidates.empty() || facts.fits == key_.fits ||
                            facts.fits == key_.fits_without_preference;
    if (!fits_alike || facts.dynamic_class != key_.dynamic_class)
      return {evidence::same_size, "its work had other options, or other candidates that fit"};
    return {facts.is_settled() ? evidence::settled : evidence::unfinished, nullptr};
  }

  /// Returns false if none of the first record's candidates is usable. If only its winner is
  /// unusable, the fastest usable candidate replaces it.
  bool take_measured(const std::vector<relative>& relatives, recollection& found) const {
    std::vector<const record*> records;
    records.reserve(relatives.size());
    for (const relative& each : relatives) records.push_back(each.facts);
    const observation seen = observe(records, table_.finder());
    std::vector<timed_candidate> times;
    for (const timed_candidate& each : seen.times) {
      if (places_[each.index] != SIZE_MAX) times.push_back(each);
    }
    std::size_t place = SIZE_MAX;
    for (const std::size_t index : seen.winners) place = std::min(place, places_[index]);
    const bool has_winner = place != SIZE_MAX;
    if (!has_winner) remark(*seen.leading, absence_of(seen));
    if (!has_winner && times.empty()) return false;
    found = {has_winner ? relatives.front().basis : evidence::same_size,
             seen.leading,
             has_winner ? usable_[place].index : fastest(times, default_margin),
             std::move(times),
             {}};
    return true;
  }

  void take_estimate(recollection& found) const {
    found.expected = expect(table_, key_, tag_);
    if (found.expected.sources.empty() || usable_.empty()) return;
    std::vector<timed_candidate> times;
    times.reserve(usable_.size());
    for (const entrant& each : usable_)
      times.push_back({each.index, found.expected.ns[each.index]});
    found.source = found.expected.sources.front().seen->leading;
    found.basis =
        found.source->gpu == table_.own().gpu ? evidence::other_sizes : evidence::other_gpu;
    found.index = fastest(times, 0);
  }

  /// Among the candidates within the margin of the fastest, the one that the model ranks highest.
  std::size_t fastest(const std::vector<timed_candidate>& times, double margin) const {
    const double most_ns = least_ns(times) * (1 + margin);
    std::size_t place = usable_.size() - 1;
    for (const timed_candidate& each : times) {
      if (each.ns <= most_ns) place = std::min(place, places_[each.index]);
    }
    return usable_[place].index;
  }

  const char* absence_of(const observation& seen) const {
    if (seen.winners.empty()) return "the table has no such candidate";
    const ban banned = table_.bans[seen.winners.front()];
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
  const std::vector<entrant>& usable_;
  std::vector<std::size_t> places_;  ///< each candidate's position in `usable_`
  std::string* remarks_;
};

}  // namespace blockfit::detail
