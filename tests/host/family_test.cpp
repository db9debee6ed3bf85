// Named axes and families.
#include <blockfit/family.hpp>
#include <blockfit/formats.hpp>
#include <blockfit/testing.hpp>
#include <blockfit/tune.hpp>
#include <sstream>

#include "../support/expect.hpp"
#include "../support/fake_gpu.hpp"

using namespace blockfit;
using namespace test;

namespace {

enum class activation { none, relu, gelu };

template <class T, bool FUSED, int HEAD, int BLOCK_SIZE>
void attend(T* data, int n) {
  if (data != nullptr) *data = static_cast<T>(n + HEAD * 4096 + BLOCK_SIZE + (FUSED ? 1 : 0));
}

constexpr auto attention = make_family(
    types<float, double>, cases<false, true>, up_to<128, 64>, block_sizes<64, 256>,
    values<1, 2>.named("unroll"), [](auto type, auto fused, auto head, auto block, auto unroll) {
      using element = typename decltype(type)::type;
      if constexpr ((std::is_same_v<element, double> && fused && head == 128) ||
                    (block == 256 && unroll == 2)) {
        return skip;
      } else {
        return attend<element, fused, head + unroll, block>;
      }
    });

constexpr auto by_items = [](auto block, auto, auto items) {
  return candidate(scale<block, items>, per_thread(items));
};

}  // namespace

TEST_CASE_FIXTURE(fake_gpus,
                  "an axis's name works wherever its number does, and appears in reports") {
  const auto kernel =
      fake_kernel(block_sizes<64, 128>, values<7>, values<1, 4>.named("it\"ems"), by_items);
  const work four =
      elements(1 << 20).where([](auto each) { return each.value("it\"ems") == 4; }, "four");
  const auto plan = kernel.plan(four, pinned(128));
  CHECK(plan.value("it\"ems") == 4);
  CHECK(plan.value(0) == 7);
  CHECK(plan.candidate().label() == "128:7:4");
  CHECK(plan.candidate().axis_name(0).empty());
  const report explained = kernel.explain(four, pinned(128));
  expect_words(to_string(explained), {"128:7:4 (it\"ems=4)", "block:?:it\"ems"});
  expect_words(to_json(explained), {R"("named": {"it\"ems": 4})"});
  expect_words(to_svg(explained), {"block:?:it\"ems"});
  expect_refusal([&] { plan.value("item"); }, cudaErrorInvalidValue,
                 {"no axis is named \"item\"", R"("it"ems")"});
  expect_refusal([&] { plan.value(""); }, cudaErrorInvalidValue, {"no axis is named"});
  expect_refusal([&] { usual_kernel().plan(elements(9)).value("items"); }, cudaErrorInvalidValue,
                 {".named("});
}

TEST_CASE_FIXTURE(fake_gpus, "a name that is empty or used twice is refused on first use") {
  const auto named = [](const char* first, const char* second) {
    fake_kernel(block_sizes<64>, values<7>.named(first), values<1>.named(second), by_items)
        .prepare();
  };
  expect_refusal([&] { named("a", "a"); }, cudaErrorInvalidValue, {"two axes are named \"a\""});
  expect_refusal([&] { named("a", ""); }, cudaErrorInvalidValue, {"empty"});
  expect_refusal([&] { named(nullptr, "a"); }, cudaErrorInvalidValue, {"empty"});
  expect_refusal([&] { named("a\n", "b"); }, cudaErrorInvalidValue, {"control character"});
  named("a", "b");
}

TEST_CASE("a kernel with names is a constant, and its names are part of its identity") {
  constexpr auto named = [](const char* name) {
    return make_kernel(block_sizes<64>, values<7>, values<1>.named(name), by_items);
  };
  static constexpr auto first = named("items");
  static constexpr char copy[] = "items";
  CHECK(state_of(first) == state_of(named(copy)));
  CHECK(state_of(first) != state_of(named("keys")));
  CHECK(state_of(first) != state_of(make_kernel(block_sizes<64>, values<7>, values<1>, by_items)));
}

TEST_CASE_FIXTURE(fake_gpus, "select takes the member of its values, and loads only that") {
  const auto members = fake_family(attention);
  CHECK(members.name() == "attend");
  CHECK(members.select(type<float>, true, 65).name() == "attend[float, true, 128]");
  CHECK(members.select(type<double>, 0, std::size_t{64}).name() == "attend[double, false, 64]");
  CHECK(members.select(type<float>, false, -3).name() == "attend[float, false, 64]");
  CHECK(calls.empty());

  const kernel_handle<float*, int> member = members.select(type<float>, true, 100);
  const auto plan = member.plan(elements(1000), pinned(64, 2));
  CHECK(plan.function() == reinterpret_cast<const void*>(attend<float, true, 130, 64>));
  CHECK(plan.value("unroll") == 2);
  CHECK(calls["load"] == 1);
  members.prepare();
  CHECK(calls["load"] == 3 * 7);
}

TEST_CASE("a value that is no case, or a skipped member, is an error that lists what exists") {
  const auto refuses = [](auto call, std::initializer_list<std::string> words) {
    expect_refusal(call, cudaErrorInvalidValue, words);
  };
  const auto nothing = [](auto...) {};
  refuses([] { attention.select(type<float>, 2, 1); },
          {"family attend", "switch 2 is 2", "false, true"});
  refuses([] { attention.select(type<float>, 0, 129); },
          {"switch 3 is 129", "over all its cases: 128, 64"});
  refuses([] { attention.select(type<float>, 0, SIZE_MAX); }, {"is 18446744073709551615"});
  refuses([] { attention.select(type<float>, 0, (1L << 32) + 1); }, {"is 4294967297"});
  refuses([] { attention.select(type<double>, true, 128); },
          {"skips the member [double, true, 128]", "[float, false, 128] [float, false, 64]"});
  refuses([&] { attention.visit(2, true, 1, nothing); }, {"switch 1 is 2", "float, double"});
  refuses([&] { attention.visit(-1, true, 1, nothing); }, {"switch 1 is -1"});

  kernel_handle<double*, int> handle;
  CHECK(attention.try_select(type<double>, true, 64, handle) == cudaSuccess);
  CHECK(attention.try_select(type<double>, true, 65, handle) == cudaErrorInvalidValue);
  CHECK(handle.name() == "attend[double, true, 64]");
  CHECK(attention.try_visit(1, true, 65, nothing) == cudaErrorInvalidValue);
  CHECK(attention.try_visit(1, true, 64, nothing) == cudaSuccess);
  CHECK(attention.try_visit(1, true, 64, [](auto...) { return cudaErrorUnknown; }) ==
        cudaErrorUnknown);
}

TEST_CASE("visit gives each switch's constant, then the member, and returns the result") {
  const auto size_of = [](auto type, auto fused, auto head, const auto& kernel) {
    using element = typename decltype(type)::type;
    static_assert(std::is_same_v<decltype(kernel), const kernel_handle<element*, int>&>);
    return sizeof(element) * head + fused;
  };
  CHECK(attention.visit(1, true, 3, size_of) == 8 * 64 + 1);
  CHECK(attention.visit(0, false, 128, size_of) == 4 * 128);
  // With a fixed type, the callable need only compile for that one.
  CHECK(attention.visit(type<float>, true, 1,
                        [](auto, auto, auto, kernel_handle<float*, int> kernel) {
                          return kernel.name();
                        }) == "attend[float, true, 64]");
  int members = 0;
  attention.for_each([&](auto...) { ++members; });
  CHECK(members == 7);
}

TEST_CASE_FIXTURE(
    fake_gpus,
    "members are named by enumerators and wide numbers, even where they share their code") {
  int bytes = 16;
  const auto members = fake_family(make_family(
      cases<activation::none, activation::gelu, activation{7}>, up_to<std::size_t{8}, SIZE_MAX>,
      block_sizes<32>,
      [&bytes](auto, auto, auto block) { return candidate(scale<block>, dynamic_bytes(bytes)); }));
  bytes = 0;
  CHECK(members.select(activation::gelu, 8).name() == "from_driver[gelu, 8]");
  CHECK(members.select(activation{7}, 9).name() == "from_driver[7, 18446744073709551615]");
  CHECK(members.select(activation::none, SIZE_MAX).plan(elements(1)).dynamic_shared_bytes() == 16);
  expect_refusal([&] { members.select(activation::relu, 1); }, cudaErrorInvalidValue,
                 {"none, gelu, 7"});
}

TEST_CASE_FIXTURE(fake_gpus, "one tuner serves a family, and each member has its own result") {
  int fastest = 0;
  duration_ns = [&](const launch_record& run) { return run.threads == fastest ? 5e4 : 9e4; };
  const auto members = fake_family(attention);
  const auto learner = tuner(members);
  const work problem = elements(1 << 20);
  fastest = 64;
  for (int i = 0; i < 100; ++i)
    learner.select(type<float>, true, 64).launch(problem, some_stream(), nullptr, 0);
  fastest = 256;
  learner.visit(1, false, 64, [&](auto, auto, auto, const auto& member) {
    member.tune(problem, some_stream(),
                [](const auto& plan) { plan.launch(some_stream(), nullptr, 0); });
  });
  expect_words(learner.export_results(),
               {"kernel=\"attend[float, true, 64]\"", "kernel=\"attend[double, false, 64]\""});

  const auto other = tuner(members);
  CHECK(other.import_results(learner.export_results()).results == 2);
  CHECK(other.select(type<float>, true, 64).best(problem).block_size() == 64);
  CHECK(other.select(type<double>, false, 64).best(problem).block_size() == 256);
  CHECK(other.select(type<float>, true, 64).is_settled(problem));
  CHECK_FALSE(other.select(type<float>, false, 64).is_settled(problem));
  CHECK_FALSE(other.with_key("other").select(type<float>, true, 64).is_settled(problem));
  other.freeze();
  CHECK(other.select(type<float>, false, 64).is_frozen());
}

TEST_CASE_FIXTURE(fake_gpus, "one call compares the candidates of every member") {
  const auto members = fake_family(attention);
  const auto output = [](auto type, auto fused, auto head, const auto& plan) {
    const bool is_wrong = sizeof(typename decltype(type)::type) == 4 && fused && head == 64 &&
                          plan.block_size() == 256;
    return is_wrong ? 0 : head();
  };
  const family_comparison found = compare_candidates(members, elements(100), output);
  CHECK(found.members.size() == 7);
  CHECK_FALSE(found.all_agree());
  std::ostringstream text;
  text << found;
  expect_words(text.str(), {"attend[float, true, 64]: 1 of 3 candidates differ: 256:1",
                            "attend[float, true, 128]: all 3"});

  const auto small_blocks = [](auto, auto, auto head) {
    return rows(4, head()).where([](auto each) { return each.block_size() == 64; }, "small");
  };
  CHECK(compare_candidates(members, small_blocks, output).all_agree());
}
