#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/detail/kernel.hpp>
#include <blockfit/launcher.hpp>
#include <blockfit/plan_summary.hpp>
#include <blockfit/policy.hpp>
#include <string>

namespace blockfit {

/// A choice that is ready to launch, on the device it was made for. A plan is an immutable value,
/// and may outlive its kernel. Use one where an argument or a buffer depends on the choice.
/// `launch(stream, arguments...)` and `try_launch` are in <blockfit/launcher.hpp>.
///
///     const auto plan = kernel.plan(blockfit::grid_stride(n));
///     plan.launch(stream, in, scratch_for(plan.block_count()), n);
template <class... Parameters>
class launch_plan : public plan_summary,
                    public plan_launcher<launch_plan<Parameters...>, Parameters...> {
 public:
  /// An empty plan, to be assigned; it refuses to launch.
  launch_plan() = default;

  /// The ordinal of its device; -1 for an empty plan.
  int device() const { return data_.device; }

  /// The instantiation, for CUDA calls that take a kernel; null for an empty plan.
  const void* function() const { return data_.summary.spec_or_blank()->function; }

 private:
  friend detail::access;
  launch_plan(detail::access key, const detail::stored_plan& stored)
      : plan_summary{key, stored.summary}, data_{stored} {}

  const detail::kernel_state* state() const { return data_.kernel; }
  cudaError_t run(cudaStream_t stream, detail::argument_list arguments, std::string& why) const {
    return detail::launch_stored(data_, stream, arguments, why);
  }

  detail::stored_plan data_;
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
