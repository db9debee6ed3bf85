#pragma once

#include <blockfit/detail/dispatch/plans.hpp>
#include <blockfit/detail/search/search.hpp>
#include <blockfit/detail/search/tune_allowance.hpp>
#include <blockfit/detail/timers/blocking_timer.hpp>
#include <blockfit/detail/timers/stack_room.hpp>
#include <blockfit/detail/timers/waiting.hpp>
#include <blockfit/detail/tuning/learn.hpp>
#include <blockfit/detail/tuning/progress_line.hpp>
#include <blockfit/tune_options.hpp>
#include <functional>
#include <string>
#include <vector>

namespace blockfit::detail {

/// For batch-invariant work: replaces `times` with each candidate's geometric mean over all the
/// tuned row counts, and returns the fastest. The incumbent, first in `times`, wins within the
/// margin.
inline std::size_t judge_across_counts(const std::map<int, std::vector<timed_candidate>>& by_count,
                                       std::vector<timed_candidate>& times, std::size_t winner,
                                       double margin) {
  const std::size_t incumbent = times.front().index;
  std::vector<timed_candidate> means;
  for (const timed_candidate& each : times) {
    double log_sum = 0;
    for (const auto& count : by_count) log_sum += std::log(ns_of(count.second, each.index));
    if (std::isfinite(log_sum))
      means.push_back({each.index, std::exp(log_sum / static_cast<double>(by_count.size()))});
  }
  if (by_count.size() == 1 || means.empty()) return winner;
  times.swap(means);
  const timed_candidate best = *std::min_element(
      times.begin(), times.end(), [](const auto& a, const auto& b) { return a.ns < b.ns; });
  const double incumbent_ns = ns_of(times, incumbent);
  return incumbent_ns == 0 || incumbent_ns > best.ns * (1 + margin) ? best.index : incumbent;
}

/// One call of `tuner::tune`.
class BLOCKFIT_PER_LIBRARY measurement {
 public:
  /// `loaded` must have every candidate's resources.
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
        timer_{loaded.device, loaded.context, stream},
        stack_{loaded.profile.device},
        line_{options.shows_progress, name_of(loaded.kernel)},
        outer_{std::exchange(innermost(), this)},
        has_passed_(loaded.functions.size()) {}
  measurement(const measurement&) = delete;
  measurement& operator=(const measurement&) = delete;
  ~measurement() {
    innermost() = outer_;
    note_passes();
  }

  /// Stores the times in the tuner. If anything fails, only the checks' verdicts are stored.
  cudaError_t perform(std::string& why) {
    std::vector<entrant> entrants;
    if (const cudaError_t status = prepare(why)) return status;
    if (const cudaError_t status = gather(entrants, why)) return status;
    search finder{entrants, layout_of(*loaded_.profile.table),
                  search_options::for_tune(options_.margin, options_.max_candidates)};
    if (const cudaError_t status = run_search(finder, why)) return status;
    if (reset_) reset_();
    if (const cudaError_t status = cuda_timing::synchronize(stream_)) return status;
    const std::vector<timed_candidate> times = finder.times();
    if (times.empty()) return refuse_all_banned(why);
    stack_.keep(loaded_.profile.candidates[finder.leader()].resources.local_bytes);
    if (!is_cut_short_ || times.size() > 1) conclude(finder.leader(), times);
    return cudaSuccess;
  }

  /// Whether the running trial's own launch has failed for lack of memory or registers.
  static bool was_starved() { return innermost() != nullptr && innermost()->is_starved_; }

 private:
  static measurement*& innermost() {
    static thread_local measurement* running = nullptr;
    return running;
  }

  /// Launches a trial plan. A launch on another stream is included in the timing.
  static cudaError_t launch_trial(const stored_plan& trial, cudaStream_t stream,
                                  argument_list arguments, std::string& why) {
    const auto launch = [&] { return detail::launch_planned(trial, stream, arguments, why); };
    measurement* self = innermost();
    if (self == nullptr || self->running_ != trial.summary.spec) return launch();
    const cudaError_t status = stream != self->stream_ && trial.kernel->cuda->runs_at_once(stream)
                                   ? self->timer_.include(stream, launch, why)
                                   : launch();
    self->is_starved_ = self->is_starved_ || detail::is_starvation(status);
    return status;
  }

  template <class Use>
  void with_table(Use use) const {
    tuner_.state->with_knowledge([&](knowledge& known) { use(known, known.table_for(loaded_)); });
  }

  void note_check(record_kind verdict, const std::vector<std::size_t>& indices) const {
    if (indices.empty()) return;
    with_table([&](knowledge& known, tuned_table& table) {
      known.note_check(table, verdict, indices, posed_.key.work);
    });
  }

  /// Records the passes in the model's order, so that the record does not depend on the timings.
  void note_passes() {
    std::vector<std::size_t> indices;
    for (const entrant& each : posed_.ranked) {
      if (std::exchange(has_passed_[each.index], 0) != 0) indices.push_back(each.index);
    }
    note_check(record_kind::passed, indices);
  }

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
    allowance_ = tune_allowance{began_ns_ - before_ns};  // the first hold compiles its own kernel
    return options_.cold_l2 ? timer_.keep_cold() : cudaSuccess;
  }

  /// A check can clear a candidate that failed only in another build.
  cudaError_t gather(std::vector<entrant>& entrants, std::string& why) {
    if (const cudaError_t status = answered_.ask_all(why)) return status;
    if (const cudaError_t status = pose(answered_.input(), posed_, why)) return status;
    for (const entrant& each : posed_.ranked) {
      if (assess(answered_.input(), loaded_.profile.candidates[each.index]).blocked_by ==
          obstacle::none)
        entrants.push_back(each);
    }
    if (entrants.empty())
      return refuse_count(answered_.input(),
                          loaded_.profile.candidates[posed_.ranked.front().index], why);
    with_table([&](knowledge&, tuned_table& table) {
      entrants = table.without_bans(entrants, options_.check ? ban::failed_elsewhere : ban::none);
      if (options_.max_candidates < entrants.size()) {
        for (entrant& each : entrants) each.is_favourite = true;  // so they go in the model's order
      } else if (!entrants.empty()) {
        favour(entrants, favourites_in(recaller{table, posed_.key, tuner_.tag, entrants}.recall()));
      }
      table.note_needs(posed_);
      table.is_tuned = true;
    });
    step_.candidates = std::min(entrants.size(), options_.max_candidates);
    return entrants.empty() ? refuse_all_banned(why) : cudaSuccess;
  }

  /// The last part of a short budget is left for the close candidates.
  cudaError_t run_search(search& finder, std::string& why) {
    constexpr double share_for_first_tries = 0.85;
    bool has_timing = false;
    std::size_t tried = 0;
    while (const std::optional<proposal> wanted = finder.ask()) {
      const std::size_t index = wanted->index;
      const bool is_first = finder.typical_ns(index) == 0;
      if (is_first && has_timing && has_used(share_for_first_tries)) {
        is_cut_short_ = true;
        finder.stop_trying();
        continue;
      }
      if (has_timing && (has_used(1) || allowance_.is_spent())) break;
      if (const cudaError_t status = try_out(index, is_first, finder.is_racing(), why))
        return status;
      if (is_starved_ && !is_first) break;
      if (is_starved_)
        with_table([&](knowledge& known, tuned_table& table) { known.note_starved(table, index); });
      const bool is_usable = !is_starved_ && !step_.is_wrong;
      finder.start(index);
      is_usable ? finder.tell(index, step_.ns) : finder.rule_out(index);
      has_timing = has_timing || is_usable;
      if (is_first) ++tried;
    }
    is_cut_short_ = is_cut_short_ || tried < step_.candidates;
    finder.end();
    return cudaSuccess;
  }

  /// Leaves the outcome in `step_` and `is_starved_`. A candidate's first trial is checked, and any
  /// trial that the host was slow to enqueue is repeated.
  cudaError_t try_out(std::size_t index, bool is_first, bool is_racing, std::string& why) {
    trial_time taken;
    do {
      if (const cudaError_t status = time(index, taken, why)) return status;
      if (is_starved_) return cudaSuccess;
      allowance_.note(taken, is_first, is_racing);
      step_.is_wrong = is_first && !passes_check(index);
      if (std::exchange(is_first, false)) ++step_.timed;
      step_.candidates = std::max(step_.candidates, step_.timed);
      if (options_.progress) options_.progress(step_);
      line_.show(step_, seconds());
    } while (taken.is_delayed && !step_.is_wrong && !has_used(1));
    return cudaSuccess;
  }

  bool passes_check(std::size_t index) {
    if (!options_.check) return true;
    const bool has_passed = options_.check(step_.plan);
    has_passed_[index] = has_passed ? 1 : 0;
    if (!has_passed) note_check(record_kind::failed, {index});
    return has_passed;
  }

  /// Sets `is_starved_`.
  cudaError_t time(std::size_t index, trial_time& taken, std::string& why) {
    const candidate_profile& candidate = loaded_.profile.candidates[index];
    const fit found = assess(answered_.input(), candidate);
    if (found.blocked_by != obstacle::none) {
      append(why, "candidate {} stopped fitting during tune(): ", {label(*candidate.spec)});
      append_obstacle(why, loaded_.profile.device, candidate, answered_.input().work.shape, found);
      return cudaErrorInvalidConfiguration;
    }
    is_starved_ = !stack_.admits(candidate.resources.local_bytes);
    if (is_starved_) return cudaSuccess;
    stored_plan plan = store_plan(loaded_, choice_of(candidate, found), answered_.input().work);
    plan.launch_trial = launch_trial;
    if (reset_) reset_();
    running_ = candidate.spec;
    const cudaError_t status = timer_.time([&] { run_(plan); }, taken);
    running_ = nullptr;
    stack_.look(candidate.resources.local_bytes);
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

  void conclude(std::size_t winner, std::vector<timed_candidate> times) {
    note_passes();
    const problem_key& key = posed_.key;
    with_table([&](knowledge& known, tuned_table& table) {
      if (key.is_invariant() && !is_cut_short_) {
        auto& by_count = entry(table.times_by_count, posed_.digest ^ tuner_.tag_hash);
        entry(by_count, size_class(static_cast<std::int64_t>(key.items))) = times;
        winner = judge_across_counts(by_count, times, winner, options_.margin);
      }
      // Any problem that has no timings of its own may now have a better guess.
      known.reopen([&](const problem_state& each) {
        return each.table == &table && each.tag == tuner_.tag &&
               (each.key.work == key.work ||
                (each.now != phase::searching && each.basis != evidence::settled));
      });
      known.keep(table,
                 table.times_of(key, tuner_.tag, winner, times, step_.candidates,
                                is_cut_short_ ? search_stage::unfinished : search_stage::settled));
    });
  }

  double seconds() const { return (cuda_timing::now_ns() - began_ns_) / 1e9; }
  bool has_used(double share) const { return seconds() >= share * options_.budget.count(); }

  const keyed_tuner& tuner_;
  const snapshot& loaded_;
  answered_work answered_;
  cudaStream_t stream_;
  const trial_runner& run_;
  const std::function<void()>& reset_;
  const tune_options& options_;
  blocking_timer timer_;
  stack_room stack_;
  progress_line line_;
  measurement* outer_;
  posed_problem posed_;
  tune_progress step_;
  tune_allowance allowance_;
  std::vector<char> has_passed_;
  const candidate_spec* running_ = nullptr;
  bool is_starved_ = false;
  bool is_cut_short_ = false;
  double began_ns_ = 0;
};

}  // namespace blockfit::detail
