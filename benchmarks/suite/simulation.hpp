#pragma once

#include <blockfit/detail/search/live_search.hpp>
#include <blockfit/detail/search/tune_allowance.hpp>
#include <blockfit/detail/tuning/ranking.hpp>
#include <deque>
#include <random>

#include "replay.hpp"

// The tuner's searches, on a recorded case in place of a GPU.
namespace bench {

/// What is added to the recorded noise.
struct disturbances {
  double noise = 0;
  double drift_per_timing = 0;
  double outlier_chance = 0;  ///< of a timing that is up to six times too long
  double size_spread = 1;     ///< sizes vary by this factor, and time with them
};

class simulation {
 public:
  struct outcome {
    std::size_t pick;
    double cost;  ///< over tune's allowance, or over 2,000 launches of best_fit's choice
    int timings;
    int settled_after;  ///< launches; 0 if it did not
  };

  simulation(const recorded_case& recorded, const blockfit::device_limits& device,
             disturbances world = {}, unsigned seed = 1)
      : recorded_{&recorded}, world_{world}, random_{seed} {
    const replay model{recorded, device};
    std::string why;
    if (rank_by_model(model.input(), ranked_, why) != cudaSuccess) throw std::runtime_error{why};
    layout_ = layout_of(*model.profile().table);
  }

  /// As if the user preferred the best, so that learning has nothing to gain.
  simulation& start_from_best() {
    const auto best = std::find_if(ranked_.begin(), ranked_.end(), [&](const auto& each) {
      return each.index == recorded_->winner();
    });
    best->doubtful = false;
    std::rotate(ranked_.begin(), best, best + 1);
    return *this;
  }

  /// With `most_timed`, as if the budget ended after that many.
  outcome tune(std::size_t most_timed = SIZE_MAX) {
    using namespace blockfit::detail;
    constexpr double host_ns = 22'000;  // to hold the stream, and to wait for it
    search finder{ranked_, layout_, search_options::for_tune(default_margin, most_timed)};
    tune_allowance allowance;
    double wall_ns = 0;
    for (auto wanted = finder.ask(); wanted && !allowance.is_spent(); wanted = finder.ask()) {
      const double ns = timing_of(wanted->index);
      wall_ns += ns + host_ns;
      allowance.note({ns, 0, ns + host_ns}, finder.typical_ns(wanted->index) == 0,
                     finder.is_racing());
      finder.start(wanted->index);
      finder.tell(wanted->index, ns);
    }
    finder.end();
    return {finder.leader(), wall_ns / recorded_->tune_allowance_ns(), timings_, 0};
  }

  /// The pick is that after 500 launches. The host waits for the GPU after each `stretch` launches,
  /// and otherwise runs ahead.
  outcome learn(int stretch) {
    using namespace blockfit::detail;
    constexpr double host_ns = 6000;
    struct pending {
      live_search::ticket trial;
      double ends_ns;
      double size;
    };
    allowance shared{default_exploring_share};
    account funds{shared};
    live_search search{ranked_, layout_, ranked_.front().index, funds, ranked_.front().model_ns};
    std::deque<pending> queue;
    outcome result{};
    double host = 0;
    double gpu = 0;
    double busy_ns = 0;
    for (int launch = 1; launch <= 2000; ++launch) {
      const std::size_t index = search.is_over() ? search.leader() : search.ask();
      const auto trial = search.is_over() ? std::nullopt : search.start(index);
      const double ns = recorded_->candidates[index].ns +
                        (trial ? event_pair_ns + (trial->holds_stream ? holding_ns : 0) : 0);
      host += host_ns;
      gpu = std::max(gpu, host) + ns;
      busy_ns += ns;
      if (trial) queue.push_back({*trial, gpu, std::pow(world_.size_spread, uniform_(random_))});
      if (launch % stretch == 0) host = gpu;
      for (; !queue.empty() && queue.front().ends_ns <= host; queue.pop_front()) {
        const pending& done = queue.front();
        search.tell(done.trial, timing_of(done.trial.index) * std::pow(done.size, 0.6),
                    1e6 * done.size);
      }
      if (launch == 500) result.pick = search.leader();
      if (search.is_over() && result.settled_after == 0) result.settled_after = launch;
    }
    result.cost = busy_ns / (2000 * recorded_->candidates[ranked_.front().index].ns);
    result.timings = timings_;
    return result;
  }

 private:
  /// Of three random candidates, the nearest in time.
  std::size_t alike_to(std::size_t index) {
    const auto distance = [&](std::size_t other) {
      return std::abs(recorded_->candidates[other].ns - recorded_->candidates[index].ns);
    };
    const auto any = [&] { return ranked_[random_() % ranked_.size()].index; };
    return std::min({any(), any(), any()},
                    [&](std::size_t a, std::size_t b) { return distance(a) < distance(b); });
  }

  /// Its second recorded time, so that the one that scores it is never seen; plus the events' own
  /// time, and a scatter from the case's single launches.
  double timing_of(std::size_t index) {
    constexpr double events_ns = 2200;
    const recorded_candidate& each = recorded_->candidates[index];
    const recorded_candidate& sample = recorded_->candidates[alike_to(index)];
    const double scatter_ns = sample.single_ns[1] > 0
                                  ? std::abs(sample.single_ns[2] - sample.single_ns[1]) * 2
                                  : (70 + 0.006 * each.ns) * std::abs(normal_(random_));
    const double outlier =
        uniform_(random_) < world_.outlier_chance ? 1 + 5 * uniform_(random_) : 1;
    const double slowdown =
        std::exp(world_.noise * normal_(random_) + world_.drift_per_timing * ++timings_) * outlier;
    return (each.repeat_ns + events_ns + scatter_ns) * slowdown;
  }

  const recorded_case* recorded_;
  disturbances world_;
  std::mt19937 random_;
  std::uniform_real_distribution<double> uniform_;
  std::normal_distribution<double> normal_;
  std::vector<blockfit::detail::entrant> ranked_;
  blockfit::detail::table_layout layout_;
  int timings_ = 0;
};

}  // namespace bench
