#pragma once

#include <algorithm>
#include <blockfit/detail/explain/columns.hpp>
#include <blockfit/detail/support/compiler.hpp>
#include <blockfit/detail/support/text.hpp>
#include <blockfit/detail/tuning/problem_state.hpp>
#include <string>
#include <vector>

// The table that BLOCKFIT_TUNE prints at exit.
namespace blockfit::detail {

enum class learning_outcome {
  learnt,
  stored,
  unsettled,
  by_runs,
  other_size,
  waiting,
  untimed,
  invariant,
  alone,
  failed
};
constexpr const char* outcome_names[] = {"learnt",
                                         "stored",
                                         "unsettled: it needs more launches",
                                         "unsettled",
                                         "unsettled: earlier runs timed another size",
                                         "not learnt: too little of the program's time",
                                         "not learnt: its launches were captured, or too few",
                                         "not learnt: batch_invariant() work needs tune()",
                                         "not learnt: there is no other candidate to try",
                                         "not learnt: its timings failed"};

/// What learning has done for one kernel, or for several, over all their problems.
class kernel_summary {
 public:
  std::string name;
  std::uint64_t launches = 0;
  const char* held_by = nullptr;  ///< why the kernel did not learn
  bool is_planned = false;

  BLOCKFIT_COLD void add(const problem_state& problem) {
    const std::uint64_t count = problem.launches;
    if (count == 0) return;
    launches = std::max(launches, problems_launches_ += count);
    const std::vector<timed_candidate> times =
        problem.search != nullptr ? problem.search_times() : std::vector<timed_candidate>{};
    const double untuned_ns = times.empty() ? problem.untuned_ns : ns_of(times, problem.untuned);
    const double ns = static_cast<double>(count) * problem.ns;
    ns_ += ns;
    untuned_ns_ += untuned_ns > 0 ? static_cast<double>(count) * untuned_ns : ns;
    knows_gain_ = knows_gain_ || untuned_ns > 0;
    ++counts_[static_cast<int>(outcome_of(problem))];
    runs_left_ = std::max(runs_left_, problem.runs_left);
    if (ns <= longest_ns_) return;
    longest_ns_ = ns;
    const std::size_t answer =
        problem.answer != untuned_choice ? problem.answer.load() : problem.untuned;
    choices_ = format("{}\t{}", {label(problem.table->spec(problem.untuned)),
                                 label(problem.table->spec(answer))});
  }

  void add(const kernel_summary& other) {
    launches += other.launches;
    runs_left_ = std::max(runs_left_, other.runs_left_);
    ns_ += other.ns_;
    untuned_ns_ += other.untuned_ns_;
    knows_gain_ = knows_gain_ || other.knows_gain_;
    for (std::size_t each = 0; each < std::size(counts_); ++each)
      counts_[each] += other.counts_[each];
  }

  double ns() const { return ns_; }
  BLOCKFIT_COLD std::string gain() const {
    return knows_gain_ ? decimal(untuned_ns_ / ns_, 2) + 'x' : "-";
  }

  BLOCKFIT_COLD std::string row(double all_ns) const {
    std::string outcomes;
    for (std::size_t each = 0; each < std::size(counts_); ++each) {
      if (counts_[each] != 0)
        append(outcomes, outcomes.empty() ? "{} {}" : "; {} {}",
               {counts_[each], outcome_names[each]});
    }
    if (launches == 0) outcomes = "not learnt: it was never launched with the default policy";
    if (is_planned) outcomes += "; plan() was called, so each run holds one candidate";
    if (runs_left_ != 0)
      append(outcomes, runs_left_ == 1 ? "; about {} run left" : "; about {} runs left",
             {runs_left_});
    if (held_by != nullptr) outcomes = format("not learnt: {}", {held_by});
    return format("{}\t{}\t{}\t{}\t{}\t{}\n", {ns_ > 0 ? decimal(100 * ns_ / all_ns, 1) + '%' : "-",
                                               name, launches, choices_, gain(), outcomes});
  }

 private:
  learning_outcome outcome_of(const problem_state& problem) const {
    if (problem.basis == evidence::settled && !problem.must_learn_again)
      return problem.source != nullptr && problem.source->is_own ? learning_outcome::learnt
                                                                 : learning_outcome::stored;
    if (problem.key.is_invariant()) return learning_outcome::invariant;
    if (problem.by_runs != nullptr && problem.batch.times().empty())
      return learning_outcome::untimed;
    if (problem.runs_left != 0) return learning_outcome::by_runs;
    if (problem.by_runs != nullptr) return learning_outcome::learnt;
    if (is_planned && problem.now == phase::fixed && problem.basis == evidence::unfinished &&
        problem.failed_timings == 0)
      return learning_outcome::other_size;
    if (problem.now == phase::waiting)
      return problem.is_timed ? learning_outcome::waiting : learning_outcome::untimed;
    if (problem.now != phase::fixed || problem.basis == evidence::unfinished)
      return learning_outcome::unsettled;
    return problem.failed_timings != 0 ? learning_outcome::failed : learning_outcome::alone;
  }

  std::size_t counts_[std::size(outcome_names)] = {};
  std::string choices_ = "-\t-";  ///< before and after, on the problem that took longest
  std::size_t runs_left_ = 0;
  double longest_ns_ = 0;
  std::uint64_t problems_launches_ = 0;  ///< includes launches in graph replays
  double ns_ = 0;
  double untuned_ns_ = 0;
  bool knows_gain_ = false;
};

/// Sorts the kernels by their share of the time. In a long list, those below 1% share one row.
BLOCKFIT_COLD inline std::string summary_table(const std::vector<kernel_summary>& kernels) {
  constexpr std::size_t always_listed = 10;
  constexpr double small_share = 0.01;
  kernel_summary all;
  std::vector<std::pair<double, std::size_t>> order;
  for (const kernel_summary& each : kernels) {
    all.add(each);
    order.emplace_back(-each.ns(), order.size());
  }
  std::sort(order.begin(), order.end());
  std::string rows = "time\tkernel\tlaunches\tbefore\tafter\tgain\tproblems\n";
  kernel_summary rest;
  std::size_t rest_count = 0;
  for (std::size_t place = 0; place < order.size(); ++place) {
    const kernel_summary& each = kernels[order[place].second];
    if (place < always_listed || each.ns() >= small_share * all.ns()) {
      rows += each.row(all.ns());
    } else {
      rest.add(each);
      rest.name = format("{} more", {++rest_count});
    }
  }
  if (rest_count != 0) rows += rest.row(all.ns());
  std::string text = align_columns(rows);
  if (all.gain() != "-")
    append(text, "blockfit: over all their launches, these kernels gain {}.\n", {all.gain()});
  return text;
}

}  // namespace blockfit::detail
