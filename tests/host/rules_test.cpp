// A user's own rules, and the shapes of work beyond one item or row for each block.
#include <blockfit/tune.hpp>
#include <set>

#include "../support/expect.hpp"
#include "../support/fake_gpu.hpp"

using namespace blockfit;
using namespace test;

namespace {

void run(const launch_plan<float*, int>& plan) { plan.launch(some_stream(), nullptr, 0); }

auto row_groups() {
  return fake_kernel(block_sizes<256>, values<1, 2, 8>, [](auto block, auto group) {
    return candidate(scale<block, group>, rows_per_block(group), per_thread(4));
  });
}

constexpr std::int64_t counts[] = {1, 2, 131, 4224, 4225, 100'000, 1'000'000};

}  // namespace

TEST_CASE_FIXTURE(fake_gpus, "a preference replaces the model's choice, but not a policy's") {
  const scale_kernel kernel = usual_kernel();
  const work large = elements(1 << 24);
  for (const int block : {32, 1024, 32}) {
    kernel.launch(large.prefer(64).prefer(block), some_stream(), nullptr, 0);
    CHECK(launches.back().threads == block);
  }
  CHECK(kernel.plan(large).block_size() == 256);
  CHECK(kernel.plan(large.prefer(32), pinned(64)).block_size() == 64);
  CHECK(kernel.plan(large.prefer(32), max_occupancy).block_size() == 1024);
  CHECK(kernel.plans(large.prefer(32)).size() == 7);
  expect_words(to_string(kernel.explain(large.prefer(32))),
               {".prefer(32)", "Chosen by prefer: 32", "not the preferred candidate"});

  CHECK(row_groups().plan(rows(1 << 20, 64).prefer(256, 2)).value(0) == 2);
  CHECK(row_groups().plan(rows(1 << 20, 64).prefer(256)) == row_groups().plan(rows(1 << 20, 64)));
}

TEST_CASE_FIXTURE(
    fake_gpus, "a preference that does not fit falls to the model, and an absent one is an error") {
  const scale_kernel kernel = usual_kernel();
  const work capped = elements(1 << 24).max_shared_bytes(2048);
  CHECK(kernel.plan(capped.prefer(1024)) == kernel.plan(capped));
  expect_words(to_string(kernel.explain(capped.prefer(1024))),
               {"Chosen by best_fit", "preferred candidate 1024 does not fit"});

  const auto learner = tuner(kernel);
  for (const work& absent : {capped.prefer(100), capped.prefer(64, 1), capped.prefer(-1)}) {
    const std::initializer_list<std::string> words = {"preferred candidate", "not in the table",
                                                      "32 64 96"};
    expect_refusal([&] { kernel.launch(absent, some_stream(), nullptr, 0); },
                   cudaErrorInvalidConfiguration, words);
    expect_refusal([&] { kernel.explain(absent); }, cudaErrorInvalidConfiguration, words);
    expect_refusal([&] { learner.launch(absent, some_stream(), nullptr, 0); },
                   cudaErrorInvalidConfiguration, words);
  }
  CHECK(launches.empty());
}

TEST_CASE_FIXTURE(fake_gpus,
                  "a tuner leaves a preference only for a candidate that is measurably faster") {
  const work preferring = elements(1 << 24).prefer(64);
  double ratio = 0.998;
  duration_ns = [&](const launch_record& each) { return each.threads == 64 ? 1e5 : ratio * 1e5; };
  const auto learner = tuner(usual_kernel());
  for (int i = 0; i < 300; ++i) learner.launch(preferring, some_stream(), nullptr, 0);
  CHECK(launches.front().threads == 64);
  CHECK(learner.best(preferring).block_size() == 64);
  CHECK(learner.best(preferring.prefer(128)).block_size() == 128);
  CHECK(learner.tune(preferring, some_stream(), run).block_size() == 64);
  ratio = 0.9;
  CHECK(learner.tune(preferring, some_stream(), run).block_size() != 64);

  const auto tuned = tuner(usual_kernel());
  const int winner = tuned.tune(elements(1 << 24), some_stream(), run).block_size();
  CHECK(tuned.best(preferring).block_size() == winner);
}

TEST_CASE_FIXTURE(fake_gpus, "batch-invariant rows take one candidate at every count") {
  const scale_kernel kernel = usual_kernel();
  const auto choices = [](auto choose) {
    std::set<int> sizes;
    for (const std::int64_t count : counts) sizes.insert(choose(count).block_size());
    return sizes;
  };
  CHECK(choices([&](auto count) { return kernel.plan(rows(count, 4096)); }).size() > 1);
  std::set<int> by_length;
  for (const int length : {32, 700, 4096, 100'000}) {
    const auto sizes =
        choices([&](auto count) { return kernel.plan(rows(count, length).batch_invariant()); });
    CHECK(sizes == std::set{kernel.plan(rows({7, 9, 3}, length).batch_invariant()).block_size()});
    by_length.insert(*sizes.begin());
  }
  CHECK(by_length.size() > 1);
  expect_words(to_string(kernel.explain(rows(5, 4096).batch_invariant())),
               {".batch_invariant()", "lowest cost across batch sizes"});
}

TEST_CASE_FIXTURE(fake_gpus,
                  "batch-invariant rows get no live trial, and tune decides for all counts") {
  const auto invariant = [](std::int64_t count) { return rows(count, 4096).batch_invariant(); };
  // 1024 wins the small batch narrowly, 32 the large one, and 96 is close in both.
  duration_ns = [](const launch_record& each) {
    const int winner = each.grid.x < 100 ? 1024 : 32;
    return each.threads == winner ? 1e5 : each.threads == 96 ? 1.1e5 : 2e5;
  };
  const auto learner = tuner(usual_kernel());
  const auto launched = [&](const auto& by) {
    std::set<int> sizes;
    for (int round = 0; round < 20; ++round) {
      for (const std::int64_t count : counts) {
        by.launch(invariant(count), some_stream(), nullptr, 0);
        sizes.insert(launches.back().threads);
      }
    }
    return sizes;
  };
  CHECK(launched(learner) == std::set{usual_kernel().plan(invariant(1)).block_size()});
  CHECK(calls["record"] == 0);

  learner.tune(rows(8, 4096), some_stream(), run);
  CHECK(launched(learner) == std::set{usual_kernel().plan(invariant(1)).block_size()});
  learner.tune(invariant(8), some_stream(), run);
  CHECK(launched(learner) == std::set{1024});
  learner.tune(invariant(50'000), some_stream(), run);
  CHECK(launched(learner) == std::set{96});

  const auto other = tuner(usual_kernel());
  other.import_results(learner.export_results());
  CHECK(launched(other) == std::set{96});
}

TEST_CASE_FIXTURE(fake_gpus,
                  "an invariant candidate that does not fit a count is an error, never another") {
  const auto resident = [](std::int64_t count) {
    return rows(count, 100'000).batch_invariant().cooperative();
  };
  const scale_kernel kernel = usual_kernel();
  const auto plan = kernel.plan(resident(1));
  const int too_many = plan.blocks_per_sm() * 132 + 1;
  REQUIRE(kernel.plan(rows(too_many, 100'000).cooperative()).block_size() != plan.block_size());
  const std::initializer_list<std::string> words = {"needs candidate " + plan.candidate().label() +
                                                    " at every count"};
  expect_refusal([&] { kernel.plan(resident(too_many)); }, cudaErrorInvalidConfiguration, words);
  expect_refusal([&] { tuner(kernel).plan(resident(too_many)); }, cudaErrorInvalidConfiguration,
                 words);
  CHECK(kernel.explain(resident(too_many)).chosen() == nullptr);
}

TEST_CASE_FIXTURE(fake_gpus,
                  "rows_per_block divides the rows, and the model groups only short ones") {
  const auto kernel = row_groups();
  const auto plan = kernel.plan(rows({17, 3}, 100), pinned(256, 8));
  CHECK(plan.tile() == extent{128, 8, 1});
  CHECK(extent{plan.grid()} == extent{3, 3, 1});
  CHECK(kernel.plan(rows(17, 100).cluster(2), pinned(256, 8)).grid().x == 4);
  CHECK(kernel.plan(rows(1 << 20, 64)).value(0) == 8);
  CHECK(kernel.plan(rows(64, 1 << 16)).value(0) == 1);
  for (const work& other : {elements(9), grid_stride(9), work{[](auto) { return 1; }}})
    expect_refusal([&] { kernel.plan(other); }, cudaErrorInvalidConfiguration,
                   {"rows_per_block", "only rows("});

  for (const int bad : {0, -2}) {
    const auto flawed = fake_kernel(
        block_sizes<32>, [=](auto block) { return candidate(scale<block>, rows_per_block(bad)); });
    expect_refusal([&] { flawed.plan(rows(4, 4)); }, cudaErrorInvalidValue,
                   {"rows_per_block sizes from 1"});
  }
}

TEST_CASE_FIXTURE(fake_gpus, "batches share one resident wave") {
  const scale_kernel kernel = usual_kernel();
  const auto grid = [&](const work& problem) {
    return extent{kernel.plan(problem, pinned(256)).grid()};
  };
  constexpr int wave = 8 * 132;
  CHECK(grid(grid_stride(1 << 24).batches(1)) == extent{wave});
  CHECK(grid(grid_stride(1 << 24).batches(10)) == extent{wave / 10, 10});
  CHECK(grid(grid_stride(300).batches(10)) == extent{2, 10});
  CHECK(grid(grid_stride(1 << 24).batches(5000)) == extent{1, 5000});
  CHECK(grid(grid_stride(1 << 24).batches(10).cluster(2).cooperative()) == extent{104, 10});
  kernel.launch(grid_stride(9).batches(0), some_stream(), nullptr, 0);
  CHECK(launches.empty());
  expect_refusal([&] { kernel.plan(grid_stride(9).batches(65'536)); },
                 cudaErrorInvalidConfiguration, {"65535"});
}

TEST_CASE_FIXTURE(fake_gpus, "a custom grid learns its residency, and its size informs the model") {
  const scale_kernel kernel = usual_kernel();
  const work persistent{[](auto each) { return extent{each.sm_count(), each.blocks_per_sm()}; }};
  CHECK(extent{kernel.plan(persistent, pinned(256)).grid()} == extent{132, 8});
  CHECK(extent{kernel.plan(persistent.dynamic_shared(100'000), pinned(256)).grid()} ==
        extent{132, 2});
  kernel.launch(work{[](auto each) { return each.sm_count(); }}, stream_of_new_context(0, 16),
                nullptr, 0);
  CHECK(launches.back().grid.x == 16);

  const work one_wave{[](auto each) { return each.resident_blocks(); }};
  const auto cost = [&](const work& problem) {
    return kernel.explain(problem, pinned(256)).chosen()->cost.total_ns;
  };
  CHECK(cost(one_wave.size(1 << 28)) > 50 * cost(one_wave.size(1 << 18)));
  CHECK(kernel.plan(one_wave.size(0), pinned(256)).block_count() == 8 * 132);
}

TEST_CASE_FIXTURE(fake_gpus, "a tuner keeps batches, sizes and counts of grouped rows apart") {
  const auto is_shared = [](const auto& kernel, const work& tuned, const work& other) {
    const auto learner = tuner(kernel);
    learner.tune(tuned, some_stream(), run);
    REQUIRE(learner.is_settled(tuned));
    return learner.is_settled(other);
  };
  const work custom{[](auto each) { return each.resident_blocks(); }};
  CHECK(is_shared(usual_kernel(), custom.size(4000, 30), custom.size(4100, 31)));
  CHECK_FALSE(is_shared(usual_kernel(), custom.size(4000, 30), custom.size(30, 4000)));
  CHECK_FALSE(
      is_shared(usual_kernel(), grid_stride(4000).batches(4), grid_stride(4000).batches(64)));
  CHECK_FALSE(is_shared(row_groups(), rows(4000, 64), rows(64'000, 64)));
}

TEST_CASE_FIXTURE(fake_gpus,
                  "a modifier of another kind of work, or with a bad count, is refused") {
  const work custom{[](auto) { return 1; }};
  const std::pair<work, const char*> flawed[] = {
      {elements(9).batch_invariant(), "only rows"},
      {rows(9, 9).batches(2), "only grid_stride"},
      {elements(0).batches(2), "only grid_stride"},
      {elements(9).size(2), "only a custom grid"},
      {grid_stride(9).batches(-1), "negative"},
      {grid_stride(1L << 40).batches(1L << 40), "overflows"},
      {custom.size(4, -4), "negative"},
      {custom.size(SIZE_MAX), "overflows"}};
  for (const auto& each : flawed) {
    expect_refusal([&] { usual_kernel().launch(each.first, some_stream(), nullptr, 0); },
                   cudaErrorInvalidValue, {each.second});
  }
}
