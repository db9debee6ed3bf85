#pragma once

#include <blockfit/detail/backend/contexts.hpp>
#include <blockfit/detail/dispatch/failures.hpp>
#include <blockfit/detail/tuning/graph_site.hpp>
#include <map>
#include <string>

namespace blockfit::detail {

/// Lets the nodes of a graph try candidates from replay to replay, until their problems have
/// settled. Not thread-safe.
class graph_tuner {
 public:
  /// The most timed nodes per problem. More would slow each replay, and fewer would need more
  /// replays.
  static constexpr std::size_t most_timed = 12;

  /// The limit on the expected loss from one replay's trials, as a fraction of the time of its
  /// tuned kernels. This replaces the tuners' own budgets.
  static constexpr double most_loss = 0.7;

  /// Takes ownership of `graph`, whose context must be current.
  graph_tuner(cudaGraph_t graph, std::uint64_t context, site_list sites)
      : timer_{graph, context}, sites_{std::move(sites)} {
    std::map<const void*, std::vector<graph_site*>> by_problem;
    for (const auto& site : sites_) {
      site->look();
      if (site->is_learning()) entry(by_problem, site->problem()).push_back(site.get());
    }
    for (const auto& each : by_problem) choose_timed(each.second);
    const char* obstacle = by_problem.empty() ? nullptr : timer_.obstacle();
    if (obstacle == nullptr && enclose() != cudaSuccess)
      obstacle = "CUDA refused to put events around it";
    for (const auto& site : sites_) {
      if (site->is_learning() && obstacle != nullptr) site->hold(obstacle);
      if (site->is_learning()) learning_.push_back(site.get());
    }
  }
  graph_tuner(const graph_tuner&) = delete;
  graph_tuner& operator=(const graph_tuner&) = delete;
  ~graph_tuner() { count_plain_replays(); }

  bool is_settled() const { return timed_count_ == 0 && learning_.empty(); }

  /// Only the sites that still learn keep their events.
  cudaError_t instantiate() {
    for (const auto& site : sites_) {
      if (!site->is_learning()) site->write_back();
    }
    cudaError_t status = enclose();
    if (status == cudaSuccess) status = timer_.instantiate();
    for (auto site = sites_.begin(); status == cudaSuccess && site != sites_.end(); ++site) {
      (*site)->restore(timer_);
      status = (*site)->check_candidate();
    }
    if (status != cudaSuccess) timer_.discard_instantiation();
    return status;
  }

  cudaError_t launch(cudaStream_t stream) {
    if (timer_.instantiated() == nullptr) {
      if (const cudaError_t status = instantiate()) return status;
    }
    if (!is_settled()) return launch_learning(stream);
    constexpr std::uint64_t most_uncounted = 16;
    const cudaError_t status = timer_.launch(stream);
    if (status == cudaSuccess && ++uncounted_replays_ == most_uncounted) count_plain_replays();
    return status;
  }

  std::string explain() const {
    std::vector<std::pair<std::string, std::size_t>> lines;
    std::map<std::string, std::size_t> places;
    for (const auto& site : sites_) {
      std::string line = site->description();
      if (site->held_by() != nullptr)
        append(line, ", which does not learn here: {}", {site->held_by()});
      if (site->is_learning()) line += ", still learning";
      const std::size_t place = places.emplace(line, lines.size()).first->second;
      if (place == lines.size()) lines.emplace_back(std::move(line), 0);
      ++lines[place].second;
    }
    std::string text = format(is_settled() ? "A plain graph, after {} replays that learnt.\n"
                                           : "Learning, for {} replays so far.\n",
                              {learning_replays_});
    for (const auto& [line, count] : lines) append(text, "  {} x {}\n", {count, line});
    const auto others = static_cast<std::int64_t>(timer_.contents().kernel_count) -
                        std::count_if(sites_.begin(), sites_.end(),
                                      [](const auto& site) { return site->node() != nullptr; });
    if (others > 0) {
      append(text,
             "  {} x a kernel that stays as it was captured: it went through a plan, through no "
             "tuner, or came from another thread\n",
             {others});
    }
    return text;
  }

 private:
  /// Spreads the events over the sites of one problem.
  static void choose_timed(const std::vector<graph_site*>& alike) {
    const std::size_t count = std::min(alike.size(), most_timed);
    for (std::size_t turn = 1; turn <= count; ++turn)
      alike[turn * alike.size() / count - 1]->has_events = true;
  }

  cudaError_t enclose() {
    std::map<cudaGraphNode_t, event_nodes*> timed;
    for (const auto& site : sites_) {
      site->has_events = site->has_events && site->is_learning();
      if (site->has_events) timed.emplace(site->node(), &site->events);
    }
    timed_count_ = timed.size();
    return timer_.enclose(timed);
  }

  void count_plain_replays() {
    for (const auto& site : sites_) site->count_launches(uncounted_replays_);
    uncounted_replays_ = 0;
  }

  BLOCKFIT_COLD cudaError_t launch_learning(cudaStream_t stream) {
    std::uint64_t context = 0;
    if (const cudaError_t status = cuda_contexts::current_id(context)) return status;
    // Events are created in the current context, which must be the graph's.
    const bool is_at_home = context == timer_.context();
    prepare_all(is_at_home);
    cudaError_t status = launch_prepared(stream);
    if (detail::is_starvation(status)) {  // a trial may be the cause, so run without any
      for (graph_site* site : learning_) site->finish(nullptr, true);
      prepare_all(false);
      status = launch_prepared(stream);
    }
    for (graph_site* site : learning_)
      site->finish(status == cudaSuccess ? stream : nullptr, false);
    if (status != cudaSuccess) return status;
    ++learning_replays_;
    learning_.erase(std::remove_if(learning_.begin(), learning_.end(),
                                   [](const graph_site* site) { return !site->is_learning(); }),
                    learning_.end());
    if (is_at_home) drop_spent_events(stream);
    return cudaSuccess;
  }

  cudaError_t launch_prepared(cudaStream_t stream) {
    for (const graph_site* site : learning_) {
      if (const cudaError_t status = site->check_candidate()) return status;
    }
    return timer_.launch(stream);
  }

  /// A different site goes first each time, so that all problems get their turn, and a candidate's
  /// timings come from different nodes.
  void prepare_all(bool may_try) {
    constexpr std::size_t stride = 7919;  // a prime
    std::map<const void*, graph_site*> by_tuner;
    for (graph_site* site : learning_) by_tuner.emplace(site->tuner(), site);
    for (const auto& each : by_tuner) each.second->hurry_tuner(true);
    double spare_ns = 1;
    for (const auto& site : sites_) spare_ns += most_loss * site->own_ns();
    for (std::size_t turn = 0; turn < learning_.size(); ++turn) {
      graph_site& site = *learning_[(learning_replays_ * stride + turn) % learning_.size()];
      spare_ns -= site.prepare(timer_, may_try && spare_ns > 0);
    }
    for (const auto& each : by_tuner) each.second->hurry_tuner(false);
  }

  /// Removes the events that are no longer needed. Instantiating is slow, so this waits until half
  /// are unneeded, and runs just after a launch. If it fails, the next launch tries again.
  void drop_spent_events(cudaStream_t stream) {
    const auto needed = static_cast<std::size_t>(
        std::count_if(learning_.begin(), learning_.end(),
                      [](const graph_site* site) { return site->has_events; }));
    if (timed_count_ != 0 && 2 * needed <= timed_count_ && timer_.fence(stream) == cudaSuccess)
      instantiate();
  }

  graph_timer timer_;
  site_list sites_;
  std::vector<graph_site*> learning_;  ///< in the order of their launches
  std::size_t timed_count_ = 0;        ///< sites with events
  std::size_t learning_replays_ = 0;
  std::uint64_t uncounted_replays_ = 0;
};

}  // namespace blockfit::detail
