#pragma once

#include <blockfit/detail/kernel.hpp>
#include <blockfit/device_limits.hpp>
#include <memory>
#include <string>
#include <vector>

namespace blockfit::detail {

struct table_profile;

/// What an `offline_kernel` holds.
struct offline_data {
  const kernel_state* kernel = nullptr;
  const device_limits* device = nullptr;  ///< the profile's
  std::shared_ptr<const table_profile> profile;
};

BLOCKFIT_PER_LIBRARY cudaError_t read_offline(const device_limits& device, offline_data& offline,
                                              std::string& why);

BLOCKFIT_PER_LIBRARY cudaError_t plan_offline(const offline_data& offline, const work_data& work,
                                              const policy_data& rule, plan_summary& plan,
                                              std::string& why);

BLOCKFIT_PER_LIBRARY cudaError_t plans_offline(const offline_data& offline, const work_data& work,
                                               std::vector<plan_summary>& plans, std::string& why);

BLOCKFIT_PER_LIBRARY cudaError_t explain_offline(const offline_data& offline, const work_data& work,
                                                 const policy_data& rule, report& explained,
                                                 std::string& why);

}  // namespace blockfit::detail

#ifdef BLOCKFIT_INCLUDES_BODIES
#include <blockfit/detail/offline.ipp>
#endif
