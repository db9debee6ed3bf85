#pragma once

#include <pthread.h>

#include <atomic>
#include <blockfit/detail/support/process_wide.hpp>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

namespace blockfit::detail {

class warming;

struct warming_list {
  std::atomic<warming*> newest{nullptr};
  std::mutex mutex;  ///< also guards the warm-ups' state; lock it before any tuner
};

// NOLINTNEXTLINE(misc-definitions-in-headers): it is weak
BLOCKFIT_PROCESS_WIDE warming_list active_warm_ups;

/// One warm-up, while it runs.
class warming {
 public:
  struct standing {
    bool is_settled = true;
    bool has_new_problems = false;
    std::uint64_t unsettled_launches = 0;
  };

  /// The first tuner to be used supplies this, so a program without a tuner does not compile it.
  struct tuner_side {
    tuner_side() = default;
    tuner_side(const tuner_side&) = delete;
    tuner_side& operator=(const tuner_side&) = delete;
    virtual ~tuner_side() = default;

    virtual bool is_empty() const = 0;
    virtual void collect() = 0;
    virtual std::string report() = 0;
    virtual void hear(const std::string& reports) = 0;
    virtual standing end_step() = 0;
  };

  struct progress {
    bool is_settled = true;
    std::size_t steps_without_news = 0;  ///< since a step last launched a new problem
    std::size_t idle_steps = 0;          ///< since a step last launched an unsettled problem
  };

  explicit warming(bool has_ranks) : has_ranks_{has_ranks} {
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
    tuners_.reset();
  }

  static bool is_any_active() {
    return active_warm_ups.newest.load(std::memory_order_relaxed) != nullptr;
  }

  /// Calls `visit(side, has_ranks)` for the warm-ups that a launch belongs to. That is the thread's
  /// own warm-up if it has one, as when threads are ranks. Any other thread may be working for any
  /// step, so its launches belong to all warm-ups.
  template <class Visit>
  static void for_each_concerned(Visit visit) {
    const std::lock_guard lock{active_warm_ups.mutex};
    for (warming* each = active_warm_ups.newest; each != nullptr; each = each->older_) {
      if (::pthread_equal(each->thread_, ::pthread_self()) != 0)
        return visit(each->tuners_, each->has_ranks_);
    }
    for (warming* each = active_warm_ups.newest; each != nullptr; each = each->older_)
      visit(each->tuners_, each->has_ranks_);
  }

  bool has_tuners() const {
    const std::lock_guard lock{active_warm_ups.mutex};
    return tuners_ != nullptr && !tuners_->is_empty();
  }

  /// Reads the timings of a step. Returns the report for the other ranks, if there are any.
  std::string collect() {
    const std::lock_guard lock{active_warm_ups.mutex};
    if (tuners_ != nullptr) tuners_->collect();
    return tuners_ != nullptr && has_ranks_ ? tuners_->report() : "";
  }

  /// Takes the reports of all ranks.
  void hear(const std::string& reports) {
    const std::lock_guard lock{active_warm_ups.mutex};
    if (tuners_ != nullptr) tuners_->hear(reports);
  }

  progress end_step() {
    const std::lock_guard lock{active_warm_ups.mutex};
    const standing now = tuners_ != nullptr ? tuners_->end_step() : standing{};
    const bool is_idle =
        std::exchange(unsettled_launches_, now.unsettled_launches) == now.unsettled_launches;
    return progress_ = {now.is_settled, now.has_new_problems ? 0 : progress_.steps_without_news + 1,
                        is_idle ? progress_.idle_steps + 1 : 0};
  }

 private:
  std::atomic<warming*> older_{nullptr};
  pthread_t thread_ = ::pthread_self();
  bool has_ranks_;
  std::unique_ptr<tuner_side> tuners_;
  std::uint64_t unsettled_launches_ = 0;
  progress progress_;
};

}  // namespace blockfit::detail
