#pragma once

#include <blockfit/detail/backend/cuda.hpp>
#include <blockfit/detail/dispatch/failures.hpp>
#include <blockfit/detail/dispatch/labelled.hpp>
#include <blockfit/detail/dispatch/launch.hpp>
#include <blockfit/detail/dispatch/plans.hpp>
#include <blockfit/detail/dispatch/stream_context.hpp>
#include <blockfit/detail/explain/explain.hpp>
#include <blockfit/detail/kernel.hpp>
#include <blockfit/detail/space/table.ipp>

namespace blockfit::detail {

BLOCKFIT_COLD_BODY const kernel_state* declare_kernel(candidate_table* table) {
  return intern(table, cuda_runtime::api());
}

BLOCKFIT_BODY const kernel_state* label_kernel(const kernel_state* bare, const table_labels& labels,
                                               bool is_constant) {
  return is_constant ? find_labelled(*bare, labels) : add_labels(*bare, labels, false);
}

BLOCKFIT_BODY const kernel_state* name_kernel(const kernel_state* kernel, const char* text) {
  if (kernel != nullptr && kernel->unnamed != nullptr) kernel = kernel->unnamed;
  return kernel == nullptr || text == nullptr || *text == '\0' ? kernel : find_named(*kernel, text);
}

BLOCKFIT_COLD_BODY std::string kernel_name(const kernel_state* kernel) { return name_of(kernel); }

BLOCKFIT_BODY cudaError_t prepare_kernel(const kernel_state* kernel, std::string& why) {
  const snapshot* loaded = nullptr;
  return fresh_snapshot(kernel, loaded, why);
}

BLOCKFIT_WARM BLOCKFIT_BODY cudaError_t launch_work(const kernel_state* kernel,
                                                    const work_data& work, cudaStream_t stream,
                                                    argument_list arguments, std::string& why) {
  if (is_empty(work.shape)) return launch_nothing(work.shape, arguments, why);
  if (kernel != nullptr && kernel->autotune != nullptr)
    return kernel->autotune->launch(*kernel, work, stream, arguments, why);
  const snapshot* current = nullptr;
  if (const cudaError_t status = snapshot_to_decide(kernel, work, nullptr, current, why))
    return status;
  const work_shape& shape = work.shape;
  return detail::launch_in_context(
      current, stream, depends_on_sms(shape), why, [&](const snapshot* loaded) {
        choice chosen;
        const auto decide_on = [&](const snapshot* each, bool afresh) {
          return decide_by_default(*each, work, afresh, chosen, why);
        };
        if (const cudaError_t status =
                detail::decide_and_confirm(loaded, shape, chosen, why, decide_on))
          return status;
        return detail::launch_choice(*loaded, chosen, work.attributes, stream, arguments, why);
      });
}

BLOCKFIT_WARM BLOCKFIT_BODY cudaError_t launch_stored(const stored_plan& plan, cudaStream_t stream,
                                                      argument_list arguments, std::string& why) {
  if (plan.launch_trial != nullptr) return plan.launch_trial(plan, stream, arguments, why);
  return detail::launch_planned(plan, stream, arguments, why);
}

BLOCKFIT_BODY cudaError_t make_plan(const kernel_state* kernel, const work_data& work,
                                    const policy_data& rule, stored_plan& plan, std::string& why) {
  if (kernel != nullptr && kernel->autotune != nullptr && is_default(rule))
    return kernel->autotune->plan(*kernel, work, plan, why);
  const snapshot* loaded = nullptr;
  if (const cudaError_t status =
          snapshot_to_decide(kernel, work, is_default(rule) ? nullptr : &rule, loaded, why))
    return status;
  if (kernel->autotune != nullptr) kernel->autotune->note_policy(*loaded);
  choice chosen;
  const cudaError_t status = detail::decide_and_confirm(
      loaded, work.shape, chosen, why, [&](const snapshot* each, bool afresh) {
        return is_default(rule) ? decide_by_default(*each, work, afresh, chosen, why)
                                : decide(*each, work, rule, chosen, why);
      });
  if (status != cudaSuccess) return status;
  std::atomic<bool>& was_pinned = loaded->functions[chosen.index].was_pinned;
  if (!rule.pinned.empty() && !was_pinned.load(std::memory_order_relaxed)) was_pinned = true;
  plan = store_plan(*loaded, chosen, work);
  return cudaSuccess;
}

BLOCKFIT_BODY cudaError_t make_plans(const kernel_state* kernel, const work_data& work,
                                     const callback<void(const stored_plan&)>& take,
                                     std::string& why) {
  const snapshot* loaded = nullptr;
  if (const cudaError_t status = fresh_snapshot(kernel, loaded, why)) return status;
  answered_work answered{*loaded, work};
  if (const cudaError_t status = answered.ask_all(why)) return status;
  return for_each_fit(answered.input(), why,
                      [&](const candidate_profile& candidate, const fit& found) {
                        take(store_plan(*loaded, choice_of(candidate, found), work));
                      });
}

BLOCKFIT_BODY cudaError_t explain_kernel(const kernel_state* kernel, const work_data& work,
                                         const policy_data& rule, report& explained,
                                         std::string& why) {
  const snapshot* loaded = nullptr;
  if (const cudaError_t status = fresh_snapshot(kernel, loaded, why)) return status;
  if (kernel->autotune != nullptr && is_default(rule))
    return kernel->autotune->explain(*kernel, work, explained, why);
  answered_work answered{*loaded, work};
  if (const cudaError_t status = answered.ask_all(why)) return status;
  const policy_data& used = effective_policy(*loaded, rule);
  explained = explain(answered.input(), used);
  explained.kernel = name_of(kernel);
  if (!used.pinned.empty()) explained.policy = policy_name(*loaded, used);
  return cudaSuccess;
}

BLOCKFIT_BODY cudaError_t note_verdicts(const kernel_state* kernel, const work_data& work,
                                        const check_verdicts& verdicts, std::string& why) {
  return kernel->autotune != nullptr ? kernel->autotune->note_verdicts(*kernel, work, verdicts, why)
                                     : cudaSuccess;
}

BLOCKFIT_COLD_BODY std::string cause_of(const kernel_state* kernel, cudaError_t status) {
  // Uses the kernel's runtime, since a program that only launches handles may have none of its own.
  if (kernel == nullptr) return detail::advice_for(status);
  const runtime_api& cuda = *kernel->cuda;
  std::string cause = format("{} ({}: {}).", {detail::advice_for(status), cuda.status_name(status),
                                              cuda.status_text(status)});
  int ordinal = 0;
  device_limits device;
  if ((status != cudaErrorNoKernelImageForDevice && status != cudaErrorUnsupportedPtxVersion) ||
      cuda.current_device(ordinal, device) != cudaSuccess)
    return cause;
  append(cause, " The GPU is sm_{}.", {device.architecture});
  const int* first = kernel->table->facts().architectures;
  for (const int* built = first; built != nullptr && *built != 0; ++built) {
    append(cause, built == first ? " The file with the table was built for sm_{}{}" : " sm_{}{}",
           {*built / 10, built[1] == 0 ? "." : ","});
  }
  return cause;
}

}  // namespace blockfit::detail
