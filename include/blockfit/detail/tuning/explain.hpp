#pragma once

#include <blockfit/detail/explain/explain.hpp>
#include <blockfit/detail/tuning/learn.hpp>
#include <string>
#include <vector>

namespace blockfit::detail {

/// What a report needs of a problem, to be used outside the lock.
struct problem_account {
  recollection known;
  std::vector<ban> bans;
  std::string remarks;
  const char* decider = "the tuner, untimed";
  std::size_t searched_count = 0;
  bool is_own = false;  ///< this process has timed it
};

inline const char* decider_of(evidence basis, bool is_own) {
  switch (basis) {
    case evidence::settled:
      return is_own ? "the tuner, by measurement" : "the tuner, from a stored result";
    case evidence::unfinished: return "the tuner, from an unfinished search";
    case evidence::same_size: return "the tuner, from a result of another build or other options";
    case evidence::nearest: return "the tuner, from the nearest tuned size";
    case evidence::hint: return "the tuner, starting from a result of another GPU or size";
    case evidence::none: break;
  }
  return "the tuner, untimed";
}

/// `problem` may be null.
inline problem_account account_of(tuned_table& table, const posed_problem& posed,
                                  const std::string& tag, const problem_state* problem) {
  problem_account told;
  told.bans = table.bans;
  told.known =
      recaller{table, posed.key, tag, table.without_bans(posed.ranked), &told.remarks}.recall();
  if (problem != nullptr) told.known.basis = problem->basis;
  if (told.known.basis > evidence::same_size) told.known.times.clear();
  if (told.known.basis == evidence::settled) told.remarks.clear();
  if (told.known.basis == evidence::none) told.known.source = nullptr;
  const record* source = told.known.source.get();
  told.is_own = source != nullptr && source->is_own && told.known.basis == evidence::settled;
  told.searched_count = source != nullptr ? static_cast<std::size_t>(source->searched_count) : 0;
  told.decider = decider_of(told.known.basis, told.is_own);
  if (problem != nullptr && problem->search != nullptr && !problem->search->times().empty()) {
    told.known.times = problem->search_times();
    told.searched_count = problem->usable_count;
    told.is_own = true;
    told.decider = "the tuner, still learning";
  }
  return told;
}

inline void add_timings(report& explained, const problem_account& told, const advice& given) {
  const double best_ns = ns_of(told.known.times, given.answer);
  explained.policy = told.decider;
  for (report_row& row : explained.rows) {
    if (!row.can_run()) continue;
    const ban banned = told.bans[row.candidate.index()];
    row.measured_ns = ns_of(told.known.times, row.candidate.index());
    if (banned != ban::none) {
      row.outcome = verdict::cannot_run;
      row.reason = banned == ban::starved  ? "its launch lacked memory for its stack, or registers"
                   : banned == ban::failed ? "its output failed a check"
                                           : "its output failed a check in another build; passing "
                                             "one on the same work clears it";
    } else if (row.measured_ns > 0) {
      row.reason = format("measured at {} us", {microseconds(row.measured_ns)});
      if (row.measured_ns < best_ns) row.reason += ", but not clearly faster";
    } else if (told.known.source != nullptr && row.outcome == verdict::chosen) {
      row.reason = "the stored result";
    } else {
      row.reason = given.is_learning ? "not timed yet" : "not timed";
    }
  }
  const record* source = told.known.source.get();
  if (told.is_own) {
    append(explained.advice, "{} of {} candidates have been timed.\n",
           {told.known.times.size(), told.searched_count});
  } else if (source != nullptr && source->size && source->work) {
    append(
        explained.advice,
        "The stored result is for size {}, where {} of {} candidates were timed.\n",
        {size_text(source->work->kind, *source->size), source->timed_count, told.searched_count});
  }
}

/// `loaded` is whole.
inline cudaError_t explain_tuned(const keyed_tuner& tuner, const snapshot& loaded,
                                 const work_data& work, report& explained, std::string& why) {
  answered_work answered{loaded, work};
  if (const cudaError_t status = answered.ask_all(why)) return status;
  posed_problem posed;
  advice given;
  problem_account told;
  std::string ignored;  // when nothing fits, the plain report says why
  const bool decides = loaded.default_policy.pinned.empty() && !is_empty(work.shape) &&
                       pose(answered.input(), posed, ignored) == cudaSuccess;
  bool is_all_banned = false;
  bool is_counted = false;
  if (decides) {
    is_all_banned =
        tuner.state->consult({tuner, loaded, posed.digest, nullptr, purpose::look, is_counted},
                             &posed, given) == tuner_state::outcome::all_banned;
    told = tuner.state->with_knowledge([&](knowledge& known) {
      return account_of(known.table_for(loaded), posed, tuner.tag, given.problem);
    });
  }
  policy_data rule = loaded.default_policy;
  if (given.answer != untuned_choice)
    rule.pinned = pin_of(*loaded.profile.candidates[given.answer].spec);
  explained = explain(answered.input(), rule);
  if (given.answer != untuned_choice || given.is_learning || is_all_banned) {
    add_timings(explained, told, given);
  } else if (!rule.pinned.empty()) {
    explained.policy = policy_name(loaded, loaded.default_policy);
  }
  explained.advice += told.remarks;
  return cudaSuccess;
}

}  // namespace blockfit::detail
