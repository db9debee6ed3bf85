#pragma once

#include <algorithm>
#include <blockfit/detail/support/process_wide.hpp>
#include <blockfit/detail/support/unloadable.hpp>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

// Programs rely on a plan and a launch choosing the same candidate. That must also hold when each
// uses its own copy of a table from a header, in another file or library. Such copies have the same
// `declaration` hash.
namespace blockfit::detail {

/// The candidate that each problem of a planned table is fixed to. Lock this after any tuner.
class agreement {
 public:
  void add_plan(std::uint64_t declaration) {
    const std::lock_guard lock{mutex_};
    entry(planned_, declaration) = 1;
  }

  bool is_planned(std::uint64_t declaration) {
    const std::lock_guard lock{mutex_};
    return planned_.count(declaration) != 0;
  }

  /// `launch` is encoded as in `problem_state::last_launch`, so the largest is the latest.
  void note_launch(std::uint64_t problem, std::uint64_t launch) {
    const std::lock_guard lock{mutex_};
    std::uint64_t& held = entry(held_, problem);
    held = std::max(held, launch);
  }

  /// Returns the problem's agreed candidate, which becomes `proposed` if there is none yet.
  std::uint64_t hold(std::uint64_t problem, std::uint64_t proposed) {
    const std::lock_guard lock{mutex_};
    return held_.emplace(problem, proposed).first->second;
  }

 private:
  std::mutex mutex_;
  std::map<std::uint64_t, std::uint64_t> planned_;
  std::map<std::uint64_t, std::uint64_t> held_;
};

/// The autotuners of a process's libraries. Lock this before any tuner.
class agreeing_libraries {
 public:
  using listener = void (*)(std::uint64_t declaration);

  /// The process's one agreement, which is never freed.
  agreement* shared() {
    const std::lock_guard lock{mutex_};
    if (members_ == nullptr) members_ = new members;
    return &members_->agreed;
  }

  /// Call `shared` first. Until `leave`, `on_plan` is called for each table's first plan.
  void join(listener on_plan) {
    const std::lock_guard lock{mutex_};
    members_->listeners.push_back(on_plan);
  }

  void leave(listener on_plan) {
    const std::lock_guard lock{mutex_};
    std::vector<listener>& all = members_->listeners;
    all.erase(std::remove(all.begin(), all.end(), on_plan), all.end());
  }

  void announce_plan(std::uint64_t declaration) {
    const std::lock_guard lock{mutex_};
    for (const listener each : members_->listeners) each(declaration);
  }

 private:
  struct members {
    agreement agreed;
    std::vector<listener> listeners;
  };

  std::mutex mutex_;
  members* members_ = nullptr;
};

// NOLINTNEXTLINE(misc-definitions-in-headers): it is weak
BLOCKFIT_PROCESS_WIDE agreeing_libraries autotuned_libraries;

}  // namespace blockfit::detail
