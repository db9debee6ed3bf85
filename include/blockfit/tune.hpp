#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/blockfit.hpp>
#include <blockfit/detail/declare/parts.hpp>
#include <blockfit/detail/tune.hpp>
#include <blockfit/learning_options.hpp>
#include <blockfit/load_report.hpp>
#include <blockfit/tune_options.hpp>
#include <blockfit/tuned_plan.hpp>
#include <blockfit/warm_up.hpp>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace blockfit {

template <class Members>
class family;

/// A kernel that learns from timings: docs/run-time-tuning.md. Copies share what is learnt, and
/// threads, streams and devices can share one.
///
/// `launch(work, stream, arguments...)` runs the kernel exactly once, with a candidate that fits,
/// and never waits for the GPU. See <blockfit/launcher.hpp> for `launch` and `try_launch`.
///
///     const blockfit::tuner tuner{kernel};
///     for (int step = 0; step < 500; ++step) tuner.launch(blockfit::elements(n), stream, data, n);
///     tuner.save("app.tuning");
template <class... Parameters>
class tuner : public work_launcher<tuner<Parameters...>, Parameters...> {
 public:
  using plan_type = tuned_plan<Parameters...>;

  BLOCKFIT_RAISES explicit tuner(const kernel_handle<Parameters...>& tuned,
                                 const learning_options& options = {}) {
    data_.kernel = detail::access::kernel_of(tuned);
    detail::or_raise(state(),
                     [&](std::string& why) { return detail::start_tuner(data_, options, why); });
  }

  // Copied and never moved, so that no tuner is left without its state.
  tuner(const tuner&) = default;
  tuner& operator=(const tuner&) = default;

  /// The same tuner, but with separate results for this key. Use keys for anything that changes the
  /// speed but is not part of the work, such as the data's sparsity. A key has at most 256 bytes.
  BLOCKFIT_RAISES tuner with_key(const std::string& key) const {
    tuner keyed = *this;
    std::string why;
    if (const cudaError_t status = detail::set_key(keyed.data_, key, why))
      detail::raise(status, "{}", {why});
    return keyed;
  }
  BLOCKFIT_RAISES tuner with_key(std::int64_t key) const {
    return with_key(detail::format("{}", {key}));
  }

  /// What `launch` would run now. Launch that plan where an argument depends on the choice.
  BLOCKFIT_RAISES plan_type plan(const work& problem) const {
    return plan_or_raise(problem, nullptr, true);
  }

  /// Plans for the context of `stream`. If the stream is capturing, this returns the best plan so
  /// far, because the graph would replay a trial for ever.
  BLOCKFIT_RAISES plan_type plan(const work& problem, stream_view stream) const {
    return plan_or_raise(problem, stream.get(), true);
  }

  [[nodiscard]] cudaError_t try_plan(const work& problem, plan_type& planned) const {
    std::string why;
    return make_plan(problem, nullptr, true, planned, why);
  }

  /// The best plan so far. Its launches are not timed.
  BLOCKFIT_RAISES launch_plan<Parameters...> best(const work& problem) const {
    return plan_or_raise(problem, nullptr, false);
  }

  // `plan` with a policy and `plans` forward to the kernel, and ignore timings.
  BLOCKFIT_RAISES launch_plan<Parameters...> plan(const work& problem, const policy& rule) const {
    return kernel().plan(problem, rule);
  }
  BLOCKFIT_RAISES std::vector<launch_plan<Parameters...>> plans(const work& problem) const {
    return kernel().plans(problem);
  }
  kernel_handle<Parameters...> kernel() const {
    return detail::access::make<kernel_handle<Parameters...>>(detail::kernel_reference{state()});
  }

  /// Measures now, and returns the winner. `run(plan)` enqueues one trial on `stream`, and is
  /// called many times. `reset()` runs untimed before each trial and after the last. A frozen
  /// tuner, a kernel under BLOCKFIT_PIN and empty work run no trial.
  template <class Run>
  BLOCKFIT_RAISES launch_plan<Parameters...> tune(const work& problem, stream_view stream,
                                                  Run&& run,
                                                  const std::function<void()>& reset = {},
                                                  const tune_options& options = {}) const {
    const detail::trial_runner trial = [&](const detail::stored_plan& stored) {
      const auto trial_plan = detail::access::make<launch_plan<Parameters...>>(stored);
      detail::run_trial([&] { run(trial_plan); });
    };
    detail::or_raise(state(), [&](std::string& why) {
      return detail::tune_now(data_, detail::access::data(problem), stream.get(), trial, reset,
                              options, why);
    });
    return plan_or_raise(problem, stream.get(), false);
  }

  template <class Run, class Options,
            std::enable_if_t<std::is_same_v<Options, tune_options>, int> = 0>
  BLOCKFIT_RAISES launch_plan<Parameters...> tune(const work& problem, stream_view stream,
                                                  Run&& run, const Options& options) const {
    return tune(problem, stream, run, std::function<void()>{}, options);
  }

  /// Like `blockfit::warm_up`, and also covers the other tuners that the step uses. This tuner
  /// counts as used even if the first step launches nothing through it.
  BLOCKFIT_RAISES bool warm_up(stream_view stream, const std::function<void()>& step,
                               const warm_up_options& options) const {
    return detail::warm_up_or_raise([this] { detail::join_warm_up(data_); }, stream.get(), step,
                                    options);
  }
  BLOCKFIT_RAISES bool warm_up(stream_view stream, const std::function<void()>& step,
                               std::chrono::duration<double> budget = warm_up_options{}.budget,
                               const std::function<bool(bool)>& vote = {}) const {
    return warm_up(stream, step, warm_up_options{budget, {}, vote});
  }
  BLOCKFIT_RAISES bool warm_up(
      stream_view stream, const std::function<void()>& step, const std::function<bool(bool)>& vote,
      std::chrono::duration<double> budget = warm_up_options{}.budget) const {
    return warm_up(stream, step, budget, vote);
  }

  /// Whether launches of this work have stopped trying candidates.
  BLOCKFIT_RAISES bool is_settled(const work& problem) const {
    detail::stored_plan stored;
    detail::plan_teaching teaching;
    detail::or_raise(state(), [&](std::string& why) {
      return detail::plan_tuned(data_, detail::access::data(problem), nullptr, false, stored,
                                teaching, why);
    });
    return !teaching.is_learning;
  }

  /// The kernel's report, with the timings and the tuner's choice.
  BLOCKFIT_RAISES report explain(const work& problem) const {
    report explained;
    detail::or_raise(state(), [&](std::string& why) {
      return detail::explain_tuner(data_, detail::access::data(problem), explained, why);
    });
    return explained;
  }

  /// Ends learning, and keeps each problem's best so far. From now on only results and `best_fit`
  /// decide, so runs repeat exactly.
  void freeze() const { detail::freeze_tuner(data_); }
  bool is_frozen() const { return detail::tuner_is_frozen(data_); }

  /// The candidates that have failed `tune_options::check`, in this tuner or in loaded results.
  std::vector<candidate_view> wrong_candidates() const {
    return detail::wrong_candidates_of(data_);
  }

  /// Every result, and the best so far of unsettled problems, in the file's format.
  std::string export_results() const { return detail::export_tuner(data_); }

  /// Imported results replace this tuner's own measurements of the same problems, and are merged
  /// with earlier imports.
  BLOCKFIT_RAISES load_report import_results(std::string_view text) const {
    load_report read;
    std::string why;
    if (const cudaError_t status = detail::import_tuner(data_, text, read, why)) {
      detail::raise(status, "cannot import tuning results: {}", {why});
    }
    return read;
  }

  /// As `import_results`, from a file. A missing one is no error.
  BLOCKFIT_RAISES load_report load(const std::string& path) const {
    load_report read;
    std::string why;
    if (const cudaError_t status = detail::load_tuner(data_, path, read, why)) {
      detail::raise(status, "cannot load tuning results from {}: {}", {path, why});
    }
    return read;
  }

  [[nodiscard]] cudaError_t try_load(const std::string& path, load_report& read) const {
    std::string why;
    return detail::load_tuner(data_, path, read, why);
  }

  /// Merges the results into the file, and replaces it atomically.
  BLOCKFIT_RAISES void save(const std::string& path) const {
    std::string why;
    if (const cudaError_t status = detail::save_tuner(data_, path, why)) {
      detail::raise(status, "cannot save tuning results to {}: {}", {path, why});
    }
  }

  [[nodiscard]] cudaError_t try_save(const std::string& path) const {
    std::string why;
    return detail::save_tuner(data_, path, why);
  }

 private:
  friend detail::access;

  tuner(detail::access, detail::keyed_tuner shared) : data_{std::move(shared)} {}

  const detail::kernel_state* state() const { return data_.kernel; }

  cudaError_t run(const detail::work_data& problem, cudaStream_t stream,
                  detail::argument_list arguments, std::string& why) const {
    return detail::launch_tuned(data_, problem, stream, arguments, why);
  }

  cudaError_t make_plan(const work& problem, cudaStream_t stream, bool explores, plan_type& planned,
                        std::string& why) const {
    detail::stored_plan stored;
    detail::plan_teaching teaching;
    const cudaError_t status = detail::plan_tuned(data_, detail::access::data(problem), stream,
                                                  explores, stored, teaching, why);
    if (status == cudaSuccess) planned = detail::access::make<plan_type>(stored, teaching);
    return status;
  }

  BLOCKFIT_RAISES plan_type plan_or_raise(const work& problem, cudaStream_t stream,
                                          bool explores) const {
    plan_type planned;
    detail::or_raise(state(), [&](std::string& why) {
      return make_plan(problem, stream, explores, planned, why);
    });
    return planned;
  }

  detail::keyed_tuner data_;
};

/// One tuner for a whole family. `select` and `visit` work as on the family, but give each member's
/// `tuner` in place of its kernel. The members share one set of results, one file and one `freeze`.
///
///     const blockfit::tuner tuner{norms};
///     tuner.select(blockfit::type<float>, is_fused).launch(work, stream, in, out, n);
///     tuner.save("app.tuning");
template <class Members>
class tuner<family<Members>> : private tuner<> {
 public:
  BLOCKFIT_RAISES explicit tuner(const family<Members>& tuned, const learning_options& options = {})
      : tuner<>{
            detail::handle_of(detail::signature<>{}, {detail::access::data(tuned).any_member()}),
            options},
        family_{tuned} {}

  template <class... Given>
  BLOCKFIT_RAISES auto select(const Given&... given) const {
    return tuner_of(family_.select(given...));
  }

  template <class... GivenThenVisitor>
  BLOCKFIT_RAISES decltype(auto) visit(GivenThenVisitor&&... parts) const {
    return detail::with_last_first(
        [this](auto& visitor, const auto&... given) -> decltype(auto) {
          return family_.visit(given..., this->with_tuners(visitor));
        },
        parts...);
  }

  template <class... GivenThenVisitor>
  [[nodiscard]] cudaError_t try_visit(GivenThenVisitor&&... parts) const {
    return detail::with_last_first(
        [this](auto& visitor, const auto&... given) {
          return family_.try_visit(given..., this->with_tuners(visitor));
        },
        parts...);
  }

  template <class Visitor>
  void for_each(Visitor&& visitor) const {
    family_.for_each(with_tuners(visitor));
  }

  /// See `with_key` of a kernel's tuner.
  template <class Key>
  BLOCKFIT_RAISES tuner with_key(const Key& key) const {
    tuner keyed = *this;
    static_cast<tuner<>&>(keyed) = tuner<>::with_key(key);
    return keyed;
  }

  using tuner<>::export_results;
  using tuner<>::freeze;
  using tuner<>::import_results;
  using tuner<>::is_frozen;
  using tuner<>::load;
  using tuner<>::save;
  using tuner<>::try_load;
  using tuner<>::try_save;
  using tuner<>::warm_up;

 private:
  friend detail::access;

  template <class... Parameters>
  tuner<Parameters...> tuner_of(const kernel_handle<Parameters...>& member) const {
    detail::keyed_tuner shared = detail::access::data(static_cast<const tuner<>&>(*this));
    shared.kernel = detail::access::kernel_of(member);
    return detail::access::make<tuner<Parameters...>>(shared);
  }

  template <class Visitor>
  auto with_tuners(Visitor& visitor) const {
    return [this, &visitor](const auto&... parts) -> decltype(auto) {
      return detail::with_last_first(
          [&](const auto& member, auto... constants) -> decltype(auto) {
            const auto member_tuner = this->tuner_of(member);
            return visitor(constants..., member_tuner);
          },
          parts...);
    };
  }

  family<Members> family_;
};

template <class Members>
tuner(const family<Members>&, learning_options = {}) -> tuner<family<Members>>;

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
