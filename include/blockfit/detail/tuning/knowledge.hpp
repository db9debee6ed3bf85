#pragma once

#include <algorithm>
#include <blockfit/detail/search/race.hpp>
#include <blockfit/detail/space/table.hpp>
#include <blockfit/detail/store/results.hpp>
#include <blockfit/detail/tuning/buckets.hpp>
#include <blockfit/tune_options.hpp>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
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

  /// Where release 1.0 kept the result, if it stopped candidates that now fit. It does not order.
  std::optional<bucket_key> key_in_1_0{};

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

/// All that a tuner has measured or been given. Not thread-safe.
class knowledge {
 public:
  static constexpr std::size_t most_buckets = 1024;
  static constexpr std::size_t most_learning_entrants = 12;

  explicit knowledge(const candidate_table& table) : table_{&table} {}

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
    drop_wrong(ranked);
    if (ranked.empty()) return nullptr;
    const auto stored = find_stored(address, ranked);
    if (stored != ranked.end()) return put(address, {race{{*stored}, default_margin}, true});
    if (frozen_)
      return put(address, {race{{ranked.front()}, default_margin}, false, wrong_.empty()});
    start_from_neighbours(address, ranked);
    if (ranked.size() > most_learning_entrants) ranked.resize(most_learning_entrants);
    return put(address, {race{ranked, default_margin, launch_jitter_ns}});
  }

  /// Keeps the outcome of a race that was run elsewhere.
  void conclude(const bucket_address& address, race contest) {
    contest.end();
    store(address, *put(address, {std::move(contest)}));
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
      if (is_result(*known)) entry(all.results, key_of(address)) = result_of(*known);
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
    stored_.retracted.emplace(hash_field(build.code), label(table_->candidates()[index]));
    wrong_.insert(index);
    forget_if([&](const bucket_address&, const bucket& known) {
      return !known.contest.is_over() || known.contest.leader() == index;
    });
  }
  const std::set<std::size_t>& wrong() const { return wrong_; }

  void drop_wrong(std::vector<entrant>& ranked) const {
    const auto is_wrong = [&](const entrant& each) { return wrong_.count(each.index) != 0; };
    ranked.erase(std::remove_if(ranked.begin(), ranked.end(), is_wrong), ranked.end());
  }

  std::size_t bucket_count() const { return buckets_.size(); }

 private:
  static result_key key_of(const bucket_address& address) {
    return key_for(*address.build, address.key, address.tag);
  }

  static const stored_result* find_in(const result_set& set, const bucket_address& address) {
    auto found = set.results.find(key_of(address));
    if (found == set.results.end() && address.key_in_1_0)
      found = set.results.find(key_for(*address.build, *address.key_in_1_0, address.tag));
    return found != set.results.end() ? &found->second : nullptr;
  }

  static bool is_result(const bucket& known) {
    return known.contest.is_over() && known.contest.typical_ns(known.contest.leader()) > 0;
  }

  stored_result result_of(const bucket& known) const {
    return {label(table_->candidates()[known.contest.leader()]), true};
  }

  void store(const bucket_address& address, const bucket& known) {
    if (is_result(known) && stored_.results.size() < most_results - most_buckets) {
      entry(stored_.results, key_of(address)) = result_of(known);
    }
  }

  std::vector<entrant>::iterator find_stored(const bucket_address& address,
                                             std::vector<entrant>& ranked) const {
    const stored_result* stored = find_in(stored_, address);
    if (stored == nullptr) return ranked.end();
    return std::find_if(ranked.begin(), ranked.end(), [&](const entrant& each) {
      return label(table_->candidates()[each.index]) == stored->best;
    });
  }

  /// The winner of the next size up or down goes first, and what lost badly there stays out.
  void start_from_neighbours(const bucket_address& address, std::vector<entrant>& ranked) const {
    for (std::size_t side = 0; side < 2 * address.key.sizes.size(); ++side) {
      bucket_address beside = address;
      beside.key_in_1_0.reset();
      beside.key.sizes[side / 2] += side % 2 == 0 ? -1 : 1;
      const auto known = buckets_.find(beside);
      auto winner = find_stored(beside, ranked);
      if (known != buckets_.end() && is_result(*known->second)) {
        winner = learn_from(known->second->contest, ranked);
      }
      if (winner == ranked.end()) continue;
      winner->doubtful = false;
      std::rotate(ranked.begin(), winner, winner + 1);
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

  const candidate_table* table_;
  std::map<bucket_address, std::shared_ptr<bucket>> buckets_;
  result_set stored_;
  std::set<std::size_t> wrong_;
  std::uint64_t clock_ = 0;
  bool frozen_ = false;
};

}  // namespace blockfit::detail
