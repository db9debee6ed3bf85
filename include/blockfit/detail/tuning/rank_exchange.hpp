#pragma once

#include <unistd.h>

#include <algorithm>
#include <blockfit/detail/tuning/knowledge.hpp>
#include <chrono>
#include <map>
#include <string>
#include <vector>

namespace blockfit::detail {

/// The messages that ranks exchange after each step of a warm-up: one tuning-file line per problem,
/// with its sender in the comment. Ranks whose lines have the same `question()` share that search.
/// A line has the winner if there is one, or else the times of a finished batch, or no times while
/// the batch runs. Functions that take a problem need its tuner's lock.
class rank_exchange {
 public:
  /// Returns false if another warm-up already reports the problem, as when threads share a tuner.
  static bool join(knowledge& known, problem_state& problem) {
    if (std::exchange(problem.is_shared, true)) return false;
    if (problem.search != nullptr) known.reopen_one(problem);
    return true;
  }

  /// An unfinished search continues on this rank alone.
  static void leave(knowledge& known, problem_state& problem) {
    problem.is_shared = false;
    if (problem.by_ranks != nullptr) known.reopen_one(problem);
  }

  /// Empty if there is nothing to tell.
  std::string line_for(const knowledge& known, problem_state& problem) const {
    const rank_search* search = problem.by_ranks.get();
    if (!can_share(known, problem) || (search == nullptr && !has_result(problem))) return {};
    std::vector<timed_candidate> times;
    if (search == nullptr) {
      if (!problem.source->is_fixed())
        times = observe(*problem.source, problem.table->finder()).times;
    } else if (search->is_over()) {
      times = search->times();
    } else if (problem.batch.is_done()) {
      times = problem.batch.times();
    }
    const bool is_over = search == nullptr || search->is_over();
    const record told = problem.record_of(
        problem.answer, times, is_over ? search_stage::settled : search_stage::unfinished);
    return format("{} {}\n", {write_record(told), sender_of(problem)});
  }

  /// Every rank sorts the lines alike, so all draw the same conclusions.
  void read(std::string_view text) {
    heard_.clear();
    line_reader lines{text};
    for (std::string_view line; lines.next(line);) {
      if (record_reader reader{line}; reader.flaw.empty())
        heard_.push_back({std::move(reader.facts), reader.comment});
    }
    std::sort(heard_.begin(), heard_.end(), [](const message& a, const message& b) {
      return asks_earlier(a, b) || (!asks_earlier(b, a) && a.order() < b.order());
    });
  }

  /// Takes the first winner that any rank has, or else starts the next batch once all have ended.
  void follow(knowledge& known, problem_state& problem) const {
    if (!can_share(known, problem)) return;
    const message own{problem.record_of(problem.untuned, {}, search_stage::unfinished),
                      sender_of(problem)};
    const auto [first, end] = std::equal_range(heard_.begin(), heard_.end(), own, asks_earlier);
    if (first == end) return;
    const candidate_finder find = problem.table->finder();
    if (first->facts.is_settled()) return agree(known, problem, observe(first->facts, find));
    std::vector<std::vector<timed_candidate>> batches;
    std::size_t place = SIZE_MAX;
    for (auto each = first; each != end; ++each) {
      if (each->facts.candidates.empty()) return;
      if (each->sender == own.sender) place = batches.size();
      batches.push_back(observe(each->facts, find).times);
    }
    if (problem.by_ranks == nullptr || place == SIZE_MAX) return;
    problem.by_ranks->advance(batches, place, problem.batch);
    problem.answer = static_cast<std::uint32_t>(problem.by_ranks->leader());
    problem.visit_after(0);
  }

 private:
  struct message {
    record facts;
    std::string sender;

    /// Winners sort first, and among them a choice that the user has fixed in the file.
    std::tuple<bool, bool, const std::string&> order() const {
      return {!facts.is_settled(), !facts.is_fixed(), sender};
    }
  };

  static bool asks_earlier(const message& a, const message& b) {
    return a.facts.question() < b.facts.question();
  }

  /// Planned, skipped and batch-invariant work must keep its choice.
  static bool can_share(const knowledge& known, const problem_state& problem) {
    return problem.is_posed && !problem.key.is_invariant() && known.may_learn(*problem.table) &&
           !known.is_planned(*problem.table) && problem.by_runs == nullptr;
  }

  static bool has_result(const problem_state& problem) {
    return problem.basis == evidence::settled && problem.source != nullptr && !problem.may_change();
  }

  static void agree(knowledge& known, problem_state& problem, const observation& seen) {
    if (seen.winners.empty() || problem.table->bans[seen.winners.front()] != ban::none) return;
    const std::size_t winner = seen.winners.front();
    if (!has_result(problem) || problem.answer != winner) {
      problem.source =
          known.keep(*problem.table, problem.record_of(winner, seen.times, search_stage::settled));
    }
    problem.basis = evidence::settled;
    problem.must_learn_again = false;
    problem.probed.reset();
    problem.ranks_choice = problem.answer = static_cast<std::uint32_t>(winner);
    problem.note_times(seen.times);
    problem.enter(phase::fixed);
  }

  std::string sender_of(const problem_state& problem) const {
    return format("# {} {}", {name_, hash_text(reinterpret_cast<std::uintptr_t>(&problem))});
  }

  /// A unique name for this rank. A collision would only make two ranks time the same candidates.
  static std::string new_name() {
    char host[256] = {};
    ::gethostname(host, sizeof host - 1);
    return hash_text(stable_hash{}
                         .add_text(host)
                         .add(::getpid())
                         .add(std::chrono::system_clock::now().time_since_epoch().count())
                         .value());
  }

  std::string name_ = new_name();
  std::vector<message> heard_;
};

}  // namespace blockfit::detail
