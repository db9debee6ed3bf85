#pragma once

#include <blockfit/detail/kernel.hpp>
#include <blockfit/detail/support/access.hpp>
#include <blockfit/stream_view.hpp>
#include <blockfit/work.hpp>
#include <string>

// The `launch` and `try_launch` members of kernels, tuners and plans.
//
// After the stream comes one argument for each of the kernel's parameters, converted as in a
// function call. An integer whose value does not fit its parameter is an error. Empty work launches
// nothing and succeeds. A warm launch takes no lock and allocates nothing.
//
//     kernel.launch(blockfit::elements(n), stream, in, out, n);
//     kernel.plan(blockfit::elements(n)).launch(stream, in, out, n);
namespace blockfit {

/// The base of `kernel_handle` and `tuner`, which choose a candidate and then launch it.
template <class Derived, class... Parameters>
class work_launcher {
 public:
  BLOCKFIT_RAISES void launch(const work& problem, stream_view stream,
                              detail::argument<Parameters>... arguments) const {
    std::string why;
    if (const cudaError_t status = start(problem, stream, why, arguments...)) {
      detail::raise_for(detail::access::kernel_of(derived()), status, why);
    }
  }

  [[nodiscard]] cudaError_t try_launch(const work& problem, stream_view stream,
                                       detail::argument<Parameters>... arguments) const {
    std::string why;
    return start(problem, stream, why, arguments...);
  }

  // These reject a wrong number of arguments in one sentence.
  template <class... Given, detail::if_wrong_count<sizeof...(Given), sizeof...(Parameters)> = 0>
  void launch(const work&, stream_view, const Given&...) const {
    detail::reject_argument_count<sizeof...(Given)>();
  }
  template <class... Given, detail::if_wrong_count<sizeof...(Given), sizeof...(Parameters)> = 0>
  cudaError_t try_launch(const work&, stream_view, const Given&...) const {
    return detail::reject_argument_count<sizeof...(Given)>();
  }

 private:
  friend Derived;
  work_launcher() = default;

  const Derived& derived() const { return static_cast<const Derived&>(*this); }

  cudaError_t start(const work& problem, stream_view stream, std::string& why,
                    detail::argument<Parameters>... arguments) const {
    return detail::access::run(derived(), detail::access::data(problem), stream.get(),
                               detail::packed_arguments<sizeof...(Parameters)>{arguments...}.list(),
                               why);
  }
};

/// The base of `launch_plan` and `tuned_plan`, whose candidate is chosen already.
template <class Derived, class... Parameters>
class plan_launcher {
 public:
  BLOCKFIT_RAISES void launch(stream_view stream, detail::argument<Parameters>... arguments) const {
    std::string why;
    if (const cudaError_t status = start(stream, why, arguments...)) {
      detail::raise_for(detail::access::kernel_of(derived()), status, why);
    }
  }

  [[nodiscard]] cudaError_t try_launch(stream_view stream,
                                       detail::argument<Parameters>... arguments) const {
    std::string why;
    return start(stream, why, arguments...);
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
  plan_launcher() = default;

  const Derived& derived() const { return static_cast<const Derived&>(*this); }

  cudaError_t start(stream_view stream, std::string& why,
                    detail::argument<Parameters>... arguments) const {
    return detail::access::run(derived(), stream.get(),
                               detail::packed_arguments<sizeof...(Parameters)>{arguments...}.list(),
                               why);
  }
};

}  // namespace blockfit
