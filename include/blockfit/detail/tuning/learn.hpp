#pragma once

#include <blockfit/detail/dispatch/decide.hpp>
#include <blockfit/detail/dispatch/launch.hpp>
#include <blockfit/detail/dispatch/recent_answers.hpp>
#include <blockfit/detail/tuning/state.hpp>
#include <blockfit/detail/tuning/tuner_data.hpp>
#include <utility>

// Learning from the user's own launches. Each runs once; timing it is only ever extra.
namespace blockfit::detail {

inline bool can_time(cudaStream_t stream) {
  bool capturing = false;
  return cuda_timing::is_capturing(stream, capturing) == cudaSuccess && !capturing;
}

BLOCKFIT_OUT_OF_LINE inline cudaError_t work_out_digest(const snapshot& loaded,
                                                        const work_data& work,
                                                        std::uint64_t& digest, std::string& why) {
  answered_work answered{loaded, work};
  fit_summary summary;
  if (const cudaError_t status = answered.ask_all(why)) return status;
  if (const cudaError_t status = summarise_fits(for_any_count(answered.input()), summary, why))
    return status;
  digest = digest_of(key_of(work.shape, summary, work.shape.preference));
  return cudaSuccess;
}

/// The digest of the work's bucket. It is pure, so each thread keeps its recent answers.
BLOCKFIT_PER_LIBRARY BLOCKFIT_OUT_OF_LINE inline cudaError_t find_digest(const snapshot& loaded,
                                                                         const work_data& work,
                                                                         std::uint64_t& digest,
                                                                         std::string& why) {
  const std::uint64_t verdicts = work.rules.empty() ? 0 : verdicts_of(loaded.profile, work);
  if (!work.rules.empty() && verdicts == 0) return work_out_digest(loaded, work, digest, why);
  static thread_local recent_answers<std::pair<const snapshot*, std::uint64_t>, std::uint64_t>
      recent;
  const work_shape shape = representative(loaded.profile, work.shape);
  auto& slot = recent.slot_for(&loaded, shape);
  if (slot.answers({&loaded, verdicts}, shape)) {
    digest = slot.answer;
    return cudaSuccess;
  }
  const cudaError_t status = work_out_digest(loaded, work, digest, why);
  if (status == cudaSuccess) slot = {{&loaded, verdicts}, shape, digest};
  return status;
}

/// What a thread last did with a work that has no callables. Neither part depends on the tuner.
struct tuned_choice {
  std::uint64_t digest;
  choice chosen;
};

BLOCKFIT_PER_LIBRARY inline auto& recent_tuned_choice(const snapshot& loaded,
                                                      const work_shape& shape) {
  static thread_local recent_answers<const snapshot*, tuned_choice> recent;
  return recent.slot_for(&loaded, shape);
}

/// At random, so that no pattern in the launches escapes it.
BLOCKFIT_PER_LIBRARY inline bool is_one_in(std::uint32_t count) {
  static thread_local std::uint64_t state = 1;
  state = state * 6364136223846793005 + 1442695040888963407;
  return (state >> 32) * count >> 32 == 0;
}

/// The candidate to run. It sets `target` while learning or if `rechecks`, and takes the best so
/// far unless `may_explore`.
BLOCKFIT_OUT_OF_LINE inline cudaError_t consult(const keyed_tuner& tuner, const snapshot& loaded,
                                                const work_data& work, std::uint64_t digest,
                                                bool may_explore, bool rechecks, std::size_t& index,
                                                timing_target& target, std::string& why) {
  const auto use = [&](const std::shared_ptr<bucket>& found) {
    index = found->is_learning() && may_explore ? found->search->pick() : found->answer();
    if (found->is_learning() ||
        (rechecks && may_explore && !found->follows_model && !found->problem.is_invariant))
      target.teaches = found;
    return std::optional{index};
  };
  if (!tuner.state->with_bucket(loaded, digest, tuner.tag_hash, use)) {
    answered_work answered{loaded, work};
    tuning_problem problem;
    std::vector<entrant> ranked;
    if (const cudaError_t status = answered.ask_all(why)) return status;
    if (const cudaError_t status = pose(answered.input(), tuner.tag, problem, ranked, why))
      return status;
    if (!tuner.state->with_new_bucket(loaded, problem, ranked, use))
      return tuner_state::refuse_all_banned(why);
  }
  if (target.teaches != nullptr)
    target.items = static_cast<double>(size_of({loaded.profile, work}).items);
  return cudaSuccess;
}

/// Plans the work with the tuner's answer.
BLOCKFIT_OUT_OF_LINE inline cudaError_t follow_answer(const snapshot& loaded, const work_data& work,
                                                      std::size_t index, bool afresh,
                                                      bool is_settled, choice& chosen,
                                                      timing_target& target, std::string& why) {
  if (index == whatever_best_fit_says) return decide_by_default(loaded, work, afresh, chosen, why);
  const candidate_profile& candidate = loaded.profile.candidates[index];
  answered_work answered{loaded, work};
  if (const cudaError_t status = answered.ask({index, index + 1}, why)) return status;
  if (!fit_only(answered.input(), candidate, chosen)) {
    if (work.shape.has(is_batch_invariant)) return refuse_count(answered.input(), candidate, why);
    // Only an impure callable gets here: this candidate fitted before.
    target.teaches = nullptr;
    return decide_by_default(loaded, work, afresh, chosen, why);
  }
  if (loaded.logs)
    log_decision(loaded, work.shape, chosen,
                 !is_settled && target.teaches != nullptr ? "the tuner, learning" : "the tuner");
  return cudaSuccess;
}

/// A settled problem takes no lock, and a repeat of one no planning.
template <class MayExplore>
cudaError_t decide_by_tuner(const keyed_tuner& tuner, const snapshot& loaded, const work_data& work,
                            bool afresh, MayExplore may_explore, choice& chosen,
                            timing_target& target, std::string& why) {
  if (!loaded.default_policy.pinned.empty() || is_empty(work.shape))
    return decide_by_default(loaded, work, afresh, chosen, why);
  auto& last = recent_tuned_choice(loaded, work.shape);
  const bool is_repeat = work.rules.empty() && !afresh && last.answers(&loaded, work.shape);
  std::uint64_t digest = last.answer.digest;
  if (!is_repeat) {
    if (const cudaError_t status = find_digest(loaded, work, digest, why)) return status;
  }
  const tuner_state& state = *tuner.state;
  const std::optional<std::size_t> settled =
      state.settled().find(settled_answers::hash_of(&loaded, digest, tuner.tag_hash));
  const bool rechecks =
      settled && state.options.recheck_every != 0 && is_one_in(state.options.recheck_every);
  std::size_t index = settled.value_or(0);
  if (!settled || rechecks) {
    if (const cudaError_t status =
            consult(tuner, loaded, work, digest, may_explore(), rechecks, index, target, why))
      return status;
  }
  if (is_repeat && index == last.answer.chosen.index) {
    chosen = last.answer.chosen;
    return cudaSuccess;
  }
  const cudaError_t status =
      follow_answer(loaded, work, index, afresh, settled.has_value(), chosen, target, why);
  if (status == cudaSuccess && work.rules.empty()) last = {&loaded, work.shape, {digest, chosen}};
  return status;
}

template <class MayExplore>
cudaError_t decide_tuned(const keyed_tuner& tuner, const snapshot*& loaded, const work_data& work,
                         MayExplore may_explore, choice& chosen, timing_target& target,
                         std::string& why) {
  return detail::decide_and_confirm(
      loaded, work.shape, chosen, why, [&](const snapshot& each, bool afresh) {
        target.teaches = nullptr;
        return decide_by_tuner(tuner, each, work, afresh, may_explore, chosen, target, why);
      });
}

/// After a launch has lacked memory or registers: rules its candidate out, unless it is the untuned
/// choice, which would have failed too, or one that batch-invariant work depends on.
BLOCKFIT_COLD inline bool ban_starved(const keyed_tuner& tuner, const snapshot& loaded,
                                      const work_data& work, std::size_t index) {
  choice untuned;
  std::string why;
  if (work.shape.has(is_batch_invariant) ||
      decide(loaded, work, loaded.default_policy, untuned, why) != cudaSuccess ||
      untuned.index == index)
    return false;
  tuned_build& build = tuner.state->build_for(loaded);
  tuner.state->revise([&](knowledge& known) { known.note_starved(build, index); });
  return true;
}

template <class Launch>
BLOCKFIT_OUT_OF_LINE cudaError_t launch_while_learning(tuner_state& state, const snapshot& loaded,
                                                       const choice& chosen,
                                                       const timing_target& target,
                                                       cudaStream_t stream, Launch launch) {
  std::optional<live_search::ticket> trial;
  if (chosen.is_empty() || !detail::can_time(stream) ||
      !state.begin_timing(*target.teaches, chosen.index, trial))
    return launch();

  stopwatch watch{loaded.context};
  if (!trial || trial->holds_stream)
    cuda_timing::hold(stream, holding_ns);  // without it, the timing is only noisier
  const bool started = watch.start(stream) == cudaSuccess;
  const cudaError_t status = launch();
  if (started && status == cudaSuccess && watch.stop(stream) == cudaSuccess) {
    state.await({std::move(watch), loaded.device, stream, target.teaches, trial, target.items});
  } else {
    state.cancel(*target.teaches, trial, status == cudaSuccess);
  }
  return status;
}

/// Calls `launch()` exactly once, between two events if its timing is wanted.
template <class Launch>
cudaError_t launch_and_time(tuner_state& state, const snapshot& loaded, const choice& chosen,
                            const timing_target& target, cudaStream_t stream, Launch launch) {
  if (target.teaches == nullptr) return launch();
  return detail::launch_while_learning(state, loaded, chosen, target, stream, launch);
}

}  // namespace blockfit::detail
