#pragma once

#include <blockfit/detail/dispatch/plans.hpp>
#include <blockfit/detail/tuning/learn.hpp>
#include <blockfit/detail/tuning/progress_line.hpp>
#include <blockfit/detail/tuning/stack_room.hpp>
#include <blockfit/detail/tuning/trial_timer.hpp>
#include <blockfit/tune_options.hpp>
#include <functional>
#include <string>
#include <vector>

namespace blockfit::detail {

/// An earlier fault must not be blamed on a candidate, so this also waits for the stream.
inline cudaError_t check_can_wait(cudaStream_t stream, const char* caller, std::string& why) {
  bool capturing = false;
  if (const cudaError_t status = cuda_timing::is_capturing(stream, capturing)) return status;
  if (!capturing) return cuda_timing::synchronize(stream);
  return detail::fail(why, cudaErrorStreamCaptureUnsupported,
                      "{}() must wait for its trials, which a capturing stream never runs. Call it "
                      "before the capture begins.",
                      {caller});
}

/// One call of `tuner::tune`.
class measurement {
 public:
  measurement(const keyed_tuner& tuner, const snapshot& loaded, const work_data& work,
              cudaStream_t stream, const trial_runner& run, const std::function<void()>& reset,
              const tune_options& options)
      : tuner_{tuner},
        loaded_{loaded},
        build_{tuner.state->build_for(loaded)},
        answered_{loaded, work},
        stream_{stream},
        run_{run},
        reset_{reset},
        options_{options},
        timer_{loaded, stream},
        stack_{loaded.profile},
        line_{options.shows_progress, name_of(loaded.kernel)} {}

  /// Stores the winner in the tuner, and nothing but the checks' verdicts if anything fails.
  cudaError_t perform(std::string& why) {
    std::vector<entrant> entrants;
    if (const cudaError_t status = prepare(why)) return status;
    if (const cudaError_t status = gather(entrants, why)) return status;
    full_search search{entrants, lengths_of(*loaded_.profile.table), options_.margin};
    search.spend(set_up_ns_);
    if (const cudaError_t status = time_each(search, why)) return status;
    if (const cudaError_t status = compete(search, why)) return status;
    if (reset_) reset_();
    if (const cudaError_t status = cuda_timing::synchronize(stream_)) return status;
    if (search.timed_count() == 0) return tuner_state::refuse_all_banned(why);

    stack_.keep_for(search.leader());
    const finding found{search.leader(), search.times(), step_.candidates, !is_cut_short_};
    if (is_cut_short_ && found.times.size() == 1) return cudaSuccess;
    tuner_.state->revise([&](knowledge& known) {
      known.conclude({&build_, digest_of(problem_.key), tuner_.tag_hash}, build_, problem_, found,
                     found.times.front().index, options_.margin);
    });
    return cudaSuccess;
  }

 private:
  cudaError_t prepare(std::string& why) {
    if (options_.max_candidates == 0 || !(options_.margin >= 0) ||
        !(options_.budget.count() >= 0)) {
      return detail::fail(
          why, cudaErrorInvalidValue,
          "tune_options needs max_candidates of 1 or more, and no negative margin or budget.");
    }
    if (const cudaError_t status = detail::check_can_wait(stream_, "tune", why)) return status;
    const double before_ns = cuda_timing::now_ns();
    if (const cudaError_t status = timer_.calibrate()) return status;
    began_ns_ = cuda_timing::now_ns();
    set_up_ns_ = began_ns_ - before_ns;
    return options_.cold_l2 ? timer_.keep_cold() : cudaSuccess;
  }

  /// A check can clear a candidate that failed only in another build.
  cudaError_t gather(std::vector<entrant>& entrants, std::string& why) {
    if (const cudaError_t status = answered_.ask_all(why)) return status;
    if (const cudaError_t status = pose(answered_.input(), tuner_.tag, problem_, entrants, why))
      return status;
    if (problem_.is_invariant) {
      const candidate_profile& first = loaded_.profile.candidates[entrants.front().index];
      const auto misses_count = [&](const entrant& each) {
        return assess(answered_.input(), loaded_.profile.candidates[each.index]).blocked_by !=
               obstacle::none;
      };
      entrants.erase(std::remove_if(entrants.begin(), entrants.end(), misses_count),
                     entrants.end());
      if (entrants.empty()) return refuse_count(answered_.input(), first, why);
    }
    tuner_.state->with_knowledge([&](knowledge& known) {
      entrants = without_bans(build_, entrants, options_.check ? ban::failed_elsewhere : ban::none);
      is_whole_table_ = options_.max_candidates >= entrants.size();
      if (is_whole_table_ && !entrants.empty())
        favour(entrants, known.favourites(build_, problem_, entrants));
      if (problem_.backstop) known.mark(build_, needed_mark, *problem_.backstop);
    });
    step_.candidates = std::min(entrants.size(), options_.max_candidates);
    return entrants.empty() ? tuner_state::refuse_all_banned(why) : cudaSuccess;
  }

  /// Runs each candidate once, and checks it. The last part of a short budget is left for the close
  /// ones.
  cudaError_t time_each(full_search& search, std::string& why) {
    constexpr double share_of_budget = 0.85;
    constexpr double slower_than_first = 4;
    while (search.timed_count() < options_.max_candidates) {
      const std::optional<std::size_t> index = search.next_untried();
      if (!index) break;
      is_cut_short_ = search.timed_count() != 0 && has_used(share_of_budget);
      if (is_cut_short_) break;
      trial_time taken;
      bool has_run = stack_.admits(*index);
      if (const cudaError_t status = has_run ? time(*index, taken, has_run, why) : cudaSuccess)
        return status;
      if (!has_run) {
        tuner_.state->revise([&](knowledge& known) { known.note_starved(build_, *index); });
        continue;
      }
      step_.is_wrong = options_.check && !options_.check(step_.plan);
      step_.candidates = std::max(step_.candidates, ++step_.timed);
      if (options_.check) tuner_.state->note_check(build_, *index, !step_.is_wrong);
      report();
      if (!std::exchange(step_.is_wrong, false)) search.note_first(taken);
      const double projected =
          seconds() / static_cast<double>(step_.timed) * static_cast<double>(step_.candidates);
      if (is_whole_table_ && projected * slower_than_first > options_.budget.count())
        search.hurry();
    }
    return cudaSuccess;
  }

  cudaError_t compete(full_search& search, std::string& why) {
    if (search.timed_count() == 0) return cudaSuccess;
    for (auto round = search.next_round(); !round.empty(); round = search.next_round()) {
      for (const std::size_t index : round) {
        trial_time taken;
        bool has_run = !has_used(1);
        if (const cudaError_t status = has_run ? time(index, taken, has_run, why) : cudaSuccess)
          return status;
        if (!has_run) return cudaSuccess;
        search.note_again(index, taken);
        report();
      }
    }
    return cudaSuccess;
  }

  cudaError_t time(std::size_t index, trial_time& taken, bool& has_run, std::string& why) {
    const candidate_profile& candidate = loaded_.profile.candidates[index];
    const fit found = assess(answered_.input(), candidate);
    if (found.blocked_by != obstacle::none) {
      append(why, "candidate {} stopped fitting during tune(): ", {label(*candidate.spec)});
      append_obstacle(why, loaded_.profile.device, candidate, answered_.input().work.shape, found);
      return cudaErrorInvalidConfiguration;
    }
    const stored_plan plan =
        store_plan(loaded_, choice_of(candidate, found), answered_.input().work);
    if (reset_) reset_();
    last_starved_function() = nullptr;
    const cudaError_t status = timer_.time([&] { run_(plan); }, taken);
    has_run = last_starved_function() != candidate.spec->function;
    step_.plan = access::make<plan_summary>(plan.summary);
    step_.ns = taken.ns;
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

  void report() {
    if (options_.progress) options_.progress(step_);
    line_.show(step_, seconds());
  }

  double seconds() const { return (cuda_timing::now_ns() - began_ns_) / 1e9; }
  bool has_used(double share) const { return seconds() >= share * options_.budget.count(); }

  const keyed_tuner& tuner_;
  const snapshot& loaded_;
  tuned_build& build_;
  answered_work answered_;
  cudaStream_t stream_;
  const trial_runner& run_;
  const std::function<void()>& reset_;
  const tune_options& options_;
  trial_timer timer_;
  stack_room stack_;
  progress_line line_;
  tuning_problem problem_;
  tune_progress step_;
  bool is_whole_table_ = true;
  bool is_cut_short_ = false;
  double began_ns_ = 0;
  double set_up_ns_ = 0;  ///< a process's first hold compiles its kernel
};

}  // namespace blockfit::detail
