#include <algorithm>
#include <blockfit/detail/tuning/state.hpp>
#include <blockfit/tune.hpp>
#include <set>

#include "../support/expect.hpp"
#include "../support/fake_tuning.hpp"
#include "../support/scratch_folder.hpp"

using namespace blockfit;
using namespace test;

TEST_CASE_FIXTURE(tuning,
                  "learning runs each launch once, never waits, settles, and then only launches") {
  launch(learner, large(), 100);
  CHECK(launches.size() == 100);
  CHECK(launches.front().threads == 256);
  CHECK(launches.back().threads == 96);
  CHECK(std::count_if(launches.begin(), launches.end(),
                      [](const auto& each) { return each.threads == 32; }) == 1);
  CHECK(learner.is_settled(large()));
  CHECK(calls.count("synchronize") + calls.count("allocate") == 0);
  calls.clear();
  launch(learner, elements((1 << 24) + 5), 10);
  CHECK(calls == std::map<std::string, int>{{"launch", 10}});
  expect_words(to_string(learner.explain(large())),
               {"the tuner, by measurement: 96", "measured at"});
}

TEST_CASE_FIXTURE(tuning,
                  "a host far ahead of the GPU queues few trials, and learns when they finish") {
  finishes_at_once = false;
  launch(learner, large(), 200);
  CHECK(calls["record"] <= 2 * 3 * 7);
  CHECK(launches.back().threads == 256);
  finish();
  CHECK(learner.best(large()).block_size() == 96);
}

TEST_CASE_FIXTURE(tuning, "launching the tuner's plans teaches it, and they may outlive it") {
  for (int i = 0; i < 100; ++i) learner.plan(large()).launch(some_stream(), nullptr, 0);
  CHECK(learner.is_settled(large()));
  CHECK(learner.plan(large()).block_size() == 96);
  fresh().plan(large()).launch(some_stream(), nullptr, 0);
  CHECK(launches.size() == 101);
}

TEST_CASE_FIXTURE(tuning,
                  "ever-changing sizes converge, and a new problem starts from its neighbour") {
  for (int i = 0; i < 150; ++i)
    launch(learner, elements(13'000'000 + i * 7'919'311 % 11'000'000), 1);
  CHECK(learner.is_settled(large()));
  launches.clear();
  launch(learner, elements(1 << 25), 50);
  CHECK(launches.front().threads == 96);
  CHECK(sizes_launched().count(32) == 0);
}

TEST_CASE_FIXTURE(tuning,
                  "a key of the user's, a where() and dynamic bytes each keep problems apart") {
  launch(learner, large(), 100);
  fastest = 512;
  const work no_96 = large().where([](auto c) { return c.block_size() != 96; }, "not 96");
  launches.clear();
  launch(learner, no_96, 100);
  CHECK(sizes_launched().count(96) == 0);
  launch(learner.with_key("sparse"), large(), 100);
  launch(learner, large().dynamic_shared(64), 100);
  CHECK(learner.best(no_96).block_size() == 512);
  CHECK(learner.with_key("sparse").best(large()).block_size() == 512);
  CHECK(learner.best(large().dynamic_shared(64)).block_size() == 512);
  CHECK(learner.best(large()).block_size() == 96);
  expect_refusal([&] { learner.with_key(std::string(300, 'k')); }, cudaErrorInvalidValue,
                 {"limit of 256"});
}

TEST_CASE_FIXTURE(tuning, "memory is bounded however many problems come, and results still hit") {
  launch(learner.with_key("early"), large(), 100);
  const scale_tuner other = fresh();
  other.import_results(learner.export_results());
  constexpr std::size_t most = detail::tuner_state::most_problems;
  for (std::size_t key = 0; key < most + 10; ++key)
    other.with_key(static_cast<std::int64_t>(key)).best(large());
  CHECK(detail::access::data(other).state->with_knowledge(
            [](auto& known) { return known.problems.size(); }) == most);
  CHECK(other.with_key("early").best(large()).block_size() == 96);
  launch(other.with_key("late"), large(), 20);
  CHECK(launches.back().threads == 256);
}

TEST_CASE_FIXTURE(tuning, "a capturing stream gets the best so far, and nothing is recorded") {
  launch(learner, large(), 1);
  REQUIRE(cudaStreamBeginCapture(some_stream(), cudaStreamCaptureModeGlobal) == cudaSuccess);
  calls.clear();
  launch(learner, large(), 20);
  CHECK(sizes_launched() == std::set{256});
  CHECK(learner.plan(large(), some_stream()).block_size() == 256);
  learner.plan(large()).launch(some_stream(), nullptr, 0);
  CHECK(calls["record"] == 0);
  expect_refusal([&] { learner.tune(large(), some_stream(), run); },
                 cudaErrorStreamCaptureUnsupported, {"before the capture"});
}

TEST_CASE("a timing that fails never fails or repeats a launch") {
  for (const char* call : {"is_capturing", "create_event", "record", "elapsed"}) {
    tuning gpus;
    gpus.faults[call] = cudaErrorUnknown;
    tuning::launch(gpus.learner, large(), 50);
    CHECK(gpus.launches.size() == 50);
    CHECK(gpus.launches.back().threads == 256);
    CHECK(gpus.learner.export_results() == "blockfit-tuning 3\n");
  }
}

TEST_CASE("unlike GPUs learn apart, and a lost context loses only its timings") {
  tuning gpus{"h100-sxm", "t4"};
  tuning::launch(gpus.learner, large(), 100);
  cudaSetDevice(1);
  gpus.fastest = 128;
  gpus.finishes_at_once = false;
  tuning::launch(gpus.learner, large(), 100);
  gpus.recreate_context(1);
  gpus.finishes_at_once = true;
  tuning::launch(gpus.learner, large(), 100);
  CHECK(gpus.launches.back().threads == 128);
  cudaSetDevice(0);
  CHECK(gpus.learner.best(large()).block_size() == 96);
  expect_words(gpus.learner.export_results(), {"Tesla T4", "H100"});
}

TEST_CASE_FIXTURE(tuning,
                  "tune resets before each trial and after the last, and reports progress") {
  std::string order;
  std::size_t steps = 0;
  tune_options options;
  options.cold_l2 = true;
  options.progress = [&](const tune_progress& step) { steps += step.ns > 0 ? 1 : 0; };
  const auto noted_run = [&](const auto& plan) {
    order += 'T';
    run(plan);
  };
  CHECK(learner.tune(
                   large(), some_stream(), noted_run, [&] { order += 'r'; }, options)
            .block_size() == 96);
  CHECK((order.front() == 'r' && order.back() == 'r' && order.find("TT") == std::string::npos));
  CHECK(steps == launches.size());
  CHECK(calls["fill"] == calls["launch"]);
  CHECK(calls["free"] == 1);
  CHECK(learner.plan(large()).block_size() == 96);
}

TEST_CASE_FIXTURE(tuning, "tune keeps to its budget and its number of candidates") {
  tune_options options;
  SUBCASE("no time") {
    options.budget = std::chrono::seconds{0};
    CHECK(learner.tune(large(), some_stream(), run, options).block_size() == 256);
    CHECK(launches.size() == 1);
    CHECK(learner.export_results() == "blockfit-tuning 3\n");
    CHECK_FALSE(learner.is_settled(large()));
    learner.tune(large(), some_stream(), run, {});
    CHECK(learner.tune(large(), some_stream(), run, options).block_size() == 96);
  }
  SUBCASE("two candidates") {
    options.max_candidates = 2;
    learner.tune(large(), some_stream(), run, options);
    CHECK(sizes_launched().size() == 2);
  }
  SUBCASE("none") {
    options.max_candidates = 0;
    expect_refusal([&] { learner.tune(large(), some_stream(), run, options); },
                   cudaErrorInvalidValue, {"max_candidates"});
  }
}

TEST_CASE_FIXTURE(tuning, "a candidate that fails the check is named, and never used again") {
  launch(learner, elements(1 << 20), 100);
  tune_options options;
  options.check = [](const plan_summary& plan) { return plan.block_size() != 96; };
  CHECK(learner.tune(large(), some_stream(), run, options).block_size() == 256);
  REQUIRE(learner.wrong_candidates().size() == 1);
  CHECK(learner.wrong_candidates()[0].block_size() == 96);
  expect_words(to_string(learner.explain(large())), {"failed a check"});
  launches.clear();
  launch(learner, elements(1 << 20), 100);
  CHECK(sizes_launched().count(96) == 0);
  options.check = [](const plan_summary&) { return false; };
  expect_refusal([&] { learner.tune(large(), some_stream(), run, options); },
                 cudaErrorInvalidConfiguration, {"every candidate"});
}

TEST_CASE_FIXTURE(tuning, "a wrong candidate's earlier wins count for nothing") {
  const scratch_folder folder;
  learner.tune(elements(1 << 20), some_stream(), run);
  learner.save(folder / "results");
  expect_words(read_file(folder / "results"), {"best=96"});
  tune_options options;
  options.check = [](const plan_summary& plan) { return plan.block_size() != 96; };
  learner.tune(large(), some_stream(), run, options);
  learner.save(folder / "results");
  const scale_tuner other = fresh();
  other.load(folder / "results");
  other.freeze();
  CHECK(other.best(elements(1 << 20)).block_size() == 256);
}

TEST_CASE_FIXTURE(tuning, "refused launches do not end learning") {
  for (int i = 0; i < 20; ++i)
    CHECK(learner.try_launch(large(), some_stream(), nullptr, 1L << 40) == cudaErrorInvalidValue);
  launch(learner, large(), 100);
  auto plan = learner.plan(large());
  CHECK(plan.block_size() == 96);
  plan = learner.plan(large(), pinned(32));
  plan.launch(some_stream(), nullptr, 0);
  CHECK(launches.back().threads == 32);
  CHECK(learner.plans(large()).size() == 7);
}

TEST_CASE_FIXTURE(tuning,
                  "after a kernel's fault tune stops, names the candidate, and stores nothing") {
  const auto faulty = [&](const auto& plan) {
    run(plan);
    if (plan.block_size() == 128 && launches.size() > 7)
      faults["synchronize"] = cudaErrorIllegalAddress;
  };
  expect_refusal([&] { learner.tune(large(), some_stream(), faulty); }, cudaErrorIllegalAddress,
                 {"candidate 128 was running"});
  CHECK(launches.back().threads == 128);
  CHECK(learner.export_results() == "blockfit-tuning 3\n");
}

TEST_CASE_FIXTURE(tuning, "a frozen tuner uses only results and best_fit") {
  launch(learner.with_key("other"), large(), 100);
  launch(learner, rows(9, 9), 3);
  learner.freeze();
  calls.clear();
  for (int n = 3000; n < 300'000; n += n / 16)
    CHECK(learner.plan(elements(n)) == usual_kernel().plan(elements(n)));
  CHECK(learner.with_key("other").tune(large(), some_stream(), run).block_size() == 96);
  launch(learner, elements(5000), 5);
  CHECK(calls == std::map<std::string, int>{{"launch", 5}});
}

TEST_CASE_FIXTURE(tuning, "the advice after a fault pins every axis") {
  const auto kernel = fake_kernel(block_sizes<128>, values<1, 2>,
                                  [](auto block, auto items) { return scale<block, items>; });
  const auto faulty = [&](const auto& plan) {
    if (plan.value(0) == 2) faults["synchronize"] = cudaErrorIllegalAddress;
  };
  expect_refusal([&] { tuner(kernel).tune(large(), some_stream(), faulty); },
                 cudaErrorIllegalAddress, {"candidate 128:2", "pinned(128, 2)"});
}
