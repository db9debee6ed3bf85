#pragma once

#include <blockfit/detail/dispatch/snapshot.hpp>
#include <blockfit/detail/planner/fit.hpp>
#include <blockfit/detail/space/work_checks.hpp>
#include <cstddef>
#include <string>

// Asks the driver what the planner cannot work out.
namespace blockfit::detail {

BLOCKFIT_COLD inline cudaError_t ask_driver(const snapshot& loaded,
                                            const candidate_profile& candidate,
                                            const driver_question& question,
                                            driver_answer& answer) {
  const runtime_api& cuda = *loaded.kernel->cuda;
  const candidate_spec& spec = *candidate.spec;
  if (question.bytes_for_blocks != unasked) {
    const auto bytes = static_cast<std::size_t>(question.bytes_for_blocks);
    if (const cudaError_t status =
            cuda.blocks_per_sm(spec.function, candidate.threads, bytes, answer.blocks_per_sm))
      return status;
  }
  if (question.bytes_for_clusters == unasked) return cudaSuccess;
  return cuda.resident_clusters(spec.function, to_dim3(spec.threads),
                                static_cast<std::size_t>(question.bytes_for_clusters),
                                to_dim3(question.cluster), answer.resident_clusters);
}

/// A work with the driver's answers about it. Most work needs none.
class answered_work {
 public:
  answered_work(const snapshot& loaded, const work_data& work)
      : loaded_{loaded}, input_{loaded.profile, work} {}
  answered_work(const answered_work&) = delete;
  answered_work& operator=(const answered_work&) = delete;
  ~answered_work() { delete[] heap_; }

  /// Checks the work, then asks about these candidates. Call it once.
  cudaError_t ask(index_range wanted, std::string& why) {
    if (const cudaError_t status = check_work(input_.work.shape, why)) return status;
    const table_profile& profile = input_.profile;
    const bool has_questions =
        input_.work.shape.clustered != 0 || profile.has_clusters || profile.asks_driver;
    return has_questions ? ask_each(wanted) : cudaSuccess;
  }

  cudaError_t ask_all(std::string& why) { return ask(input_.profile.table->all(), why); }

  const planning_input& input() const { return input_; }

 private:
  static constexpr std::size_t most_inline = 512;

  BLOCKFIT_COLD cudaError_t ask_each(index_range wanted) {
    const table_profile& profile = input_.profile;
    if (profile.candidates.size() > most_inline)
      heap_ = new driver_answer[profile.candidates.size()];
    driver_answer* answers = heap_ != nullptr ? heap_ : inline_;
    input_.answers = answers;
    for (const candidate_profile& candidate : profile.candidates) {
      driver_answer& answer = answers[candidate.spec->index] = no_answer;
      fit found;
      if (!wanted.holds(candidate.spec->index) ||
          fit_request(profile, candidate, input_.work, found) != obstacle::none)
        continue;
      if (const cudaError_t status =
              ask_driver(loaded_, candidate, question_for(candidate, found.request), answer))
        return status;
    }
    return cudaSuccess;
  }

  const snapshot& loaded_;
  planning_input input_;
  driver_answer* heap_ = nullptr;
  driver_answer inline_[most_inline];
};

}  // namespace blockfit::detail
