#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/blockfit.hpp>
#include <blockfit/detail/offline.hpp>
#include <blockfit/devices.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace blockfit {

/// Plans a kernel for a GPU that need not be present, by reading the running program's own machine
/// code. No CUDA call is made, and the plans cannot launch. This needs Linux, RTTI, and a
/// `describe` that can run at compile time: docs/inspecting.md.
///
///     std::cout << blockfit::offline(kernel, "h100-sxm").explain(blockfit::elements(n));
class offline_kernel {
 public:
  // `plan`, `plans` and `explain` behave as they do on a `kernel_handle`.
  BLOCKFIT_RAISES plan_summary plan(const work& problem, const policy& rule = best_fit) const {
    plan_summary planned;
    detail::or_raise(data_.kernel, [&](std::string& why) {
      return detail::plan_offline(data_, detail::access::data(problem), detail::access::data(rule),
                                  planned, why);
    });
    return planned;
  }

  BLOCKFIT_RAISES std::vector<plan_summary> plans(const work& problem) const {
    std::vector<plan_summary> all;
    detail::or_raise(data_.kernel, [&](std::string& why) {
      return detail::plans_offline(data_, detail::access::data(problem), all, why);
    });
    return all;
  }

  BLOCKFIT_RAISES report explain(const work& problem, const policy& rule = best_fit) const {
    report explained;
    detail::or_raise(data_.kernel, [&](std::string& why) {
      return detail::explain_offline(data_, detail::access::data(problem),
                                     detail::access::data(rule), explained, why);
    });
    return explained;
  }

  const device_limits& device() const { return *data_.device; }

 private:
  friend detail::access;
  offline_kernel(detail::access, detail::offline_data data) : data_{std::move(data)} {}

  detail::offline_data data_;
};

/// Reads the machine code that `device` would run. It is an error if there is none to read.
template <class... Parameters>
BLOCKFIT_RAISES offline_kernel offline(const kernel_handle<Parameters...>& kernel,
                                       const device_limits& device) {
  detail::offline_data data;
  data.kernel = detail::access::kernel_of(kernel);
  detail::or_raise(data.kernel,
                   [&](std::string& why) { return detail::read_offline(device, data, why); });
  return detail::access::make<offline_kernel>(data);
}

/// For a GPU of `known_gpus()`, such as "h100-sxm".
template <class... Parameters>
BLOCKFIT_RAISES offline_kernel offline(const kernel_handle<Parameters...>& kernel,
                                       std::string_view gpu) {
  return blockfit::offline(kernel, known_device(gpu));
}

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
