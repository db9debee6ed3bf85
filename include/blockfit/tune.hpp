#pragma once

// Reaches the fastest candidate by measuring: docs/tuning.md.
#include <blockfit/blockfit.hpp>
#include <blockfit/runtime/timing.hpp>
#include <blockfit/tuned_plan.hpp>
#include <blockfit/tuner/measure.hpp>
#include <blockfit/tuner/tuner_base.hpp>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace blockfit {

/// A kernel that learns from timings. Copies share what is learnt, and threads, streams and
/// devices can share one. See `detail::tuner_base` for results, `freeze` and `explain`.
template <class... Parameters>
class tuner : public detail::tuner_base {
 public:
  using plan_type = tuned_plan<Parameters...>;

  BLOCKFIT_RAISES explicit tuner(const kernel_handle<Parameters...>& tuned,
                                 const detail::timing_api& timing = detail::cuda_timing::api())
      : tuner_base{tuned.internals(), timing} {}

  /// The same tuner, keeping these problems apart: for what changes the speed but not the work,
  /// such as the data's sparsity.
  BLOCKFIT_RAISES tuner with_key(const std::string& key) const {
    tuner keyed = *this;
    keyed.set_key(key);
    return keyed;
  }
  BLOCKFIT_RAISES tuner with_key(std::int64_t key) const {
    return with_key(detail::format("{}", {key}));
  }

  /// Runs exactly once, with a legal candidate, and never waits for the GPU.
  BLOCKFIT_RAISES void launch(const work& problem, stream_view stream,
                              detail::argument<Parameters>... arguments) const {
    detail::packed_arguments packed{arguments...};
    detail::or_raise(state().kernel, [&](std::string& why) {
      return detail::launch_tuned(internals(), problem.internals(), stream.get(), packed.list(),
                                  why);
    });
  }

  [[nodiscard]] cudaError_t try_launch(const work& problem, stream_view stream,
                                       detail::argument<Parameters>... arguments) const {
    std::string why;
    return detail::launch_tuned(internals(), problem.internals(), stream.get(),
                                detail::packed_arguments{arguments...}.list(), why);
  }

  template <class... Given, detail::if_wrong_count<sizeof...(Given), sizeof...(Parameters)> = 0>
  void launch(const work&, stream_view, const Given&...) const {
    detail::reject_argument_count<sizeof...(Given)>();
  }
  template <class... Given, detail::if_wrong_count<sizeof...(Given), sizeof...(Parameters)> = 0>
  cudaError_t try_launch(const work&, stream_view, const Given&...) const {
    return detail::reject_argument_count<sizeof...(Given)>();
  }

  /// What `launch` would run now. Launch that plan where an argument depends on the choice.
  BLOCKFIT_RAISES plan_type plan(const work& problem) const {
    plan_type made;
    detail::or_raise(state().kernel,
                     [&](std::string& why) { return make_plan(problem, made, why); });
    return made;
  }

  /// The same, but the best so far if `stream` is capturing: a graph would keep a trial for good.
  BLOCKFIT_RAISES plan_type plan(const work& problem, stream_view stream) const {
    current();
    return detail::can_time(*state().timing, stream.get()) ? plan(problem) : best(problem);
  }

  [[nodiscard]] cudaError_t try_plan(const work& problem, plan_type& made) const {
    std::string why;
    return make_plan(problem, made, why);
  }

  /// The kernel's own, which timings do not change.
  BLOCKFIT_RAISES launch_plan<Parameters...> plan(const work& problem, const policy& rule) const {
    return kernel().plan(problem, rule);
  }
  BLOCKFIT_RAISES std::vector<launch_plan<Parameters...>> plans(const work& problem) const {
    return kernel().plans(problem);
  }
  kernel_handle<Parameters...> kernel() const {
    return kernel_handle<Parameters...>{state().kernel};
  }

  /// The best plan so far. Launching it teaches nothing.
  BLOCKFIT_RAISES launch_plan<Parameters...> best(const work& problem) const {
    const detail::snapshot& on = current();
    detail::lesson open;
    return {on, decide_or_raise(on, problem, false, open), problem};
  }

  /// Measures now, and returns the winner. `run(plan)` enqueues one trial on `stream`, and is
  /// called many times. `reset()` runs untimed before each trial and after the last. A frozen
  /// tuner, a kernel under BLOCKFIT_PIN and empty work run no trial.
  template <class Run>
  BLOCKFIT_RAISES launch_plan<Parameters...> tune(const work& problem, stream_view stream,
                                                  Run&& run,
                                                  const std::function<void()>& reset = {},
                                                  const tune_options& options = {}) const {
    const detail::snapshot& on = current();
    const detail::work_data& data = problem.internals();
    if (!is_frozen() && on.default_policy.pinned.empty() && !detail::is_empty(data.shape)) {
      const detail::measurement::trial trial = [&](const detail::choice& chosen) {
        const launch_plan<Parameters...> trial_plan{on, chosen, problem};
        run(trial_plan);
      };
      detail::or_raise(state().kernel, [&](std::string& why) {
        return detail::measurement{internals(), on, data, stream.get(), trial, reset, options}
            .perform(why);
      });
    }
    return best(problem);
  }

  template <class Run, class Options,
            std::enable_if_t<std::is_same_v<Options, tune_options>, int> = 0>
  BLOCKFIT_RAISES launch_plan<Parameters...> tune(const work& problem, stream_view stream,
                                                  Run&& run, const Options& options) const {
    return tune(problem, stream, run, std::function<void()>{}, options);
  }

 private:
  cudaError_t make_plan(const work& problem, plan_type& made, std::string& why) const {
    const detail::snapshot* on = nullptr;
    if (const cudaError_t status = detail::current_snapshot(state().kernel, on, why)) return status;
    detail::choice chosen;
    detail::lesson open;
    const cudaError_t status = detail::decide_tuned(
        internals(), *on, problem.internals(), [] { return true; }, chosen, open, why);
    if (status == cudaSuccess) made = {{*on, chosen, problem}, internals().state, open};
    return status;
  }
};

}  // namespace blockfit
