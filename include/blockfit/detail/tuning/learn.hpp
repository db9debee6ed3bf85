#pragma once

#include <blockfit/detail/dispatch/decide.hpp>
#include <blockfit/detail/dispatch/launch.hpp>
#include <blockfit/detail/dispatch/recent_answers.hpp>
#include <blockfit/detail/tuning/digest.hpp>
#include <blockfit/detail/tuning/state.hpp>
#include <blockfit/detail/tuning/timed_launch.hpp>
#include <blockfit/detail/tuning/tuned_site.hpp>
#include <blockfit/detail/tuning/warmed_tuners.hpp>
#include <utility>

// A tuner's choice for one work, and its launch. Each launch runs exactly once, timed or not.
namespace blockfit::detail {

/// One choice by a tuner.
class tuned_decision {
 public:
  tuned_decision(const keyed_tuner& tuner, const work_data& work, purpose aim)
      : tuner_{tuner}, state_{*tuner.state}, work_{work}, aim_{aim} {}

  choice chosen;
  advice given;

  /// A trial is allowed only if `stream` is not capturing. Any candidates that the choice needs are
  /// added to `loaded`.
  cudaError_t make(const snapshot*& loaded, cudaStream_t stream, std::string& why) {
    stream_ = stream;
    const cudaError_t status = detail::decide_and_confirm(
        loaded, work_.shape, chosen, why, [&](const snapshot*& each, bool afresh) {
          given = {};
          if (!each->default_policy.pinned.empty())
            return decide_untuned(each, work_, afresh, chosen, why);
          return decide(each, afresh, why);
        });
    if (status == cudaSuccess && aim_ == purpose::explore)
      warmed_tuners::note_launch(tuner_.state, given.problem);
    return status;
  }

  /// Under BLOCKFIT_TUNE a plan may be launched at any time, so it always names its problem.
  timing_target target(const snapshot& loaded) const {
    const bool is_programs_plan = aim_ == purpose::look && state_.is_for_program;
    if (given.problem == nullptr || (!given.wants_timing && !is_programs_plan)) return {};
    return {given.problem, static_cast<double>(items_of({loaded.profile, work_}))};
  }

  cudaError_t launch(const snapshot& loaded, cudaStream_t stream, argument_list arguments,
                     std::string& why) const {
    const auto start = [&] {
      return detail::launch_choice(loaded, chosen, work_.attributes, stream, arguments, why);
    };
    const cudaError_t status = given.wants_timing
                                   ? detail::launch_and_time(state_, loaded, chosen, target(loaded),
                                                             work_.attributes, stream, start)
                                   : start();
    if (status != cudaSuccess) return status;
    if (state_.is_for_program && given.problem != nullptr)
      state_.note_launch(*given.problem, given.answer);
    if (current_capture != nullptr)
      tuned_site::join(*current_capture, {tuner_, loaded, work_, chosen, given, stream});
    return status;
  }

 private:
  /// This thread's last choice for a work without callables. All tuners share the cache.
  BLOCKFIT_PER_LIBRARY static auto& recent_slot(const snapshot& loaded, const work_shape& shape) {
    static thread_local recent_answers<const snapshot*, known_choice> recent;
    return recent.slot_for(&loaded, shape);
  }

  /// A settled problem needs no lock, and a repeated work of one needs no planning.
  cudaError_t decide(const snapshot*& loaded, bool afresh, std::string& why) {
    const work_shape& shape = work_.shape;
    const bool is_pure = work_.rules.empty() && !afresh;
    const known_choice* known = is_pure ? loaded->by_tuner.find(shape) : nullptr;
    if (known != nullptr && repeats(*loaded, *known)) return cudaSuccess;
    if (is_pure && known == nullptr) {
      const auto& last = recent_slot(*loaded, shape);
      known = last.answers(loaded, shape) ? &last.answer : nullptr;
      if (known != nullptr && repeats(*loaded, *known)) return cudaSuccess;
    }
    return decide_anew(loaded, afresh, known != nullptr ? known->digest : 0, why);
  }

  /// Tries to answer without taking the lock.
  bool is_answered(problem_state* problem) {
    if (problem == nullptr) return false;
    const std::uint64_t next_visit = problem->next_visit.load(std::memory_order_acquire);
    if (aim_ == purpose::look) {
      if (next_visit != problem_state::never) return false;
    } else {
      // Threads may lose a few of each other's counts, which is cheaper than contending for them.
      const std::uint64_t count =
          problem->launches.load(std::memory_order_relaxed) + (is_counted_ ? 0 : 1);
      problem->launches.store(count, std::memory_order_relaxed);
      is_counted_ = true;
      if (count >= next_visit) return false;
    }
    given.answer = problem->answer.load(std::memory_order_relaxed);
    given.refined = problem->refined.load(std::memory_order_acquire);
    given.problem = problem;
    return true;
  }

  bool repeats(const snapshot& loaded, const known_choice& known) {
    const bool knows_problem = known.problem != nullptr && state_.is_for_program;
    if (!is_answered(knows_problem ? known.problem
                                   : state_.find(loaded, known.digest, tuner_.tag_hash)) ||
        known.answer != given.answer || known.refinement != given.refinement_id())
      return false;
    chosen = known.chosen;
    return true;
  }

  /// `digest` is 0 unless it is known. The decision restarts whenever more candidates are loaded.
  BLOCKFIT_OUT_OF_LINE cudaError_t decide_anew(const snapshot*& loaded, bool afresh,
                                               std::uint64_t digest, std::string& why) {
    const work_shape& shape = work_.shape;
    if (is_empty(shape)) return decide_untuned(loaded, work_, afresh, chosen, why);
    for (const snapshot* asked_on = nullptr; asked_on != loaded; digest = 0) {
      const bool plain = is_plain(loaded->profile, work_);
      if (const cudaError_t status = identify_problem(loaded, plain, digest, why)) return status;
      asked_on = loaded;
      if (!is_answered(state_.find(*loaded, digest, tuner_.tag_hash))) {
        if (const cudaError_t status = consult(loaded, digest, plain, why)) return status;
        if (asked_on != loaded) continue;
      }
      if (const cudaError_t status = follow(loaded, afresh, why)) return status;
      if (asked_on == loaded && work_.rules.empty() && !given.is_trial) remember(*loaded, digest);
    }
    return cudaSuccess;
  }

  cudaError_t identify_problem(const snapshot*& loaded, bool plain, std::uint64_t& digest,
                               std::string& why) const {
    if (plain) digest = digest_of(work_.shape, size_of_shape(work_.shape));
    if (plain || digest != 0) return cudaSuccess;
    const cudaError_t status = load_whole(loaded, why);
    return status != cudaSuccess ? status : find_digest(*loaded, work_, digest, why);
  }

  /// If the tuner needs every candidate's resources, this only loads them, and the caller retries.
  cudaError_t consult(const snapshot*& loaded, std::uint64_t digest, bool plain, std::string& why) {
    using outcome = tuner_state::outcome;
    const bool is_captured = aim_ == purpose::explore && stream_ != nullptr &&
                             !loaded->kernel->cuda->runs_at_once(stream_);
    const inquiry asked{tuner_,
                        *loaded,
                        digest,
                        plain ? &work_.shape : nullptr,
                        is_captured ? purpose::launch : aim_,
                        is_counted_};
    outcome found = state_.consult(asked, nullptr, given);
    if (found == outcome::needs_posing) {
      if (!loaded->is_whole) return load_whole(loaded, why);
      posed_problem posed;
      if (const cudaError_t status = pose_work(*loaded, work_, posed, why)) return status;
      found = state_.consult(asked, &posed, given);
    }
    return found == outcome::done ? cudaSuccess : refuse_all_banned(why);
  }

  /// Plans the work with the tuner's answer. If that answer was given without resources and does
  /// not fit, all candidates are loaded.
  cudaError_t follow(const snapshot*& loaded, bool afresh, std::string& why) {
    if (given.refined != nullptr && !loaded->is_whole) return load_whole(loaded, why);
    const std::size_t index = given.index_for(loaded->profile, work_.shape);
    if (index == untuned_choice) return decide_untuned(loaded, work_, afresh, chosen, why);
    const snapshot* asked_on = loaded;
    if (const cudaError_t status = load_candidates(loaded, {index, index + 1}, why)) return status;
    if (loaded != asked_on) return cudaSuccess;
    answered_work answered{*loaded, work_};
    if (const cudaError_t status = answered.ask({index, index + 1}, why)) return status;
    const candidate_profile& candidate = loaded->profile.candidates[index];
    if (fit_only(answered.input(), candidate, chosen)) {
      if (loaded->logs)
        log_decision(*loaded, work_.shape, chosen,
                     given.is_learning ? "the tuner, learning" : "the tuner");
      return cudaSuccess;
    }
    if (!loaded->is_whole) return load_whole(loaded, why);
    if (work_.shape.has(is_batch_invariant)) return refuse_count(answered.input(), candidate, why);
    // Only an impure callable gets here: this candidate fitted before.
    given.wants_timing = given.is_trial = false;
    return decide_untuned(loaded, work_, afresh, chosen, why);
  }

  void remember(const snapshot& loaded, std::uint64_t digest) const {
    const known_choice known{chosen, digest, given.answer, given.refinement_id(),
                             state_.is_for_program ? given.problem : nullptr};
    const known_choice* first = loaded.by_tuner.find(work_.shape);
    if (work_.shape.cooperative != 0 || (first != nullptr && first->answer == known.answer &&
                                         first->refinement == known.refinement))
      return;
    // The shared cache is small, so a leader that may still change is not stored there.
    if (!loaded.profile.asks_driver && (given.answer == untuned_choice || !given.is_learning))
      loaded.by_tuner.add(work_.shape, known);
    recent_slot(loaded, work_.shape) = {&loaded, work_.shape, known};
  }

  const keyed_tuner& tuner_;
  tuner_state& state_;
  const work_data& work_;
  purpose aim_;
  cudaStream_t stream_ = nullptr;
  bool is_counted_ = false;
};

/// Bans a candidate whose launch lacked memory or registers. The untuned choice is never banned,
/// since it would have failed without a tuner too, nor is one that a plan or batch-invariant work
/// uses.
BLOCKFIT_COLD inline bool ban_starved(const keyed_tuner& tuner, const snapshot*& loaded,
                                      const work_data& work, std::size_t index) {
  choice untuned;
  std::string why;
  if (work.shape.has(is_batch_invariant) || load_whole(loaded, why) != cudaSuccess ||
      decide(*loaded, work, loaded->default_policy, untuned, why) != cudaSuccess ||
      untuned.index == index)
    return false;
  return tuner.state->with_knowledge([&](knowledge& known) {
    tuned_table& table = known.table_for(*loaded);
    if (!known.is_planned(table)) known.note_starved(table, index);
    return !known.is_planned(table);
  });
}

}  // namespace blockfit::detail
