#pragma once

#include <blockfit/detail/explain/explain.hpp>
#include <blockfit/detail/tuning/learn.hpp>
#include <string>
#include <vector>

namespace blockfit::detail {

/// What a report needs of a bucket, to be used outside the lock.
struct bucket_account {
  finding found;
  std::optional<recalled_result> recalled;
  std::string passed_over;
  std::vector<ban> bans;
  bool is_learning = false;
  bool has_own_timings = false;
  bool follows_model = false;
};

inline std::string decider_of(const bucket_account& known) {
  if (known.has_own_timings || !known.recalled) {
    return known.is_learning       ? "the tuner, still learning"
           : known.has_own_timings ? "the tuner, by measurement"
                                   : "the tuner, untimed";
  }
  switch (known.recalled->kin) {
    case kinship::exact: return "the tuner, from a stored result";
    case kinship::unfinished: return "the tuner, from an unfinished search";
    case kinship::nearest: return "the tuner, from the nearest tuned size";
    case kinship::older: break;
  }
  return "the tuner, starting from a result of another build or GPU";
}

inline void add_timings(report& explained, const bucket_account& known) {
  const double best_ns = known.found.ns_of(known.found.winner);
  explained.policy = decider_of(known);
  for (report_row& row : explained.rows) {
    if (!row.can_run()) continue;
    const ban banned = known.bans[row.candidate.index()];
    row.measured_ns = known.found.ns_of(row.candidate.index());
    if (banned != ban::none) {
      row.outcome = verdict::cannot_run;
      row.reason =
          banned == ban::starved ? "its launch lacked memory for its stack, or registers"
          : banned == ban::failed
              ? "its output failed tune()'s check"
              : "its output failed tune()'s check in another build; passing one here clears it";
    } else if (row.measured_ns > 0) {
      row.reason = format("measured at {} us", {microseconds(row.measured_ns)});
      if (row.measured_ns < best_ns) row.reason += ", but not clearly faster";
    } else if (known.recalled && row.outcome == verdict::chosen) {
      row.reason = "the stored result";
    } else {
      row.reason = known.is_learning ? "not timed yet" : "not timed";
    }
  }
  if (known.has_own_timings) {
    append(explained.advice, "{} of {} candidates have been timed.\n",
           {known.found.timed(), known.found.candidates});
  } else if (known.recalled && known.recalled->details) {
    const result_details& stored = *known.recalled->details;
    const std::vector<std::string_view> counts = split(stored.timed, '/');
    append(explained.advice,
           "The stored result is for size {}, where {} of {} candidates were timed.\n",
           {stored.size, std::string{counts.front()}, std::string{counts.back()}});
  }
}

inline cudaError_t explain_tuned(const keyed_tuner& tuner, const snapshot& loaded,
                                 const work_data& work, report& explained, std::string& why) {
  answered_work answered{loaded, work};
  if (const cudaError_t status = answered.ask_all(why)) return status;
  tuning_problem problem;
  std::vector<entrant> ranked;
  bucket_account known;
  std::string ignored;  // when nothing fits, the plain report says why
  const auto copy = [&](const std::shared_ptr<bucket>& found) {
    known = {found->so_far(),     found->recalled,      found->passed_over,
             found->build->bans,  found->is_learning(), found->has_own_timings(),
             found->follows_model};
    if (known.found.times.empty()) known.found.times = found->found.times;
    return std::optional<std::size_t>{};
  };
  const bool decides = loaded.default_policy.pinned.empty() && !is_empty(work.shape) &&
                       pose(answered.input(), tuner.tag, problem, ranked, ignored) == cudaSuccess;
  const bool has_choice = decides && tuner.state->with_new_bucket(loaded, problem, ranked, copy);
  if (has_choice && !known.follows_model) {
    policy_data leader;
    leader.pinned = pin_of(*loaded.profile.candidates[known.found.winner].spec);
    explained = explain(answered.input(), leader);
    add_timings(explained, known);
  } else {
    explained = explain(answered.input(), loaded.default_policy);
    if (!loaded.default_policy.pinned.empty())
      explained.policy = policy_name(loaded, loaded.default_policy);
  }
  if (decides && !has_choice) {
    tuned_build& build = tuner.state->build_for(loaded);
    known.bans = tuner.state->with_knowledge([&](knowledge&) { return build.bans; });
    add_timings(explained, known);
  }
  if (!known.recalled || known.recalled->kin != kinship::exact)
    explained.advice += known.passed_over;
  return cudaSuccess;
}

}  // namespace blockfit::detail
