#pragma once

#include <algorithm>
#include <blockfit/detail/search/race.hpp>
#include <blockfit/detail/space/table.hpp>
#include <blockfit/detail/store/results.hpp>
#include <blockfit/detail/tuning/buckets.hpp>
#include <blockfit/tune_options.hpp>
#include <cmath>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace blockfit::detail {

/// On an idle GPU, the timing of a real launch includes the host's own, which wanders by this much.
constexpr double launch_jitter_ns = 500;

/// Where a problem stands in what a tuner knows. `build` lives as long as the tuner.
struct bucket_address {
  const build_identity* build;
  bucket_key key;
  std::string tag;

  // These do not order.
  std::vector<bucket_key> other_keys{};  ///< whose results serve where `key` has none
  bool has_preference = false;           ///< so the first entrant stays the incumbent
  bool is_invariant = false;             ///< so launches never try candidates

  friend bool operator<(const bucket_address& a, const bucket_address& b) {
    return std::tie(a.build, a.key, a.tag) < std::tie(b.build, b.key, b.tag);
  }
};

struct bucket {
  race contest;
  bool from_store = false;     ///< a stored result, as a race of one
  bool follows_model = false;  ///< frozen with no result, so `best_fit` decides for each size
  int failed_timings = 0;
  std::uint64_t last_use = 0;

  bool is_learning() const {
    constexpr int most_failures = 8;
    return !contest.is_over() && failed_timings < most_failures;
  }
};

/// All that a tuner has measured or been given, for one kernel or for all of a family. Not
/// thread-safe.
class knowledge {
 public:
  static constexpr std::size_t most_buckets = 1024;
  static constexpr std::size_t most_learning_entrants = 12;

  std::shared_ptr<bucket> find(const bucket_address& address) {
    const auto found = buckets_.find(address);
    if (found == buckets_.end()) return nullptr;
    found->second->last_use = ++clock_;
    return found->second;
  }

  /// A bucket for a problem whose legal candidates are `ranked`; null if all are known wrong. It
  /// holds the stored result if that is legal, and otherwise a race.
  std::shared_ptr<bucket> find_or_add(const bucket_address& address, std::vector<entrant> ranked) {
    if (std::shared_ptr<bucket> known = find(address)) return known;
    drop_wrong(*address.build, ranked);
    if (ranked.empty()) return nullptr;
    for (const bucket_key& key : address.other_keys) {
      const auto other = buckets_.find({address.build, key, address.tag});
      if (other != buckets_.end()) store(other->first, *other->second);
    }
    const auto stored = find_stored(address, ranked);
    if (stored != ranked.end()) return put(address, {race{{*stored}, default_margin}, true});
    if (frozen_ || address.is_invariant)
      return put(address, {race{{ranked.front()}, default_margin}, false,
                           wrong(address.build->table).empty()});
    start_from_neighbours(address, ranked);
    if (ranked.size() > most_learning_entrants) ranked.resize(most_learning_entrants);
    return put(address, {race{ranked, default_margin, launch_jitter_ns}});
  }

  /// Keeps the outcome of a race that was run elsewhere.
  void conclude(const bucket_address& address, race contest) {
    contest.end();
    store(address, *put(address, {std::move(contest)}));
    forget_if([&](const bucket_address& other, const bucket&) {
      const auto is_this = [&](const bucket_key& key) {
        return !(key < address.key) && !(address.key < key);
      };
      return other.build == address.build && other.tag == address.tag &&
             std::any_of(other.other_keys.begin(), other.other_keys.end(), is_this);
    });
  }

  /// For `batch_invariant` work: adds a race at one class of count to those before it, and keeps
  /// the entrant that is fastest over them all. The first entrant is the incumbent.
  void conclude_for_count(const bucket_address& address, int count_class, const race& contest,
                          const std::vector<entrant>& entrants, double margin) {
    std::map<int, race>& races = entry(races_by_count_, address);
    races.erase(count_class);
    races.emplace(count_class, contest);
    const auto mean_ns = [&](const entrant& each) {
      double log_sum = 0;
      for (const auto& [unused, earlier] : races)
        log_sum += earlier.typical_ns(each.index) > 0 ? std::log(earlier.typical_ns(each.index))
                                                      : HUGE_VAL;
      return std::exp(log_sum / static_cast<double>(races.size()));
    };
    const auto best = std::min_element(
        entrants.begin(), entrants.end(),
        [&](const entrant& a, const entrant& b) { return mean_ns(a) < mean_ns(b); });
    if (races.size() == 1 || mean_ns(*best) == HUGE_VAL) return conclude(address, contest);
    const entrant& winner =
        mean_ns(entrants.front()) > mean_ns(*best) * std::exp(margin) ? *best : entrants.front();
    race overall{{winner}, margin};
    overall.note_only_timing(mean_ns(winner));
    conclude(address, overall);
  }

  /// Takes in results. They replace what is known of their buckets.
  void adopt(const result_set& given, bool is_fresh) {
    for (const auto& [key, result] : given.results)
      entry(stored_.results, key) = {result.best, is_fresh};
    forget_if([&](const bucket_address& address, const bucket&) {
      return find_in(given, address) != nullptr;
    });
  }

  result_set results() const {
    result_set all = stored_;
    for (const auto& [address, known] : buckets_) {
      if (is_result(*known)) entry(all.results, key_of(address)) = result_of(address, *known);
    }
    all.drop_retracted();
    return all;
  }

  /// Races with enough timings become results; the rest are forgotten.
  void freeze() {
    for (const auto& [address, known] : buckets_) {
      if (known->contest.has_evidence()) known->contest.end();
    }
    forget_if([](const bucket_address&, const bucket& known) { return !known.contest.is_over(); });
    frozen_ = true;
  }
  bool is_frozen() const { return frozen_; }

  /// The candidate gave a wrong output, and is never used again.
  void exclude(const build_identity& build, std::size_t index) {
    stored_.retracted.emplace(hash_field(build.code), label(build.table->candidates()[index]));
    entry(wrong_, build.table).insert(index);
    forget_if([&](const bucket_address& address, const bucket& known) {
      return address.build->table == build.table &&
             (!known.contest.is_over() || known.follows_model || known.contest.leader() == index);
    });
  }
  const std::set<std::size_t>& wrong(const candidate_table* table) { return entry(wrong_, table); }

  void drop_wrong(const build_identity& build, std::vector<entrant>& ranked) {
    const std::set<std::size_t>& excluded = wrong(build.table);
    const auto is_wrong = [&](const entrant& each) { return excluded.count(each.index) != 0; };
    ranked.erase(std::remove_if(ranked.begin(), ranked.end(), is_wrong), ranked.end());
  }

  std::size_t bucket_count() const { return buckets_.size(); }

 private:
  static result_key key_of(const bucket_address& address) {
    return key_for(*address.build, address.key, address.tag);
  }

  static const stored_result* find_in(const result_set& set, const bucket_address& address) {
    auto found = set.results.find(key_of(address));
    for (const bucket_key& key : address.other_keys) {
      if (found == set.results.end())
        found = set.results.find(key_for(*address.build, key, address.tag));
    }
    return found != set.results.end() ? &found->second : nullptr;
  }

  static bool is_result(const bucket& known) {
    return known.contest.is_over() && known.contest.typical_ns(known.contest.leader()) > 0;
  }

  static stored_result result_of(const bucket_address& address, const bucket& known) {
    return {label(address.build->table->candidates()[known.contest.leader()]), true};
  }

  void store(const bucket_address& address, const bucket& known) {
    if (is_result(known) && stored_.results.size() < most_results - most_buckets) {
      entry(stored_.results, key_of(address)) = result_of(address, known);
    }
  }

  std::vector<entrant>::iterator find_stored(const bucket_address& address,
                                             std::vector<entrant>& ranked) const {
    const stored_result* stored = find_in(stored_, address);
    if (stored == nullptr) return ranked.end();
    return std::find_if(ranked.begin(), ranked.end(), [&](const entrant& each) {
      return label(address.build->table->candidates()[each.index]) == stored->best;
    });
  }

  /// The winner of the next size up or down goes first, and what lost badly there stays out.
  void start_from_neighbours(const bucket_address& address, std::vector<entrant>& ranked) const {
    for (std::size_t side = 0; side < 2 * address.key.sizes.size(); ++side) {
      bucket_address beside = address;
      beside.other_keys.clear();
      beside.key.sizes[side / 2] += side % 2 == 0 ? -1 : 1;
      const auto known = buckets_.find(beside);
      auto winner = find_stored(beside, ranked);
      if (known != buckets_.end() && is_result(*known->second)) {
        winner = learn_from(known->second->contest, ranked);
      }
      if (winner == ranked.end()) continue;
      winner->doubtful = false;
      if (winner != ranked.begin())
        std::rotate(ranked.begin() + (address.has_preference ? 1 : 0), winner, winner + 1);
      return;
    }
  }

  static std::vector<entrant>::iterator learn_from(const race& beside,
                                                   std::vector<entrant>& ranked) {
    constexpr double hopeless_ratio = 2;
    const double best_ns = beside.typical_ns(beside.leader());
    const auto is_hopeless = [&](const entrant& each) {
      return beside.typical_ns(each.index) > hopeless_ratio * best_ns;
    };
    ranked.erase(std::remove_if(ranked.begin() + 1, ranked.end(), is_hopeless), ranked.end());
    return std::find_if(ranked.begin(), ranked.end(),
                        [&](const entrant& each) { return each.index == beside.leader(); });
  }

  /// When full, the bucket unused for longest leaves, and only its result stays.
  std::shared_ptr<bucket> put(const bucket_address& address, bucket fresh) {
    if (buckets_.size() >= most_buckets && buckets_.count(address) == 0) {
      const auto oldest = std::min_element(
          buckets_.begin(), buckets_.end(),
          [](const auto& a, const auto& b) { return a.second->last_use < b.second->last_use; });
      store(oldest->first, *oldest->second);
      buckets_.erase(oldest);
    }
    fresh.last_use = ++clock_;
    return entry(buckets_, address) = share(new bucket{std::move(fresh)});
  }

  template <class Condition>
  void forget_if(Condition condition) {
    for (auto at = buckets_.begin(); at != buckets_.end();) {
      at = condition(at->first, *at->second) ? buckets_.erase(at) : std::next(at);
    }
  }

  std::map<bucket_address, std::shared_ptr<bucket>> buckets_;
  result_set stored_;
  std::map<const candidate_table*, std::set<std::size_t>> wrong_;
  std::map<bucket_address, std::map<int, race>> races_by_count_;
  std::uint64_t clock_ = 0;
  bool frozen_ = false;
};

}  // namespace blockfit::detail
