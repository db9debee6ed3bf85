#pragma once

#include <blockfit/warm_up_options.hpp>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace test {

/// Threads that stand for the ranks of a job. One that is left alone in a collective is released
/// when another ends, and counted.
class thread_ranks {
 public:
  explicit thread_ranks(int count) : count_{count} {}

  /// Calls `body(rank)` on each.
  template <class Body>
  void run(Body body) {
    std::vector<std::thread> threads;
    threads.reserve(static_cast<std::size_t>(count_));
    for (int rank = 0; rank < count_; ++rank) {
      threads.emplace_back([&, rank] {
        body(rank);
        const std::lock_guard lock{mutex_};
        has_one_ended_ = true;
        changed_.notify_all();
      });
    }
    for (std::thread& each : threads) each.join();
  }

  /// The texts of all, in the order of their arrival.
  std::string gather(const std::string& text) {
    std::unique_lock lock{mutex_};
    gathering_ += text;
    const int round = arrivals_++ / count_;
    if (arrivals_ % count_ == 0) gathered_ = std::exchange(gathering_, {});
    changed_.notify_all();
    changed_.wait(lock, [&] { return arrivals_ / count_ > round || has_one_ended_; });
    stranded += arrivals_ / count_ > round ? 0 : 1;
    return gathered_;
  }

  auto vote() {
    return [this](bool here) { return gather(here ? "" : "no").empty(); };
  }

  blockfit::warm_up_options sharing() {
    blockfit::warm_up_options options;
    options.vote = vote();
    options.exchange = [this](const std::string& text) { return gather(text); };
    return options;
  }

  int stranded = 0;

 private:
  int count_;
  int arrivals_ = 0;
  bool has_one_ended_ = false;
  std::string gathering_;
  std::string gathered_;
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace test
