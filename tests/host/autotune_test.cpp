// Each case runs in a process of its own, since the variables are read once.
#include <blockfit/autotune.hpp>
#include <blockfit/compiled.hpp>
#include <blockfit/testing.hpp>
#include <csignal>

#include "../support/expect.hpp"
#include "../support/fake_tuning.hpp"
#include "../support/in_child.hpp"

using namespace blockfit;
using namespace test;

namespace {

/// A kernel takes the variables when it is declared, so this one is declared in children alone.
scale_kernel autotuned(fake_gpus& gpus) {
  gpus.duration_ns = [](const launch_record& each) { return each.threads == 96 ? 5e4 : 1e5; };
  return fake_kernel(block_sizes<32, 64, 96, 128, 256, 512, 1024>,
                     [](auto block) { return scale<block, 77>; });
}

/// Prints the block sizes that ran.
void launch(fake_gpus& gpus, const scale_kernel& kernel, const work& problem, std::size_t times) {
  gpus.launches.clear();
  for (std::size_t i = 0; i < times; ++i) kernel.launch(problem, some_stream(), nullptr, 0);
  std::set<int> sizes;
  for (const launch_record& each : gpus.launches) sizes.insert(each.threads);
  std::fprintf(stderr, "ran %zu:", gpus.launches.size());
  for (const int size : sizes) std::fprintf(stderr, " %d", size);
  std::fputs(";\n", stderr);
}

struct tuned_program : scratch_folder {
  std::string file = *this / "app.tuning";

  template <class Body>
  std::string with(const char* variable, Body body, int status = 0) const {
    return stderr_with(variable, file.c_str(), body, status);
  }

  std::string run(const char* variable, std::size_t times) const {
    return with(variable, [=](fake_gpus& gpus) { launch(gpus, autotuned(gpus), large(), times); });
  }
};

std::size_t count_of(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1))
    ++count;
  return count;
}

}  // namespace

TEST_CASE_FIXTURE(tuned_program,
                  "BLOCKFIT_TUNE learns, saves and reports, and later runs use the file") {
  const std::string first = run("BLOCKFIT_TUNE", 200);
  CHECK(count_of(first, "Any candidate may run") == 1);
  expect_words(first, {"ran 200: 32 64 96", "saved in " + file,
                       "100.0%  test::scale[77]       200     256     96  2.00x  1 learnt",
                       "these kernels gain 2.00x"});
  expect_words(run("BLOCKFIT_TUNE", 50), {"ran 50: 96;", "1 stored"});
  const std::string saved = read_file(file);
  CHECK(run("BLOCKFIT_RESULTS", 50) == "ran 50: 96;\n");
  CHECK(read_file(file) == saved);
  CHECK(run("BLOCKFIT_OTHER", 50) == "ran 50: 256;\n");
}

TEST_CASE_FIXTURE(tuned_program,
                  "a short run leaves its best so far, and a killed one what had settled") {
  expect_words(run("BLOCKFIT_TUNE", 4), {"unsettled: it needs more launches"});
  expect_words(read_file(file), {"state=unfinished"});
  with(
      "BLOCKFIT_TUNE",
      [&](fake_gpus& gpus) {
        for (int power = 10; power < 30; ++power)
          launch(gpus, autotuned(gpus), elements(1 << power), 200);
        for (int pauses = 0; pauses < 2000 && count_of(read_file(file), "state=settled") < 20;
             ++pauses)
          ::usleep(10'000);
        std::raise(SIGKILL);
      },
      SIGKILL);
  CHECK(count_of(read_file(file), "state=settled") == 20);
}

TEST_CASE_FIXTURE(tuned_program,
                  "a program ends that exits while the tuner is locked, as in a signal's handler") {
  const std::string log = with("BLOCKFIT_TUNE", [](fake_gpus& gpus) {
    const scale_kernel kernel = autotuned(gpus);
    launch(gpus, kernel, large(), 3);
    state_of(kernel)->autotuned.load()->tuner.state->with_knowledge([](auto&) { std::exit(0); });
  });
  expect_words(log, {"given up"});
}

TEST_CASE_FIXTURE(tuned_program,
                  "a choice that was learnt on other data is learnt again, unless it was edited") {
  const auto on_other_data = [](fake_gpus& gpus) {
    const scale_kernel kernel = autotuned(gpus);
    gpus.duration_ns = [](const launch_record& each) { return each.threads == 512 ? 2e5 : 4e5; };
    launch(gpus, kernel, large(), 300);
    launch(gpus, kernel, large(), 10);
  };
  run("BLOCKFIT_TUNE", 200);
  const std::string first = read_file(file);
  expect_words(with("BLOCKFIT_TUNE", on_other_data), {"ran 10: 512;", "1 learnt"});
  CHECK(run("BLOCKFIT_RESULTS", 5) == "ran 5: 512;\n");
  write_file(file, replaced(first, "best=96", "best=64"));
  expect_words(with("BLOCKFIT_TUNE", on_other_data), {"ran 300: 64;"});
}

TEST_CASE_FIXTURE(
    tuned_program,
    "the table counts every problem, lists kernels by their time, and sums the small ones") {
  const std::string log = with("BLOCKFIT_TUNE", [](fake_gpus& gpus) {
    const scale_kernel kernel = autotuned(gpus);
    for (int each = 0; each < 30; ++each)
      kernel.named(std::to_string(each)).launch(large(), some_stream(), nullptr, 0);
    for (int problem = 0; problem < 1200; ++problem) {
      const work many = elements(1024L << problem % 20, 1 << problem / 20 % 15, 1 << problem / 300);
      for (int i = 0; i < 100; ++i) kernel.named("many").launch(many, some_stream(), nullptr, 0);
      gpus.launches.clear();
    }
  });
  expect_words(log, {"1200 learnt", "21 more"});
  CHECK(log.find("scale[many]") == log.find("scale["));
}

TEST_CASE_FIXTURE(tuned_program, "BLOCKFIT_TUNE keeps the verdicts of compare_candidates") {
  with("BLOCKFIT_TUNE", [](fake_gpus& gpus) {
    compare_candidates(autotuned(gpus), large(),
                       [](const auto& plan) { return plan.block_size() == 256; });
  });
  expect_words(read_file(file), {"failed=256 "});
  CHECK(run("BLOCKFIT_RESULTS", 5).find("256") == std::string::npos);
}

TEST_CASE_FIXTURE(tuned_program, "a variable that has no effect says so once") {
  run("BLOCKFIT_TUNE", 200);
  write_file(file, replaced(read_file(file), "H100", "H200"));
  CHECK(count_of(run("BLOCKFIT_RESULTS", 9), "no results for test::scale[77] on NVIDIA H100") == 1);
  const std::string log = with("BLOCKFIT_TUNE", [](fake_gpus& gpus) {
    detail::find_autotune = nullptr;
    for (const char* name : {"a", "b"}) launch(gpus, autotuned(gpus).named(name), large(), 9);
  });
  CHECK(count_of(log, "BLOCKFIT_TUNE has no effect") == 1);
}

TEST_CASE("a graph that keeps a trial is reported") {
  const auto capture = [](bool names_stream) {
    return stderr_with("BLOCKFIT_OTHER", "", [=](const scale_kernel& kernel) {
      const scale_tuner learner = tuner(kernel);
      for (int i = 0; i < 9 && learner.plan(large()) == learner.best(large()); ++i)
        tuning::launch(learner, large(), 1);
      cudaStreamBeginCapture(some_stream(), cudaStreamCaptureModeGlobal);
      tuning::run(names_stream ? learner.plan(large(), some_stream()) : learner.plan(large()));
    });
  };
  expect_words(capture(false), {"only a trial"});
  CHECK(capture(true).empty());
}

TEST_CASE_FIXTURE(tuned_program, "a plan and a launch agree, in either order and at any moment") {
  for (const std::size_t before : {0U, 1U, 2U, 3U, 5U, 200U}) {
    std::filesystem::remove(file);
    const std::string log = with("BLOCKFIT_TUNE", [=](fake_gpus& gpus) {
      const scale_kernel kernel = autotuned(gpus);
      launch(gpus, kernel, large(), before);
      static_cast<void>(kernel.explain(large()));
      const int last = before == 0 ? 256 : gpus.launches.back().threads;
      const bool plan_agrees = kernel.plan(large()).block_size() == last;
      launch(gpus, kernel, large(), 100);
      const bool launches_agree =
          std::all_of(gpus.launches.begin(), gpus.launches.end(),
                      [&](const auto& each) { return each.threads == last; });
      launch(gpus, kernel, elements(5000), 1);
      const bool others_agree = kernel.plan(elements(5000)).grid().x == gpus.launches.back().grid.x;
      std::fprintf(stderr, "agree %d%d%d", plan_agrees, launches_agree, others_agree);
    });
    expect_words(log, {"agree 111", "plan() was called"});
  }
}

TEST_CASE_FIXTURE(tuned_program,
                  "named policies, where, prefer and batch_invariant hold under BLOCKFIT_TUNE") {
  const std::string log = with("BLOCKFIT_TUNE", [](fake_gpus& gpus) {
    const scale_kernel kernel = autotuned(gpus);
    std::fprintf(stderr, "pinned %d\n", kernel.plan(large(), pinned(32)).block_size());
    launch(gpus, kernel, large().where([](auto each) { return each.block_size() > 256; }, "large"),
           100);
    launch(gpus, kernel, grid_stride(1 << 20).prefer(64), 1);
    launch(gpus, kernel, rows(9, 100'000).batch_invariant(), 101);
  });
  expect_words(log, {"pinned 32", "ran 100: 512 1024;", "ran 1: 64;", "ran 101: 1024;",
                     "batch_invariant() work needs tune()"});
  expect_words(read_file(file), {"needed=32,1024 "});
}

TEST_CASE_FIXTURE(tuned_program,
                  "a skipped or pinned kernel does not learn, and the table says why") {
  const auto run_with = [&](const char* variable, const char* value) {
    return with("BLOCKFIT_TUNE", [=](fake_gpus& gpus) {
      ::setenv(variable, value, 1);
      launch(gpus, autotuned(gpus), large(), 100);
    });
  };
  expect_words(run_with("BLOCKFIT_TUNE_SKIP", " other[a, b] , scale,"),
               {"ran 100: 256;", "BLOCKFIT_TUNE_SKIP names it", "names other[a, b], but"});
  expect_words(run_with("BLOCKFIT_PIN", "scale=64"), {"ran 100: 64;", "BLOCKFIT_PIN names it"});
  run("BLOCKFIT_TUNE", 200);
  expect_words(run_with("BLOCKFIT_TUNE_SKIP", "scale"), {"ran 100: 96;"});
}

TEST_CASE_FIXTURE(tuned_program,
                  "a file that cannot be used is reported once, and fails no launch") {
  expect_words(run("BLOCKFIT_RESULTS", 9), {"does not exist", "ran 9: 256;"});
  write_file(file, "my notes\n");
  for (const char* variable : {"BLOCKFIT_TUNE", "BLOCKFIT_RESULTS"}) {
    const std::string log = run(variable, 200);
    CHECK(count_of(log, "not a file of this kind") == 1);
    expect_words(log, {"ran 200:"});
  }
  CHECK(read_file(file) == "my notes\n");
  write_file(file, "blockfit-tuning 2\nkernel=\n");
  expect_words(run("BLOCKFIT_RESULTS", 9), {"1 damaged lines", "line 2"});

  file = *this / "missing/app.tuning";
  const std::string log = run("BLOCKFIT_TUNE", 200);
  CHECK(count_of(log, "cannot save") == 1);
  expect_words(log, {"ran 200:", "NOT saved"});
}
