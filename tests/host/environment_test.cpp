

#include <algorithm>
#include <blockfit/tune.hpp>

#include "../support/expect.hpp"
#include "../support/fake_gpu.hpp"
#include "../support/in_child.hpp"

using namespace blockfit;
using namespace test;

namespace {

void print_choice(const scale_kernel& kernel) {
  std::fprintf(stderr, "chose %d\n", kernel.plan(elements(1 << 24)).block_size());
}

}  // namespace

TEST_CASE("BLOCKFIT_LOG prints each distinct decision once") {
  const auto launch_often = [](const scale_kernel& kernel) {
    for (int n = 0; n < 100; ++n) {
      kernel.launch(elements((1 << 24) + n), nullptr, nullptr, 0);
      kernel.launch(rows(64, 16384), nullptr, nullptr, 0);
    }
  };
  const std::string log = stderr_with("BLOCKFIT_LOG", "1", launch_often);
  CHECK(std::count(log.begin(), log.end(), '\n') == 2);
  expect_words(log, {"test::scale[0] on device 0", "elements(16777216): 256 by best_fit",
                     "rows(64, 16384): 1024"});
  CHECK(stderr_with("BLOCKFIT_LOG", "0", launch_often).empty());
  expect_words(stderr_with("BLOCKFIT_LOG", "ture", launch_often), {"BLOCKFIT_LOG=ture is ignored"});
}

TEST_CASE("BLOCKFIT_PIN replaces best_fit and the tuner, for the named kernel alone") {
  for (const char* value : {"scale=96", "test::scale=96", " scale = 64, scale=96 ,"}) {
    CHECK(stderr_with("BLOCKFIT_PIN", value, print_choice) == "chose 96\n");
  }
  const auto other_ways = [](const scale_kernel& kernel) {
    std::fprintf(stderr, "%d %d %s", kernel.plan(elements(9), pinned(32)).block_size(),
                 tuner(kernel).plan(elements(9)).block_size(),
                 kernel.explain(elements(9)).policy.c_str());
  };
  CHECK(stderr_with("BLOCKFIT_PIN", "scale=96", other_ways) == "32 96 BLOCKFIT_PIN");
}

TEST_CASE("a mistyped BLOCKFIT_PIN is reported") {
  expect_words(stderr_with("BLOCKFIT_PIN", "cale=96", print_choice),
               {"chose 256", "names cale, but"});
  expect_words(stderr_with("BLOCKFIT_PIN", "scale=97", print_choice),
               {"threw", "97 is not in the table", "BLOCKFIT_PIN"});
  for (const char* value :
       {"scale", "scale=", "=96", "scale=96x", "scale=96:", "scale=96;other=3"}) {
    expect_words(stderr_with("BLOCKFIT_PIN", value, print_choice), {"threw", "is malformed"});
  }
}

TEST_CASE("BLOCKFIT_PIN names a whole family or one member, and outranks a preference") {
  const auto print_choices = [](const scale_kernel&) {
    const auto members =
        fake_family(make_family(types<unsigned char>, cases<1, 2>, block_sizes<32, 64, 96>,
                                [](auto, auto which, auto block) { return scale<block, which>; }));
    members.for_each([](auto, auto, const auto& kernel) {
      std::fprintf(stderr, "%d ",
                   kernel.plan(rows(9, 9).batch_invariant().prefer(32)).block_size());
    });
  };
  CHECK(stderr_with("BLOCKFIT_PIN", "scale=96", print_choices) == "96 96 ");
  CHECK(stderr_with("BLOCKFIT_PIN", "test::scale[unsigned char, 2] = 96", print_choices) ==
        "32 96 ");
  CHECK(stderr_with("BLOCKFIT_PIN", "scale=64,scale[unsigned char,1]=96", print_choices) ==
        "96 64 ");
  expect_words(stderr_with("BLOCKFIT_PIN", "scale[float,1]=96", print_choices),
               {"32 32 ", "names scale[float,1], but"});
  expect_words(stderr_with("BLOCKFIT_LOG", "1", print_choices),
               {"test::scale[unsigned char, 2] on device 0", "32 by prefer"});
}
