#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/detail/kernel.hpp>
#include <blockfit/detail/support/access.hpp>
#include <blockfit/stream_view.hpp>
#include <blockfit/work.hpp>
#include <string>
#include <type_traits>

// The `launch` and `try_launch` members of kernels, tuners and plans.
//
// After the stream comes one argument for each of the kernel's parameters, converted as in a
// function call. An integer whose value does not fit its parameter is an error. Empty work launches
// nothing and succeeds. A launch that reuses an earlier choice takes no lock and allocates nothing.
//
//     kernel.launch(blockfit::elements(n), stream, in, out, n);
//     kernel.plan(blockfit::elements(n)).launch(stream, in, out, n);
namespace blockfit {

/// The base of `kernel_handle` and `tuner`, which choose a candidate and then launch it.
template <class Derived, class... Parameters>
class work_launcher {
 public:
  BLOCKFIT_RAISES BLOCKFIT_HOST_ONLY void launch(const work& problem, stream_view stream,
                                                 detail::argument<Parameters>... arguments) const {
    BLOCKFIT_ON_HOST(detail::start_or_raise(derived(), packed{arguments...}.list(),
                                            detail::access::data(problem), stream.get()));
  }

  [[nodiscard]] BLOCKFIT_HOST_ONLY cudaError_t try_launch(
      const work& problem, stream_view stream, detail::argument<Parameters>... arguments) const {
    BLOCKFIT_ON_HOST(return detail::try_start(derived(), packed{arguments...}.list(),
                                              detail::access::data(problem), stream.get()));
  }

  // These overloads give a one-sentence compile error for a wrong number of arguments.
  template <class... Given, detail::if_wrong_count<sizeof...(Given), sizeof...(Parameters)> = 0>
  void launch(const work&, stream_view, const Given&...) const {
    detail::reject_argument_count<sizeof...(Given)>();
  }
  template <class... Given, detail::if_wrong_count<sizeof...(Given), sizeof...(Parameters)> = 0>
  cudaError_t try_launch(const work&, stream_view, const Given&...) const {
    return detail::reject_argument_count<sizeof...(Given)>();
  }

  // The same for a missing work or stream. A literal 0 is a stream, so only pointers are judged.
  template <class First, class Second, class... Rest,
            std::enable_if_t<!std::is_convertible_v<First, work> ||
                                 (std::is_pointer_v<Second> &&
                                  !std::is_convertible_v<Second, stream_view>),
                             int> = 0>
  void launch(First&&, const Second&, const Rest&...) const {
    static_assert(sizeof(Second) == 0,
                  "blockfit: launch takes a work such as elements(n), then a stream, then the "
                  "kernel's arguments.");
  }

 private:
  friend Derived;
  using packed = detail::packed_arguments<sizeof...(Parameters)>;

  work_launcher() = default;

  const Derived& derived() const { return static_cast<const Derived&>(*this); }
};

/// The base of `launch_plan` and `tuned_plan`, whose candidate is chosen already.
template <class Derived, class... Parameters>
class plan_launcher {
 public:
  BLOCKFIT_RAISES BLOCKFIT_HOST_ONLY void launch(stream_view stream,
                                                 detail::argument<Parameters>... arguments) const {
    BLOCKFIT_ON_HOST(detail::start_or_raise(derived(), packed{arguments...}.list(), stream.get()));
  }

  [[nodiscard]] BLOCKFIT_HOST_ONLY cudaError_t
  try_launch(stream_view stream, detail::argument<Parameters>... arguments) const {
    BLOCKFIT_ON_HOST(
        return detail::try_start(derived(), packed{arguments...}.list(), stream.get()));
  }

  template <class... Given, detail::if_wrong_count<sizeof...(Given), sizeof...(Parameters)> = 0>
  void launch(stream_view, const Given&...) const {
    detail::reject_argument_count<sizeof...(Given)>();
  }
  template <class... Given, detail::if_wrong_count<sizeof...(Given), sizeof...(Parameters)> = 0>
  cudaError_t try_launch(stream_view, const Given&...) const {
    return detail::reject_argument_count<sizeof...(Given)>();
  }

 private:
  friend Derived;
  using packed = detail::packed_arguments<sizeof...(Parameters)>;

  plan_launcher() = default;

  const Derived& derived() const { return static_cast<const Derived&>(*this); }
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
