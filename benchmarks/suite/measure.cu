#include <blockfit/detail/dispatch/snapshot.hpp>
#include <blockfit/offline.hpp>
#include <blockfit/tune.hpp>
#include <cmath>
#include <map>

#include "measure.cuh"
#include "timing.hpp"

namespace bench {
namespace {

using plan = blockfit::launch_plan<>;

int threads_of(const plan& each) {
  return static_cast<int>(blockfit::extent{each.threads()}.volume());
}

void require(bool holds, const problem& subject, const plan& each, const std::string& complaint) {
  if (holds) return;
  throw std::runtime_error{subject.kernel.name() + " at " + each.candidate().label() + ": " +
                           complaint};
}

/// Reading the program's own code takes far longer than planning, so it is done once a kernel.
const blockfit::offline_kernel& offline_twin(const problem& subject) {
  static std::map<const void*, blockfit::offline_kernel> twins;
  const void* key = blockfit::detail::access::kernel_of(subject.kernel);
  if (twins.count(key) == 0)
    twins.emplace(key, blockfit::offline(subject.kernel, blockfit::current_device()));
  return twins.at(key);
}

/// Asks about the largest instantiation, so that any size can come back, and launches the nearest.
int toolkit_choice(const std::vector<plan>& plans) {
  int grid = 0;
  int threads = 0;
  check(cudaOccupancyMaxPotentialBlockSize(&grid, &threads, plans.back().function(),
                                           plans.back().dynamic_shared_bytes()));
  const auto nearest =
      std::min_element(plans.begin(), plans.end(), [&](const plan& a, const plan& b) {
        return std::abs(threads_of(a) - threads) < std::abs(threads_of(b) - threads);
      });
  return nearest->block_size();
}

/// Launches in a row as a graph, so that the host's launch gaps stay out of their time.
class replayed_plan {
 public:
  replayed_plan(problem& subject, const plan& each, const timed_stream& stream) : stream_{&stream} {
    constexpr double replay_ns = 400'000;
    const double once_ns = stream.time_ns([&] { subject.launch(each, stream.get()); });
    launches_ = static_cast<int>(std::ceil(replay_ns / once_ns));
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t ready = nullptr;
    check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
    for (int launch = 0; launch < launches_; ++launch) subject.launch(each, stream.get());
    check(cudaStreamEndCapture(stream.get(), &graph));
    check(cudaGraphInstantiate(&ready, graph));
    check(cudaGraphDestroy(graph));
    graph_ = {ready, cudaGraphExecDestroy};
  }

  /// An untimed replay goes first, and keeps the GPU busy while the timed one is queued.
  double ns_per_launch() const {
    const auto launch = [&] { check(cudaGraphLaunch(graph_.get(), stream_->get())); };
    if (launches_ > 1) launch();
    return stream_->time_ns(launch) / launches_;
  }

 private:
  const timed_stream* stream_;
  int launches_;
  std::shared_ptr<CUgraphExec_st> graph_;
};

}  // namespace

recorded_case check_candidates(problem& subject) {
  recorded_case record;
  record.shape = blockfit::detail::access::data(subject.work).shape;
  const blockfit::detail::snapshot& live =
      *blockfit::detail::access::data(subject.kernel.plan(subject.work)).made_on;
  for (const auto& candidate : live.profile.candidates) {
    record.candidates.push_back({candidate.spec->block_size, candidate.spec->threads,
                                 candidate.spec->tile, candidate.dynamic_bytes,
                                 candidate.resources});
  }

  const blockfit::offline_kernel& twin = offline_twin(subject);
  for (const plan& each : subject.kernel.plans(subject.work)) {
    const index_t wrong = subject.count_wrong(each);
    require(wrong == 0, subject, each, std::to_string(wrong) + " values miss the reference");
    int blocks = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, each.function(), threads_of(each),
                                                        each.dynamic_shared_bytes()));
    require(blocks == each.blocks_per_sm(), subject, each, "the driver gives other blocks per SM");
    require(twin.plan(subject.work, blockfit::pinned(each)) == each, subject, each,
            "offline differs");
    record.candidates[each.candidate().index()].grid = each.grid();
    record.candidates[each.candidate().index()].blocks_per_sm = blocks;
  }
  const plan chosen = subject.kernel.plan(subject.work);
  require(to_string(twin.explain(subject.work)) == to_string(subject.kernel.explain(subject.work)),
          subject, chosen, "the offline report differs");
  return record;
}

void time_candidates(problem& subject, recorded_case& record) {
  constexpr int rounds = 5;
  const std::vector<plan> plans = subject.kernel.plans(subject.work);
  const timed_stream stream;
  for (const auto field : {&recorded_candidate::ns, &recorded_candidate::repeat_ns}) {
    std::vector<replayed_plan> graphs;
    graphs.reserve(plans.size());
    for (const plan& each : plans) graphs.emplace_back(subject, each, stream);
    std::vector<std::vector<double>> times(plans.size());
    for (int round = 0; round < rounds; ++round) {
      for (std::size_t i = 0; i < plans.size(); ++i) times[i].push_back(graphs[i].ns_per_launch());
    }
    for (std::size_t i = 0; i < plans.size(); ++i) {
      record.candidates[plans[i].candidate().index()].*field = median(times[i]);
    }
  }
  record.chose.best_fit = subject.kernel.plan(subject.work).block_size();
  record.chose.max_occupancy =
      subject.kernel.plan(subject.work, blockfit::max_occupancy).block_size();
  record.chose.toolkit = toolkit_choice(plans);
}

void run_tuners(problem& subject, recorded_case& record) {
  const timed_stream stream;
  const blockfit::tuner measuring{subject.kernel};
  record.tune_ns = wall_ns([&] {
    const auto run = [&](const plan& each) { subject.launch(each, stream.get()); };
    record.chose.tuned = measuring.tune(subject.work, stream.get(), run).block_size();
  });

  // The host never waits within a stretch, so timings arrive as late as they can.
  const blockfit::tuner learning{subject.kernel};
  const auto learn = [&](int launches) {
    return stream.time_ns([&] {
      for (int launch = 0; launch < launches; ++launch) {
        blockfit::detail::or_raise(
            blockfit::detail::access::kernel_of(subject.kernel), [&](std::string& why) {
              return launch_tuned(blockfit::detail::access::data(learning),
                                  blockfit::detail::access::data(subject.work), stream.get(),
                                  subject.arguments(), why);
            });
      }
    });
  };
  double learning_ns = learn(200);
  record.chose.learnt = learning.best(subject.work).block_size();

  constexpr double shortest_compared_ns = 20'000;
  if (record.best_ns() < shortest_compared_ns) return;
  const auto fastest = [&](const blockfit::plan_summary& each) {
    return record.score(each.block_size());
  };
  const plan best = subject.kernel.plan(subject.work, fastest);
  const double best_ns = stream.time_ns([&] {
    for (int launch = 0; launch < 200; ++launch) subject.launch(best, stream.get());
  });
  for (int stretch = 1; stretch < 5; ++stretch) learning_ns += learn(200);
  record.learning_ratio = learning_ns / (5 * best_ns);
}

}  // namespace bench
