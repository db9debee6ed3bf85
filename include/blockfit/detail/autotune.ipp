#pragma once

#include <unistd.h>

#include <blockfit/detail/autotune.hpp>
#include <blockfit/detail/explain/columns.hpp>
#include <blockfit/detail/tune.ipp>
#include <blockfit/detail/tuning/autosave.hpp>
#include <blockfit/detail/tuning/summary.hpp>
#include <cstdlib>
#include <list>
#include <mutex>
#include <string>

namespace blockfit::detail {

struct autotuned_kernel {
  keyed_tuner tuner;
  std::string name;
  std::uint64_t declaration = 0;
  const char* held_by = nullptr;  ///< why it does not learn
  std::atomic<bool> was_planned{false};
  std::atomic<std::uint64_t> launches{0};
  std::atomic<const snapshot*> last_noted{nullptr};
};

/// The one tuner behind all the kernels of this executable or library. It is never freed.
class BLOCKFIT_PER_LIBRARY autotuner {
 public:
  static autotuner& instance() {
    static auto* const only = [&] {
      auto* made = new autotuner;
      if (made->saver_ != nullptr) std::atexit([] { current->finish(); });
      return current = made;
    }();
    return *only;
  }

  static cudaError_t launch(const kernel_state& kernel, const work_data& work, cudaStream_t stream,
                            argument_list arguments, std::string& why) {
    autotuned_kernel* known = nullptr;
    if (const cudaError_t status = find(kernel, known, why)) return status;
    const cudaError_t status = detail::launch_tuned(known->tuner, work, stream, arguments, why);
    if (status == cudaSuccess && current->saver_ != nullptr)
      current->saver_->after_launch(known->launches.fetch_add(1, std::memory_order_relaxed));
    return status;
  }

  /// Programs count on a plan and a launch agreeing, so the kernel stops trying candidates.
  static cudaError_t plan(const kernel_state& kernel, const work_data& work, stored_plan& planned,
                          std::string& why) {
    autotuned_kernel* known = nullptr;
    if (const cudaError_t status = find(kernel, known, why)) return status;
    if (!known->was_planned.load(std::memory_order_acquire)) {
      current->state_->revise([&](knowledge& all) { all.note_plan(known->declaration); });
      known->was_planned = true;
    }
    plan_teaching none;
    return plan_tuned(known->tuner, work, nullptr, false, planned, none, why);
  }

  static cudaError_t explain(const kernel_state& kernel, const work_data& work, report& explained,
                             std::string& why) {
    autotuned_kernel* known = nullptr;
    if (const cudaError_t status = find(kernel, known, why)) return status;
    return explain_tuner(known->tuner, work, explained, why);
  }

  /// So that what it pins is saved.
  static void note_policy(const snapshot& loaded) {
    autotuned_kernel* known = nullptr;
    std::string why;
    if (find(*loaded.kernel, known, why) != cudaSuccess ||
        known->last_noted.load(std::memory_order_relaxed) == &loaded)
      return;
    current->state_->build_for(loaded);
    known->last_noted = &loaded;
  }

 private:
  autotuner() : state_{share(new tuner_state{{}})} {
    state_->revise([](knowledge& known) { known.remember_launches(); });
    const std::string learnt = environment::variable("BLOCKFIT_TUNE");
    const std::string used = environment::variable("BLOCKFIT_RESULTS");
    const std::string path = learnt.empty() ? used : learnt;
    if (learnt.empty()) {
      state_->revise([](knowledge& known) { known.freeze(); });
    } else {
      std::fprintf(stderr,
                   "blockfit: BLOCKFIT_TUNE is set%s. Any candidate may run, and outputs may vary "
                   "from launch to launch.\n",
                   used.empty() ? "" : ", and replaces BLOCKFIT_RESULTS");
      saver_ = std::make_unique<autosave>(*state_, absolute(path));
    }
    load(path);
  }

  /// The program may change its folder before it saves.
  static std::string absolute(const std::string& path) {
    char folder[PATH_MAX];
    return path.front() == '/' || ::getcwd(folder, sizeof folder) == nullptr
               ? path
               : folder + ('/' + path);
  }

  void load(const std::string& path) {
    load_report read;
    std::string why;
    if (load_tuner({nullptr, state_, {}, 0}, path, read, why) != cudaSuccess) {
      std::fprintf(stderr, "blockfit: cannot load tuning results from %s: %s\n", path.c_str(),
                   why.c_str());
      if (saver_ != nullptr) saver_->keep_quiet();
    } else if (!read.found && saver_ == nullptr) {
      std::fprintf(
          stderr,
          "blockfit: BLOCKFIT_RESULTS names %s, which does not exist. The kernels run untuned.\n",
          path.c_str());
    } else if (!read.damaged.empty()) {
      std::fprintf(stderr,
                   "blockfit: %s has %zu damaged lines, which were passed over. The first is %s.\n",
                   path.c_str(), read.damaged.size(), read.damaged.front().c_str());
    }
  }

  static cudaError_t find(const kernel_state& kernel, autotuned_kernel*& known, std::string& why) {
    known = kernel.autotuned.load(std::memory_order_acquire);
    if (known != nullptr) return cudaSuccess;
    // CUDA starts first, so that it is still there when this saves at exit.
    const snapshot* loaded = nullptr;
    if (const cudaError_t status = current_snapshot(&kernel, loaded, why)) return status;
    known = &instance().add(*loaded);
    return cudaSuccess;
  }

  BLOCKFIT_COLD autotuned_kernel& add(const snapshot& loaded) {
    const std::lock_guard lock{mutex_};
    if (autotuned_kernel* known = loaded.kernel->autotuned.load()) return *known;
    autotuned_kernel& fresh = kernels_.emplace_back();
    fresh.tuner = {loaded.kernel, state_, {}, 0};
    fresh.name = name_of(loaded.kernel);
    fresh.declaration = state_->build_for(loaded).declaration;
    fresh.held_by = is_skipped(fresh.name)                  ? "BLOCKFIT_TUNE_SKIP names it"
                    : !loaded.default_policy.pinned.empty() ? "BLOCKFIT_PIN names it"
                    : loaded.profile.baked.size() != 0
                        ? "it is baked; build with -DBLOCKFIT_IGNORE_BAKED"
                    : saver_ == nullptr ? ""
                                        : nullptr;
    if (fresh.held_by != nullptr)
      state_->with_knowledge([&](knowledge& known) { known.hold(loaded.kernel->table); });
    loaded.kernel->autotuned.store(&fresh, std::memory_order_release);
    return fresh;
  }

  /// The names are as in BLOCKFIT_PIN, so a comma within brackets belongs to a member's.
  static std::vector<std::string> skipped_names() {
    std::vector<std::string> listed(1);
    int depth = 0;
    for (const char* at = environment::variable("BLOCKFIT_TUNE_SKIP"); *at != '\0'; ++at) {
      depth += *at == '[' ? 1 : *at == ']' ? -1 : 0;
      if (*at == ',' && depth == 0) {
        listed.emplace_back();
      } else if (*at != ' ') {
        listed.back() += *at;
      }
    }
    listed.erase(std::remove(listed.begin(), listed.end(), ""), listed.end());
    return listed;
  }

  static bool is_named_by(const std::string& listed, const std::string& kernel) {
    return names({listed.c_str(), listed.size(), {}}, kernel);
  }

  bool is_skipped(const std::string& kernel) const {
    return std::any_of(skipped_.begin(), skipped_.end(),
                       [&](const std::string& listed) { return is_named_by(listed, kernel); });
  }

  std::string row_of(const autotuned_kernel& kernel) {
    kernel_summary summary;
    const char* held_by = kernel.held_by;
    state_->with_knowledge([&](knowledge& known) {
      if (held_by == nullptr && known.is_planned(kernel.declaration))
        held_by = "plan() was called, and launches must agree with it; use a tuner's plans";
      known.for_each_bucket([&](const bucket& each) {
        if (each.build->profile->table == kernel.tuner.kernel->table) summary.add(each);
      });
    });
    const std::string outcome = held_by != nullptr ? std::string{"not learnt: "} + held_by
                                : kernel.launches == 0
                                    ? "not learnt: it was never launched with the default policy"
                                    : summary.outcomes();
    return format("{}\t{}\t{}\t{}\n",
                  {kernel.name, kernel.launches.load(), summary.cells(), outcome});
  }

  /// A forked child has nothing of its own to save, and must not call CUDA.
  void finish() {
    if (::getpid() != process_) return;
    const bool is_saved = saver_->at_exit();
    const std::lock_guard lock{mutex_};
    std::string rows = "kernel\tlaunches\tbefore\tafter\tgain\tproblems\n";
    for (const autotuned_kernel& kernel : kernels_) rows += row_of(kernel);
    std::string text =
        format(is_saved ? "blockfit: saved in {}\n{}" : "blockfit: NOT saved in {}\n{}",
               {saver_->path(), align_columns(rows)});
    for (const std::string& listed : skipped_) {
      if (std::none_of(kernels_.begin(), kernels_.end(), [&](const autotuned_kernel& kernel) {
            return is_named_by(listed, kernel.name);
          }))
        append(text,
               "blockfit: BLOCKFIT_TUNE_SKIP names {}, but this program or library used no such "
               "kernel.\n",
               {listed});
    }
    std::fputs(text.c_str(), stderr);
  }

  static inline autotuner* current = nullptr;

  std::shared_ptr<tuner_state> state_;
  std::unique_ptr<autosave> saver_;  ///< null under BLOCKFIT_RESULTS
  std::vector<std::string> skipped_ = skipped_names();
  pid_t process_ = ::getpid();
  std::mutex mutex_;
  std::list<autotuned_kernel> kernels_;
};

BLOCKFIT_BODY const autotune_hooks* hooks_if_wanted() {
  static constexpr autotune_hooks hooks{autotuner::launch, autotuner::plan, autotuner::explain,
                                        autotuner::note_policy};
  return *environment::variable("BLOCKFIT_TUNE") != '\0' ||
                 *environment::variable("BLOCKFIT_RESULTS") != '\0'
             ? &hooks
             : nullptr;
}

}  // namespace blockfit::detail
