#pragma once

#include <blockfit/plan.hpp>
#include <blockfit/tuner/learn.hpp>
#include <memory>
#include <string>
#include <utility>

namespace blockfit {

/// A plan from `tuner::plan`, whose launches teach that tuner. It may be a trial of a slow
/// candidate, so ask for a new one each time; `tuner::best` gives one to keep.
template <class... Parameters>
class tuned_plan : public launch_plan<Parameters...> {
 public:
  tuned_plan() = default;
  /// One that teaches nothing.
  tuned_plan(const launch_plan<Parameters...>& plan) : launch_plan<Parameters...>{plan} {}
  tuned_plan(const launch_plan<Parameters...>& plan, std::shared_ptr<detail::tuner_state> tuner,
             detail::lesson open)
      : launch_plan<Parameters...>{plan}, tuner_{std::move(tuner)}, open_{std::move(open)} {}

  // These keep the overloads that reject a wrong number of arguments.
  using launch_plan<Parameters...>::launch;
  using launch_plan<Parameters...>::try_launch;

  BLOCKFIT_RAISES void launch(stream_view stream, detail::argument<Parameters>... arguments) const {
    detail::packed_arguments packed{arguments...};
    detail::or_raise(this->internals().kernel(),
                     [&](std::string& why) { return teach(stream.get(), packed.list(), why); });
  }

  [[nodiscard]] cudaError_t try_launch(stream_view stream,
                                       detail::argument<Parameters>... arguments) const {
    std::string why;
    return teach(stream.get(), detail::packed_arguments{arguments...}.list(), why);
  }

 private:
  cudaError_t teach(cudaStream_t stream, detail::argument_list arguments, std::string& why) const {
    const detail::stored_plan& plan = this->internals();
    const detail::snapshot* on = nullptr;
    if (const cudaError_t status = detail::snapshot_for(plan, on, why)) return status;
    const auto launch_once = [&] {
      return detail::launch_choice(*on, plan.chosen, plan.attributes, stream, arguments, why);
    };
    if (tuner_ == nullptr) return launch_once();
    return detail::launch_and_time(*tuner_, *on, plan.chosen, open_, stream, launch_once);
  }

  std::shared_ptr<detail::tuner_state> tuner_;
  detail::lesson open_;
};

}  // namespace blockfit
