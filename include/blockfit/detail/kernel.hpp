#pragma once

#include <driver_types.h>

#include <blockfit/detail/dispatch/arguments.hpp>
#include <blockfit/detail/dispatch/stored_plan.hpp>
#include <blockfit/detail/planner/policy_data.hpp>
#include <blockfit/detail/space/labels.hpp>
#include <blockfit/detail/space/table_source.hpp>
#include <blockfit/detail/space/work_data.hpp>
#include <blockfit/detail/support/failure.hpp>
#include <blockfit/report.hpp>
#include <string>
#include <vector>

// All that kernels and plans ask of the layers below, with their parameter types erased. A null
// kernel is an empty handle, and is refused.
namespace blockfit::detail {

/// What a `kernel_handle` holds: its state, or for a constant the function that builds it.
struct kernel_reference {
  const kernel_state* state = nullptr;
  const kernel_state* (*find_state)(const table_labels&) = nullptr;
  table_labels labels{};

  const kernel_state* get() const { return find_state != nullptr ? find_state(labels) : state; }
};

/// Takes ownership of the table.
BLOCKFIT_PER_LIBRARY const kernel_state* declare_kernel(candidate_table* table);

/// The kernel with these labels, which must be static if `is_constant`, and are otherwise copied.
BLOCKFIT_PER_LIBRARY const kernel_state* label_kernel(const kernel_state* bare,
                                                      const table_labels& labels, bool is_constant);

/// Null stays null, and null or empty text takes a name away.
BLOCKFIT_PER_LIBRARY const kernel_state* name_kernel(const kernel_state* kernel, const char* text);

BLOCKFIT_PER_LIBRARY std::string kernel_name(const kernel_state* kernel);

BLOCKFIT_PER_LIBRARY cudaError_t prepare_kernel(const kernel_state* kernel, std::string& why);

BLOCKFIT_PER_LIBRARY cudaError_t launch_work(const kernel_state* kernel, const work_data& work,
                                             cudaStream_t stream, argument_list arguments,
                                             std::string& why);

BLOCKFIT_PER_LIBRARY cudaError_t launch_stored(const stored_plan& plan, cudaStream_t stream,
                                               argument_list arguments, std::string& why);

BLOCKFIT_PER_LIBRARY cudaError_t make_plan(const kernel_state* kernel, const work_data& work,
                                           const policy_data& rule, stored_plan& plan,
                                           std::string& why);

/// Gives `take` each plan that fits.
BLOCKFIT_PER_LIBRARY cudaError_t make_plans(const kernel_state* kernel, const work_data& work,
                                            const callback<void(const stored_plan&)>& take,
                                            std::string& why);

BLOCKFIT_PER_LIBRARY cudaError_t explain_kernel(const kernel_state* kernel, const work_data& work,
                                                const policy_data& rule, report& explained,
                                                std::string& why);

struct check_verdicts;

/// Has an effect only under BLOCKFIT_TUNE.
BLOCKFIT_PER_LIBRARY cudaError_t note_verdicts(const kernel_state* kernel, const work_data& work,
                                               const check_verdicts& verdicts, std::string& why);

/// The cause of a failure that CUDA itself reported, and a remedy.
BLOCKFIT_PER_LIBRARY std::string cause_of(const kernel_state* kernel, cudaError_t status);

/// An empty `why` means that CUDA itself reported the status.
[[noreturn]] BLOCKFIT_RAISES BLOCKFIT_COLD inline void raise_for(const kernel_state* kernel,
                                                                 cudaError_t status,
                                                                 const std::string& why) {
  detail::raise(
      status, "kernel {}: {}",
      {kernel_name(kernel), why.empty() ? detail::cause_of(kernel, status).c_str() : why.c_str()});
}

/// Runs `step(why)` and raises its failure.
template <class Step>
BLOCKFIT_RAISES void or_raise(const kernel_state* kernel, Step step) {
  std::string why;
  if (const cudaError_t status = step(why)) detail::raise_for(kernel, status, why);
}

/// `where` is the work, for a launcher that takes one, then the stream. Out of line, since
/// a family's visitor is compiled again for each member.
template <class Launcher, class... Where>
BLOCKFIT_OUT_OF_LINE cudaError_t try_start(const Launcher& launcher, argument_list arguments,
                                           const Where&... where) {
  std::string why;
  return access::run(launcher, where..., arguments, why);
}

template <class Launcher, class... Where>
BLOCKFIT_RAISES BLOCKFIT_OUT_OF_LINE void start_or_raise(const Launcher& launcher,
                                                         argument_list arguments,
                                                         const Where&... where) {
  std::string why;
  if (const cudaError_t status = access::run(launcher, where..., arguments, why))
    detail::raise_for(access::kernel_of(launcher), status, why);
}

}  // namespace blockfit::detail

#ifdef BLOCKFIT_INCLUDES_BODIES
// Both of nvcc's passes include the bodies' standard headers, since programs rely on them.
#include <atomic>
#include <cfloat>
#include <cmath>
#include <cstring>
#endif

#ifdef BLOCKFIT_INCLUDES_CORE_BODIES
#include <blockfit/detail/kernel.ipp>
#endif
