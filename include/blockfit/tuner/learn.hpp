#pragma once

#include <blockfit/dispatch/decide.hpp>
#include <blockfit/dispatch/launch.hpp>
#include <blockfit/dispatch/recent_answers.hpp>
#include <blockfit/tuner/state.hpp>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

// Learning from the user's own launches. Each runs once; timing it is only ever extra.
namespace blockfit::detail {

/// A tuner with one of the user's keys.
struct keyed_tuner {
  std::shared_ptr<tuner_state> state;
  std::string tag;
  std::uint64_t tag_hash = 0;
};

/// Present while a launch could still teach the tuner something.
struct lesson {
  std::shared_ptr<bucket> teaches;
  double items = 0;
};

inline bool can_time(const timing_api& timing, cudaStream_t stream) {
  bool capturing = false;
  return timing.is_capturing(stream, capturing) == cudaSuccess && !capturing;
}

/// In place of a candidate's index.
constexpr std::size_t whatever_best_fit_says = SIZE_MAX;

/// The candidate to run. While learning it opens a lesson, and takes the best so far unless
/// `may_explore()`.
template <class MayExplore>
cudaError_t consult(const keyed_tuner& tuner, const snapshot& on, const work_data& work,
                    MayExplore may_explore, std::size_t& index, lesson& open, std::string& why) {
  std::shared_ptr<bucket> found;
  if (const cudaError_t status = tuner.state->bucket_for(on, work, tuner.tag, found, why)) {
    return status;
  }
  index = tuner.state->with_knowledge([&](knowledge&) {
    if (found->follows_model) return whatever_best_fit_says;
    if (!found->is_learning()) return found->contest.leader();
    open.teaches = found;
    const std::optional<std::size_t> trial = found->contest.next();
    return trial && may_explore() ? *trial : found->contest.leader();
  });
  if (open.teaches != nullptr) open.items = static_cast<double>(size_of(on.profile, work).items);
  return cudaSuccess;
}

struct settled_decider {
  const snapshot* on = nullptr;
  const tuner_state* state = nullptr;
  std::uint64_t epoch = 0;
  std::uint64_t tag_hash = 0;

  friend bool operator==(const settled_decider& a, const settled_decider& b) {
    return a.on == b.on && a.state == b.state && a.epoch == b.epoch && a.tag_hash == b.tag_hash;
  }
};

BLOCKFIT_PER_LIBRARY inline recent_answers<settled_decider, std::size_t>& settled_candidates() {
  static thread_local recent_answers<settled_decider, std::size_t> recent;
  return recent;
}

/// A settled bucket that this thread has met before takes no lock.
template <class MayExplore>
cudaError_t decide_tuned(const keyed_tuner& tuner, const snapshot& on, const work_data& work,
                         MayExplore may_explore, choice& chosen, lesson& open, std::string& why) {
  if (!on.default_policy.pinned.empty() || is_empty(work.shape)) {
    return decide_by_default(on, work, chosen, why);
  }
  const settled_decider decider{&on, tuner.state.get(), tuner.state->epoch(), tuner.tag_hash};
  const work_shape shape = representative(on.profile, work.shape);
  auto& slot = settled_candidates().slot_for(decider.state, shape);
  std::size_t index = slot.answer;
  if (!work.rules.empty() || !slot.answers(decider, shape)) {
    if (const cudaError_t status = consult(tuner, on, work, may_explore, index, open, why)) {
      return status;
    }
    if (open.teaches == nullptr && work.rules.empty()) slot = {decider, shape, index};
  }
  if (index == whatever_best_fit_says) return decide_by_default(on, work, chosen, why);

  const candidate_profile& candidate = on.profile.candidates[index];
  const fit found = assess(on.profile, candidate, work);
  if (found.blocked_by != obstacle::none) {
    // Only an impure callable or a failing driver gets here: this candidate fitted before.
    open.teaches = nullptr;
    return decide_by_default(on, work, chosen, why);
  }
  chosen = choice_of(candidate, found);
  if (on.logs) {
    log_decision(on, work.shape, chosen,
                 open.teaches != nullptr ? "the tuner, learning" : "the tuner");
  }
  return cudaSuccess;
}

/// Calls `launch()` exactly once, between two events if its timing is wanted.
template <class Launch>
cudaError_t launch_and_time(tuner_state& state, const snapshot& on, const choice& chosen,
                            const lesson& open, cudaStream_t stream, Launch launch) {
  if (open.teaches == nullptr || chosen.is_empty() || !can_time(*state.timing, stream)) {
    return launch();
  }
  bucket& taught = *open.teaches;
  const bool wanted = state.with_knowledge([&](knowledge& known) {
    return !known.is_frozen() && taught.is_learning() && taught.contest.start(chosen.index);
  });
  if (!wanted) return launch();

  stopwatch watch{*state.timing, on.context};
  const bool started = watch.start(stream) == cudaSuccess;
  const cudaError_t status = launch();
  if (started && status == cudaSuccess && watch.stop(stream) == cudaSuccess) {
    state.await({std::move(watch), on.device, stream, open.teaches, chosen.index, open.items});
  } else {
    state.with_knowledge([&](knowledge&) {
      taught.contest.cancel(chosen.index);
      if (status == cudaSuccess) ++taught.failed_timings;
    });
  }
  return status;
}

inline cudaError_t launch_tuned(const keyed_tuner& tuner, const work_data& work,
                                cudaStream_t stream, argument_list arguments, std::string& why) {
  if (is_empty(work.shape)) return launch_nothing(work.shape, arguments, why);
  tuner_state& state = *tuner.state;
  const snapshot* on = nullptr;
  if (const cudaError_t status = current_snapshot(state.kernel, on, why)) return status;
  choice chosen;
  lesson open;
  const auto may_explore = [&] { return can_time(*state.timing, stream); };
  if (const cudaError_t status = decide_tuned(tuner, *on, work, may_explore, chosen, open, why)) {
    return status;
  }
  return launch_and_time(state, *on, chosen, open, stream, [&] {
    return launch_choice(*on, chosen, work.attributes, stream, arguments, why);
  });
}

}  // namespace blockfit::detail
