#pragma once

#include <blockfit/dispatch/arguments.hpp>
#include <blockfit/dispatch/stored_plan.hpp>
#include <blockfit/dispatch/stream.hpp>
#include <blockfit/model/choice.hpp>
#include <string>

namespace blockfit {

/// A choice that is ready to launch, on the device it was made for. It is an immutable value, and
/// may outlive its kernel.
template <class... Parameters>
class launch_plan : public plan_summary {
 public:
  /// An empty plan, to be assigned; it refuses to launch.
  launch_plan() = default;
  launch_plan(const detail::snapshot& on, const detail::choice& chosen, const work& problem)
      : plan_summary{on.profile, chosen}, stored_{&on, chosen, problem.internals().attributes} {}

  /// The ordinal of its device; -1 for an empty plan.
  int device() const { return stored_.made_on != nullptr ? stored_.made_on->device : -1; }

  /// The instantiation, for CUDA calls that take a kernel; null for an empty plan.
  const void* function() const {
    if (stored_.made_on == nullptr) return nullptr;
    return stored_.made_on->profile.candidates[stored_.chosen.index].spec->function;
  }

  BLOCKFIT_RAISES void launch(stream_view stream, detail::argument<Parameters>... arguments) const {
    detail::packed_arguments packed{arguments...};
    detail::or_raise(stored_.kernel(), [&](std::string& why) {
      return detail::launch_stored(stored_, stream.get(), packed.list(), why);
    });
  }

  [[nodiscard]] cudaError_t try_launch(stream_view stream,
                                       detail::argument<Parameters>... arguments) const {
    std::string why;
    return detail::launch_stored(stored_, stream.get(),
                                 detail::packed_arguments{arguments...}.list(), why);
  }

  template <class... Given, detail::if_wrong_count<sizeof...(Given), sizeof...(Parameters)> = 0>
  void launch(stream_view, const Given&...) const {
    detail::reject_argument_count<sizeof...(Given)>();
  }
  template <class... Given, detail::if_wrong_count<sizeof...(Given), sizeof...(Parameters)> = 0>
  cudaError_t try_launch(stream_view, const Given&...) const {
    return detail::reject_argument_count<sizeof...(Given)>();
  }

  /// For blockfit's own use.
  const detail::stored_plan& internals() const { return stored_; }

 private:
  detail::stored_plan stored_;
};

}  // namespace blockfit
