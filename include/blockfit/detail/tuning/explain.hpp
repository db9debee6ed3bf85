#pragma once

#include <blockfit/detail/explain/explain.hpp>
#include <blockfit/detail/tuning/learn.hpp>
#include <memory>
#include <string>

namespace blockfit::detail {

inline void add_timings(report& explained, const bucket& known,
                        const std::set<std::size_t>& wrong) {
  const double best_ns = known.contest.typical_ns(known.contest.leader());
  const bool learning = known.is_learning();
  explained.policy = known.from_store ? "the tuner, from a stored result"
                     : learning       ? "the tuner, still learning"
                     : best_ns > 0    ? "the tuner, by measurement"
                                      : "the tuner, from best_fit";
  for (report_row& row : explained.rows) {
    if (!row.can_run()) continue;
    row.measured_ns = known.contest.typical_ns(row.candidate.index());
    if (wrong.count(row.candidate.index()) != 0) {
      row.outcome = verdict::cannot_run;
      row.reason = "its output failed tune()'s check";
    } else if (row.measured_ns > 0) {
      row.reason = format("measured at {} us", {microseconds(row.measured_ns)});
      if (row.measured_ns < best_ns) row.reason += ", but not clearly faster";
    } else if (known.from_store && row.outcome == verdict::chosen) {
      row.reason = "the stored result";
    } else {
      row.reason = learning ? "not timed yet" : "not timed";
    }
  }
}

inline cudaError_t explain_tuned(const keyed_tuner& tuner, const snapshot& loaded,
                                 const work_data& work, report& explained, std::string& why) {
  answered_work answered{loaded, work};
  if (const cudaError_t status = answered.ask_all(why)) return status;
  std::shared_ptr<bucket> found;
  std::string ignored;  // when nothing fits, the plain report says why
  const bool decides = loaded.default_policy.pinned.empty() && !is_empty(work.shape) &&
                       tuner.state->bucket_for(loaded, for_any_count(answered.input()), tuner.tag,
                                               found, ignored) == cudaSuccess;
  if (!decides || found->follows_model) {
    explained = explain(answered.input(), loaded.default_policy);
    return cudaSuccess;
  }

  const bucket known = tuner.state->with_knowledge([&](knowledge&) { return *found; });
  policy_data leader;
  leader.pinned = pin_of(*loaded.profile.candidates[known.contest.leader()].spec);
  explained = explain(answered.input(), leader);
  tuner.state->with_knowledge(
      [&](knowledge& all) { add_timings(explained, known, all.wrong(loaded.profile.table)); });
  return cudaSuccess;
}

}  // namespace blockfit::detail
