#pragma once

#include <pthread.h>

#include <atomic>
#include <blockfit/detail/support/process_wide.hpp>
#include <blockfit/detail/tuning/rank_exchange.hpp>
#include <blockfit/detail/tuning/state.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace blockfit::detail {

class warming;

struct warming_list {
  std::atomic<warming*> newest{nullptr};
  std::mutex mutex;  ///< also for all that the warm-ups hold; it is taken before a tuner's
};

// NOLINTNEXTLINE(misc-definitions-in-headers): it is weak
BLOCKFIT_PROCESS_WIDE warming_list active_warm_ups;

/// The tuners and problems that one warm-up has met. Their trials cost nothing while it lives.
class warming {
 public:
  struct progress {
    bool is_settled = true;
    std::size_t steps_without_news = 0;  ///< since the last that brought a new problem
    std::size_t idle_steps = 0;          ///< since the last that launched an unsettled one
  };

  explicit warming(bool has_ranks) : exchange_{has_ranks ? new rank_exchange : nullptr} {
    const std::lock_guard lock{active_warm_ups.mutex};
    older_ = active_warm_ups.newest.load();
    active_warm_ups.newest = this;
  }
  warming(const warming&) = delete;
  warming& operator=(const warming&) = delete;

  ~warming() {
    const std::lock_guard lock{active_warm_ups.mutex};
    std::atomic<warming*>* link = &active_warm_ups.newest;
    while (*link != this) link = &link->load()->older_;
    *link = older_.load();
    for_each_shared(rank_exchange::leave);
    for (const auto& each : tuners_) each.first->hurry(-1);
  }

  /// A launch belongs to its own thread's warm-up, as with threads that are ranks. Any other thread
  /// may be working for any step, so its launch belongs to all.
  static void note_launch(const std::shared_ptr<tuner_state>& tuner, problem_state* problem) {
    if (active_warm_ups.newest.load(std::memory_order_relaxed) != nullptr) spread(tuner, problem);
  }

  void add(const std::shared_ptr<tuner_state>& tuner) {
    const std::lock_guard lock{active_warm_ups.mutex};
    meet(tuner, nullptr);
  }

  bool has_tuners() const { return has_tuners_; }

  void collect() {
    const std::lock_guard lock{active_warm_ups.mutex};
    for (const auto& each : tuners_) each.first->collect();
  }

  /// For the other ranks.
  std::string report() {
    const std::lock_guard lock{active_warm_ups.mutex};
    std::string text;
    for_each_shared(
        [&](knowledge& known, problem_state& each) { text += exchange_->line_for(known, each); });
    return text;
  }

  /// Takes the reports of all ranks.
  void hear(const std::string& reports) {
    exchange_->read(reports);
    const std::lock_guard lock{active_warm_ups.mutex};
    for_each_shared([&](knowledge& known, problem_state& each) { exchange_->follow(known, each); });
  }

  /// It looks at each problem's phase, since a launch may not have taken the tuner's lock.
  progress end_step() {
    const std::lock_guard lock{active_warm_ups.mutex};
    std::uint64_t launches = 0;
    progress_.is_settled = true;
    for_each([&](knowledge&, const problem_state& each, bool) {
      if (!each.may_change()) return;
      progress_.is_settled = false;
      launches += each.launches;
    });
    progress_.steps_without_news =
        std::exchange(has_news_, false) ? 0 : progress_.steps_without_news + 1;
    progress_.idle_steps =
        std::exchange(unsettled_launches_, launches) != launches ? 0 : progress_.idle_steps + 1;
    return progress_;
  }

 private:
  /// For each, whether this warm-up speaks for it to the other ranks.
  using problem_set = std::map<problem_state*, bool>;

  BLOCKFIT_COLD static void spread(const std::shared_ptr<tuner_state>& tuner,
                                   problem_state* problem) {
    const std::lock_guard lock{active_warm_ups.mutex};
    for (warming* each = active_warm_ups.newest; each != nullptr; each = each->older_) {
      if (::pthread_equal(each->thread_, ::pthread_self()) != 0) return each->meet(tuner, problem);
    }
    for (warming* each = active_warm_ups.newest; each != nullptr; each = each->older_)
      each->meet(tuner, problem);
  }

  void meet(const std::shared_ptr<tuner_state>& tuner, problem_state* problem) {
    if (tuners_.count(tuner) == 0) {
      if (tuner->with_knowledge([](knowledge& known) { return known.is_frozen; })) return;
      tuner->hurry(1);
      has_tuners_ = true;
    }
    problem_set& problems = entry(tuners_, tuner);
    if (problem == nullptr || problems.count(problem) != 0) return;
    has_news_ = true;
    const auto join = [&](knowledge& known) { return rank_exchange::join(known, *problem); };
    problems.emplace(problem, exchange_ != nullptr && tuner->with_knowledge(join));
  }

  template <class Visit>
  void for_each(Visit visit) {
    for (const auto& tuner : tuners_) {
      tuner.first->with_knowledge([&](knowledge& known) {
        for (const auto& [problem, is_shared] : tuner.second) visit(known, *problem, is_shared);
      });
    }
  }

  template <class Visit>
  void for_each_shared(Visit visit) {
    for_each([&](knowledge& known, problem_state& each, bool is_shared) {
      if (is_shared) visit(known, each);
    });
  }

  std::atomic<warming*> older_{nullptr};
  pthread_t thread_ = ::pthread_self();
  std::unique_ptr<rank_exchange> exchange_;  ///< null unless ranks share the search
  std::map<std::shared_ptr<tuner_state>, problem_set> tuners_;
  std::atomic<bool> has_tuners_{false};
  bool has_news_ = false;
  std::uint64_t unsettled_launches_ = 0;
  progress progress_;
};

}  // namespace blockfit::detail
