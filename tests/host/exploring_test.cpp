// Searching wide tables, and what exploring may cost.
#include <fcntl.h>
#include <unistd.h>

#include <cmath>

#include "../support/expect.hpp"
#include "../support/wide_tuning.hpp"

using namespace blockfit;
using namespace test;

TEST_CASE_FIXTURE(wide_tuning, "tune times the whole table, and clear losers only once") {
  CHECK(wide.tune(large(), some_stream(), run).candidate().label() == "64:4:5");
  CHECK(candidates_launched() == 120);
  CHECK(launches.size() < 200);
  expect_words(wide.explain(large()).advice, {"120 of 120 candidates"});
}

TEST_CASE_FIXTURE(wide_tuning,
                  "with a short budget tune returns the best so far, and says how much it saw") {
  tune_options options;
  tune_progress last;
  options.budget = std::chrono::milliseconds{5};
  options.progress = [&](const tune_progress& step) { last = step; };
  CHECK(wide.tune(large(), some_stream(), run, options).candidate().label() == "64:4:5");
  CHECK((last.timed == candidates_launched() && last.timed < 40 && last.candidates == 120));
  CHECK_FALSE(wide.is_settled(large()));
  expect_words(to_string(wide.explain(large())),
               {"unfinished search", std::to_string(last.timed) + " of 120 candidates"});
}

TEST_CASE_FIXTURE(wide_tuning, "learning moves along the axes, past the model's favourites") {
  launch(wide, large(), 300);
  CHECK(wide.is_settled(large()));
  CHECK(wide.best(large()).candidate().label() == "64:4:5");
  CHECK(candidates_launched() < 100);
}

TEST_CASE("short runs of a host that never waits carry a wide search on, until it settles") {
  for (const auto& [launches, most_runs] : {std::pair{2000, 3}, {1000, 4}}) {
    std::string results;
    for (int run = 0; run < most_runs; ++run) {
      wide_tuning gpus;
      gpus.finishes_at_once = false;
      if (run > 0) gpus.wide.import_results(results);
      for (int queued = 0; queued < launches; queued += 1000) {
        tuning::launch(gpus.wide, large(), 1000);
        gpus.finish();
      }
      results = gpus.wide.export_results();
    }
    expect_words(results, {"state=settled", "best=64:4:5"});
  }
}

TEST_CASE_FIXTURE(wide_tuning, "a resumed race queues only true finalists unseen") {
  const std::size_t best = wide.best(large()).candidate().index();
  duration_ns = [=](const launch_record& each) { return each.index == best ? 1e5 : 5e6; };
  wide.tune(large(), some_stream(), run);
  const scale_tuner next_run = tuner(wide_kernel);
  next_run.import_results(replaced(wide.export_results(), "state=settled", "state=finalists"));
  launches.clear();
  finishes_at_once = false;
  launch(next_run, large(), 1000);
  CHECK(std::count_if(launches.begin(), launches.end(),
                      [=](const auto& each) { return each.index != best; }) == 1);
}

TEST_CASE_FIXTURE(wide_tuning, "finalists still race when the line's best was edited") {
  wide.tune(large(), some_stream(), run);
  const std::string line = replaced(wide.export_results(), "state=settled", "state=finalists");
  const scale_tuner next_run = tuner(wide_kernel);
  next_run.import_results(replaced(line, "best=64:4:5", "best=512:0:1"));
  launch(next_run, large(), 500);
  expect_words(next_run.export_results(), {"state=settled", "best=64:4:5"});
}

TEST_CASE("however many keys come, and however late their timings, exploring costs a small share") {
  for (const auto& [keys, burst] : {std::pair{64, 4}, {1100, 1}}) {
    tuning gpus;
    gpus.duration_ns = [](const launch_record& each) { return each.threads == 256 ? 3e4 : 1.2e5; };
    gpus.finishes_at_once = false;
    constexpr int launches = 12'000;
    for (int launch = 0; launch < launches; ++launch) {
      tuning::launch(gpus.learner.with_key(launch / burst % keys), large(), 1);
      if (launch % 1000 == 999) gpus.finish();
    }
    CHECK(gpus.calls["record"] > 100);
    CHECK(gpus.elapsed_ns() < 1.08 * launches * 3e4);
  }
}

TEST_CASE_FIXTURE(tuning, "timings that never come in end the trials") {
  finishes_at_once = false;
  for (int key = 0; key < 300; ++key) launch(learner.with_key(key), large(), 10);
  CHECK(std::count_if(launches.begin(), launches.end(),
                      [](const auto& each) { return each.threads != 256; }) < 300);
}

TEST_CASE_FIXTURE(tuning, "with no share nothing is tried, and a share that is none is refused") {
  launch(tuner(usual_kernel(), {0}), large(), 50);
  CHECK(sizes_launched() == std::set{256});
  for (const double share : {-0.1, 2.0, std::nan("")})
    expect_refusal([&] { tuner(usual_kernel(), {share}); }, cudaErrorInvalidValue,
                   {"exploring_share"});
}

TEST_CASE_FIXTURE(tuning, "only a short kernel's timings hold the stream") {
  launch(learner, large(), 100);
  CHECK(calls["hold"] == 0);
  calls.clear();
  launch(fresh(), elements(2000), 100);
  CHECK(calls["hold"] > 0);
  CHECK(2 * calls["hold"] == calls["record"]);
}

TEST_CASE_FIXTURE(tuning, "a hold keeps its launch's priority, and is loaded before any launch") {
  usual_kernel().prepare();
  CHECK(calls["load_holder"] == 1);
  launch(learner, elements(2000).priority(-1), 100);
  CHECK((calls["hold_with_priority"] > 0 && calls["hold"] == 0 && calls["load_holder"] == 1));
}

TEST_CASE_FIXTURE(tuning, "the loan goes to the problems that take the program's time") {
  duration_ns = [](const launch_record& each) {
    return each.grid.x < 100 ? 3e3 : each.threads == 96 ? 8e4 : 1e5;
  };
  for (int step = 0; step < 200; ++step) {
    for (int key = 0; key < 100; ++key)
      launch(learner.with_key(key), key % 10 == 9 ? large() : elements(2000), 1);
  }
  for (int key = 9; key < 100; key += 10)
    CHECK(learner.with_key(key).best(large()).block_size() == 96);
  CHECK(calls["hold"] < 90);
}

TEST_CASE_FIXTURE(wide_tuning, "tune finds the fastest although the GPU slows during it") {
  const std::size_t first = wide.best(large()).candidate().index();
  for (const std::size_t best : {first + 1, std::size_t{7}, std::size_t{100}}) {
    launches.clear();
    duration_ns = [&](const launch_record& each) {
      return (each.index == best ? 1e5 : 1.1e5) * (launches.size() > 10 ? 1.25 : 1);
    };
    CHECK(tuner(wide_kernel).tune(large(), some_stream(), run).candidate().index() == best % 120);
  }
}

TEST_CASE_FIXTURE(wide_tuning, "tune finds the fastest whenever the clock changes, either way") {
  const auto usual_ns = duration_ns;
  for (const double factor : {1.25, 0.75}) {
    for (const std::size_t changes_after : {1U, 4U, 30U, 115U}) {
      launches.clear();
      duration_ns = [&](const launch_record& each) {
        return usual_ns(each) * (launches.size() > changes_after ? factor : 1);
      };
      CHECK(tuner(wide_kernel).tune(large(), some_stream(), run).candidate().label() == "64:4:5");
    }
  }
}

TEST_CASE_FIXTURE(wide_tuning, "one disturbed timing does not lose tune its winner") {
  const auto usual_ns = duration_ns;
  bool is_disturbed = true;
  duration_ns = [&](const launch_record& each) {
    return usual_ns(each) * (each.index == 28 && std::exchange(is_disturbed, false) ? 6 : 1);
  };
  CHECK(wide.tune(large(), some_stream(), run).candidate().label() == "64:4:5");
}

TEST_CASE_FIXTURE(wide_tuning, "tune runs a trial again if the host was slow to enqueue it") {
  std::size_t runs = 0;
  const auto late_once = [&](const auto& plan) {
    if (plan.candidate().index() == 119 && runs++ == 0) {
      for (int stall = 0; stall < 9; ++stall) run(plan);  // the host's clock follows the GPU's
    }
    run(plan);
  };
  wide.tune(large(), some_stream(), late_once);
  CHECK(runs == 2);
}

TEST_CASE_FIXTURE(tuning, "a size times its neighbours' winners, although they are hopeless") {
  duration_ns = [](const launch_record& each) {
    const double items = 1.0 * each.grid.x * each.threads;
    return items * (each.threads == (items < 3e6 ? 32 : 96) ? 1 : each.threads == 32 ? 5 : 1.2);
  };
  launch(learner, elements(1 << 20), 300);
  REQUIRE(learner.best(elements(1 << 20)).block_size() == 32);
  launch(learner, elements(1 << 23), 300);
  launches.clear();
  launch(learner, large(), 300);
  CHECK(learner.is_settled(large()));
  CHECK(std::count_if(launches.begin(), launches.end(),
                      [](const auto& each) { return each.threads == 32; }) == 1);
}

TEST_CASE_FIXTURE(wide_tuning, "sizes that learn side by side time each other's leaders") {
  const auto usual_ns = duration_ns;
  const auto is_small = [](const launch_record& each) { return each.grid.x * each.threads < 1e7; };
  duration_ns = [&](launch_record each) {
    if (is_small(each)) each.index = 119 - each.index;
    return usual_ns(each);
  };
  for (int step = 0; step < 1000; ++step) {
    launch(wide, large(), 1);
    launch(wide, elements(1 << 22), 1);
  }
  for (const auto& [small, winner] : {std::pair{true, 28U}, {false, 91U}}) {
    CHECK(std::any_of(launches.begin(), launches.end(),
                      [&, small = small, winner = winner](const auto& each) {
                        return is_small(each) == small && each.index == winner;
                      }));
  }
}

TEST_CASE_FIXTURE(tuning, "tune joins a trial that runs on another stream") {
  cudaStream_t other = nullptr;
  REQUIRE(cudaStreamCreate(&other) == cudaSuccess);
  learner.tune(large(), some_stream(), run);
  CHECK(calls["wait"] == 0);
  launches.clear();
  learner.tune(large(), other, run);
  CHECK(static_cast<std::size_t>(calls["wait"]) == 2 * launches.size());
}

TEST_CASE_FIXTURE(tuning,
                  "a settled choice stays, unless the tuner rechecks and its time has shifted") {
  learning_options options;
  options.recheck_every = 50;
  const scale_tuner watchful = tuner(usual_kernel(), options);
  for (const scale_tuner& each : {learner, watchful}) launch(each, large(), 100);
  calls.clear();
  launches.clear();
  launch(watchful, large(), 1000);
  CHECK(sizes_launched() == std::set{96});
  CHECK((calls["record"] > 0 && calls["record"] < 100));

  duration_ns = [](const launch_record& each) { return each.threads == 512 ? 2e7 : 3e7; };
  for (const scale_tuner& each : {learner, watchful}) launch(each, large(), 1000);
  CHECK(learner.best(large()).block_size() == 96);
  CHECK(watchful.best(large()).block_size() == 512);
  expect_words(watchful.export_results(), {"best=512"});
}

TEST_CASE_FIXTURE(tuning,
                  "learning leaves a large stack alone, and tune tries it only if there is room") {
  resources = [](const auto& each) {
    return kernel_resources{32, 0,
                            each.block_size == 96   ? 8000U
                            : each.block_size == 64 ? 40'000U
                                                    : 0U};
  };
  launch(learner, large(), 200);
  CHECK(stack_bytes == 1024);
  CHECK(learner.is_settled(large()));

  fastest = 128;
  CHECK(learner.tune(large(), some_stream(), run).block_size() == 128);
  CHECK((sizes_launched().count(96) == 1 && sizes_launched().count(64) == 0));
  CHECK(stack_bytes == 1024);
  expect_words(to_string(learner.explain(large())), {"lacked memory"});
  fastest = 96;
  CHECK(learner.tune(large(), some_stream(), run).block_size() == 96);
  CHECK(stack_bytes == 8000);

  stack_bytes = 1024;
  fastest = 128;
  tune_options sets_limit;
  sets_limit.check = [&](const plan_summary&) { return (stack_bytes = 9000) != 0; };
  learner.tune(large(), some_stream(), run, sets_limit);
  CHECK(stack_bytes == 9000);
}

TEST_CASE_FIXTURE(tuning, "a trial that cannot launch fails neither the launch nor tune") {
  starves = [](int threads) { return threads == 96 || threads == 32; };
  launch(learner, large(), 200);
  CHECK(launches.size() == 200);
  CHECK(learner.is_settled(large()));
  CHECK(fresh().tune(large(), some_stream(), run).block_size() == 256);
  const auto heedless = [](const auto& plan) {
    static_cast<void>(plan.try_launch(some_stream(), nullptr, 0));
  };
  CHECK(fresh().tune(large(), some_stream(), heedless).block_size() == 256);
  CHECK(learner.wrong_candidates().empty());

  starves = [](int) { return true; };
  expect_refusal([] { launch(fresh(), large(), 1); }, cudaErrorMemoryAllocation, {"out of memory"});
  expect_refusal([] { fresh().tune(large(), some_stream(), run); }, cudaErrorInvalidConfiguration,
                 {"could not launch"});
}

TEST_CASE_FIXTURE(wide_tuning, "warm_up runs the program's step until all of it has settled") {
  finishes_at_once = false;
  const auto step = [&] {
    for (int key = 0; key < 5; ++key) launch(wide.with_key(key), large(), 1);
  };
  CHECK_FALSE(wide.warm_up(some_stream(), step, std::chrono::milliseconds{1}));
  CHECK(wide.warm_up(some_stream(), step));
  REQUIRE(cudaStreamBeginCapture(some_stream(), cudaStreamCaptureModeGlobal) == cudaSuccess);
  launches.clear();
  step();
  CHECK((candidates_launched() == 1 && launches.back().index == 28));
  expect_refusal([&] { wide.warm_up(some_stream(), step); }, cudaErrorStreamCaptureUnsupported,
                 {"warm_up()"});
}

TEST_CASE_FIXTURE(tuning, "a long tune shows its progress on a terminal, if asked") {
  const auto shown = [&](bool asks, double trial_ns) {
    duration_ns = [=](const launch_record&) { return trial_ns; };
    const int terminal = ::posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
    REQUIRE((terminal >= 0 && ::unlockpt(terminal) == 0));
    const int screen = ::open(::ptsname(terminal), O_WRONLY | O_NOCTTY);
    const int kept = ::dup(STDERR_FILENO);
    ::dup2(screen, STDERR_FILENO);
    tune_options options;
    options.shows_progress = asks;
    fresh().tune(large(), some_stream(), run, options);
    ::dup2(kept, STDERR_FILENO);
    ::close(screen);
    std::string text(4096, '\0');
    text.resize(
        static_cast<std::size_t>(std::max<ssize_t>(::read(terminal, text.data(), text.size()), 0)));
    ::close(kept);
    ::close(terminal);
    return text;
  };
  expect_words(shown(true, 5e8), {"tuning test::scale[0], 3 of 7 timed"});
  CHECK(shown(true, 5e6).empty());
  CHECK(shown(false, 5e8).empty());
}
