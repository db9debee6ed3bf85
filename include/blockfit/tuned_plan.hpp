#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/detail/tune.hpp>
#include <blockfit/plan.hpp>
#include <string>
#include <utility>

namespace blockfit {

/// A plan from `tuner::plan`, whose launches that tuner may time. The plan may be a trial of a slow
/// candidate, so ask for a new one for each launch. `tuner::best` gives a plan to keep.
///
///     const auto plan = tuner.plan(blockfit::grid_stride(n));
///     plan.launch(stream, in, scratch_for(plan.block_count()), n);
template <class... Parameters>
class tuned_plan : public launch_plan<Parameters...>,
                   public plan_launcher<tuned_plan<Parameters...>, Parameters...> {
 public:
  tuned_plan() = default;

  /// Wraps an ordinary plan, whose launches are not timed.
  tuned_plan(const launch_plan<Parameters...>& plan) : launch_plan<Parameters...>{plan} {}

  using plan_launcher<tuned_plan, Parameters...>::launch;
  using plan_launcher<tuned_plan, Parameters...>::try_launch;

 private:
  friend detail::access;
  tuned_plan(detail::access, const detail::stored_plan& stored, detail::plan_teaching teaching)
      : launch_plan<Parameters...>{detail::access::make<launch_plan<Parameters...>>(stored)},
        teaching_{std::move(teaching)} {}

  cudaError_t run(cudaStream_t stream, detail::argument_list arguments, std::string& why) const {
    return detail::launch_teaching(detail::access::data(*this), teaching_, stream, arguments, why);
  }

  detail::plan_teaching teaching_;
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
