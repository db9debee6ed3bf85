#pragma once

#include <blockfit/detail/dispatch/decide.hpp>
#include <blockfit/detail/dispatch/launch.hpp>
#include <blockfit/detail/dispatch/recent_answers.hpp>
#include <blockfit/detail/tuning/state.hpp>
#include <blockfit/detail/tuning/tuner_data.hpp>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

// Learning from the user's own launches. Each runs once; timing it is only ever extra.
namespace blockfit::detail {

inline bool can_time(const timing_api& timing, cudaStream_t stream) {
  bool capturing = false;
  return timing.is_capturing(stream, capturing) == cudaSuccess && !capturing;
}

/// In place of a candidate's index.
constexpr std::size_t whatever_best_fit_says = SIZE_MAX;

/// The candidate to run. While learning it sets `target`, and takes the best so far unless
/// `may_explore()`.
template <class MayExplore>
BLOCKFIT_OUT_OF_LINE cudaError_t consult(const keyed_tuner& tuner, const snapshot& loaded,
                                         const work_data& work, MayExplore may_explore,
                                         std::size_t& index, timing_target& target,
                                         std::string& why) {
  answered_work answered{loaded, work};
  if (const cudaError_t status = answered.ask_all(why)) return status;
  std::shared_ptr<bucket> found;
  if (const cudaError_t status =
          tuner.state->bucket_for(loaded, for_any_count(answered.input()), tuner.tag, found, why)) {
    return status;
  }
  index = tuner.state->with_knowledge([&](knowledge&) {
    if (found->follows_model) return whatever_best_fit_says;
    if (!found->is_learning()) return found->contest.leader();
    target.teaches = found;
    const std::optional<std::size_t> trial = found->contest.next();
    return trial && may_explore() ? *trial : found->contest.leader();
  });
  if (target.teaches != nullptr)
    target.items = static_cast<double>(size_of(answered.input()).items);
  return cudaSuccess;
}

struct settled_decider {
  const snapshot* loaded = nullptr;
  const tuner_state* state = nullptr;
  std::uint64_t epoch = 0;
  std::uint64_t tag_hash = 0;

  friend bool operator==(const settled_decider& a, const settled_decider& b) {
    return a.loaded == b.loaded && a.state == b.state && a.epoch == b.epoch &&
           a.tag_hash == b.tag_hash;
  }
};

BLOCKFIT_PER_LIBRARY inline recent_answers<settled_decider, std::size_t>& settled_candidates() {
  static thread_local recent_answers<settled_decider, std::size_t> recent;
  return recent;
}

/// A settled bucket that this thread has met before takes no lock.
template <class MayExplore>
cudaError_t decide_by_tuner(const keyed_tuner& tuner, const snapshot& loaded, const work_data& work,
                            bool afresh, MayExplore may_explore, choice& chosen,
                            timing_target& target, std::string& why) {
  if (!loaded.default_policy.pinned.empty() || is_empty(work.shape)) {
    return decide_by_default(loaded, work, afresh, chosen, why);
  }
  const settled_decider decider{&loaded, tuner.state.get(), tuner.state->epoch(), tuner.tag_hash};
  const work_shape shape = representative(loaded.profile, work.shape);
  auto& slot = settled_candidates().slot_for(decider.state, shape);
  std::size_t index = slot.answer;
  if (!work.rules.empty() || !slot.answers(decider, shape)) {
    if (const cudaError_t status = consult(tuner, loaded, work, may_explore, index, target, why)) {
      return status;
    }
    if (target.teaches == nullptr && work.rules.empty()) slot = {decider, shape, index};
  }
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

  if (loaded.logs) {
    log_decision(loaded, work.shape, chosen,
                 target.teaches != nullptr ? "the tuner, learning" : "the tuner");
  }
  return cudaSuccess;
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

template <class Launch>
BLOCKFIT_OUT_OF_LINE cudaError_t launch_while_learning(tuner_state& state, const snapshot& loaded,
                                                       const choice& chosen,
                                                       const timing_target& target,
                                                       cudaStream_t stream, Launch launch) {
  if (chosen.is_empty() || !detail::can_time(*state.timing, stream)) {
    return launch();
  }
  bucket& taught = *target.teaches;
  const bool wanted = state.with_knowledge([&](knowledge& known) {
    return !known.is_frozen() && taught.is_learning() && taught.contest.start(chosen.index);
  });
  if (!wanted) return launch();

  stopwatch watch{*state.timing, loaded.context};
  const bool started = watch.start(stream) == cudaSuccess;
  const cudaError_t status = launch();
  if (started && status == cudaSuccess && watch.stop(stream) == cudaSuccess) {
    state.await(
        {std::move(watch), loaded.device, stream, target.teaches, chosen.index, target.items});
  } else {
    state.with_knowledge([&](knowledge&) {
      taught.contest.cancel(chosen.index);
      if (status == cudaSuccess) ++taught.failed_timings;
    });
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
