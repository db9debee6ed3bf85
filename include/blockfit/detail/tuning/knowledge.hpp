#pragma once

#include <algorithm>
#include <blockfit/detail/store/shelf.hpp>
#include <blockfit/detail/tuning/opening.hpp>
#include <map>
#include <memory>
#include <set>
#include <tuple>
#include <vector>

namespace blockfit::detail {

/// A bucket's build, the digest of its key, and the hash of its tag.
using bucket_address = std::tuple<const tuned_build*, std::uint64_t, std::uint64_t>;

/// All that a tuner has measured or been given, for one kernel or a family. Results are on the
/// shelf, and buckets are the problems in recent use. Not thread-safe.
class knowledge {
 public:
  static constexpr std::size_t most_buckets = 1024;

  std::shared_ptr<bucket> find(const bucket_address& address) {
    ++clock_;
    const auto found = buckets_.find(address);
    if (found == buckets_.end() || found->second->has_shifted) return nullptr;
    found->second->last_use = clock_;
    return found->second;
  }

  /// Null if all the `ranked` candidates are banned. With no room to keep it, it does not learn.
  std::shared_ptr<bucket> find_or_add(const bucket_address& address, tuned_build& build,
                                      const tuning_problem& problem,
                                      const std::vector<entrant>& ranked) {
    if (std::shared_ptr<bucket> known = find(address)) return known;
    const std::vector<entrant> usable = without_bans(build, ranked);
    if (usable.empty()) return nullptr;
    const auto shifted = buckets_.find(address);
    const bool has_room = shifted != buckets_.end() || make_room();
    const bool is_open = !frozen_ && held_.count(build.profile->table) == 0 &&
                         planned_.count(build.declaration) == 0 && !problem.is_invariant;
    const bool may_learn = is_open && has_room;
    recollection stored = recaller{build, problem, usable}.recall(shelf_);

    const std::shared_ptr<bucket> fresh = share(new bucket);
    fresh->build = &build;
    fresh->problem = problem;
    fresh->passed_over = stored.passed_over;
    fresh->untuned = usable.front().index;
    fresh->found = {fresh->untuned, {}, usable.size()};
    if (stored.best && can_start_from(*stored.best, *fresh,
                                      usable.front().index == ranked.front().index, may_learn))
      start_from(*fresh, *stored.best);
    fresh->follows_model = !may_learn && !fresh->recalled && usable.size() == ranked.size();
    repeat_if_planned(*fresh, usable);
    if (last_winner_.first == &build) stored.favourites.push_back(last_winner_.second);
    if (may_learn && (shifted != buckets_.end() || !fresh->has_stored_answer()))
      begin_search(*fresh, usable, stored.favourites, neighbour_of(*fresh));
    if (shifted != buckets_.end() && fresh->search != nullptr)
      fresh->search->earn(allowance{build.budget.share}.advance);

    if (problem.backstop) mark(build, needed_mark, *problem.backstop);
    if (problem.is_invariant && !fresh->has_stored_answer())
      mark(build, needed_mark, fresh->found.winner);
    fresh->is_forgotten = !has_room;
    fresh->wants_to_learn = is_open && !has_room && !fresh->has_stored_answer();
    return has_room ? keep(address, fresh) : fresh;
  }

  /// Keeps what its search has found.
  void settle(bucket& learnt) {
    learnt.found = learnt.so_far();
    learnt.is_measured = true;
    if (!learnt.is_forgotten) store(*learnt.build, learnt.problem, learnt.found);
    last_winner_ = {learnt.build, learnt.found.winner};
  }

  /// The winners and close finishers of like problems.
  std::vector<std::size_t> favourites(tuned_build& build, const tuning_problem& problem,
                                      const std::vector<entrant>& usable) const {
    return recaller{build, problem, usable}.recall(shelf_).favourites;
  }

  /// Keeps what `tune` has found. Batch-invariant work is judged over all the counts that were
  /// tuned.
  void conclude(const bucket_address& address, tuned_build& build, const tuning_problem& problem,
                finding found, std::size_t incumbent, double margin) {
    if (problem.is_invariant && found.is_settled) {
      std::map<int, finding>& by_count = entry(findings_by_count_, address);
      entry(by_count, size_class(static_cast<std::int64_t>(problem.items))) = found;
      found = across_counts(by_count, found, incumbent, margin);
    }
    store(build, problem, found);
    forget_if([&](const bucket& known) {
      const auto is_tuned = [&](const bucket_key& key) {
        return digest_of(key) == digest_of(problem.key);
      };
      return known.build == &build && known.problem.tag == problem.tag &&
             (is_tuned(known.problem.key) || is_tuned(known.problem.key_without_preference) ||
              !known.has_own_timings());
    });
    if (!found.is_settled || !make_room()) return;
    const std::shared_ptr<bucket> fresh = share(new bucket);
    fresh->build = &build;
    fresh->problem = problem;
    fresh->found = std::move(found);
    fresh->is_measured = true;
    keep(address, fresh);
  }

  /// Takes in results. They replace what is known of their problems.
  void adopt(const std::shared_ptr<const read_text>& given, bool is_fresh) {
    shelf_.adopt(given, is_fresh);
    shelf alone;
    alone.adopt(given, is_fresh);
    forget_if([&](const bucket& known) {
      return !known.has_own_timings() ||
             recaller{*known.build, known.problem, {}}.has_settled(alone);
    });
  }

  /// Call it for a new build, and after `adopt`.
  void read_marks(tuned_build& build) {
    if (build.read_marks(shelf_)) forget_banned(build);
  }

  void mark(const tuned_build& build, const char* verdict, std::size_t index) {
    shelf_.mark(key_for(build.fields, verdict), label(build.spec(index)));
  }

  /// A check's verdict.
  void note_check(tuned_build& build, std::size_t index, bool has_passed) {
    mark(build, has_passed ? passed_mark : failed_mark, index);
    if (has_passed && build.bans[index] != ban::failed_elsewhere) return;
    build.bans[index] = has_passed ? ban::none : ban::failed;
    forget_banned(build);
  }

  void note_starved(tuned_build& build, std::size_t index) {
    build.bans[index] = std::max(build.bans[index], ban::starved);
    forget_banned(build);
  }

  result_set results() const {
    result_set all = shelf_.all();
    for (const auto& [address, known] : buckets_) {
      if (known->search == nullptr || known->search->is_over()) continue;
      const finding found = known->so_far();
      if (found.ns_of(found.winner) > 0)
        all.offer(key_for(known->build->fields, known->problem.key, known->problem.tag),
                  result_of(*known->build, known->problem, found), true);
    }
    return all;
  }

  void freeze() {
    forget_if([](const bucket& known) { return !known.is_measured; });
    frozen_ = true;
  }

  /// From now on `note_launch` remembers, for `note_plan`.
  void remember_launches() { remembers_launches_ = true; }

  void note_launch(const bucket& launched, std::size_t index) {
    constexpr std::size_t most_remembered = 64 * most_buckets;
    const std::uint64_t key = common_key(launched);
    if (remembers_launches_ &&
        (last_launches_.size() < most_remembered || last_launches_.count(key) != 0))
      entry(last_launches_, key) = index;
  }

  /// The table uses results, and learns nothing.
  void hold(const candidate_table* table) { held_.insert(table); }

  /// Ends the learning of all the copies of one table. Each problem keeps the candidate that any of
  /// them last launched, or else the first that any of them chooses.
  void note_plan(std::uint64_t declaration) {
    planned_.insert(declaration);
    forget_if([&](const bucket& known) { return known.build->declaration == declaration; });
  }

  bool is_planned(std::uint64_t declaration) const { return planned_.count(declaration) != 0; }

  template <class Visit>
  void for_each_bucket(Visit visit) const {
    for (const auto& [address, known] : buckets_) visit(*known);
  }

  bool is_frozen() const { return frozen_; }
  std::size_t bucket_count() const { return buckets_.size(); }

 private:
  static std::uint64_t common_key(const bucket& known) {
    return stable_hash{}
        .add(static_cast<std::int64_t>(known.build->declaration))
        .add_text(known.build->fields.gpu)
        .add(static_cast<std::int64_t>(known.problem.common_digest))
        .value();
  }

  void repeat_if_planned(bucket& fresh, const std::vector<entrant>& usable) {
    if (!is_planned(fresh.build->declaration)) return;
    const std::size_t last =
        last_launches_.emplace(common_key(fresh), fresh.answer()).first->second;
    const auto is_last = [&](const entrant& each) { return each.index == last; };
    if (std::any_of(usable.begin(), usable.end(), is_last)) {
      fresh.follows_model = false;
      fresh.found.winner = last;
    } else if (last == whatever_best_fit_says) {
      fresh.follows_model = !has_bans(*fresh.build);
      fresh.found.winner = fresh.untuned;
    }
  }

  static bool has_bans(const tuned_build& build) {
    return std::any_of(build.bans.begin(), build.bans.end(),
                       [](ban each) { return each != ban::none; });
  }

  /// What was measured one size up or down.
  const finding* neighbour_of(const bucket& fresh) const {
    for (std::size_t side = 0; side < 2 * fresh.problem.key.sizes.size(); ++side) {
      bucket_key beside = fresh.problem.key;
      beside.sizes[side / 2] += side % 2 == 0 ? -1 : 1;
      const auto known =
          buckets_.find({fresh.build, digest_of(beside), hash_of_tag(fresh.problem.tag)});
      if (known != buckets_.end() && known->second->is_measured) return &known->second->found;
    }
    return nullptr;
  }

  void store(const tuned_build& build, const tuning_problem& problem, const finding& found) {
    if (found.ns_of(found.winner) > 0)
      shelf_.put(key_for(build.fields, problem.key, problem.tag), result_of(build, problem, found));
  }

  std::shared_ptr<bucket> keep(const bucket_address& address,
                               const std::shared_ptr<bucket>& fresh) {
    std::shared_ptr<bucket>& held = entry(buckets_, address);
    if (held != nullptr) held->is_forgotten = true;
    fresh->last_use = clock_;
    return held = fresh;
  }

  /// Buckets that have settled or fallen out of use leave. One that is still learning stays, or
  /// problems that come in turn would each start again for ever.
  bool make_room() {
    constexpr std::uint64_t long_unused = 16 * most_buckets;
    if (buckets_.size() >= most_buckets && clock_ >= next_clearing_) {
      next_clearing_ = clock_ + most_buckets / 4;
      forget_if([&](const bucket& known) {
        return (!known.is_learning() && known.last_use + most_buckets / 4 < clock_) ||
               known.last_use + long_unused < clock_;
      });
    }
    return buckets_.size() < most_buckets;
  }

  void forget_banned(const tuned_build& build) {
    forget_if([&](const bucket& known) {
      return known.build == &build &&
             (!known.is_measured || build.bans[known.choice()] != ban::none);
    });
  }

  /// An unsettled bucket leaves its best so far.
  template <class Condition>
  void forget_if(Condition condition) {
    for (auto at = buckets_.begin(); at != buckets_.end();) {
      bucket& known = *at->second;
      known.is_forgotten = condition(known);
      if (known.is_forgotten && known.search != nullptr && !known.search->is_over())
        store(*known.build, known.problem, known.so_far());
      at = known.is_forgotten ? buckets_.erase(at) : std::next(at);
    }
  }

  std::map<bucket_address, std::shared_ptr<bucket>> buckets_;
  shelf shelf_;
  std::map<bucket_address, std::map<int, finding>> findings_by_count_;
  std::pair<const tuned_build*, std::size_t> last_winner_{};
  std::uint64_t clock_ = 0;
  std::uint64_t next_clearing_ = 0;
  bool frozen_ = false;
  bool remembers_launches_ = false;
  std::map<std::uint64_t, std::size_t> last_launches_;  ///< by `common_key`
  std::set<const candidate_table*> held_;
  std::set<std::uint64_t> planned_;  ///< declarations
};

}  // namespace blockfit::detail
