#pragma once

#include <algorithm>
#include <blockfit/detail/dispatch/plans.hpp>
#include <blockfit/detail/tuning/learn.hpp>
#include <blockfit/detail/tuning/trial_timer.hpp>
#include <blockfit/tune_options.hpp>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace blockfit::detail {

/// One call of `tuner::tune`.
class measurement {
 public:
  measurement(const keyed_tuner& tuner, const snapshot& loaded, const work_data& work,
              cudaStream_t stream, const trial_runner& run, const std::function<void()>& reset,
              const tune_options& options)
      : tuner_{tuner},
        loaded_{loaded},
        answered_{loaded, work},
        stream_{stream},
        run_{run},
        reset_{reset},
        options_{options},
        timer_{*tuner.state->timing, loaded, stream} {}

  /// Stores the winner in the tuner, and nothing if anything fails.
  cudaError_t perform(std::string& why) {
    tuner_state& state = *tuner_.state;

    std::vector<entrant> ranked;
    std::vector<entrant> entrants;
    if (const cudaError_t status = prepare(why)) return status;
    if (const cudaError_t status = answered_.ask_all(why)) return status;
    if (const cudaError_t status =
            state.locate(loaded_, for_any_count(answered_.input()), tuner_.tag, address_, why))
      return status;
    if (const cudaError_t status = rank_by_model(for_any_count(answered_.input()), ranked, why))
      return status;
    state.with_knowledge([&](knowledge& known) { known.drop_wrong(*address_.build, ranked); });
    if (const cudaError_t status = drop_unfit_for_count(ranked, why)) return status;
    if (const cudaError_t status = warm_up(ranked, entrants, why)) return status;

    race contest{entrants, options_.margin};
    if (entrants.size() == 1) contest.note_only_timing(quickest_ns_);
    if (const cudaError_t status = compete(contest, why)) return status;
    if (reset_) reset_();
    if (const cudaError_t status = state.timing->synchronize(stream_)) return status;
    if (entrants.empty()) return tuner_state::refuse_all_wrong(why);
    const bool has_result =
        !cut_short_ && (contest.has_evidence() || contest.leader() != entrants.front().index);
    if (has_result)
      state.revise([&](knowledge& known) {
        if (!address_.is_invariant) return known.conclude(address_, contest);
        known.conclude_for_count(address_, size_class(answered_.input().work.shape.count.volume()),
                                 contest, entrants, options_.margin);
      });
    return cudaSuccess;
  }

 private:
  cudaError_t prepare(std::string& why) {
    const timing_api& cuda = *tuner_.state->timing;
    if (options_.max_candidates == 0 || !(options_.margin >= 0) ||
        !(options_.budget.count() >= 0)) {
      return detail::fail(
          why, cudaErrorInvalidValue,
          "tune_options needs max_candidates of 1 or more, and no negative margin or budget.");
    }
    bool capturing = false;
    if (const cudaError_t status = cuda.is_capturing(stream_, capturing)) return status;
    if (capturing) {
      return detail::fail(
          why, cudaErrorStreamCaptureUnsupported,
          "tune() must wait for its trials, which a capturing stream never runs. Tune "
          "before the capture begins.");
    }
    // An earlier fault must not be blamed on a candidate.
    if (const cudaError_t status = cuda.synchronize(stream_)) return status;
    return options_.cold_l2 ? timer_.keep_cold() : cudaSuccess;
  }

  /// `batch_invariant` work ranks candidates whatever the count, and a trial needs one that fits
  /// it.
  cudaError_t drop_unfit_for_count(std::vector<entrant>& ranked, std::string& why) const {
    if (!address_.is_invariant || ranked.empty()) return cudaSuccess;
    const auto& candidates = loaded_.profile.candidates;
    const candidate_profile& first = candidates[ranked.front().index];
    const auto is_unfit = [&](const entrant& each) {
      return assess(answered_.input(), candidates[each.index]).blocked_by != obstacle::none;
    };
    ranked.erase(std::remove_if(ranked.begin(), ranked.end(), is_unfit), ranked.end());
    return ranked.empty() ? refuse_count(answered_.input(), first, why) : cudaSuccess;
  }

  /// Runs each candidate once, checks it, and learns roughly how long a trial takes.
  cudaError_t warm_up(const std::vector<entrant>& ranked, std::vector<entrant>& entrants,
                      std::string& why) {
    for (const entrant& each : ranked) {
      if (entrants.size() >= options_.max_candidates) break;
      cut_short_ = !entrants.empty() && out_of_time();
      if (cut_short_) break;
      tune_progress step;
      if (const cudaError_t status = time(each.index, 1, false, step, why)) return status;
      step.is_wrong = options_.check && !options_.check(step.plan);
      if (options_.progress) options_.progress(step);
      if (step.is_wrong) {
        tuner_.state->revise([&](knowledge& known) { known.exclude(*address_.build, each.index); });
      } else {
        entrants.push_back(each);
        quickest_ns_ = std::min(quickest_ns_, step.ns);
      }
    }
    return cudaSuccess;
  }

  cudaError_t compete(race& contest, std::string& why) {
    // Trials in a row spread the events' own cost, but `reset` and a cold cache allow only one.
    constexpr double batch_ns = 100'000;
    constexpr double needs_no_gate_ns = 200'000;
    const int repeats = reset_ || options_.cold_l2
                            ? 1
                            : static_cast<int>(std::clamp(batch_ns / quickest_ns_, 1.0, 16.0));
    for (auto index = contest.next(); index && !out_of_time(); index = contest.next()) {
      tune_progress step;
      const bool gated = quickest_ns_ < needs_no_gate_ns;
      if (const cudaError_t status = time(*index, repeats, gated, step, why)) return status;
      contest.finish(*index, step.ns, 1);
      if (options_.progress) options_.progress(step);
    }
    return cudaSuccess;
  }

  cudaError_t time(std::size_t index, int repeats, bool gated, tune_progress& step,
                   std::string& why) {
    const candidate_profile& candidate = loaded_.profile.candidates[index];
    const fit found = assess(answered_.input(), candidate);
    if (found.blocked_by != obstacle::none) {
      append(why, "candidate {} stopped fitting during tune(): ", {label(*candidate.spec)});
      append_obstacle(why, loaded_.profile.device, candidate, answered_.input().work.shape, found);
      return cudaErrorInvalidConfiguration;
    }
    const stored_plan plan =
        store_plan(loaded_, choice_of(candidate, found), answered_.input().work);
    step.plan = access::make<plan_summary>(plan.summary);
    if (reset_) reset_();
    const cudaError_t status = timer_.time([&] { run_(plan); }, repeats, gated, step.ns);
    if (status == cudaSuccess) return status;
    std::string pin_arguments = format("{}", {candidate.spec->block_size});
    for (std::size_t axis = 0; axis < candidate.spec->value_count; ++axis)
      append(pin_arguments, ", {}", {candidate.spec->values[axis]});
    const runtime_api& cuda = *loaded_.kernel->cuda;
    return detail::fail(
        why, status,
        "tune() stopped, and stored nothing: candidate {} was running when CUDA reported "
        "{} ({}). Run pinned({}) under compute-sanitizer.",
        {label(*candidate.spec), cuda.status_name(status), cuda.status_text(status),
         pin_arguments});
  }

  bool out_of_time() const { return std::chrono::steady_clock::now() - began_ > options_.budget; }

  const keyed_tuner& tuner_;
  const snapshot& loaded_;
  answered_work answered_;
  cudaStream_t stream_;
  const trial_runner& run_;
  const std::function<void()>& reset_;
  const tune_options& options_;
  trial_timer timer_;
  bucket_address address_{};
  bool cut_short_ = false;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  double quickest_ns_ = HUGE_VAL;
};

}  // namespace blockfit::detail
