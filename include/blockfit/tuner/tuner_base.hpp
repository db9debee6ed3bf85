#pragma once

#include <blockfit/tuner/explain.hpp>
#include <blockfit/tuner/learn.hpp>
#include <blockfit/tuning/results_file.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace blockfit::detail {

/// The members of `tuner` that do not depend on the kernel's signature.
class tuner_base {
 public:
  /// Ends learning. From now on only results and `best_fit` decide, so runs repeat exactly.
  void freeze() const {
    state().collect();
    state().revise([](knowledge& known) { known.freeze(); });
  }

  bool is_frozen() const {
    return state().with_knowledge([](knowledge& known) { return known.is_frozen(); });
  }

  /// Whether launches of this work have stopped trying candidates.
  BLOCKFIT_RAISES bool is_settled(const work& problem) const {
    lesson open;
    decide_or_raise(current(), problem, false, open);
    return open.teaches == nullptr;
  }

  /// The kernel's report, with the timings and the tuner's choice.
  BLOCKFIT_RAISES report explain(const work& problem) const {
    const snapshot& on = current();
    report made;
    or_raise(state().kernel, [&](std::string& why) {
      return explain_tuned(keyed_, on, problem.internals(), made, why);
    });
    made.kernel = name_of(state().kernel);
    return made;
  }

  /// The candidates that have failed `tune_options::check`.
  std::vector<candidate_view> wrong_candidates() const {
    std::vector<candidate_view> views;
    state().with_knowledge([&](knowledge& known) {
      for (const std::size_t index : known.wrong()) {
        views.emplace_back(state().kernel->table->candidates()[index]);
      }
    });
    return views;
  }

  /// Every result, in the file's format.
  std::string export_results() const { return write_results(results()); }

  /// These results replace the tuner's own for the same problems.
  BLOCKFIT_RAISES load_report import_results(std::string_view text) const {
    result_set given;
    load_report read;
    std::string why;
    if (const cudaError_t status = read_results(text, given, read, why)) {
      raise(status, "cannot import tuning results: {}", {why});
    }
    state().revise([&](knowledge& known) { known.adopt(given, true); });
    return read;
  }

  /// As `import_results`, from a file. A missing one is no error.
  BLOCKFIT_RAISES load_report load(const std::string& path) const {
    load_report read;
    std::string why;
    if (const cudaError_t status = load(path, read, why)) {
      raise(status, "cannot load tuning results from {}: {}", {path, why});
    }
    return read;
  }

  [[nodiscard]] cudaError_t try_load(const std::string& path, load_report& read) const {
    std::string why;
    read = {};
    return load(path, read, why);
  }

  /// Merges the results into the file, and replaces it atomically.
  BLOCKFIT_RAISES void save(const std::string& path) const {
    std::string why;
    if (const cudaError_t status = save_results(path, results(), why)) {
      raise(status, "cannot save tuning results to {}: {}", {path, why});
    }
  }

  [[nodiscard]] cudaError_t try_save(const std::string& path) const {
    std::string why;
    return save_results(path, results(), why);
  }

  /// For blockfit's own use.
  const keyed_tuner& internals() const { return keyed_; }

 protected:
  BLOCKFIT_RAISES tuner_base(const kernel_state* kernel, const timing_api& timing) {
    if (kernel == nullptr) or_raise(kernel, refuse_empty_handle);
    keyed_.state = std::make_shared<tuner_state>(*kernel, timing);
  }

  // Copied and never moved, so that no tuner is left without its state.
  tuner_base(const tuner_base&) = default;
  tuner_base& operator=(const tuner_base&) = default;
  ~tuner_base() = default;

  BLOCKFIT_RAISES void set_key(const std::string& tag) {
    if (tag.size() > most_tag_bytes) {
      raise(cudaErrorInvalidValue, "a tuner's key has {} bytes, over the limit of {}. Shorten it.",
            {tag.size(), most_tag_bytes});
    }
    keyed_.tag = tag;
    keyed_.tag_hash = stable_hash{}.add_text(tag).value();
  }

  tuner_state& state() const { return *keyed_.state; }

  BLOCKFIT_RAISES const snapshot& current() const { return snapshot_or_raise(state().kernel); }

  BLOCKFIT_RAISES choice decide_or_raise(const snapshot& on, const work& problem, bool explores,
                                         lesson& open) const {
    choice chosen;
    or_raise(state().kernel, [&](std::string& why) {
      return decide_tuned(
          keyed_, on, problem.internals(), [=] { return explores; }, chosen, open, why);
    });
    return chosen;
  }

 private:
  result_set results() const {
    state().collect();
    return state().with_knowledge([](knowledge& known) { return known.results(); });
  }

  cudaError_t load(const std::string& path, load_report& read, std::string& why) const {
    result_set given;
    if (const cudaError_t status = load_results(path, given, read, why)) return status;
    state().revise([&](knowledge& known) { known.adopt(given, false); });
    return cudaSuccess;
  }

  keyed_tuner keyed_;
};

}  // namespace blockfit::detail
