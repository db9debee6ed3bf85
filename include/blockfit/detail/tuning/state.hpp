#pragma once

#include <blockfit/detail/backend/contexts.hpp>
#include <blockfit/detail/timers/stream_timer.hpp>
#include <blockfit/detail/tuning/learner.hpp>
#include <blockfit/detail/tuning/problem_index.hpp>
#include <blockfit/detail/tuning/tuner_data.hpp>
#include <chrono>
#include <mutex>
#include <thread>

namespace blockfit::detail {

/// Why a tuner is asked.
enum class purpose {
  look,     ///< for its best so far
  launch,   ///< for a launch that cannot be timed
  explore,  ///< for a launch that can be timed
};

/// One work, as far as it is known without any candidate's resources.
struct inquiry {
  const keyed_tuner& tuner;
  const snapshot& loaded;
  std::uint64_t digest;
  const work_shape* plain;  ///< the work's shape if `is_plain`, or else null
  purpose aim;
  bool& is_counted;  ///< the launch has already been counted for its problem
};

struct advice {
  std::uint32_t answer = untuned_choice;
  problem_state* problem = nullptr;  ///< null once the tuner has `most_problems`
  const refinement* refined = nullptr;
  bool wants_timing = false;
  bool is_learning = false;
  bool is_trial = false;

  std::uint32_t refinement_id() const { return refined != nullptr ? refined->id : 0; }

  /// The candidate for this exact size, or `untuned_choice`. With `refined`, `profile` must have
  /// every candidate's resources.
  std::size_t index_for(const table_profile& profile, const work_shape& shape) const {
    return refined != nullptr ? refined->estimate.choice_at(profile, size_of_shape(shape)) : answer;
  }
};

/// The state that all copies of a tuner, and the members of its family, share. One lock guards it,
/// and no user callable runs under that lock.
class tuner_state {
 public:
  static constexpr std::size_t most_problems = 65'536;

  /// A tuner `for_program` records the order of launches, and rechecks settled problems.
  tuner_state(const learning_options& options, bool for_program)
      : is_for_program{for_program}, learner_{known_, options, for_program} {}

  const bool is_for_program;

  /// If set, this is called under the lock whenever there are new records.
  void (*on_record)() = nullptr;

  /// How many launches have found their problem unsettled.
  std::uint64_t learning_launches() const { return learning_launches_.load(); }

  /// Takes no lock.
  problem_state* find(const snapshot& loaded, std::uint64_t digest, std::uint64_t tag_hash) const {
    return index_.find(problem_index::hash_of(&loaded, digest, tag_hash));
  }

  /// Remembers the latest launch for `knowledge::note_plan`. Takes no lock.
  void note_launch(problem_state& problem, std::uint32_t answer) {
    const bool has_copies = problem.table->has_copies.load(std::memory_order_relaxed);
    const std::uint64_t last = (has_copies ? ++launch_order_ : 1) << 16 | answer;
    if (problem.last_launch.load(std::memory_order_relaxed) != last)
      problem.last_launch.store(last, std::memory_order_relaxed);
  }

  /// Calls `use(knowledge)` under the lock.
  template <class Use>
  auto with_knowledge(Use use) {
    const scoped_access locked{*this};
    return use(known_);
  }

  enum class outcome { done, needs_posing, all_banned };

  /// Call this first with a null `posed`. If it returns `needs_posing`, call it again with the
  /// posed problem, which needs every candidate's resources.
  outcome consult(const inquiry& asked, const posed_problem* posed, advice& given) {
    const scoped_access locked{*this};
    std::optional<problem_state> passing;
    problem_state& problem = problem_for(asked, passing);
    read_timings(asked.loaded.context);
    const bool searches = asked.aim == purpose::explore;
    const bool counts = asked.aim != purpose::look;
    if (const outcome found = resolve(problem, asked, posed, !passing); found != outcome::done)
      return found;
    if (counts && !std::exchange(asked.is_counted, true)) ++problem.launches;
    learner_.catch_up(problem);
    if (searches && learner_.wants_search(problem)) {
      if (posed == nullptr) return outcome::needs_posing;
      const double began_ns = cuda_timing::now_ns();
      if (!learner_.open(problem, *posed, true, true)) return outcome::all_banned;
      learner::charge_host(problem, cuda_timing::now_ns() - began_ns);
    }

    if (counts && problem.is_learning()) ++learning_launches_;
    given.answer = searches ? learner_.ask(problem, given.wants_timing) : problem.answer.load();
    given.refined = problem.refined;
    given.problem = passing ? nullptr : &problem;
    given.is_learning =
        problem.is_learning() && (learner_.funds.share > 0 || learner_.funds.is_waived);
    given.is_trial = given.answer != problem.answer;
    return outcome::done;
  }

  /// Whether a launch is to be timed. If so, `await` or `cancel` must follow.
  bool begin_timing(ticket& timed) {
    const scoped_access locked{*this};
    return !timer_.is_full() && learner_.start(timed);
  }

  void await(stream_timer<ticket>::timing stopped, double host_ns) {
    const scoped_access locked{*this};
    learner::charge_host(*stopped.subject.problem, host_ns);
    timer_.add(std::move(stopped));
  }

  /// Call this before the tuner's first use.
  void follow(trial_orders* orders) { learner_.orders = orders; }

  /// `loaded` must have every candidate's resources.
  void note_nothing_fits(const snapshot& loaded) {
    const scoped_access locked{*this};
    if (learner_.orders != nullptr) learner_.orders->note_nothing_fits(known_.table_for(loaded));
  }

  /// Under blockfit-tune, waits for a timed launch to end. A crash then identifies its candidate,
  /// and no launch is wasted while a timing is unread. The kernel may be waiting for the host, so
  /// the wait is bounded, and a problem that exceeds the bound is not waited for again.
  void wait_on_trial(problem_state& problem, std::uint64_t context) {
    constexpr double most_ns = 2e9;
    if (learner_.orders == nullptr) return;
    for (const double began_ns = cuda_timing::now_ns();;
         std::this_thread::sleep_for(std::chrono::microseconds{20})) {
      const scoped_access locked{*this};
      read_timings(context, SIZE_MAX);
      if (!problem.awaits_timing || problem.outlasts_waits) return;
      problem.outlasts_waits = cuda_timing::now_ns() - began_ns > most_ns;
    }
  }

  void cancel(const ticket& timed, bool has_failed) {
    const scoped_access locked{*this};
    learner_.cancel(timed, has_failed);
  }

  /// Reads the timings that are ready in a context that is alive.
  void collect(std::uint64_t context) {
    const scoped_access locked{*this};
    read_timings(context, SIZE_MAX);
  }

  /// The same for the calling thread's context. This makes no CUDA call unless a timing is pending,
  /// and creates no context.
  void collect() {
    std::uint64_t context = 0;
    const scoped_access locked{*this};
    if (!timer_.is_empty() && cuda_contexts::existing_id(context)) read_timings(context, SIZE_MAX);
  }

  /// Adds `change` to the number of hurrying callers. While there are any, trials are not limited
  /// by the budget.
  void hurry(int change) {
    const scoped_access locked{*this};
    learner_.funds.is_waived = (hurrying_ += change) > 0;
    for (problem_state& each : known_.problems) {
      if (each.now == phase::waiting) each.visit_after(0);
    }
  }

 private:
  /// Holds the lock, and calls `on_record` at the end if records were added meanwhile.
  struct scoped_access {
    explicit scoped_access(tuner_state& owner)
        : state{owner}, lock{owner.mutex_}, records{owner.known_.record_count} {}
    scoped_access(const scoped_access&) = delete;
    scoped_access& operator=(const scoped_access&) = delete;
    ~scoped_access() {
      if (state.known_.record_count != records && state.on_record != nullptr) state.on_record();
    }

    tuner_state& state;
    std::lock_guard<std::mutex> lock;
    std::uint64_t records;
  };

  outcome resolve(problem_state& problem, const inquiry& asked, const posed_problem* posed,
                  bool may_learn) {
    const bool is_whole = asked.loaded.is_whole;
    if (problem.now != phase::unresolved && (problem.is_posed || !is_whole)) return outcome::done;
    if (!is_whole && !problem.is_posed && asked.plain != nullptr &&
        learner_.answers.resolve_at_once(
            problem, work_class::of(asked.plain->kind, size_of_shape(*asked.plain))))
      return outcome::done;
    if (posed == nullptr) return outcome::needs_posing;
    problem.common_digest = posed->common_digest;
    return learner_.open(problem, *posed, may_learn, false) ? outcome::done : outcome::all_banned;
  }

  /// Beyond `most_problems`, a new problem is stored in `passing` and does not learn.
  BLOCKFIT_OUT_OF_LINE problem_state& problem_for(const inquiry& asked,
                                                  std::optional<problem_state>& passing) {
    const snapshot& loaded = asked.loaded;
    const std::uint64_t tag_hash = asked.tuner.tag_hash;
    if (problem_state* known = find(loaded, asked.digest, tag_hash)) return *known;
    if (!known_.has_met(loaded)) {
      timer_.drop_other_contexts(loaded.device, loaded.context,
                                 [&](const ticket& lost) { learner_.cancel(lost, false); });
    }
    tuned_table& table = known_.table_for(loaded);
    const std::uint64_t hash = problem_index::hash_of(&table, asked.digest, tag_hash);
    problem_state* problem = index_.find(hash);
    if (problem == nullptr && known_.problems.size() >= most_problems) {
      passing.emplace(table, asked.tuner.tag, learner_.funds).common_digest = asked.digest;
      return *passing;
    }
    if (problem == nullptr) {
      problem = &known_.problems.emplace_back(table, asked.tuner.tag, learner_.funds);
      problem->common_digest = asked.digest;
      index_.add(hash, problem);
    }
    // An answer that was found without resources must be looked at again with them.
    if (loaded.is_whole && !problem->is_posed) problem->enter(phase::unresolved);
    index_.add(problem_index::hash_of(&loaded, asked.digest, tag_hash), problem);
    return *problem;
  }

  void read_timings(std::uint64_t context, std::size_t most_busy_streams = 4) {
    timer_.read(context, most_busy_streams,
                [&](const ticket& timed, double ns) { learner_.take(timed, ns); });
  }

  problem_index index_;
  std::atomic<std::uint64_t> launch_order_{1};
  std::atomic<std::uint64_t> learning_launches_{0};
  std::mutex mutex_;
  knowledge known_;
  learner learner_;
  stream_timer<ticket> timer_;
  int hurrying_ = 0;
};

}  // namespace blockfit::detail
