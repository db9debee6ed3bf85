#pragma once

#include <blockfit/detail/explain/explain.hpp>
#include <blockfit/detail/tuning/learn.hpp>
#include <string>
#include <vector>

namespace blockfit::detail {

/// A copy of what a report needs about a problem, for use outside the lock.
struct problem_details {
  recollection known;  ///< its record pointers may dangle
  std::string grounds;
  bool is_stored = false;

  std::vector<ban> bans;
  std::string remarks;
  const char* decider = "the tuner, untimed";
  std::size_t searched_count = 0;
  bool is_own = false;  ///< this process has timed the problem
};

inline const char* decider_of(evidence basis, bool is_own) {
  switch (basis) {
    case evidence::settled:
      return is_own ? "the tuner, by measurement" : "the tuner, from a stored result";
    case evidence::unfinished: return "the tuner, from an unfinished search";
    case evidence::same_size: return "the tuner, from a result of another build or other options";
    case evidence::other_sizes: return "the tuner, from the times at other sizes";
    case evidence::other_gpu: return "the tuner, from the times on another GPU";
    case evidence::none: break;
  }
  return "the tuner, untimed";
}

inline std::string grounds_of(const expectation& expected, const std::string& own_gpu) {
  std::string text = "This size was not tuned here. The expected times rest on:\n";
  double model_share = 1;
  for (const estimate_source& each : expected.sources) {
    const record& facts = *each.seen->leading;
    model_share -= each.share;
    append(text, "  {}%: {} times at size {}{}{}, where {} won\n",
           {std::lround(100 * each.share), each.seen->times.size(),
            size_text(facts.problem_class().kind, facts.timed_size()),
            facts.gpu != own_gpu ? " on " : "", facts.gpu != own_gpu ? facts.gpu.c_str() : "",
            label(facts.best)});
  }
  return text + format("  {}%: the model alone\n", {std::lround(100 * model_share)});
}

/// `problem` may be null.
inline problem_details details_of(tuned_table& table, const posed_problem& posed,
                                  const std::string& tag, const problem_state* problem) {
  problem_details details;
  details.bans = table.bans;
  details.known =
      recaller{table, posed.key, tag, table.without_bans(posed.ranked), &details.remarks}.recall();
  if (problem != nullptr) details.known.basis = problem->basis;

  if (details.known.basis == evidence::settled) details.remarks.clear();
  const record* source =
      details.known.basis <= evidence::same_size ? details.known.source : nullptr;
  details.is_own = source != nullptr && source->is_own && details.known.basis == evidence::settled;
  details.is_stored = source != nullptr;
  details.searched_count = source != nullptr ? static_cast<std::size_t>(source->searched_count) : 0;
  details.decider = decider_of(details.known.basis, details.is_own);
  if (source != nullptr && source->size) {
    details.grounds =
        format("The stored result is for size {}, where {} of {} candidates were timed.\n",
               {size_text(posed.key.work.kind, *source->size), source->timed_count,
                details.searched_count});
  }
  if (source == nullptr && details.known.basis != evidence::none)
    details.grounds = grounds_of(details.known.expected, table.own().gpu);
  if (details.known.basis == evidence::none) details.known.expected = {};
  if (problem != nullptr && problem->search != nullptr && !problem->search->times().empty()) {
    details.known.times = problem->search_times();
    details.searched_count = problem->usable_count;
    details.is_own = true;
    details.decider = "the tuner, still learning";
  }
  return details;
}

inline const char* reason_for(ban banned) {
  if (banned == ban::starved) return "its launch lacked memory for its stack, or registers";
  if (banned == ban::failed) return "its output failed a check";
  return "its output failed a check in another build; passing one on the same work clears it";
}

inline void add_timings(report& explained, const problem_details& details, const advice& given) {
  const double best_ns = ns_of(details.known.times, given.answer);
  explained.policy = details.decider;
  for (report_row& row : explained.rows) {
    if (!row.can_run()) continue;
    const ban banned = details.bans[row.candidate.index()];
    row.measured_ns = ns_of(details.known.times, row.candidate.index());
    if (banned != ban::none) {
      row.outcome = verdict::cannot_run;
      row.reason = reason_for(banned);
    } else if (row.measured_ns > 0) {
      row.reason = format("measured at {} us", {microseconds(row.measured_ns)});
      if (row.measured_ns < best_ns) row.reason += ", but not clearly faster";
    } else if (details.is_stored && row.outcome == verdict::chosen) {
      row.reason = "the stored result";
    } else if (const std::vector<double>& ns = details.known.expected.ns;
               !given.is_learning && !details.known.expected.sources.empty() &&
               std::isfinite(ns[row.candidate.index()])) {
      row.reason =
          format("not timed; expected to take {} us", {microseconds(ns[row.candidate.index()])});
    } else {
      row.reason = given.is_learning ? "not timed yet" : "not timed";
    }
  }
  if (details.is_own) {
    append(explained.advice, "{} of {} candidates have been timed.\n",
           {details.known.times.size(), details.searched_count});
  } else {
    explained.advice += details.grounds;
  }
}

/// `loaded` must have every candidate's resources.
inline cudaError_t explain_tuned(const keyed_tuner& tuner, const snapshot& loaded,
                                 const work_data& work, report& explained, std::string& why) {
  answered_work answered{loaded, work};
  if (const cudaError_t status = answered.ask_all(why)) return status;
  posed_problem posed;
  advice given;
  problem_details details;
  std::string ignored;  // when nothing fits, the plain report says why
  const bool decides = loaded.default_policy.pinned.empty() && !is_empty(work.shape) &&
                       pose(answered.input(), posed, ignored) == cudaSuccess;
  bool is_all_banned = false;
  bool is_counted = false;
  if (decides) {
    is_all_banned =
        tuner.state->consult({tuner, loaded, posed.digest, nullptr, purpose::look, is_counted},
                             &posed, given) == tuner_state::outcome::all_banned;
    details = tuner.state->with_knowledge([&](knowledge& known) {
      return details_of(known.table_for(loaded), posed, tuner.tag, given.problem);
    });
  }
  policy_data rule = loaded.default_policy;
  given.answer = static_cast<std::uint32_t>(given.index_for(loaded.profile, work.shape));
  // An import by another thread may have replaced the estimate with a result meanwhile.
  if (given.refined != nullptr && !details.known.expected.ns.empty())
    move_to_size(details.known.expected, loaded.profile, posed.key.size);
  if (given.answer != untuned_choice)
    rule.pinned = pin_of(*loaded.profile.candidates[given.answer].spec);
  explained = explain(answered.input(), rule);
  if (given.answer != untuned_choice || given.is_learning || is_all_banned) {
    add_timings(explained, details, given);
  } else if (!rule.pinned.empty()) {
    explained.policy = policy_name(loaded, loaded.default_policy);
  }
  explained.advice += details.remarks;
  return cudaSuccess;
}

}  // namespace blockfit::detail
