// Warming up a step: alone, with helper threads, and with threads as ranks.
#include <array>
#include <blockfit/warm_up.hpp>
#include <random>

#include "../support/expect.hpp"
#include "../support/in_child.hpp"
#include "../support/thread_ranks.hpp"
#include "../support/wide_tuning.hpp"

using namespace blockfit;
using namespace test;

namespace {

/// Four equal GPUs whose clocks differ, and timings that scatter by 1%.
struct four_gpus : wide_tuning {
  four_gpus() : wide_tuning{{"h100-sxm", "h100-sxm", "h100-sxm", "h100-sxm"}} {
    duration_ns = [exact = duration_ns,
                   random = std::minstd_rand{}](const launch_record& each) mutable {
      return exact(each) * (1 + 0.15 * each.device) *
             (1 + 1e-4 * static_cast<double>(random() % 100));
    };
  }

  /// The steps that a job takes. Each rank must end on the fastest candidate.
  int steps_with(int count, const scale_kernel& kernel, std::size_t fastest_index) {
    thread_ranks ranks{count};
    std::array<int, 4> steps{};
    std::atomic<int> right{0};
    launches.clear();
    ranks.run([&](int rank) {
      cudaSetDevice(rank);
      const scale_tuner own = tuner(kernel);
      const auto step = [&] {
        const std::lock_guard turn{one_at_a_time};
        launch(own, large(), 1);
        ++steps[static_cast<std::size_t>(rank)];
      };
      warm_up_options options = count > 1 ? ranks.sharing() : warm_up_options{};
      options.horizon = 1;
      const bool has_settled = warm_up(some_stream(), step, options);
      right += has_settled && own.is_settled(large()) &&
               own.best(large()).candidate().index() == fastest_index;
    });
    CHECK(right == count);
    CHECK(ranks.stranded == 0);
    return steps[0];
  }

  /// The stand-in's GPUs share one clock, so a timing would include another rank's launch.
  std::mutex one_at_a_time;
};

}  // namespace

TEST_CASE_FIXTURE(tuning, "with no tuner that learns, warm_up runs the step once") {
  CHECK(warm_up(some_stream(), [] { usual_kernel().launch(large(), some_stream(), nullptr, 0); }));
  learner.freeze();
  CHECK(warm_up(some_stream(), [&] { launch(learner, large(), 1); }));
  CHECK(launches.size() == 2);
}

TEST_CASE_FIXTURE(tuning, "warm_up covers every tuner of the step, their plans and other threads") {
  const learning_options no_trials{0};
  const scale_tuner planning{usual_kernel(), no_trials};
  const scale_tuner helping{usual_kernel(), no_trials};
  CHECK(learner.warm_up(some_stream(), [&] {
    launch(learner, large(), 1);
    planning.plan(large()).launch(some_stream(), nullptr, 0);
    std::thread{[&] { launch(helping, large(), 1); }}.join();
  }));
  for (const scale_tuner& each : {learner, planning, helping})
    CHECK(each.best(large()).block_size() == 96);
}

TEST_CASE_FIXTURE(tuning, "warm_up waits for a problem of every tenth step, whenever it begins") {
  for (const int first : {0, 9, 16, 99}) {
    const scale_tuner both = fresh();
    both.tune(large(), some_stream(), run);
    int steps = 0;
    warm_up_options options;
    if (first > 16) options.horizon = 100;
    const auto step = [&] {
      if (steps >= first && (steps - first) % 10 == 0) launch(both.with_key("rare"), large(), 1);
      launch(both, large(), 1);
      ++steps;
    };
    CHECK(warm_up(some_stream(), step, options));
    CHECK(both.with_key("rare").is_settled(large()));
    CHECK(both.with_key("rare").best(large()).block_size() == 96);
  }
}

TEST_CASE_FIXTURE(tuning, "a waiting problem is not hidden by launches that take no lock") {
  const scale_tuner poor{usual_kernel(), learning_options{0}};
  launch(poor, large(), 1000);
  warm_up_options options;
  options.horizon = 0;
  CHECK(warm_up(some_stream(), [&] { launch(poor, large(), 1); }, options));
  CHECK(poor.best(large()).block_size() == 96);
}

TEST_CASE_FIXTURE(tuning, "warm_up gives up on a problem that the step has stopped launching") {
  int steps = 0;
  CHECK_FALSE(warm_up(some_stream(), [&] { launch(learner, large(), steps++ == 0 ? 1 : 0); }));
  CHECK(steps == 1025);
}

TEST_CASE_FIXTURE(tuning, "a step that throws ends the warm-up, and its free trials") {
  const scale_tuner poor{usual_kernel(), learning_options{0}};
  const auto step = [&] {
    launch(poor, large(), 1);
    throw std::runtime_error{"the step"};
  };
  CHECK_THROWS_WITH(warm_up(some_stream(), step), "the step");
  launch(poor, large(), 100);
  CHECK(sizes_launched() == std::set{256});
  warm_up_options options;
  options.exchange = [](const std::string& text) { return text; };
  expect_refusal([&] { warm_up(some_stream(), step, options); }, cudaErrorInvalidValue,
                 {"no vote"});
}

TEST_CASE("warm_up teaches the program's tuner") {
  const scratch_folder folder;
  const std::string log =
      stderr_with("BLOCKFIT_TUNE", (folder / "app").c_str(), [](fake_gpus& gpus) {
        gpus.duration_ns = [](const launch_record& each) { return each.threads == 64 ? 4e3 : 8e3; };
        const auto kernel =
            fake_kernel(block_sizes<64, 128, 256>, [](auto block) { return scale<block, 78>; });
        const auto step = [&] { kernel.launch(large(), some_stream(), nullptr, 0); };
        const bool has_settled = warm_up(some_stream(), step);
        std::fprintf(stderr, "settled %d on %d\n", has_settled, gpus.launches.back().threads);
      });
  expect_words(log, {"settled 1 on 64", "1 learnt"});
}

TEST_CASE_FIXTURE(four_gpus, "ranks that vote run the same steps, also if one's budget ends") {
  for (const bool is_short : {false, true}) {
    thread_ranks ranks{2};
    std::array<int, 2> steps{};
    std::array<bool, 2> results{};
    ranks.run([&](int rank) {
      cudaSetDevice(rank);
      const auto place = static_cast<std::size_t>(rank);
      const scale_tuner own = rank == 0 ? fresh() : tuner(wide_kernel);
      const auto step = [&] {
        launch(own, large(), 1);
        ranks.gather("the step's own collective");
        ++steps[place];
      };
      results[place] =
          rank == 0 && is_short
              ? own.warm_up(some_stream(), step, std::chrono::milliseconds{1}, ranks.vote())
              : warm_up(some_stream(), step, ranks.vote());
    });
    CHECK(ranks.stranded == 0);
    CHECK(steps[0] == steps[1]);
    CHECK(results == std::array{!is_short, !is_short});
  }
}

TEST_CASE_FIXTURE(tuning, "a thread's own warm-up keeps its launches from the others") {
  int steps = 0;
  CHECK(warm_up(some_stream(), [&] {
    ++steps;
    std::thread{[&] { warm_up(some_stream(), [&] { launch(learner, large(), 1); }); }}.join();
  }));
  CHECK(steps == 1);
  CHECK(learner.is_settled(large()));
}

TEST_CASE_FIXTURE(four_gpus, "ranks that share a search need fewer steps, and divide the trials") {
  const int alone = steps_with(1, wide_kernel, 28);
  const int two = steps_with(2, wide_kernel, 28);
  const int four = steps_with(4, wide_kernel, 28);
  CHECK(two < alone);
  CHECK(four < two);
  std::map<std::size_t, std::set<int>> devices_of;
  for (const launch_record& each : launches) devices_of[each.index].insert(each.device);
  const auto repeated = std::count_if(devices_of.begin(), devices_of.end(),
                                      [](const auto& each) { return each.second.size() > 1; });
  CHECK(repeated <= 8);  // the reference, the leaders and the finalists
  CHECK(devices_of.size() >= 36);

  const int narrow_alone = steps_with(1, usual_kernel(), 4);
  const int narrow_two = steps_with(2, usual_kernel(), 4);
  CHECK(narrow_two < narrow_alone);
}

TEST_CASE_FIXTURE(tuning, "tune replaces the choice that ranks have agreed on") {
  thread_ranks alone{1};
  CHECK(warm_up(some_stream(), [&] { launch(learner, large(), 1); }, alone.sharing()));
  CHECK(learner.best(large()).block_size() == 96);
  fastest = 512;
  CHECK(learner.tune(large(), some_stream(), run).block_size() == 512);
}

TEST_CASE_FIXTURE(four_gpus, "ranks end on one choice, whatever each has measured or knew before") {
  duration_ns = [](const launch_record& each) {
    return static_cast<int>(each.index) == each.device ? 5e4 : 1e5;
  };
  thread_ranks ranks{4};
  std::array<std::vector<int>, 4> choices;
  const scale_tuner common = fresh();
  ranks.run([&](int rank) {
    cudaSetDevice(rank);
    const scale_tuner own = fresh();
    {
      const std::lock_guard turn{one_at_a_time};
      own.with_key("all knew").tune(large(), some_stream(), run);
      if (rank == 2) own.with_key("one knew").tune(large(), some_stream(), run);
    }
    const std::array tuners{own, own.with_key("all knew"), own.with_key("one knew"), common,
                            own.with_key("late")};
    int steps = 0;
    const auto step = [&] {
      const std::lock_guard turn{one_at_a_time};
      for (std::size_t at = 0; at < 4; ++at) launch(tuners[at], large(), 1);
      if (steps++ >= 4 * rank) launch(tuners[4], large(), 1);
      launch(own.with_key(rank), large(), 1);
    };
    if (!warm_up(some_stream(), step, ranks.sharing())) return;
    own.freeze();
    for (const scale_tuner& each : tuners)
      choices[static_cast<std::size_t>(rank)].push_back(each.best(large()).block_size());
  });
  REQUIRE(choices[0].size() == 5);
  CHECK(choices[0][2] == 96);
  for (const std::vector<int>& each : choices) CHECK(each == choices[0]);
}
