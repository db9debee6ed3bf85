#pragma once

#include <blockfit/detail/dispatch/seen_clusters.hpp>
#include <blockfit/detail/dispatch/snapshot.hpp>
#include <blockfit/detail/planner/fit.hpp>
#include <blockfit/detail/planner/refusal.hpp>
#include <cstddef>
#include <string>

// Asks the driver what the planner cannot work out.
namespace blockfit::detail {

BLOCKFIT_COLD inline cudaError_t ask_driver(const snapshot& loaded,
                                            const candidate_profile& candidate,
                                            const driver_question& question,
                                            const work_shape& shape, driver_answer& answer) {
  const runtime_api& cuda = *loaded.kernel->cuda;
  const candidate_spec& spec = *candidate.spec;
  if (question.bytes_for_blocks != unasked) {
    const auto bytes = static_cast<std::size_t>(question.bytes_for_blocks);
    if (const cudaError_t status = cuda.blocks_per_sm(
            loaded.functions[spec.index].handle, candidate.threads, bytes, answer.blocks_per_sm))
      return status;
  }
  if (question.bytes_for_clusters == unasked) return cudaSuccess;
  seen_clusters::of(shape.cooperative != 0).add(question.cluster);
  return cuda.resident_clusters(spec.function, to_dim3(spec.threads),
                                static_cast<std::size_t>(question.bytes_for_clusters),
                                to_dim3(question.cluster), answer.resident_clusters);
}

/// The driver's current residency for a choice, however old the snapshot. Querying a cluster also
/// opts in to large clusters in this context.
BLOCKFIT_COLD inline cudaError_t count_resident(const snapshot& loaded, const choice& chosen,
                                                const work_shape& options, resident_counts& now) {
  const device_limits& device = loaded.profile.device;
  const candidate_profile& candidate = loaded.profile.candidates[chosen.index];
  const block_request request{
      chosen.dynamic_bytes, options.carveout_percent,
      options.clustered != 0 ? options.cluster : candidate.resources.cluster};
  driver_question question = question_for(device, candidate, request);
  question.bytes_for_blocks = request.dynamic_bytes;
  driver_answer answer = no_answer;
  const cudaError_t status = ask_driver(loaded, candidate, question, options, answer);
  now = residency_of(device, candidate, request, answer);
  return status;
}

/// A work with the driver's answers about it. Most work needs none.
class answered_work {
 public:
  answered_work(const snapshot& loaded, const work_data& work)
      : loaded_{loaded}, input_{loaded.profile, work} {}
  answered_work(const answered_work&) = delete;
  answered_work& operator=(const answered_work&) = delete;
  ~answered_work() {
    if (is_in_use_ != nullptr) *is_in_use_ = false;
    delete[] heap_;
  }

  /// Checks the work, then queries the driver about these candidates. Call this only once.
  cudaError_t ask(index_range wanted, std::string& why) {
    if (const cudaError_t status = check_input(input_.profile, input_.work, why)) return status;
    const table_profile& profile = input_.profile;
    const bool has_questions =
        input_.work.shape.clustered != 0 || profile.has_clusters || profile.asks_driver;
    return has_questions ? ask_each(wanted) : cudaSuccess;
  }

  cudaError_t ask_all(std::string& why) { return ask(input_.profile.table->all(), why); }

  const planning_input& input() const { return input_; }

 private:
  BLOCKFIT_PER_LIBRARY BLOCKFIT_COLD cudaError_t ask_each(index_range wanted) {
    // Each thread reuses one array, so that a warm launch allocates nothing and its stack stays
    // small.
    constexpr std::size_t most_lent = 512;
    static thread_local struct {
      bool is_in_use;
      driver_answer answers[most_lent];
    } lent;
    const table_profile& profile = input_.profile;
    driver_answer* answers = lent.answers;
    if (profile.candidates.size() > most_lent || lent.is_in_use) {
      answers = heap_ = new driver_answer[profile.candidates.size()];
    } else {
      *(is_in_use_ = &lent.is_in_use) = true;
    }
    for (const candidate_profile& candidate : profile.candidates) {
      driver_answer& answer = answers[candidate.spec->index] = no_answer;
      if (!wanted.holds(candidate.spec->index)) continue;
      const fit found = assess(input_, candidate);
      if (!found.has_request) continue;
      const driver_question question = question_for(profile.device, candidate, found.request);
      if (const cudaError_t status =
              ask_driver(loaded_, candidate, question, input_.work.shape, answer))
        return status;
    }
    input_.answers = answers;
    return cudaSuccess;
  }

  const snapshot& loaded_;
  planning_input input_;
  driver_answer* heap_ = nullptr;
  bool* is_in_use_ = nullptr;
};

}  // namespace blockfit::detail
