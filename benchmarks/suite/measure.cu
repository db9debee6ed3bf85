#include <cmath>
#include <numeric>
#include <random>

#include "busy_stream.cuh"
#include "measure.cuh"
#include "timing.hpp"

namespace bench {
namespace {

using plan = blockfit::launch_plan<>;

struct effort {
  double replay_ns;
  int rounds;
  double contender_ratio;  ///< a candidate that is slower than the best by more gets one round
};

constexpr effort block_size_effort{400'000, 5, HUGE_VAL};
constexpr effort wide_effort{240'000, 7, 1.25};

int threads_of(const plan& each) {
  return static_cast<int>(blockfit::extent{each.threads()}.volume());
}

double least(const std::vector<double>& values) {
  return *std::min_element(values.begin(), values.end());
}

/// Asks about the largest instantiation, so that any size can come back, and launches the nearest.
std::size_t toolkit_choice(const std::vector<plan>& plans) {
  int grid = 0;
  int threads = 0;
  check(cudaOccupancyMaxPotentialBlockSize(&grid, &threads, plans.back().function(),
                                           plans.back().dynamic_shared_bytes()));
  const auto nearest =
      std::min_element(plans.begin(), plans.end(), [&](const plan& a, const plan& b) {
        return std::abs(threads_of(a) - threads) < std::abs(threads_of(b) - threads);
      });
  return nearest->candidate().index();
}

/// Launches in a row as a graph, so that neither the host nor the events add to their time.
struct replayed_plan {
  replayed_plan(problem& subject, const plan& each, int launch_count, cudaStream_t stream)
      : launches{launch_count} {
    cudaGraph_t captured = nullptr;
    cudaGraphExec_t ready = nullptr;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int launch = 0; launch < launches; ++launch) subject.launch(each, stream);
    check(cudaStreamEndCapture(stream, &captured));
    check(cudaGraphInstantiate(&ready, captured));
    graph = {ready, cudaGraphExecDestroy};
    check(cudaGraphDestroy(captured));
    check(cudaGraphUpload(ready, stream));
  }

  int launches;
  std::shared_ptr<CUgraphExec_st> graph;
  std::vector<double> ns_per_launch;
};

/// The timings of one case. Its vectors are in the order of `plans`.
class case_timer {
 public:
  case_timer(problem& subject, const std::vector<plan>& plans) : subject_{subject}, plans_{plans} {}

  /// `count` for each plan in turn.
  std::vector<double> single_launches_ns(std::size_t count) const {
    return stream_.times_ns(
        plans_.size() * count, [](std::size_t) {},
        [&](std::size_t piece) { subject_.launch(plans_[piece / count], stream_.get()); });
  }

  /// The median of each plan's replays, from new graphs. `rough_ns` is from single launches.
  std::vector<double> replays_ns(const std::vector<double>& rough_ns, const effort& spent) {
    const double least_rough_ns = least(rough_ns);
    std::vector<replayed_plan> replays;
    replays.reserve(plans_.size());
    for (std::size_t i = 0; i < plans_.size(); ++i) {
      // Rivals get equally many launches, so that a replay's own cost falls on them equally.
      const double launch_ns = std::max(least_rough_ns, rough_ns[i] / 1.5);
      replays.emplace_back(subject_, plans_[i],
                           static_cast<int>(std::ceil(spent.replay_ns / launch_ns)), stream_.get());
    }
    std::vector<std::size_t> timed(plans_.size());
    std::iota(timed.begin(), timed.end(), 0);
    run_round(timed, replays);

    const std::vector<double> first_ns = medians_of(replays);
    const double contender_ns = spent.contender_ratio * least(first_ns);
    timed.clear();
    for (std::size_t i = 0; i < plans_.size(); ++i) {
      // The second test keeps a good candidate whose first replay was disturbed.
      if (first_ns[i] <= contender_ns || rough_ns[i] <= 1.05 * least_rough_ns) timed.push_back(i);
    }
    for (int round = 1; round < spent.rounds; ++round) run_round(timed, replays);
    return medians_of(replays);
  }

 private:
  static std::vector<double> medians_of(const std::vector<replayed_plan>& replays) {
    std::vector<double> medians;
    medians.reserve(replays.size());
    for (const replayed_plan& each : replays) medians.push_back(median(each.ns_per_launch));
    return medians;
  }

  /// In a new order each time, so that drift favours no part of the table.
  void run_round(std::vector<std::size_t> order, std::vector<replayed_plan>& replays) {
    std::shuffle(order.begin(), order.end(), random_);
    // Otherwise a time depends on what the previous candidate left in the caches.
    const auto warm_caches = [&](std::size_t piece) {
      subject_.launch(plans_[order[piece]], stream_.get());
    };
    const std::vector<double> times =
        stream_.times_ns(order.size(), warm_caches, [&](std::size_t piece) {
          check(cudaGraphLaunch(replays[order[piece]].graph.get(), stream_.get()));
        });
    for (std::size_t piece = 0; piece < order.size(); ++piece) {
      replayed_plan& each = replays[order[piece]];
      each.ns_per_launch.push_back(times[piece] / each.launches);
    }
  }

  problem& subject_;
  const std::vector<plan>& plans_;
  busy_stream stream_;
  std::mt19937 random_{1};
};

}  // namespace

void time_candidates(problem& subject, recorded_case& record) {
  const std::vector<plan> plans = subject.kernel.plans(subject.work);
  const auto recorded = [&](std::size_t i) -> recorded_candidate& {
    return record.candidates[plans[i].candidate().index()];
  };
  case_timer timer{subject, plans};
  constexpr std::size_t singles = std::tuple_size_v<decltype(recorded_candidate::single_ns)>;
  const std::vector<double> single_ns = timer.single_launches_ns(singles);
  std::vector<double> rough_ns(plans.size(), HUGE_VAL);
  for (std::size_t piece = 0; piece < single_ns.size(); ++piece) {
    recorded(piece / singles).single_ns[piece % singles] = std::round(single_ns[piece]);
    rough_ns[piece / singles] = std::min(rough_ns[piece / singles], single_ns[piece]);
  }
  for (const auto field : {&recorded_candidate::ns, &recorded_candidate::repeat_ns}) {
    const std::vector<double> times =
        timer.replays_ns(rough_ns, record.is_wide() ? wide_effort : block_size_effort);
    for (std::size_t i = 0; i < plans.size(); ++i) recorded(i).*field = std::round(times[i]);
  }
  record.chose.best_fit = subject.kernel.plan(subject.work).candidate().index();
  record.chose.max_occupancy =
      subject.kernel.plan(subject.work, blockfit::max_occupancy).candidate().index();
  if (!record.is_wide()) record.chose.toolkit = toolkit_choice(plans);
}

}  // namespace bench
