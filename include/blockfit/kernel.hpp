#pragma once

#include <blockfit/dispatch/arguments.hpp>
#include <blockfit/dispatch/decide.hpp>
#include <blockfit/dispatch/launch.hpp>
#include <blockfit/dispatch/stream.hpp>
#include <blockfit/model/policy.hpp>
#include <blockfit/model/work.hpp>
#include <blockfit/plan.hpp>
#include <blockfit/report/explain.hpp>
#include <blockfit/report/text.hpp>
#include <string>
#include <vector>

namespace blockfit {

/// A table of instantiations that take `Parameters`; `make_kernel` makes one. It is a pointer to
/// state that lasts until the program ends, so it is free to copy and safe to share among threads.
/// Every member works on the calling thread's current device.
template <class... Parameters>
class kernel_handle {
 public:
  using plan_type = launch_plan<Parameters...>;

  /// An empty handle, to be assigned.
  constexpr kernel_handle() = default;
  explicit kernel_handle(const detail::kernel_state* state) : state_{state} {}
  constexpr explicit kernel_handle(const detail::kernel_state* (*find_state)())
      : find_state_{find_state} {}

  /// Plans with `best_fit`, then launches. Once warm it takes no lock and allocates nothing.
  BLOCKFIT_RAISES void launch(const work& problem, stream_view stream,
                              detail::argument<Parameters>... arguments) const {
    detail::packed_arguments packed{arguments...};
    const detail::kernel_state* kernel = state();
    detail::or_raise(kernel, [&](std::string& why) {
      return detail::launch_work(kernel, problem.internals(), stream.get(), packed.list(), why);
    });
  }

  [[nodiscard]] cudaError_t try_launch(const work& problem, stream_view stream,
                                       detail::argument<Parameters>... arguments) const {
    std::string why;
    return detail::launch_work(state(), problem.internals(), stream.get(),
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

  BLOCKFIT_RAISES plan_type plan(const work& problem, const policy& rule = best_fit) const {
    plan_type made;
    detail::or_raise(state(),
                     [&](std::string& why) { return make_plan(problem, rule, made, why); });
    return made;
  }

  /// Leaves `made` as it was on failure.
  [[nodiscard]] cudaError_t try_plan(const work& problem, plan_type& made) const {
    return try_plan(problem, best_fit, made);
  }
  [[nodiscard]] cudaError_t try_plan(const work& problem, const policy& rule,
                                     plan_type& made) const {
    std::string why;
    return make_plan(problem, rule, made, why);
  }

  /// Every plan that fits, in table order. It is an error if none does.
  BLOCKFIT_RAISES std::vector<plan_type> plans(const work& problem) const {
    const detail::snapshot& on = detail::snapshot_or_raise(state());
    std::vector<plan_type> all;
    detail::or_raise(state(), [&](std::string& why) {
      return detail::for_each_fit(
          on.profile, problem.internals(), why,
          [&](const detail::candidate_profile& candidate, const detail::fit& found) {
            all.emplace_back(on, detail::choice_of(candidate, found), problem);
          });
    });
    return all;
  }

  /// Why each candidate wins, loses or cannot run. It also reports when nothing fits.
  BLOCKFIT_RAISES report explain(const work& problem, const policy& rule = best_fit) const {
    const detail::snapshot& on = detail::snapshot_or_raise(state());
    const detail::policy_data& used = detail::effective_policy(on, rule.internals());
    report made;
    detail::or_raise(state(), [&](std::string& why) {
      return detail::explain(on.profile, problem.internals(), used, made, why);
    });
    made.kernel = name();
    made.policy = detail::policy_name(on, used);
    return made;
  }

  /// Loads and queries every candidate now, which the first use would otherwise do.
  BLOCKFIT_RAISES void prepare() const { detail::snapshot_or_raise(state()); }

  /// The function template's name, with its namespaces.
  std::string name() const { return detail::name_of(state()); }

  /// For blockfit's own use.
  const detail::kernel_state* internals() const { return state(); }

 private:
  cudaError_t make_plan(const work& problem, const policy& rule, plan_type& made,
                        std::string& why) const {
    const detail::snapshot* on = nullptr;
    if (const cudaError_t status = detail::current_snapshot(state(), on, why)) return status;
    detail::choice chosen;
    const cudaError_t status =
        detail::is_default(rule.internals())
            ? detail::decide_by_default(*on, problem.internals(), chosen, why)
            : detail::decide(*on, problem.internals(), rule.internals(), chosen, why);
    if (status == cudaSuccess) made = plan_type{*on, chosen, problem};
    return status;
  }

  const detail::kernel_state* state() const {
    return find_state_ != nullptr ? find_state_() : state_;
  }

  const detail::kernel_state* state_ = nullptr;
  const detail::kernel_state* (*find_state_)() = nullptr;
};

}  // namespace blockfit
