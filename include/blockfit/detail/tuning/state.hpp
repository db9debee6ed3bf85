#pragma once

#include <blockfit/detail/backend/contexts.hpp>
#include <blockfit/detail/dispatch/snapshot.hpp>
#include <blockfit/detail/tuning/knowledge.hpp>
#include <blockfit/detail/tuning/settled_answers.hpp>
#include <blockfit/detail/tuning/stopwatch.hpp>
#include <blockfit/learning_options.hpp>
#include <list>
#include <map>
#include <mutex>
#include <optional>

namespace blockfit::detail {

/// A launch whose timing has not been read yet.
struct pending_timing {
  stopwatch watch;
  int device;
  cudaStream_t stream;
  std::shared_ptr<bucket> teaches;
  std::optional<live_search::ticket> trial;  ///< none for the check of a settled choice
  double items;
};

/// What the copies of one tuner share, and the members of its family. No callable of the user's
/// runs under its lock.
class tuner_state {
 public:
  explicit tuner_state(const learning_options& given) : options{given} {}

  const learning_options options;

  /// Rises whenever learning settles a problem.
  std::uint64_t settled_count() const { return settled_count_.load(std::memory_order_relaxed); }

  /// How many launches have found their problem unsettled.
  std::uint64_t learning_launches() const {
    return learning_launches_.load(std::memory_order_relaxed);
  }

  const settled_answers& settled() const { return settled_; }

  template <class Use>
  auto with_knowledge(Use use) {
    const std::lock_guard lock{mutex_};
    return use(known_);
  }

  /// For uses that can change a settled answer.
  template <class Use>
  void revise(Use use) {
    const std::lock_guard lock{mutex_};
    use(known_);

    settled_.clear();
  }

  void adopt(const std::shared_ptr<const read_text>& given, bool is_fresh) {
    revise([&](knowledge& known) {
      known.adopt(given, is_fresh);
      for (auto& build : builds_) known.read_marks(build.second);
    });
  }

  /// A failure holds on every GPU.
  void note_check(tuned_build& checked, std::size_t index, bool has_passed) {
    revise([&](knowledge& known) {
      known.note_check(checked, index, has_passed);
      for (auto& build : builds_) {
        if (!has_passed && &build.second != &checked) known.read_marks(build.second);
      }
    });
  }

  /// It lives as long as the tuner, and is used under the lock.
  tuned_build& build_for(const snapshot& loaded) {
    const std::lock_guard lock{mutex_};
    return build_of(loaded);
  }

  /// Calls `use(bucket)` under the lock, with every timing that has come in; false if there is no
  /// such bucket. If it returns a candidate, that is about to run, and a settled bucket's answer is
  /// published.
  template <class Use>
  bool with_bucket(const snapshot& loaded, std::uint64_t digest, std::uint64_t tag_hash, Use use) {
    const std::lock_guard lock{mutex_};
    const tuned_build& build = build_of(loaded);
    read_timings(loaded.context);
    return visit(known_.find({&build, digest, tag_hash}), loaded, digest, tag_hash, use);
  }

  /// The same, but it adds the bucket; false if every candidate is banned.
  template <class Use>
  bool with_new_bucket(const snapshot& loaded, const tuning_problem& problem,
                       const std::vector<entrant>& ranked, Use use) {
    const std::uint64_t digest = digest_of(problem.key);
    const std::uint64_t tag_hash = hash_of_tag(problem.tag);
    const std::lock_guard lock{mutex_};
    tuned_build& build = build_of(loaded);
    read_timings(loaded.context);
    return visit(known_.find_or_add({&build, digest, tag_hash}, build, problem, ranked), loaded,
                 digest, tag_hash, use);
  }

  /// Whether a launch is to be timed. If so, `await` or `cancel` must follow.
  bool begin_timing(bucket& taught, std::size_t index, std::optional<live_search::ticket>& trial) {
    constexpr std::size_t most_pending = 1024;
    const std::lock_guard lock{mutex_};
    if (known_.is_frozen() || taught.is_forgotten) return false;
    if (!taught.is_learning())
      return options.recheck_every != 0 && index == taught.choice() &&
             pending_.size() < most_pending;
    ++learning_launches_;
    if (pending_.size() >= most_pending) return false;
    trial = taught.search->start(index);
    settle_if_over(taught);
    return trial.has_value();
  }

  void await(pending_timing timing_to_read) {
    const std::lock_guard lock{mutex_};
    pending_.push_back(std::move(timing_to_read));
  }

  void cancel(bucket& taught, const std::optional<live_search::ticket>& trial, bool timing_failed) {
    const std::lock_guard lock{mutex_};
    give_up(taught, trial, timing_failed);
  }

  /// Reads the timings of the current context that are ready. It makes no CUDA call unless some
  /// wait.
  void collect() {
    std::uint64_t context = 0;
    const std::lock_guard lock{mutex_};
    if (!pending_.empty() && cuda_contexts::current_id(context) == cudaSuccess)
      read_timings(context, SIZE_MAX);
  }

  /// While any caller hurries, trials cost nothing.
  void hurry(int change) {
    const std::lock_guard lock{mutex_};
    hurrying_ += change;
    for (auto& build : builds_) build.second.budget.is_waived = hurrying_ > 0;
  }

  result_set results() {
    collect();
    const std::lock_guard lock{mutex_};
    for (const auto& [loaded, build] : snapshots_) {
      for (std::size_t index = 0; index < loaded->functions.size(); ++index) {
        if (loaded->functions[index].was_pinned) known_.mark(*build, needed_mark, index);
      }
    }
    result_set all = known_.results();
    for (const auto& [unused, build] : builds_) {
      if (build.profile->baked.size() != 0) all.drop_build(build.fields.kernel, build.fields.code);
    }
    return all;
  }

  std::set<std::size_t> failed_candidates(const candidate_table& table) {
    const std::lock_guard lock{mutex_};
    std::set<std::size_t> failed;
    for (const auto& [loaded, build] : snapshots_) {
      for (std::size_t index = 0; loaded->profile.table == &table && index < build->bans.size();
           ++index) {
        if (build->bans[index] >= ban::failed_elsewhere) failed.insert(index);
      }
    }
    return failed;
  }

  static cudaError_t refuse_all_banned(std::string& why) {
    return detail::fail(why, cudaErrorInvalidConfiguration,
                        "every candidate that fits has failed tune()'s check of its output, or "
                        "could not launch. Mend the kernel or "
                        "the check, and delete any failed= lines from the tuning file.");
  }

 private:
  void settle_if_over(bucket& taught) {
    if (!taught.search->is_over()) return;
    known_.settle(taught);
    settled_count_.fetch_add(1, std::memory_order_relaxed);
  }

  template <class Use>
  bool visit(const std::shared_ptr<bucket>& found, const snapshot& loaded, std::uint64_t digest,
             std::uint64_t tag_hash, Use use) {
    if (found == nullptr) return false;
    const std::optional<std::size_t> index = use(found);
    if (!index) return true;
    known_.note_launch(*found, *index);

    if (!found->is_learning() && !found->wants_to_learn)
      settled_.add(settled_answers::hash_of(&loaded, digest, tag_hash), found->answer());
    return true;
  }

  /// It never waits. A stream's timings end in order, so each is asked only until one is not ready.
  void read_timings(std::uint64_t context, std::size_t most_busy_streams = 4) {
    std::vector<cudaStream_t> busy;
    for (auto at = pending_.begin(); at != pending_.end() && busy.size() < most_busy_streams;) {
      const auto each = at++;
      if (each->watch.context() != context ||
          std::find(busy.begin(), busy.end(), each->stream) != busy.end())
        continue;
      double ns = 0;
      const cudaError_t status = each->watch.read(ns);
      if (status == cudaErrorNotReady) {
        busy.push_back(each->stream);
        continue;
      }
      status == cudaSuccess&& ns > 0 ? take(*each, ns) : give_up(*each->teaches, each->trial, true);
      pending_.erase(each);
    }
  }

  void take(const pending_timing& timed, double ns) {
    bucket& taught = *timed.teaches;
    if (taught.is_forgotten) return;
    if (timed.trial) {
      if (taught.search->is_over()) return;
      taught.search->finish(*timed.trial, ns, timed.items);
      settle_if_over(taught);
      return;
    }
    if (!taught.watch) taught.watch.emplace(taught.settled_ns(), taught.problem.items);
    if (known_.is_frozen() || !taught.watch->has_shifted(ns, timed.items)) return;
    taught.has_shifted = true;
    settled_.clear();
  }

  void give_up(bucket& taught, const std::optional<live_search::ticket>& trial,
               bool timing_failed) {
    if (!trial || taught.search->is_over()) return;
    taught.search->cancel(*trial);
    taught.failed_timings += timing_failed ? 1 : 0;
    settle_if_over(taught);
  }

  /// GPUs of one model share a build, and so what is learnt.
  tuned_build& build_of(const snapshot& loaded) {
    tuned_build*& cached = entry(snapshots_, &loaded);
    if (cached != nullptr) return *cached;
    // A device's new context means that the old one is most likely gone, and its timings with it.
    for (auto at = pending_.begin(); at != pending_.end();) {
      const bool is_lost = at->device == loaded.device && at->watch.context() != loaded.context;
      if (is_lost) give_up(*at->teaches, at->trial, false);
      at = is_lost ? pending_.erase(at) : std::next(at);
    }
    const auto signature = [&](const candidate_spec& spec) {
      return signature_of(*loaded.kernel, spec);
    };
    const table_identity identity =
        identify(loaded.profile, name_of(loaded.kernel), cuda_timing::is_under_tool(), signature);
    const auto [place, is_new] = builds_.emplace(
        std::tuple{loaded.profile.table, identity.fields.gpu, identity.fields.code},
        tuned_build{loaded.profile, identity, signature(loaded.profile.table->first()),
                    options.exploring_share});
    cached = &place->second;
    cached->budget.is_waived = hurrying_ > 0;
    if (is_new) known_.read_marks(*cached);
    return *cached;
  }

  settled_answers settled_;
  std::atomic<std::uint64_t> settled_count_{0};
  std::mutex mutex_;
  std::map<std::tuple<const candidate_table*, std::string, std::string>, tuned_build> builds_;
  std::map<const snapshot*, tuned_build*> snapshots_;
  knowledge known_;
  std::list<pending_timing> pending_;
  std::atomic<std::uint64_t> learning_launches_{0};
  int hurrying_ = 0;
};

}  // namespace blockfit::detail
