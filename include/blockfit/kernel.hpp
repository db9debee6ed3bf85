#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/detail/kernel.hpp>
#include <blockfit/launcher.hpp>
#include <blockfit/plan.hpp>
#include <blockfit/policy.hpp>
#include <blockfit/report.hpp>
#include <blockfit/work.hpp>
#include <string>
#include <vector>

namespace blockfit {

/// A table of instantiations that take `Parameters`, as `make_kernel` returns it. The handle points
/// to state that lasts until the program ends, so it is cheap to copy and safe to share among
/// threads. Every member function works on the calling thread's current device.
///
/// `launch(work, stream, arguments...)` plans with `best_fit`, then launches. See
/// <blockfit/launcher.hpp> for `launch` and `try_launch`. This header needs neither nvcc nor Boost.
///
///     void run(const blockfit::kernel_handle<float*, int>& kernel, float* data, int n) {
///       kernel.launch(blockfit::elements(n), nullptr, data, n);
///     }
template <class... Parameters>
class kernel_handle : public work_launcher<kernel_handle<Parameters...>, Parameters...> {
 public:
  using plan_type = launch_plan<Parameters...>;

  /// An empty handle, to be assigned.
  constexpr kernel_handle() = default;

  /// Chooses a candidate and its grid. It is an error if none fits.
  BLOCKFIT_RAISES plan_type plan(const work& problem, const policy& rule = best_fit) const {
    plan_type planned;
    detail::or_raise(state(),
                     [&](std::string& why) { return make_plan(problem, rule, planned, why); });
    return planned;
  }

  /// The same, but returns the status, and leaves `planned` as it was on failure.
  [[nodiscard]] cudaError_t try_plan(const work& problem, plan_type& planned) const {
    return try_plan(problem, best_fit, planned);
  }
  [[nodiscard]] cudaError_t try_plan(const work& problem, const policy& rule,
                                     plan_type& planned) const {
    std::string why;
    return make_plan(problem, rule, planned, why);
  }

  /// Every plan that fits, in table order. It is an error if none does.
  BLOCKFIT_RAISES std::vector<plan_type> plans(const work& problem) const {
    std::vector<plan_type> all;
    detail::callback<void(const detail::stored_plan&)> take;
    take.hold([&](const detail::stored_plan& stored) {
      all.push_back(detail::access::make<plan_type>(stored));
    });
    detail::or_raise(state(), [&](std::string& why) {
      return detail::make_plans(state(), detail::access::data(problem), take, why);
    });
    return all;
  }

  /// Why each candidate wins, loses or cannot run. It also reports when nothing fits.
  BLOCKFIT_RAISES report explain(const work& problem, const policy& rule = best_fit) const {
    report explained;
    detail::or_raise(state(), [&](std::string& why) {
      return detail::explain_kernel(state(), detail::access::data(problem),
                                    detail::access::data(rule), explained, why);
    });
    return explained;
  }

  /// Loads and queries every candidate now, which the first use would otherwise do.
  BLOCKFIT_RAISES void prepare() const {
    detail::or_raise(state(),
                     [&](std::string& why) { return detail::prepare_kernel(state(), why); });
  }

  /// The same kernel as "each[text]", for reports, BLOCKFIT_PIN and tuning results. The text is
  /// copied. Each distinct text makes a kernel that lasts until the program ends.
  ///
  ///     static const auto loop = blockfit::make_kernel(sizes, describe).named("pressure.update");
  kernel_handle named(const char* text) const {
    return {detail::access{}, {detail::name_kernel(state(), text)}};
  }
  kernel_handle named(const std::string& text) const { return named(text.c_str()); }

  /// The function template's name with its namespaces, and then in brackets whatever tells its
  /// tables apart, as in "scale[float]".
  std::string name() const { return detail::kernel_name(state()); }

 protected:
  constexpr kernel_handle(detail::access, const detail::kernel_reference& kernel) : data_{kernel} {}

 private:
  friend detail::access;

  const detail::kernel_state* state() const { return data_.get(); }

  cudaError_t run(const detail::work_data& problem, cudaStream_t stream,
                  detail::argument_list arguments, std::string& why) const {
    return detail::launch_work(state(), problem, stream, arguments, why);
  }

  cudaError_t make_plan(const work& problem, const policy& rule, plan_type& planned,
                        std::string& why) const {
    detail::stored_plan stored;
    const cudaError_t status = detail::make_plan(state(), detail::access::data(problem),
                                                 detail::access::data(rule), stored, why);
    if (status == cudaSuccess) planned = detail::access::make<plan_type>(stored);
    return status;
  }

  detail::kernel_reference data_;
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
