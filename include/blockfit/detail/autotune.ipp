#pragma once

#include <unistd.h>

#include <blockfit/detail/autotune.hpp>
#include <blockfit/detail/tune.ipp>
#include <blockfit/detail/tuning/autosave.hpp>
#include <blockfit/detail/tuning/summary.hpp>
#include <cstdlib>
#include <list>
#include <string>

namespace blockfit::detail {

struct autotuned_kernel {
  keyed_tuner tuner;
  const tuned_table* table = nullptr;  ///< on the first GPU that ran the kernel
  const char* held_by = nullptr;       ///< why the kernel does not learn
  std::atomic<bool> was_planned{false};
  std::atomic<std::uint64_t> launches{0};
  std::atomic<const snapshot*> last_noted{nullptr};
};

/// The one tuner behind all the kernels of this executable or library, which is never freed.
class BLOCKFIT_PER_LIBRARY autotuner {
 public:
  static cudaError_t launch(const kernel_state& kernel, const work_data& work, cudaStream_t stream,
                            argument_list arguments, std::string& why) {
    autotuned_kernel* known = nullptr;
    if (const cudaError_t status = find(kernel, known, why)) return status;
    const cudaError_t status = detail::launch_tuned(known->tuner, work, stream, arguments, why);
    if (status == cudaSuccess && current->saver_ != nullptr)
      known->launches.fetch_add(1, std::memory_order_relaxed);
    if (status == cudaErrorInvalidConfiguration) note_nothing_fits(kernel);
    return status;
  }

  /// Programs rely on a plan and a launch agreeing, so the kernel keeps one candidate for each
  /// problem until the process ends.
  static cudaError_t plan(const kernel_state& kernel, const work_data& work, stored_plan& planned,
                          std::string& why) {
    autotuned_kernel* known = nullptr;
    if (const cudaError_t status = find(kernel, known, why)) return status;
    if (!known->was_planned.load(std::memory_order_acquire)) {
      hear_of_plan(known->table->declaration);  // also after this library has left
      autotuned_libraries.announce_plan(known->table->declaration);
      known->was_planned = true;
    }
    plan_teaching teaching;
    const cudaError_t status =
        plan_tuned(known->tuner, work, nullptr, false, planned, teaching, why);
    if (status == cudaSuccess && current->saver_ != nullptr && teaching.target.problem != nullptr) {
      planned.launch_trial = launch_held;
      planned.target = teaching.target;
    }
    if (status == cudaErrorInvalidConfiguration) note_nothing_fits(kernel);
    return status;
  }

  BLOCKFIT_COLD static cudaError_t explain(const kernel_state& kernel, const work_data& work,
                                           report& explained, std::string& why) {
    autotuned_kernel* known = nullptr;
    if (const cudaError_t status = find(kernel, known, why)) return status;
    return explain_tuner(known->tuner, work, explained, why);
  }

  /// Ensures that the candidates which the program pins are saved as `needed`. That record
  /// identifies its build, and so requires every candidate to be loaded.
  static void note_policy(const snapshot& given) {
    autotuned_kernel* known = nullptr;
    const snapshot* loaded = &given;
    std::string why;
    if (find(*loaded->kernel, known, why) != cudaSuccess || current->saver_ == nullptr ||
        known->last_noted.load(std::memory_order_relaxed) == loaded ||
        load_whole(loaded, why) != cudaSuccess)
      return;
    current->state_->with_knowledge([&](knowledge& all) { all.table_for(*loaded); });
    known->last_noted = loaded;
  }

  BLOCKFIT_COLD static cudaError_t note_verdicts(const kernel_state& kernel, const work_data& work,
                                                 const check_verdicts& verdicts, std::string& why) {
    autotuned_kernel* known = nullptr;
    if (const cudaError_t status = find(kernel, known, why)) return status;
    return current->saver_ != nullptr ? note_comparison(known->tuner, work, verdicts, why)
                                      : cudaSuccess;
  }

 private:
  static void hear_of_plan(std::uint64_t declaration) {
    current->state_->with_knowledge([&](knowledge& all) { all.note_plan(declaration); });
  }

  BLOCKFIT_COLD static void note_nothing_fits(const kernel_state& kernel) {
    const snapshot* loaded = nullptr;
    std::string ignored;
    if (current->is_on_trial_ && current_snapshot(&kernel, loaded, ignored) == cudaSuccess)
      current->state_->note_nothing_fits(*loaded);
  }

  /// A plan's launches count for its problem, and time the candidate that it holds.
  static cudaError_t launch_held(const stored_plan& plan, cudaStream_t stream,
                                 argument_list arguments, std::string& why) {
    problem_state& problem = *plan.target.problem;
    plan.kernel->autotuned.load()->launches.fetch_add(1, std::memory_order_relaxed);
    warmed_tuners::note_launch(current->state_, &problem);
    if (++problem.launches < problem.next_visit)
      return detail::launch_planned(plan, stream, arguments, why);
    current->state_->collect();
    stored_plan plain = plan;
    plain.launch_trial = nullptr;
    return detail::launch_teaching(plain, {current->state_, plan.target}, stream, arguments, why);
  }

  BLOCKFIT_COLD autotuner() : state_{share(new tuner_state{{}, true})} {
    current = this;
    agreement* agreed = autotuned_libraries.shared();
    state_->with_knowledge([&](knowledge& known) { known.agreed = agreed; });
    autotuned_libraries.join(hear_of_plan);
    std::atexit([] {
      if (::getpid() == current->process_) autotuned_libraries.leave(hear_of_plan);
    });
    const std::string learnt = environment::variable("BLOCKFIT_TUNE");
    const std::string used = environment::variable("BLOCKFIT_RESULTS");
    if (learnt.empty()) {
      state_->with_knowledge([](knowledge& known) { known.is_frozen = true; });
      expects_results_ = load(used, true);
      return;
    }
    const std::string trials = environment::variable(trials_variable);
    if (!trials.empty()) state_->follow(trial_orders::open(trials));
    is_on_trial_ = !trials.empty();
    if (!is_on_trial_)
      std::fprintf(stderr,
                   "blockfit: BLOCKFIT_TUNE is set%s. Any candidate may run, and outputs may vary "
                   "from launch to launch.\n",
                   used.empty() ? "" : ", and replaces BLOCKFIT_RESULTS");
    expect_timings(nullptr);
    // The path is made absolute, since the program may change its working directory.
    saver_ = new autosave{*state_, absolute_path(learnt), !load(learnt, false),
                          [](bool is_saved) { current->print_summary(is_saved); }};
    state_->on_record = [] { current->saver_->wake(); };
    // A forked child has nothing of its own to save, and must not call CUDA.
    std::atexit([] {
      if (::getpid() == current->process_) current->saver_->end();
    });
  }

  /// False if a failure has been reported.
  BLOCKFIT_COLD bool load(const std::string& path, bool must_exist) {
    load_report read;
    std::string why;
    if (load_tuner({nullptr, state_, {}, 0}, path, read, why) != cudaSuccess) {
      std::fprintf(stderr, "blockfit: cannot load tuning results from %s: %s\n", path.c_str(),
                   why.c_str());
      return false;
    }
    if (!read.found && must_exist) {
      std::fprintf(
          stderr,
          "blockfit: BLOCKFIT_RESULTS names %s, which does not exist. The kernels run untuned.\n",
          path.c_str());
      return false;
    }
    if (!read.damaged.empty()) {
      std::fprintf(stderr,
                   "blockfit: %s has %zu damaged lines, which were passed over. The first is %s.\n",
                   path.c_str(), read.damaged.size(), read.damaged.front().c_str());
    }
    return true;
  }

  static cudaError_t find(const kernel_state& kernel, autotuned_kernel*& known, std::string& why) {
    known = kernel.autotuned.load(std::memory_order_acquire);
    return known != nullptr ? cudaSuccess : meet(kernel, known, why);
  }

  BLOCKFIT_COLD static cudaError_t meet(const kernel_state& kernel, autotuned_kernel*& known,
                                        std::string& why) {
    // CUDA is initialised first, so that it is still alive when the autotuner saves at exit.
    const snapshot* loaded = nullptr;
    if (const cudaError_t status = any_snapshot(&kernel, loaded, why)) return status;
    static auto* const only = new autotuner;
    known = only->state_->with_knowledge([&](knowledge& all) { return only->add(all, *loaded); });
    return cudaSuccess;
  }

  /// Under the tuner's lock.
  BLOCKFIT_COLD autotuned_kernel* add(knowledge& all, const snapshot& loaded) {
    if (autotuned_kernel* known = loaded.kernel->autotuned.load()) return known;
    autotuned_kernel& fresh = kernels_.emplace_back();
    fresh.tuner = {loaded.kernel, state_, {}, 0};
    fresh.table = &all.table_for(loaded);
    const auto is_it = [&](const std::string& listed) {
      return is_called(fresh.table->own().table.name, listed);
    };
    fresh.held_by = std::any_of(skipped_.begin(), skipped_.end(), is_it)
                        ? "BLOCKFIT_TUNE_SKIP names it"
                    : !loaded.default_policy.pinned.empty() ? "BLOCKFIT_PIN names it"
                                                            : nullptr;
    if (fresh.held_by != nullptr) all.hold(loaded.kernel);
    if (expects_results_ && loaded.default_policy.pinned.empty()) warn_if_untuned(*fresh.table);
    loaded.kernel->autotuned.store(&fresh, std::memory_order_release);
    return &fresh;
  }

  /// A program may have hundreds of such kernels, so only the first few are named.
  BLOCKFIT_COLD void warn_if_untuned(const tuned_table& table) {
    constexpr int most_named = 3;
    const record& own = table.own();
    bool has_others = false;
    for (const auto& each : table.times) {
      if (!can_steer(*each.second.facts, own)) continue;
      if (each.second.facts->gpu == own.gpu) return;
      has_others = true;
    }
    if (++untuned_count_ > most_named) return;
    std::fprintf(
        stderr, "blockfit: BLOCKFIT_RESULTS has no results for %s on %s.%s%s\n",
        own.table.name.c_str(), own.gpu.c_str(), has_others ? " Those of other GPUs stand in." : "",
        untuned_count_ == most_named ? " BLOCKFIT_LOG=1 shows any more such kernels." : "");
  }

  BLOCKFIT_COLD static std::vector<std::string> skipped_names() {
    std::vector<std::string> listed;
    for (const char* at = environment::variable("BLOCKFIT_TUNE_SKIP"); *at != '\0';) {
      const char* end = end_of_name(at);
      if (const auto name = trimmed({at, static_cast<std::size_t>(end - at)}); !name.empty())
        listed.emplace_back(name);
      at = *end != '\0' ? end + 1 : end;
    }
    return listed;
  }

  BLOCKFIT_COLD void print_summary(bool is_saved) {
    if (is_on_trial_) return;
    std::vector<kernel_summary> rows;
    state_->with_knowledge([&](knowledge& known) {
      std::map<const void*, std::size_t> places;
      for (const autotuned_kernel& kernel : kernels_) {
        entry(places, kernel.tuner.kernel) = rows.size();
        kernel_summary& row = rows.emplace_back();
        row.name = kernel.table->own().table.name;
        row.launches = kernel.launches;
        row.held_by = kernel.held_by;
        row.is_planned = known.is_planned(*kernel.table);
      }
      for (const problem_state& each : known.problems)
        rows[entry(places, each.table->kernel)].add(each);
    });
    std::string text =
        format(is_saved ? "blockfit: saved in {}\n{}" : "blockfit: NOT saved in {}\n{}",
               {saver_->path(), summary_table(rows)});
    for (const std::string& listed : skipped_) {
      if (std::none_of(rows.begin(), rows.end(),
                       [&](const kernel_summary& row) { return is_called(row.name, listed); }))
        append(text,
               "blockfit: BLOCKFIT_TUNE_SKIP names {}, but this program or library used no such "
               "kernel.\n",
               {listed});
    }
    std::fputs(text.c_str(), stderr);
  }

  static inline autotuner* current = nullptr;

  std::shared_ptr<tuner_state> state_;
  autosave* saver_ = nullptr;  ///< null under BLOCKFIT_RESULTS
  bool expects_results_ = false;
  bool is_on_trial_ = false;  ///< blockfit-tune runs the program, and prints the results
  int untuned_count_ = 0;
  std::vector<std::string> skipped_ = skipped_names();
  pid_t process_ = ::getpid();
  std::list<autotuned_kernel> kernels_;
};

BLOCKFIT_BODY const autotune_hooks* hooks_if_wanted() {
  static constexpr autotune_hooks hooks{autotuner::launch, autotuner::plan, autotuner::explain,
                                        autotuner::note_policy, autotuner::note_verdicts};
  return *environment::variable("BLOCKFIT_TUNE") != '\0' ||
                 *environment::variable("BLOCKFIT_RESULTS") != '\0'
             ? &hooks
             : nullptr;
}

}  // namespace blockfit::detail
