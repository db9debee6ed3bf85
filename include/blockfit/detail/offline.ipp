#pragma once

#include <blockfit/detail/binary/own_code.hpp>
#include <blockfit/detail/dispatch/snapshot.hpp>
#include <blockfit/detail/explain/explain.hpp>
#include <blockfit/detail/hardware/device_file.hpp>
#include <blockfit/detail/offline.hpp>
#include <blockfit/detail/planner/complete_profile.hpp>

namespace blockfit::detail {

inline cudaError_t read_own_resources(table_profile& profile, std::string& why) {
  if (const cudaError_t status = check_device(profile.device, why)) {
    why.insert(0, "in the device's description, ");
    return status;
  }
  if (const cudaError_t status = profile.table->check_options(why)) return status;
  std::string path;
  own_code code;
  if (const cudaError_t status = file_holding(profile.table->first().function, path, why))
    return status;
  if (const cudaError_t status = code.read(path, profile.device.architecture, why)) {
    why.insert(0, format("cannot read {}: ", {path}));
    return status;
  }
  for (candidate_profile& candidate : profile.candidates) {
    if (!candidate.spec->is_compiled()) continue;
    if (candidate.spec->type_name == nullptr) {
      return detail::fail(
          why, cudaErrorNotSupported,
          "its instantiations have no names to look up. Build with RTTI, and give "
          "make_kernel a lambda that captures nothing and can run at compile time.");
    }
    const compiled_kernel* kernel = nullptr;
    const std::string signature = signature_of(candidate.spec->type_name);
    if (signature.find("__nv_dl_") != std::string::npos ||
        signature.find("__nv_hdl_") != std::string::npos) {
      return detail::fail(
          why, cudaErrorNotSupported,
          "it is instantiated on an extended lambda, whose type has one name on the host "
          "and another in the machine code. Pass a functor of a named type.");
    }
    if (const cudaError_t status = code.find(signature, kernel, why)) return status;
    candidate.resources = resources_of(*kernel);
    candidate.barriers = larger(kernel->barriers, 1);
    candidate.most_cluster_blocks = kernel->most_cluster_blocks;
    candidate.blocks_per_sm = calculated_blocks_per_sm(profile.device, candidate);
  }
  return complete_profile(profile, why);
}

BLOCKFIT_BODY cudaError_t read_offline(const device_limits& device, offline_data& offline,
                                       std::string& why) {
  if (offline.kernel == nullptr) return refuse_empty_handle(why);
  auto* profile = new table_profile{*offline.kernel->table};
  offline.profile.reset(profile);
  offline.device = &profile->device;
  profile->device = device;
  if (const cudaError_t status = read_own_resources(*profile, why)) return status;
  return take_baked(*offline.kernel, *profile, why);
}

BLOCKFIT_BODY cudaError_t plan_offline(const offline_data& offline, const work_data& work,
                                       const policy_data& rule, plan_summary& plan,
                                       std::string& why) {
  choice chosen;
  if (const cudaError_t status = check_input(*offline.profile, work, why)) return status;
  if (const cudaError_t status = choose({*offline.profile, work}, rule, chosen, why)) return status;
  plan = access::make<plan_summary>(summary_of(*offline.profile, chosen));
  return cudaSuccess;
}

BLOCKFIT_BODY cudaError_t plans_offline(const offline_data& offline, const work_data& work,
                                        std::vector<plan_summary>& plans, std::string& why) {
  if (const cudaError_t status = check_input(*offline.profile, work, why)) return status;
  const table_profile& profile = *offline.profile;
  return for_each_fit(
      {profile, work}, why, [&](const candidate_profile& candidate, const fit& found) {
        plans.push_back(
            access::make<plan_summary>(summary_of(profile, choice_of(candidate, found))));
      });
}

BLOCKFIT_BODY cudaError_t explain_offline(const offline_data& offline, const work_data& work,
                                          const policy_data& rule, report& explained,
                                          std::string& why) {
  if (const cudaError_t status = check_input(*offline.profile, work, why)) return status;
  explained = explain({*offline.profile, work}, rule);
  explained.kernel = name_of(offline.kernel);
  return cudaSuccess;
}

}  // namespace blockfit::detail
