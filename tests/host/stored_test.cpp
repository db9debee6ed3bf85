// What a tuner makes of stored results.

#include <blockfit/testing.hpp>
#include <sstream>

#include "../support/expect.hpp"
#include "../support/fake_tuning.hpp"
#include "../support/scratch_folder.hpp"

using namespace blockfit;
using namespace test;

namespace {

scale_tuner given(const std::string& results, const scale_kernel& kernel = usual_kernel()) {
  const scale_tuner other = tuner(kernel);
  CHECK(other.import_results(results).damaged.empty());
  return other;
}

tune_options failing(int block_size) {
  tune_options options;
  options.check = [=](const plan_summary& plan) { return plan.block_size() != block_size; };
  return options;
}

}  // namespace

TEST_CASE_FIXTURE(tuning, "a stored result outlasts a rebuild, but is used only if it is legal") {
  learner.tune(large(), some_stream(), run);
  std::string text = learner.export_results();
  const auto choice_after_import = [&] {
    const scale_tuner other = fresh();
    CHECK(other.import_results(text).results == 1);
    other.freeze();
    return other.plan(large()).block_size();
  };
  CHECK(choice_after_import() == 96);
  SUBCASE("a rebuild that changed resources") {
    resources = [](const auto& candidate) {
      return kernel_resources{31, 4 * static_cast<std::size_t>(candidate.block_size)};
    };
    recreate_context(0);
    CHECK(choice_after_import() == 96);
    const scale_tuner learning = given(text);
    CHECK_FALSE(learning.is_settled(large()));
    fastest = 512;
    launch(learning, large(), 100);
    CHECK(given(learning.export_results()).best(large()).block_size() == 512);
  }
  SUBCASE("an edit to a size that does not exist") {
    text.replace(text.find("best=96"), 7, "best=97");
    CHECK(choice_after_import() == 96);
  }
  SUBCASE("an import replaces what the tuner had settled on") {
    text.replace(text.find("best=96"), 7, "best=64");
    learner.import_results(text);
    CHECK(learner.plan(large()).block_size() == 64);
    CHECK(learner.export_results() == text);
  }
}

TEST_CASE_FIXTURE(tuning, "a results file of version 1 still hits, also once it has been saved") {
  const std::string path = BLOCKFIT_TEST_DATA "/version-1.tuning";
  const load_report read = learner.load(path);
  CHECK((read.results == 2 && read.damaged.empty()));
  learner.freeze();
  CHECK(learner.plan(large()).block_size() == 96);
  CHECK(learner.with_key("50% \"dense\"")
            .plan(rows({300, 2}, 1000).dynamic_shared(4000))
            .block_size() == 512);

  const scratch_folder folder;
  CHECK_FALSE(learner.load(folder / "results").found);
  write_file(folder / "results", read_file(path));
  learner.save(folder / "results");
  const std::string saved = read_file(folder / "results");
  expect_words(saved, {"# Written by blockfit 1.0.0.\nblockfit-tuning 3\n", "best=512"});
  CHECK((given(saved).is_settled(large()) && given(saved).best(large()).block_size() == 96));
  expect_refusal([&] { learner.save(folder / "missing/results"); }, cudaErrorFileNotFound,
                 {"cannot save", "missing/results"});
}

TEST_CASE_FIXTURE(tuning, "try_save and try_load return the status that save and load throw") {
  const scratch_folder folder;
  learner.tune(large(), some_stream(), run);
  CHECK(learner.try_save(folder / "missing/results") == cudaErrorFileNotFound);
  REQUIRE(learner.try_save(folder / "results") == cudaSuccess);

  const scale_tuner other = fresh();
  load_report read;
  CHECK(other.try_load(folder / "absent", read) == cudaSuccess);
  CHECK_FALSE(read.found);
  CHECK(other.try_load(folder / "results", read) == cudaSuccess);
  CHECK((read.found && read.results == 1));
  write_file(folder / "results", "blockfit-tuning 4\n");
  CHECK(other.try_load(folder / "results", read) == cudaErrorNotSupported);
  CHECK(other.plan(large()).block_size() == 96);
}

TEST_CASE_FIXTURE(tuning, "a result of 1.0 hits in a table from which 1.0 dropped candidates") {
  resources = [](const auto& c) {
    return kernel_resources{32, static_cast<std::size_t>(4 * c.tile.volume())};
  };
  const auto kernel =
      fake_kernel(block_sizes<32>, values<8, 16>, values<1, 32>, [](auto x, auto y, auto items) {
        if constexpr (y * items > 256) {
          return skip;
        } else {
          return candidate(scale<x, y * 64 + items>, threads(x, y), per_thread(items));
        }
      });
  const auto wide = tuner(kernel);
  CHECK(wide.plans(large()).size() == 3);
  CHECK(wide.best(large()).candidate().label() != "32:8:1");
  CHECK(wide.load(BLOCKFIT_TEST_DATA "/version-1-dropped.tuning").results == 1);
  CHECK(wide.is_settled(large()));
  CHECK(wide.best(large()).candidate().label() == "32:8:1");
}

TEST_CASE_FIXTURE(tuning,
                  "version 1 survives beside new results, until its problem is tuned again") {
  const scratch_folder folder;
  const std::string old = read_file(BLOCKFIT_TEST_DATA "/version-1.tuning");
  write_file(folder / "results", old);
  learner.load(folder / "results");

  fastest = 128;
  learner.tune(grid_stride(1 << 24), some_stream(), run);
  learner.save(folder / "results");
  const std::string saved = read_file(folder / "results");
  CHECK(fresh().import_results(saved).results == 3);
  CHECK(given(saved).is_settled(large()));
  CHECK(given(saved).best(large()).block_size() == 96);

  CHECK(learner.tune(large(), some_stream(), run).block_size() == 128);
  learner.save(folder / "results");
  CHECK(given(read_file(folder / "results")).best(large()).block_size() == 128);
  learner.import_results(old);
  CHECK(given(learner.export_results()).best(large()).block_size() == 96);
}

TEST_CASE_FIXTURE(tuning, "a custom grid's result of version 1 still hits") {
  const work square{[](auto each) { return extent{4096 / each.block_size(), 4096}; }};
  const std::string old =
      replaced(read_file(BLOCKFIT_TEST_DATA "/version-1.tuning"), "elements(", "custom(");
  CHECK(given(old).is_settled(square));
  CHECK(given(old).best(square).block_size() == 96);
}

TEST_CASE_FIXTURE(tuning,
                  "the file keeps every time and verdict, and versions 2 and 3 open whole") {
  const auto kernel = fake_kernel(
      block_sizes<64, 96, 256>, values<1, 2>.named("a:b"),
      [](auto block, auto items) { return candidate(scale<block, items>, per_thread(items)); });
  duration_ns = [](const launch_record& each) {
    return 1e4 + 900.0 * static_cast<double>((each.index + 4) % 6);
  };
  const work problem = rows({300, 2}, 1000).where([](auto) { return true; }, "all");
  const auto named = tuner(kernel);
  named.tune(problem, some_stream(), run, failing(64));
  named.plan(problem, pinned(96, 2));
  const std::string text = named.export_results();
  expect_words(
      text,
      {"best=96:1 size=300x2,1000 state=settled timed=4/6 "
       "ns=96:1@10000,96:2@10900,256:1@11800,256:2@12700 rules=where",
       R"x(axes="block:a%3Ab" table="test::scale<_, _>(float*, int)" source="stored_test.cpp" date=2)x",
       "failed=64:1 ", "failed=64:2 ", "passed=256:2,256:1,96:2,96:1 ", "needed=96:2,256:2 "});

  for (const char* name : {"/version-2.tuning", "/version-3.tuning"}) {
    const std::string sample = read_file(BLOCKFIT_TEST_DATA + std::string{name});
    for (const std::string& stored : {sample, given(sample, kernel).export_results()}) {
      const scale_tuner other = given(stored, kernel);
      CHECK(other.is_settled(problem));
      CHECK(other.best(problem).candidate().label() == "96:1");
      CHECK(other.wrong_candidates().size() == 2);
      CHECK(other.explain(problem).rows[3].measured_ns == 10'900);
      expect_words(other.export_results(), {"passed=", "needed="});
      const scale_tuner edited = given(replaced(stored, "best=96:1", "best=256:2"), kernel);
      CHECK((edited.is_settled(problem) && edited.best(problem).candidate().label() == "256:2"));
    }
  }
  const std::string current = read_file(BLOCKFIT_TEST_DATA "/version-3.tuning");
  const std::string rewritten = given(current, kernel).export_results();
  CHECK(rewritten.size() == current.size());
  std::istringstream lines{current};
  for (std::string line; std::getline(lines, line);) expect_words(rewritten, {line + '\n'});
}

TEST_CASE_FIXTURE(tuning,
                  "where stored results or a pin decide, only their candidates are loaded") {
  learner.tune(large(), some_stream(), run);
  const scale_tuner frozen = given(learner.export_results());
  frozen.freeze();
  recreate_context(0);
  calls.clear();
  launch(frozen, large(), 3);
  CHECK((calls["load"] == 1 && launches.back().threads == 96));
  run(usual_kernel().plan(large(), pinned(64)));
  CHECK((calls["load"] == 2 && launches.back().threads == 64));
  CHECK(usual_kernel().plan(large()).block_size() == 256);
  CHECK(calls["load"] == 7);

  resources = [](const auto& each) {
    return kernel_resources{32, 0, 0, each.block_size == 96 ? 32 : 1024};
  };
  recreate_context(0);
  const scale_tuner bounded = given(learner.export_results());
  bounded.freeze();
  launch(bounded, large(), 3);
  CHECK(launches.back().threads == usual_kernel().plan(large()).block_size());
}

TEST_CASE_FIXTURE(tuning, "the times of several runs add up, whatever their clocks") {
  learner.tune(large(), some_stream(), run);
  duration_ns = [](const launch_record&) { return 5e3; };
  tune_options few;
  few.max_candidates = 2;
  const scale_tuner later = given(learner.export_results());
  CHECK(later.tune(large(), some_stream(), run, few).block_size() == 96);
  CHECK(given(later.export_results()).best(large()).block_size() == 96);
}

TEST_CASE_FIXTURE(tuning, "a baked build's times do not overrule a later search") {
  learner.tune(large(), some_stream(), run);
  const std::string all = learner.export_results();
  const std::size_t last_line = all.rfind("kernel=");
  const auto with = [](std::string line, const std::string& field, const std::string& value) {
    const std::size_t at = line.find(' ' + field + '=') + field.size() + 2;
    return line.replace(at, line.find_first_of(" \n", at) - at, value);
  };
  const std::string whole = with(all.substr(last_line), "ns", "96@9000,256@20000");
  std::string baked = with(with(whole, "ns", "64@3000,96@9000"), "best", "64");
  baked = with(baked, "code", "bbbbbbbbbbbbbbbb baked=yes");
  const auto choice_if_baked_in = [&](const char* year) {
    baked.replace(baked.find("date=") + 5, 4, year);
    return given(all.substr(0, last_line) + whole + baked).best(large()).block_size();
  };
  CHECK(choice_if_baked_in("2020") == 96);
  CHECK(choice_if_baked_in("2120") == 64);
}

TEST_CASE_FIXTURE(tuning, "a build with more registers than a thread can have is damaged") {
  learner.tune(large(), some_stream(), run);
  std::string text = learner.export_results();
  const std::string first = " built=32@32/32/0/0/32/";
  text.replace(text.find(first), first.size(), " built=32@32/32/0/0/2147483648/");
  CHECK(fresh().import_results(text).damaged.size() == 1);
}

TEST_CASE_FIXTURE(tuning, "a damaged line still keeps its failed candidate out") {
  const scale_tuner checked = fresh();
  checked.tune(large(), some_stream(), run, failing(96));
  const std::string text = checked.export_results();
  const std::size_t start = text.find("failed=96") + sizeof "failed=96";
  const std::size_t end = text.find('\n', start);
  for (std::size_t cut = start; cut < end; ++cut) {
    learner = fresh();
    REQUIRE(learner.import_results(text.substr(0, cut) + text.substr(end)).damaged.size() == 1);
    REQUIRE(learner.wrong_candidates().size() == 1);
  }
  CHECK(learner.tune(large(), some_stream(), run, failing(0)).block_size() == 256);
  CHECK(given(text, usual_kernel().named("renamed")).wrong_candidates().size() == 1);
}

TEST_CASE_FIXTURE(tuning,
                  "a frozen choice depends neither on what is loaded nor on what came first") {
  learner.tune(large().prefer(64), some_stream(), run);
  learner.tune(elements(9), some_stream(), run, failing(32));
  const std::string text = learner.export_results();
  const auto choice = [&](const std::string& results, const work& first, const work& asked) {
    const scale_tuner frozen = given(results);
    frozen.freeze();
    recreate_context(0);
    frozen.best(first);
    return frozen.best(asked).block_size();
  };
  const std::string times = "blockfit-tuning 3\n" + text.substr(text.rfind("kernel="));
  CHECK(choice(times, large().prefer(128), large().prefer(128)) ==
        choice(times, rows(9, 9), large().prefer(128)));
  const auto invariant = [](int length) { return rows(9, length).batch_invariant(); };
  for (int length = 96; length < 20'000; length *= 2)
    CHECK(choice(text, invariant(2 * length - 1), invariant(length)) ==
          choice(text, invariant(length), invariant(length)));
}

TEST_CASE_FIXTURE(tuning,
                  "where only instructions changed, a pass of the same work clears a failure") {
  learner.tune(large(), some_stream(), run, failing(96));
  const scale_tuner repaired =
      given(replaced(learner.export_results(), " code=", " binary=0000000000000001 code="));
  repaired.tune(elements(1000), some_stream(), run, failing(0));
  CHECK(repaired.wrong_candidates().size() == 1);
  CHECK(repaired.tune(large(), some_stream(), run, failing(0)).block_size() == 96);
  CHECK(given(repaired.export_results()).wrong_candidates().empty());
}

TEST_CASE_FIXTURE(tuning, "compare_candidates gives a tuner its verdicts") {
  const auto output_of = [](const auto& plan) { return plan.block_size() == 96; };
  CHECK(compare_candidates(learner, large(), output_of).differing.size() == 1);
  expect_words(learner.export_results(), {"failed=96 ", "passed=32,64,128,256,512,1024 "});
  launch(learner, large(), 100);
  CHECK(sizes_launched().count(96) == 0);
}

TEST_CASE_FIXTURE(
    tuning, "save and freeze keep an unsettled problem's best so far, and a later run carries on") {
  duration_ns = [](const launch_record& each) {
    return each.threads == 96 || each.threads == 128 ? 8e4 : 1e5;
  };
  while (learner.best(large()).block_size() == 256) launch(learner, large(), 1);
  REQUIRE_FALSE(learner.is_settled(large()));
  const int so_far = learner.best(large()).block_size();
  const scale_tuner next_run = given(learner.export_results());
  expect_words(next_run.export_results(), {"state=unfinished"});
  CHECK(next_run.best(large()).block_size() == so_far);
  CHECK_FALSE(next_run.is_settled(large()));
  launch(next_run, large(), 180);
  expect_words(next_run.export_results(), {"state=settled"});
  learner.freeze();
  CHECK(learner.best(large()).block_size() == so_far);
}

TEST_CASE_FIXTURE(tuning,
                  "a failed candidate stays out for all, at every size, whoever saves next") {
  const scratch_folder folder;
  fastest = 256;
  const scale_tuner unaware = fresh();
  unaware.tune(large(), some_stream(), run);
  learner.tune(elements(1000), some_stream(), run, failing(256));
  learner.save(folder / "results");
  unaware.save(folder / "results");
  const std::string text = read_file(folder / "results");

  unaware.load(folder / "results");
  const scale_tuner frozen = given(text);
  frozen.freeze();
  launches.clear();
  for (const scale_tuner& each : {unaware, frozen, given(text).with_key(7)}) {
    for (const work& problem : {large(), elements(1 << 28), grid_stride(1 << 22),
                                rows(999, 999).batch_invariant(), large().prefer(256)})
      launch(each, problem, 30);
    CHECK(each.wrong_candidates().size() == 1);
  }
  CHECK(sizes_launched().count(256) == 0);
}

TEST_CASE_FIXTURE(tuning, "a failure outlives an edit of the table, until a check there passes") {
  learner.tune(large(), some_stream(), run, failing(96));
  const scale_kernel edited =
      fake_kernel(block_sizes<96, 256>, [](auto block) { return scale<block>; });
  const scale_tuner rebuilt = given(learner.export_results(), edited);
  CHECK(rebuilt.tune(large(), some_stream(), run).block_size() == 256);
  expect_words(to_string(rebuilt.explain(large())), {"in another build"});
  CHECK(rebuilt.tune(large(), some_stream(), run, failing(0)).block_size() == 96);
  CHECK(given(rebuilt.export_results(), edited).best(large()).block_size() == 96);
  CHECK(given(rebuilt.export_results()).wrong_candidates().size() == 1);
}

TEST_CASE_FIXTURE(tuning, "a size that was not tuned follows the times at the sizes near it") {
  for (const auto& [power, winner] : {std::pair{16, 64}, {20, 512}, {26, 96}}) {
    fastest = winner;
    learner.tune(elements(1 << power), some_stream(), run);
  }
  const scale_tuner frozen = given(learner.export_results());
  frozen.freeze();
  const auto choice = [&](const work& problem) { return frozen.best(problem).block_size(); };
  CHECK(choice(elements(10)) == 64);
  CHECK(choice(elements(1 << 15)) == 64);
  CHECK(choice(elements(1 << 19)) == 512);
  CHECK(choice(elements(1L << 33)) == 96);
  CHECK(choice(elements(1 << 24).max_shared_bytes(1024)) == 96);
  CHECK(choice(elements(1 << 21).max_shared_bytes(1024)) == 256);
  CHECK(choice(elements(1 << 18).prefer(32)) == 32);
  CHECK(frozen.best(grid_stride(1 << 18)) == usual_kernel().plan(grid_stride(1 << 18)));
  expect_words(to_string(frozen.explain(elements(1 << 19))),
               {"from the times at other sizes", "%: 7 times at size 1048576, where 512 won",
                "expected to take"});
}

TEST_CASE_FIXTURE(tuning, "a large tile that won a large size does not serve a small one") {
  const auto kernel = fake_kernel(block_sizes<256>, values<1, 16>, [](auto block, auto items) {
    return candidate(scale<block, items>, per_thread(items));
  });
  duration_ns = [](const launch_record& each) { return each.index == 1 ? 9e4 : 1e5; };
  const auto sized = [](std::int64_t n) {
    return work{[=](auto each) { return extent{(n + each.tile().x - 1) / each.tile().x}; }}.size(
        n, 1, 77);
  };
  const scale_tuner tuned = tuner(kernel);
  tuned.tune(large(), some_stream(), run);
  tuned.tune(sized(1 << 24), some_stream(), run);
  const scale_tuner frozen = given(tuned.export_results(), kernel);
  frozen.freeze();
  for (const auto& [n, items] : {std::pair{1 << 13, 1}, {1 << 23, 16}, {1 << 30, 16}}) {
    CHECK(frozen.best(elements(n)).value(0) == items);
    CHECK(frozen.best(sized(n)).value(0) == items);
  }
}

TEST_CASE_FIXTURE(tuning, "within a class, a frozen tuner sees how each size fills the tiles") {
  const auto kernel = fake_kernel(block_sizes<96, 128>, [](auto block) { return scale<block>; });
  duration_ns = [](const launch_record& each) { return each.threads == 96 ? 1e5 : 1.01e5; };
  const scale_tuner tuned = tuner(kernel);
  tuned.tune(rows(1 << 16, 384), some_stream(), run);
  const scale_tuner frozen = given(tuned.export_results(), kernel);
  frozen.freeze();
  for (int round = 0; round < 2; ++round) {
    for (const int length : {96, 128}) {
      launch(frozen, rows(1 << 16, length), 1);
      CHECK(launches.back().threads == length);
      CHECK(frozen.explain(rows(1 << 16, length)).chosen()->candidate.block_size() == length);
    }
  }
}

TEST_CASE("a frozen tuner uses another GPU's times only where this one has none") {
  tuning gpus{"h100-sxm", "h200"};
  gpus.learner.tune(large(), some_stream(), tuning::run);
  const auto frozen = [&] {
    const scale_tuner copy = given(gpus.learner.export_results());
    copy.freeze();
    return copy;
  };
  cudaSetDevice(1);
  CHECK(frozen().best(large()).block_size() == 96);
  expect_words(to_string(frozen().explain(large())), {"on another GPU", "on NVIDIA H100"});
  gpus.fastest = 512;
  gpus.learner.tune(elements(1 << 26), some_stream(), tuning::run);
  CHECK(frozen().best(large()).block_size() == 512);
}

TEST_CASE_FIXTURE(tuning, "a size between two tuned ones settles in far fewer launches") {
  const auto kernel =
      fake_kernel(block_sizes<64, 96, 128, 256, 512>, values<0, 1, 2, 3, 4, 5, 6, 7>,
                  [](auto block, auto variant) { return scale<block, variant>; });
  duration_ns = [](const launch_record& each) {
    return 1e5 * (1 + 0.05 * std::abs(static_cast<double>(each.index % 8) - 2)) *
           (each.threads == 96 ? 1 : 1.2);
  };
  const auto launches_to_settle = [&](const scale_tuner& each) {
    int count = 0;
    for (; !each.is_settled(large()); ++count) launch(each, large(), 1);
    CHECK(each.best(large()).candidate().label() == "96:2");
    return count;
  };
  const scale_tuner warm = tuner(kernel);
  for (const int power : {22, 26}) warm.tune(elements(1 << power), some_stream(), run);
  CHECK(2 * launches_to_settle(warm) < launches_to_settle(tuner(kernel)));
}

TEST_CASE_FIXTURE(tuning, "a build is described once, and again after another has been tuned") {
  const auto date_of_build = [](const std::string& text) {
    const std::size_t at = text.find(" date=", text.find(" built=32@32/32/0/0/32/128/0/1024/32,"));
    return text.substr(at, 30);
  };
  const auto after_a_run = [&](const std::string& text, const scale_kernel& kernel) {
    const scale_tuner next = given(text, kernel);
    launch(next, large(), 300);
    return next.export_results();
  };
  const std::string first = after_a_run("", usual_kernel());
  CHECK(after_a_run(first, usual_kernel()) == first);
  const std::string wider = after_a_run(
      first, fake_kernel(block_sizes<96, 384>, [](auto block) { return scale<block>; }));
  CHECK(date_of_build(wider) == date_of_build(first));
  CHECK(date_of_build(after_a_run(wider, usual_kernel())) > date_of_build(first));
}

TEST_CASE_FIXTURE(tuning, "work that was never timed leaves what a smaller table needs to run it") {
  const auto needed_for = [](const work& problem) {
    const scale_tuner looking = fresh();
    looking.best(problem);
    return looking.export_results();
  };
  expect_words(needed_for(large().dynamic_shared(0, 512)), {" needed=32 rules=shared "});
  expect_words(
      needed_for(large().where([](auto each) { return each.block_size() < 512; }, "small")),
      {" needed=256 rules=where "});
  expect_words(needed_for(work{[](auto) { return extent{64}; }}), {" needed=32 rules=none "});
  CHECK(needed_for(large()) == "blockfit-tuning 3\n");
}

TEST_CASE_FIXTURE(tuning, "a hint leaves the problem alone, and a bad one is still refused") {
  learner.tune(large(), some_stream(), run);
  CHECK(learner.is_settled(large().per_item(100, 8)));
  CHECK(given(learner.export_results()).best(large().per_item(100, 8)).block_size() == 96);
  expect_refusal([&] { launch(learner, large().per_item(-1, 8), 1); }, cudaErrorInvalidValue,
                 {"per_item()"});
}

TEST_CASE(
    "after an edit of the axes, or on another GPU, an old result is where the search starts") {
  tuning gpus{"h100-sxm", "t4"};
  const auto by_items = [](auto block, auto items, auto...) { return scale<block, items>; };
  const auto before =
      tuner(fake_kernel(block_sizes<64, 96, 256>, values<1, 2>.named("items"), by_items));
  gpus.duration_ns = [](const launch_record& each) { return each.index == 3 ? 5e4 : 1e5; };
  before.tune(large(), some_stream(), tuning::run);

  const scale_tuner edited = given(
      before.export_results(),
      fake_kernel(block_sizes<96, 256, 512>, values<7>.named("new"), values<1, 2, 3>.named("items"),
                  [](auto block, auto, auto items) { return scale<block, items>; }));
  CHECK(edited.best(large()).candidate().label() == "96:7:2");
  CHECK_FALSE(edited.is_settled(large()));
  expect_words(to_string(edited.explain(large())), {"best=96:2 (", "it is for another build"});

  cudaSetDevice(1);
  CHECK(before.best(large()).candidate().label() == "96:2");
  CHECK_FALSE(before.is_settled(large()));
  expect_words(to_string(before.explain(large())), {"(NVIDIA H100", "it is for another GPU"});
}

TEST_CASE_FIXTURE(tuning, "explain says why a stored result is not taken as it stands") {
  learner.tune(large(), some_stream(), run);
  const std::string text = learner.export_results();
  const auto remarks = [](const std::string& results, const work& problem = large()) {
    const scale_tuner frozen = given(results);
    frozen.freeze();
    return frozen.explain(problem).advice;
  };
  CHECK(remarks(text).find("does not settle") == std::string::npos);
  expect_words(remarks(replaced(text, "best=96", "best=69")),
               {"best=69 (", "does not settle this: the table has no such candidate"});
  expect_words(fresh().import_results(replaced(text, "best=96", "best=96:1")).damaged.at(0),
               {"96:1 is no candidate"});
  expect_words(
      remarks(replaced(read_file(BLOCKFIT_TEST_DATA "/version-1.tuning"), "best=96", "best=69")),
      {"best=69 (", "does not settle this"});
  expect_words(remarks(text, large().max_shared_bytes(300)), {"other candidates that fit"});
  expect_words(remarks(replaced(text, "source=\"", "source=\"other_")), {"another file's kernel"});
}

TEST_CASE_FIXTURE(tuning, "wide and tall custom grids are different problems") {
  const auto grid = [](int width, int height) {
    return work{[=](auto each) {
      return extent{(width + each.block_size() - 1) / each.block_size(), height};
    }};
  };
  learner.tune(grid(32'768, 1024), some_stream(), run);
  CHECK(learner.is_settled(grid(33'000, 1000)));
  CHECK_FALSE(learner.is_settled(grid(1024, 32'768)));
}

TEST_CASE_FIXTURE(tuning, "a debug build's timings do not steer an ordinary one") {
  learner.tune(large(), some_stream(), run);
  const std::string text = learner.export_results();
  CHECK(given(text).best(large()).block_size() == 96);
  const scale_tuner other = given(replaced(text, "best=96", "mode=debug best=96"));
  CHECK_FALSE(other.is_settled(large()));
  CHECK(other.best(large()).block_size() == 256);
  expect_words(to_string(other.explain(large())), {"it was timed in a debug build"});
}

TEST_CASE_FIXTURE(tuning, "timings under a tool or CUDA_LAUNCH_BLOCKING steer only such runs") {
  const char* variable = "CUDA_INJECTION64_PATH";
  SUBCASE("a tool") {}
  SUBCASE("blocking") { variable = "CUDA_LAUNCH_BLOCKING"; }
  ::setenv(variable, "1", 1);
  learner.tune(large(), some_stream(), run);
  const std::string by_tool = learner.export_results();
  CHECK(given(by_tool).best(large()).block_size() == 96);

  ::unsetenv(variable);
  const scale_tuner ordinary = given(by_tool);
  CHECK(ordinary.best(large()).block_size() == 256);
  CHECK(ordinary.best(elements(1 << 25)).block_size() == 256);
  expect_words(ordinary.explain(large()).advice, {"under a sanitizer or a profiler"});
  fastest = 512;
  ordinary.tune(large(), some_stream(), run);

  ::setenv(variable, "1", 1);
  CHECK(given(ordinary.export_results()).best(large()).block_size() == 512);
  ::unsetenv(variable);
}

TEST_CASE_FIXTURE(tuning, "many loads keep every result, and the latest counts") {
  learner.tune(large(), some_stream(), run);
  const std::string text = learner.export_results();
  const scale_tuner other = fresh();
  for (int key = 0; key < 9; ++key)
    other.import_results(replaced(text, "tag=\"", "tag=\"" + std::to_string(key)));
  other.import_results(replaced(replaced(text, "tag=\"", "tag=\"0"), "best=96", "best=64"));
  CHECK(fresh().import_results(other.export_results()).results == 9);
  CHECK(other.with_key(0).best(large()).block_size() == 64);
  CHECK(other.with_key(1).best(large()).block_size() == 96);
}
