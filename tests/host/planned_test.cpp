// Kernels that are planned under BLOCKFIT_TUNE. Each run is a process of its own.
#include <cmath>

#include "../support/expect.hpp"
#include "../support/in_child.hpp"
#include "../support/wide_tuning.hpp"

using namespace blockfit;
using namespace test;

namespace {

/// Its fastest candidate is the third, or if it is wide the 29th.
struct planned_program : scratch_folder {
  std::string file = *this / "app.tuning";
  bool is_wide = false;
  bool launches_plans = true;
  int launches_before = 0;
  double slowness = 1;
  std::int64_t items = 1 << 24;
  std::string log;

  /// The one candidate that ran from the last launch before the plan onwards.
  int run(const char* variable = "BLOCKFIT_TUNE") {
    log = stderr_with(variable, file.c_str(), [&](fake_gpus& gpus) {
      gpus.duration_ns = [&](const launch_record& each) {
        return slowness * (is_wide ? wide_tuning::ns_of(each) : each.index == 2 ? 1e5 : 1.2e5);
      };
      const auto narrow = [] {
        return fake_kernel(block_sizes<32, 64, 96, 128, 256, 512, 1024>,
                           [](auto block) { return scale<block, 79>; });
      };
      const scale_kernel kernel = is_wide ? wide_tuning::declare<100>() : narrow();
      for (int i = 0; i < launches_before; ++i)
        kernel.launch(elements(items), some_stream(), nullptr, 0);
      const auto plan = kernel.plan(elements(items));
      for (int i = 0; i < 40; ++i) {
        launches_plans ? plan.launch(some_stream(), nullptr, 0)
                       : kernel.launch(elements(items), some_stream(), nullptr, 0);
      }
      std::set<std::size_t> held{plan.candidate().index(),
                                 kernel.plan(elements(items)).candidate().index()};
      for (auto each = gpus.launches.begin() + std::max(launches_before - 1, 0);
           each != gpus.launches.end(); ++each)
        held.insert(each->index);
      std::fprintf(stderr, "held %zu: %zu\n", held.size(), *held.begin());
    });
    const std::size_t at = log.find("held 1: ");
    REQUIRE_MESSAGE(at != std::string::npos, log);
    return std::stoi(log.substr(at + 8));
  }

  bool has_settled() const { return read_file(file).find("state=settled") != std::string::npos; }

  int runs_to_settle() {
    int runs = 0;
    for (; !has_settled() && runs < 60; ++runs) run();
    return runs;
  }
};

}  // namespace

TEST_CASE_FIXTURE(planned_program, "a planned kernel tries one candidate in each run") {
  SUBCASE("through its plan") {}
  SUBCASE("through its launches") { launches_plans = false; }
  std::set<int> tried;
  for (int runs = 0; runs < 7; ++runs) {
    tried.insert(run());
    expect_words(log, {"1 unsettled", "plan() was called", " runs left"});
    if (tried.size() == 7) expect_words(log, {"about 3 runs left"});
    if (tried.count(2) != 0) CHECK(run("BLOCKFIT_RESULTS") == 2);
  }
  CHECK(tried.size() == 7);
  expect_words(read_file(file), {"best=96 ", "timed=7/7"});
  CHECK(runs_to_settle() == 3);
  expect_words(log, {"1 learnt"});
  CHECK(run() == 2);
  expect_words(log, {"1 stored"});
  CHECK(log.find(" left") == std::string::npos);
}

TEST_CASE_FIXTURE(planned_program, "a kernel that plans only after it has launched learns too") {
  for (const int before : {1, 4, 12}) {
    std::filesystem::remove(file);
    launches_before = before;
    CHECK(runs_to_settle() <= 10);
    CHECK(run() == 2);
  }
}

TEST_CASE_FIXTURE(planned_program, "a wide planned table needs far fewer runs than candidates") {
  is_wide = true;
  const int runs = runs_to_settle();
  CHECK(runs <= 35);
  CHECK(run("BLOCKFIT_RESULTS") == 28);
}

TEST_CASE_FIXTURE(planned_program, "one run on a faster clock does not decide the winner") {
  for (int runs = 0; runs < 30 && !has_settled(); ++runs) {
    slowness = runs == 0 ? 0.7 : 1;
    run();
  }
  CHECK(has_settled());
  CHECK(run() == 2);
}

TEST_CASE_FIXTURE(planned_program, "a run at another size of the class is not compared") {
  const int first = run();
  const std::string saved = read_file(file);
  items -= items / 5;
  CHECK(run() == first);
  expect_words(log, {"another size"});
  CHECK(read_file(file) == saved);
}

TEST_CASE_FIXTURE(planned_program, "a skipped kernel takes the best so far, and tries nothing") {
  const int first = run();
  const std::string saved = read_file(file);
  ::setenv("BLOCKFIT_TUNE_SKIP", "scale", 1);
  CHECK(run() == first);
  ::unsetenv("BLOCKFIT_TUNE_SKIP");
  CHECK(read_file(file) == saved);
}
