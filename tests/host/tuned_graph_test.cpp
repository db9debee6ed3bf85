// Learning inside a replayed graph: its bounds, CUDA's refusals, and the program's tuner.
#include <blockfit/testing.hpp>
#include <blockfit/tuned_graph.hpp>
#include <blockfit/warm_up.hpp>
#include <cmath>
#include <random>

#include "../support/expect.hpp"
#include "../support/in_child.hpp"
#include "../support/wide_tuning.hpp"

using namespace blockfit;
using namespace test;

namespace {

constexpr std::size_t layers = 32;
constexpr std::size_t wide_best = 28;
constexpr int most_replays = 40;
using indices = std::set<std::size_t>;

/// GPUs that note the candidates that a replay runs.
struct replaying : wide_tuning {
  replaying() : wide_tuning{{"h100-sxm", "h100-sxm"}} { cudaStreamCreate(&stream); }
  replaying(const replaying&) = delete;
  replaying& operator=(const replaying&) = delete;
  ~replaying() override {
    CHECK(live_graphs == 0);
    CHECK(live_instantiations == 0);
  }

  std::function<double()> submit(const stand_in::launch& started, void** arguments) override {
    wide_tuning::submit(started, arguments);
    return [this, run = launches.back()] { return duration_ns(ran.emplace_back(run)); };
  }

  template <class Launcher>
  void step(const Launcher& launcher, const work& problem = large()) const {
    for (std::size_t layer = 0; layer < layers; ++layer)
      launcher.launch(problem, stream, nullptr, 0);
  }

  template <class Launcher>
  tuned_graph capture(const Launcher& launcher) const {
    return {stream, [&] { step(launcher); }};
  }

  indices candidates_run() const {
    indices found;
    for (const launch_record& each : ran) found.insert(each.index);
    return found;
  }

  /// Each kernel must run once, over all its work.
  indices replay(tuned_graph& graph) {
    ran.clear();
    event_nodes_run = 0;
    const double began_ns = elapsed_ns();
    graph.launch(stream);
    slowest_ns = std::max(slowest_ns, elapsed_ns() - began_ns);
    CHECK(ran.size() == kernel_count);
    CHECK(std::all_of(ran.begin(), ran.end(), [](const launch_record& each) {
      return 1.0 * each.grid.x * each.threads >= 1 << 24;
    }));
    return candidates_run();
  }

  /// The candidates of its first plain replay.
  indices settle(tuned_graph& graph, int most = most_replays) {
    for (int replays = 0; replays < most && !graph.is_settled(); ++replays) replay(graph);
    CHECK(graph.is_settled());
    indices settled = replay(graph);
    CHECK(event_nodes_run == 0);
    return settled;
  }

  /// A graph whose last replay tried several candidates.
  template <class Launcher>
  tuned_graph in_mid_search(const Launcher& launcher) {
    tuned_graph graph = capture(launcher);
    replay(graph);
    REQUIRE(replay(graph).size() > 2);
    return graph;
  }

  indices best() const { return {wide.best(large()).candidate().index()}; }

  cudaStream_t stream = nullptr;
  std::size_t kernel_count = layers;
  std::vector<launch_record> ran;
  double slowest_ns = 0;
  const indices untuned{wide_kernel.plan(large()).candidate().index()};
};

/// A kernel takes the variables when it is declared, so this one is declared in children alone. Its
/// third candidate is the fastest.
scale_kernel programs_kernel(fake_gpus& gpus) {
  gpus.duration_ns = [](const launch_record& each) { return each.index == 2 ? 5e4 : 1e5; };
  return fake_kernel(block_sizes<32, 64, 96, 128, 256, 512, 1024>,
                     [](auto block) { return scale<block, 83>; });
}

/// Runs `body` in a process of its own under the variable, and returns what that printed. The
/// process ends with `std::exit`, which reports no checks, so the body prints what it saw.
template <class Body>
std::string in_program(const char* variable, const std::string& value, Body body) {
  return stderr_with(variable, value.c_str(), [&](fake_gpus&) {
    replaying gpus;
    body(gpus, programs_kernel(gpus));
    std::exit(0);
  });
}

void print(const char* name, const indices& candidates) {
  std::fputs(name, stderr);
  for (const std::size_t index : candidates) std::fprintf(stderr, " %zu", index);
  std::fputs(";\n", stderr);
}

void print_agreement(const indices& ran, const launch_plan<float*, int>& plan) {
  std::fputs(ran == indices{plan.candidate().index()} ? "agrees;" : "differs;", stderr);
}

}  // namespace

TEST_CASE_FIXTURE(replaying, "a tuned_graph settles in 40 replays, none over 3 times the untuned") {
  double scale_ns = 1e5;
  double steepness = 1;
  double scatter = 0;
  SUBCASE("with exact timings") {}
  SUBCASE("with timings that scatter") { scatter = 0.02; }
  SUBCASE("with short kernels") { scale_ns = 3000; }
  SUBCASE("with candidates that are 12 times slower") { steepness = 3.7; }
  std::minstd_rand random;
  duration_ns = [&](const launch_record& each) {
    return scale_ns * std::pow(ns_of(each) / 1e5, steepness) *
           (1 + scatter * static_cast<double>(random() % 100) / 100);
  };
  step(wide_kernel);
  const double untuned_ns = elapsed_ns();
  tuned_graph graph = capture(wide);
  CHECK(settle(graph) == indices{wide_best});
  CHECK(slowest_ns <= 3 * untuned_ns);
  CHECK(wide.is_settled(large()));
  CHECK(calls["synchronize"] == 0);
  CHECK(live_instantiations == 1);
}

TEST_CASE_FIXTURE(replaying, "a tuned_graph stays within 3 times where few candidates are fast") {
  duration_ns = [&](const launch_record& each) {
    return each.index == wide_best ? 9e4 : untuned.count(each.index) != 0 ? 1e5 : 1e6;
  };
  tuned_graph graph = capture(wide);
  settle(graph, 4 * most_replays);
  CHECK(slowest_ns <= 3 * layers * 1e5);
}

TEST_CASE_FIXTURE(replaying, "a tuned_graph settles several problems, in few instantiations") {
  kernel_count = 4 * layers;
  tuned_graph graph{
      stream, [&] {
        for (std::size_t node = 0; node < kernel_count; ++node)
          wide.with_key(static_cast<int>(node % 4)).launch(large(), stream, nullptr, 0);
      }};
  CHECK(settle(graph) == indices{wide_best});
  CHECK(calls["instantiate"] <= 4);
}

TEST_CASE_FIXTURE(replaying, "a tuned_graph waits for timings that come very late") {
  finishes_at_once = false;
  tuned_graph graph = capture(wide);
  for (int replays = 0; replays < 100; ++replays) replay(graph);
  CHECK(!graph.is_settled());
  CHECK(replay(graph) == untuned);
  for (int replays = 0; replays < 400 && !graph.is_settled(); ++replays) {
    if (replays % 10 == 0) finish();
    replay(graph);
  }
  CHECK(settle(graph, 0) == indices{wide_best});
  CHECK(calls["synchronize"] == 0);
}

TEST_CASE_FIXTURE(replaying, "a tuned_graph learns on the default stream too") {
  tuned_graph graph = capture(wide);
  stream = nullptr;
  CHECK(settle(graph) == indices{wide_best});
}

TEST_CASE_FIXTURE(replaying, "a tuned_graph that gets no event nodes is plain, and says why") {
  for (const char* operation : {"create_event", "add_event_node", "add_edge"}) {
    faults = {{operation, cudaErrorMemoryAllocation}};
    tuned_graph graph = capture(wide);
    CHECK(settle(graph, 0) == untuned);
    expect_words(graph.explain(), {"CUDA refused to put events around it"});
  }
}

TEST_CASE_FIXTURE(replaying, "a tuned_graph whose changes are refused ends as a plain graph") {
  for (const char* operation : {"swap", "set_event"}) {
    wide = tuner(wide_kernel);
    tuned_graph graph = capture(wide);
    faults = {{operation, cudaErrorInvalidValue}};
    CHECK(settle(graph) == untuned);
  }
}

TEST_CASE_FIXTURE(replaying, "a settled tuned_graph was instantiated with its winners") {
  tuned_graph graph = capture(wide);
  refuses_swap = [&](int) { return live_graphs == 1 && calls["instantiate"] > 1; };
  CHECK(settle(graph) == indices{wide_best});
}

TEST_CASE_FIXTURE(replaying, "a tuned_graph refuses to run once every candidate has failed") {
  tuned_graph graph = in_mid_search(wide);
  tune_options failing;
  failing.check = [](const plan_summary&) { return false; };
  CHECK_THROWS(wide.tune(large(), stream, run, failing));
  ran.clear();
  expect_refusal([&] { graph.launch(stream); }, cudaErrorInvalidConfiguration, {"failed a check"});
  CHECK(ran.empty());
}

TEST_CASE_FIXTURE(replaying, "a tuned_graph settles without the candidates that its nodes refuse") {
  refuses_swap = [](int threads) { return threads == 128; };
  tuned_graph graph = capture(wide);
  const indices settled = settle(graph);
  CHECK(settled == best());
}

TEST_CASE_FIXTURE(replaying, "the refusals of one replay do not end a search") {
  for (const char* operation : {"swap", "set_event"}) {
    wide = tuner(wide_kernel);
    tuned_graph graph = capture(wide);
    faults = {{operation, cudaErrorMemoryAllocation}};
    replay(graph);
    faults.clear();
    CHECK(settle(graph) == indices{wide_best});
  }
}

TEST_CASE_FIXTURE(replaying, "a refused swap never lets a candidate run that has failed a check") {
  tuned_graph graph = capture(wide);
  compare_candidates(wide, large(),
                     [&](const auto& plan) { return untuned.count(plan.candidate().index()); });
  SUBCASE("before a replay") {}
  SUBCASE("after the last instantiation") {
    wide.freeze();
    refuses_swap = [&](int) { return calls["instantiate"] > 1 || live_graphs > 1; };
    replay(graph);
  }
  faults["swap"] = cudaErrorMemoryAllocation;
  CHECK(graph.try_launch(stream) == cudaErrorMemoryAllocation);
  faults.clear();
  refuses_swap = nullptr;
  CHECK(settle(graph) != untuned);
}

TEST_CASE_FIXTURE(replaying, "a refused replay runs nothing, and learning goes on") {
  tuned_graph graph = capture(wide);
  SUBCASE("from the first replay") {}
  SUBCASE("in the middle of the search") { replay(graph), replay(graph); }
  faults["replay"] = cudaErrorInvalidValue;
  ran.clear();
  for (int tries = 0; tries < 60; ++tries) CHECK(graph.try_launch(stream) == cudaErrorInvalidValue);
  expect_refusal([&] { graph.launch(stream); }, cudaErrorInvalidValue,
                 {"cannot launch a tuned_graph"});
  CHECK(ran.empty());
  faults.clear();
  CHECK(settle(graph) == indices{wide_best});
}

TEST_CASE_FIXTURE(replaying, "a trial that lacks memory does not fail a replay") {
  starves = [](int threads) { return threads == 512; };
  tuned_graph graph = capture(wide);
  const indices settled = settle(graph);
  CHECK(settled == best());
}

TEST_CASE_FIXTURE(replaying, "a refused instantiation is an error, and is tried again") {
  faults["instantiate"] = cudaErrorMemoryAllocation;
  expect_refusal([&] { capture(wide); }, cudaErrorMemoryAllocation,
                 {"cannot capture a tuned_graph"});
  CHECK(live_graphs == 0);
  faults.clear();
  tuned_graph graph = capture(wide);
  faults["instantiate"] = cudaErrorMemoryAllocation;
  for (int replays = 0; replays < most_replays && !graph.is_settled(); ++replays) replay(graph);
  expect_refusal([&] { graph.launch(stream); }, cudaErrorMemoryAllocation,
                 {"cannot launch a tuned_graph"});
  faults.clear();
  CHECK(settle(graph) == indices{wide_best});
}

TEST_CASE_FIXTURE(replaying, "a step that throws or cannot be captured leaves no graph behind") {
  const auto after_layers = [&](const std::function<void()>& last) {
    return [&, last] { const tuned_graph graph{stream, [&] { step(wide), last(); }}; };
  };
  expect_refusal(after_layers([&] { step(wide, elements(-1)); }), cudaErrorInvalidValue,
                 {"negative"});
  expect_refusal(after_layers([&] { cudaStreamSynchronize(stream); }),
                 cudaErrorStreamCaptureInvalidated, {"cannot be captured"});
  step(wide);
  CHECK(ran.size() == layers);
}

TEST_CASE_FIXTURE(replaying, "plain launches finish the search of a tuned_graph that has ended") {
  finishes_at_once = false;
  {
    tuned_graph graph = capture(wide);
    replay(graph);
    finish();
    CHECK(replay(graph).size() > 2);
  }
  CHECK(live_graphs + live_instantiations == 0);
  finish();
  finishes_at_once = true;
  for (int steps = 0; steps < 300 && !wide.is_settled(large()); ++steps) step(wide);
  CHECK(wide.is_settled(large()));
  CHECK(best() == indices{wide_best});
}

TEST_CASE_FIXTURE(replaying, "a tuned_graph follows a freeze or an import at its next replay") {
  const scale_tuner other = tuner(wide_kernel);
  tuned_graph frozen = in_mid_search(wide);
  wide.freeze();
  CHECK(replay(frozen) == best());
  CHECK(settle(frozen, 1) == best());

  wide = tuner(wide_kernel);
  tuned_graph teacher = capture(wide);
  settle(teacher);
  tuned_graph taught = in_mid_search(other);
  other.import_results(wide.export_results());
  CHECK(replay(taught) == indices{wide_best});
  CHECK(settle(taught, 1) == indices{wide_best});
}

TEST_CASE_FIXTURE(replaying, "an import during the capture leaves a working tuned_graph") {
  const std::string nothing = wide.export_results();
  wide.freeze();
  tuned_graph graph{stream, [&] { step(wide), wide.import_results(nothing); }};
  CHECK(settle(graph) == untuned);
}

TEST_CASE_FIXTURE(replaying, "a candidate that fails a check runs in no later replay") {
  tuned_graph graph = in_mid_search(wide);
  const std::size_t captured = *untuned.begin();
  compare_candidates(wide, large(), [&](const auto& plan) {
    return plan.candidate().index() == wide_best || plan.candidate().index() == captured;
  });
  for (int replays = 0; replays < most_replays; ++replays) {
    const indices candidates = replay(graph);
    CHECK(candidates.count(wide_best) + candidates.count(captured) == 0);
  }
  CHECK(replay(graph) == best());
  CHECK(graph.is_settled());
}

TEST_CASE_FIXTURE(replaying, "warm_up can take a tuned_graph's launch as its step") {
  tuned_graph graph = capture(wide);
  CHECK(warm_up(stream, [&] { replay(graph); }));
  CHECK(wide.is_settled(large()));
  CHECK(settle(graph, 1) == indices{wide_best});
}

TEST_CASE_FIXTURE(replaying, "two tuned_graphs share the search of one problem") {
  tuned_graph idle = in_mid_search(wide);
  tuned_graph first = capture(wide);
  tuned_graph second = capture(wide);
  for (int replays = 0; replays < most_replays / 2; ++replays) replay(first), replay(second);
  CHECK(settle(first, 0) == indices{wide_best});
  CHECK(settle(second, 0) == indices{wide_best});
  CHECK(replay(idle) == indices{wide_best});
  CHECK(idle.is_settled());
}

TEST_CASE_FIXTURE(replaying, "a tuned_graph tries nothing while another device is current") {
  tuned_graph graph = in_mid_search(wide);
  cudaSetDevice(1);
  for (int replays = 0; replays < 3; ++replays) CHECK(replay(graph).size() == 1);
  CHECK(ran.front().device == 0);
  cudaSetDevice(0);
  CHECK(settle(graph) == indices{wide_best});
}

TEST_CASE_FIXTURE(replaying, "a tuned_graph can be moved while it learns") {
  tuned_graph source = in_mid_search(wide);
  tuned_graph target = capture(wide_kernel);
  target = std::move(source);
  CHECK(live_graphs == 1);
  CHECK(settle(target) == indices{wide_best});
  // NOLINTBEGIN(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  expect_refusal([&] { source.launch(stream); }, cudaErrorInvalidValue, {"moved from"});
  expect_words(source.explain(), {"moved from"});
  CHECK(source.is_settled());
  // NOLINTEND(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
}

TEST_CASE_FIXTURE(scratch_folder, "what a tuned_graph learns under BLOCKFIT_TUNE is saved") {
  const auto run = [&](const char* variable) {
    return in_program(variable, *this / "app.tuning",
                      [](replaying& gpus, const scale_kernel& kernel) {
                        tuned_graph graph = gpus.capture(kernel);
                        std::fputs(graph.explain().c_str(), stderr);
                        print("settled on", gpus.settle(graph));
                      });
  };
  expect_words(run("BLOCKFIT_TUNE"), {"still learning", "settled on 2;", "1 learnt"});
  expect_words(run("BLOCKFIT_TUNE"), {"A plain graph", "settled on 2;", "1 stored", " 64  "});
  expect_words(run("BLOCKFIT_RESULTS"), {"A plain graph", "settled on 2;"});
}

TEST_CASE_FIXTURE(scratch_folder, "a pinned kernel stays pinned in a tuned_graph") {
  ::setenv("BLOCKFIT_TUNE", (*this / "app.tuning").c_str(), 1);
  const std::string log = stderr_with("BLOCKFIT_PIN", "scale=64", [](fake_gpus&) {
    replaying gpus;
    tuned_graph graph = gpus.capture(programs_kernel(gpus));
    std::fputs(graph.explain().c_str(), stderr);
    print("ran", gpus.replay(graph));
    std::exit(0);
  });
  ::unsetenv("BLOCKFIT_TUNE");
  expect_words(log, {"A plain graph", "it is pinned", "ran 1;"});
}

TEST_CASE("under BLOCKFIT_TUNE, a tuned_graph agrees with a plan that is made at any moment") {
  // Below 0 the plan comes before the capture, or last in it. Otherwise it follows those replays.
  for (const int moment : {-2, -1, 0, 1, 2, most_replays}) {
    const scratch_folder folder;
    const std::string log = in_program(
        "BLOCKFIT_TUNE", folder / "app.tuning", [&](replaying& gpus, const scale_kernel& kernel) {
          if (moment == -2) static_cast<void>(kernel.plan(large()));
          tuned_graph graph{gpus.stream, [&] {
                              gpus.step(kernel);
                              if (moment == -1) static_cast<void>(kernel.plan(large()));
                            }};
          for (int replays = 0; replays < moment; ++replays) gpus.replay(graph);
          const auto plan = kernel.plan(large());
          for (int replays = 0; replays < 3; ++replays) print_agreement(gpus.replay(graph), plan);
          std::fputs(graph.explain().c_str(), stderr);
        });
    INFO("at moment ", moment);
    expect_words(log, {"agrees;agrees;agrees;A plain graph"});
  }
}
