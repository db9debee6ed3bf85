#pragma once

// Plans with no GPU, from the running program's own machine code: docs/inspecting.md.
#include <blockfit/binary/own_code.hpp>
#include <blockfit/blockfit.hpp>
#include <blockfit/model/complete_profile.hpp>
#include <blockfit/model/device_file.hpp>
#include <blockfit/model/known_devices.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace blockfit {
namespace detail {

inline cudaError_t read_own_resources(table_profile& profile, std::string& why) {
  if (const cudaError_t status = check_device(profile.device, why)) {
    why.insert(0, "in the device's description, ");
    return status;
  }
  std::string path;
  own_code code;
  if (const cudaError_t status = file_holding(profile.table->first().function, path, why))
    return status;
  if (const cudaError_t status = code.read(path, profile.device.architecture, why)) {
    why.insert(0, format("cannot read {}: ", {path}));
    return status;
  }
  for (candidate_profile& candidate : profile.candidates) {
    if (candidate.spec->function == nullptr) continue;
    if (candidate.spec->type_name == nullptr) {
      return fail(why, cudaErrorNotSupported,
                  "its instantiations have no names to look up. Build with RTTI, and give "
                  "make_kernel a lambda that captures nothing and can run at compile time.");
    }
    const compiled_kernel* kernel = nullptr;
    const std::string signature = signature_of(candidate.spec->type_name);
    if (const cudaError_t status = code.find(signature, profile.device, kernel, why)) return status;
    candidate.resources = resources_on(profile.device, *kernel);
    candidate.barriers = larger(kernel->barriers, 1);
  }
  return complete_profile(profile, why);
}

}  // namespace detail

/// A kernel as a described GPU would see it. It makes no CUDA call, and its plans cannot launch.
class offline_kernel {
 public:
  BLOCKFIT_RAISES offline_kernel(const detail::kernel_state* kernel, const device_limits& device)
      : kernel_{kernel} {
    if (kernel == nullptr) detail::or_raise(kernel, detail::refuse_empty_handle);
    const auto profile = std::make_shared<detail::table_profile>(*kernel->table);
    profile->device = device;
    detail::or_raise(kernel,
                     [&](std::string& why) { return detail::read_own_resources(*profile, why); });
    profile_ = profile;
  }

  BLOCKFIT_RAISES plan_summary plan(const work& problem, const policy& rule = best_fit) const {
    detail::choice chosen;
    detail::or_raise(kernel_, [&](std::string& why) {
      return detail::choose(*profile_, problem.internals(), rule.internals(), chosen, why);
    });
    return {*profile_, chosen};
  }

  BLOCKFIT_RAISES std::vector<plan_summary> plans(const work& problem) const {
    std::vector<plan_summary> all;
    const auto add = [&](const detail::candidate_profile& candidate, const detail::fit& found) {
      all.emplace_back(*profile_, detail::choice_of(candidate, found));
    };
    detail::or_raise(kernel_, [&](std::string& why) {
      return detail::for_each_fit(*profile_, problem.internals(), why, add);
    });
    return all;
  }

  BLOCKFIT_RAISES report explain(const work& problem, const policy& rule = best_fit) const {
    report made;
    detail::or_raise(kernel_, [&](std::string& why) {
      return detail::explain(*profile_, problem.internals(), rule.internals(), made, why);
    });
    made.kernel = detail::name_of(kernel_);
    return made;
  }

  const device_limits& device() const { return profile_->device; }

 private:
  const detail::kernel_state* kernel_;
  std::shared_ptr<const detail::table_profile> profile_;
};

template <class... Parameters>
BLOCKFIT_RAISES offline_kernel offline(const kernel_handle<Parameters...>& kernel,
                                       const device_limits& device) {
  return {kernel.internals(), device};
}

/// For a GPU of `known_gpus()`, such as "h100-sxm".
template <class... Parameters>
BLOCKFIT_RAISES offline_kernel offline(const kernel_handle<Parameters...>& kernel,
                                       std::string_view gpu) {
  return offline(kernel, known_device(gpu));
}

/// The limits of the calling thread's GPU, to save for use elsewhere.
BLOCKFIT_RAISES BLOCKFIT_PER_LIBRARY inline device_limits current_device() {
  const detail::runtime_api& cuda = detail::cuda_runtime::api();
  std::uint64_t context = 0;
  int ordinal = 0;
  device_limits device;
  cudaError_t status = cuda.current_context(context);
  if (status == cudaSuccess) status = cuda.current_device(ordinal, device);
  if (status == cudaSuccess) return device;
  detail::raise(status, "{} ({}).", {detail::advice_for(status), cuda.status_name(status)});
}

}  // namespace blockfit
