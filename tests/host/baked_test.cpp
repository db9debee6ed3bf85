// Tables that a baked header has pruned.
#include <blockfit/baked.hpp>
#include <blockfit/detail/dispatch/kernel_state.hpp>
#include <blockfit/detail/space/short_names.hpp>
#include <tuple>

#include "../support/expect.hpp"
#include "../support/fake_tuning.hpp"

using namespace blockfit;
using namespace test;

namespace {

struct scale_results {
  static constexpr int version = 1;
  static constexpr int members = 1;
  static constexpr long long kept[][3] = {{0, 512, 2}, {0, 64, 4}, {0, 96, 2}, {0, 1024, 4}};
  static constexpr baked_choice choices[] = {
      {2, 80, "elements", 1000, 1, 1},    {1, 90, "elements", 1000, 1, 1},
      {2, 90, "elements", 1 << 20, 1, 1}, {2, 90, "elements", 4000, 81, 1},
      {0, 90, "elements", 4000, 1, 1},    {1, 90, "rows", 8, 100, 1},
      {0, 90, "rows", 80'000, 100, 1},    {2, 90, "invariant_rows", 1, 100, 1},
      {1, 100, "custom", 64, 4096, 1},    {0, 100, "custom", 4096, 64, 1}};
};

scale_kernel baked_kernel() {
  return fake_kernel(block_sizes<32, 64, 96, 256, 512, 1024>, values<1, 2, 4>,
                     baked_table<scale_results>{}, [](auto block, auto items) {
                       static_assert(block != 32 && block != 256 && items != 1,
                                     "a pruned point was instantiated");
                       return scale<block, items>;
                     });
}

template <class T, int BLOCK_SIZE>
void typed(float* data, int n) {
  if (data != nullptr) *data = static_cast<float>(n + BLOCK_SIZE + static_cast<int>(sizeof(T)));
}

struct typed_results {
  static constexpr int version = 1;
  static constexpr int members = 1;
  static constexpr long long kept[][2] = {{0, 32}, {0, 64}};
  static constexpr baked_choice choices[] = {
      {0, 90, "elements", 9, 1, 1, "(anonymous namespace)::typed<char, _>(float*, int)"},
      {1, 90, "elements", 9, 1, 1,
       "(anonymous namespace)::typed<std::pair<int, int>, _>(fl...0123456789abcdef"}};
};

template <class T>
scale_kernel typed_kernel() {
  return fake_kernel(block_sizes<32, 64, 128>, baked_table<typed_results>{},
                     [](auto block) { return typed<T, block>; });
}

struct family_results {
  static constexpr int version = 1;
  static constexpr int members = 3;
  static constexpr long long kept[][2] = {{0, 32}, {2, 32}, {2, 128}};
  static constexpr baked_choice choices[] = {{0, 90, "elements", 9, 1, 1},
                                             {2, 90, "elements", 9, 1, 1}};
};

/// A header of version 2 with one member, table and GPU. A test's own results hide the rows that
/// they change.
struct plain_results {
  static constexpr int version = 2;
  static constexpr baked_axis axes[] = {{"block", "64,128,256"}};
  static constexpr baked_member members[] = {{0, ""}};
  static constexpr long long kept[][2] = {{0, 64}, {0, 128}, {0, 256}};
  static constexpr baked_gpu gpus[] = {{"", 90, 132}};
  static constexpr baked_name tables[] = {{0, "", "", ""}};
  static constexpr baked_region regions[] = {
      {0, 0, "elements", any_size, any_size, any_size, 0, 0}};
};

constexpr auto sizes = block_sizes<64, 128, 256>;

template <class Results>
scale_kernel plain_kernel() {
  return fake_kernel(sizes, baked_table<Results>{}, [](auto block) { return scale<block>; });
}

struct region_results : plain_results {
  static constexpr baked_gpu gpus[] = {{"", 90, 132}, {"", 90, 33}, {"", 80, 132}, {"", 100, 132}};
  static constexpr baked_region regions[] = {
      {0, 0, "elements", 1000, 10, any_size, 0, 100},
      {0, 0, "elements", 1000, any_size, any_size, 1, 100},
      {0, 0, "elements", 1 << 20, any_size, any_size, 0, 100},
      {0, 1, "elements", any_size, any_size, any_size, 2, 100},
      {0, 1, "grid_stride", 1000, any_size, any_size, 0, 100},
      {0, 1, "grid_stride", any_size, any_size, any_size, 1, 100},
      {0, 2, "rows", any_size, any_size, any_size, 0, 100},
      {0, 2, "rows", any_size, any_size, any_size, 1, 50},
      {0, 3, "rows", any_size, any_size, any_size, 2, 0}};
};

struct twin_results : plain_results {
  static constexpr baked_gpu gpus[] = {{"another", 90, 132}, {"NVIDIA H200", 90, 132}};
  static constexpr baked_region regions[] = {
      {0, 0, "elements", any_size, any_size, any_size, 0, 0},
      {0, 1, "elements", any_size, any_size, any_size, 1, 0}};
};

struct shared_results : plain_results {
  static constexpr baked_region regions[] = {
      {0, 0, "elements", any_size, any_size, any_size, 2, 0, 1024},
      {0, 0, "elements", any_size, any_size, any_size, 1, 0}};
};

struct axes_results : plain_results {
  static constexpr baked_axis axes[] = {{"block", "64"}, {"tile", "1,2,-4"}, {"depth", "1,2"}};
  static constexpr long long kept[][4] = {{0, 64, 2, 1}};
};

template <class One, class Other>
scale_kernel kernel_on(One one, Other other) {
  return fake_kernel(sizes, one, other, baked_table<axes_results>{},
                     [](auto block, auto x, auto y) { return scale<block, 16 * x + y>; });
}

template <int SIZE, class = float>
struct tile {};
template <int>
struct a_name_that_is_too_long_for_a_tuning_file_to_keep_all_of_it {};
template <int SIZE>
using long_name = a_name_that_is_too_long_for_a_tuning_file_to_keep_all_of_it<SIZE>;

struct member_results : plain_results {
  static constexpr baked_member members[] = {{0, "long, 1"}, {1, "long, 2"}, {3, "tile<8>, 2"}};
  static constexpr long long kept[][2] = {{0, 64}, {1, 128}, {3, 64}, {3, 256}};
};

struct long_results : plain_results {
  static constexpr baked_member members[] = {{0, "a_name_that_is_too_long_for_a_tu~7bab"}};
  static constexpr long long kept[][2] = {{0, 128}};
};

/// The block sizes that each member has: "64 128; 256; ".
template <class Results, class... Switches>
std::string kept_by(Switches... switches) {
  const auto members =
      fake_family(make_family(switches..., sizes, baked_table<Results>{}, [](auto... parts) {
        constexpr int block =
            std::tuple_element_t<sizeof...(Switches), std::tuple<decltype(parts)...>>{};
        return scale<block>;
      }));
  std::string text;
  members.for_each([&](const auto&... parts) {
    const auto plans = std::get<sizeof...(Switches)>(std::tie(parts...)).plans(large());
    for (const auto& plan : plans) {
      if (plans.size() != 3) text += std::to_string(plan.block_size()) + ' ';
    }
    text += plans.size() == 3 ? "all; " : "; ";
  });
  return text;
}

struct table_results : plain_results {
  static constexpr long long kept[][2] = {{0, 64}, {0, 128}};
  static constexpr baked_name tables[] = {
      {0, "typed[halo]", "halo", "(anonymous namespace)::typed<char, _>(float*, int)"},
      {0, "typed[char]", "", "(anonymous namespace)::typed<char, _>(float*, int)"},
      {0, "typed[short, 1]", "", "(anonymous namespace)::typed<short, _>(double*)"},
      {0, "typed[tie]", "", "(anonymous namespace)::typed<std::pair<_, int>, _>(float*, int)"},
      {0, "typed[tie]", "", "(anonymous namespace)::typed<std::pair<int, _>, _>(float*, int)"},
      {0, "typed[long]", "", ""},
      {0, "typed[cut]", "",
       "(anonymous namespace)::typed<std::tuple<_, int, std::pa...0123456789abcdef"}};
  static constexpr baked_region regions[] = {
      {0, 0, "elements", any_size, any_size, any_size, 0, 0},
      {1, 0, "elements", any_size, any_size, any_size, 1, 0},
      {2, 0, "elements", any_size, any_size, any_size, 0, 0},
      {3, 0, "elements", any_size, any_size, any_size, 0, 0},
      {4, 0, "elements", any_size, any_size, any_size, 1, 0},
      {5, 0, "elements", any_size, any_size, any_size, 1, 0},
      {6, 0, "elements", any_size, any_size, any_size, 0, 0}};
};

/// 0 if the model chooses.
template <class T>
int baked_size_for(const char* name = "") {
  const scale_kernel kernel = fake_kernel(sizes, baked_table<table_results>{}, [](auto block) {
                                return typed<T, block>;
                              }).named(name);
  const bool is_baked = kernel.explain(large()).policy == "the baked table";
  return is_baked ? kernel.plan(large()).block_size() : 0;
}

}  // namespace

TEST_CASE_FIXTURE(
    fake_gpus, "version 1 serves the sizes up to the geometric midpoints of those that it names") {
  const scale_kernel kernel = baked_kernel();
  const auto choice = [&](const work& problem) { return kernel.plan(problem).block_size(); };
  CHECK(choice(elements(1)) == 64);
  CHECK(choice(elements(2000)) == 64);
  CHECK(calls["load"] == 1);
  CHECK(choice(elements(2001)) == 512);
  CHECK(choice(elements(1L << 36)) == 96);
  CHECK(choice(rows({20, 20}, 5000)) == 64);
  CHECK(choice(rows({200, 20}, 5000)) == 512);
  CHECK(choice(rows(8, 100).batch_invariant()) == 96);
  CHECK(choice(rows(80'000, 9999).batch_invariant()) == 96);
  const work wide{[](auto each) { return extent{8192 / each.block_size(), 16}; }};
  CHECK(choice(wide) == 512);
  CHECK(choice(wide.size(16, 8192)) == 64);
  CHECK(choice(elements(4000, 9)) == 512);
  CHECK(choice(elements(4000, 10)) == 96);
  CHECK(calls["load"] == 4);
  expect_words(to_string(kernel.explain(elements(1))),
               {"Chosen by the baked table: 64:4", "pruned by the baked table"});
}

TEST_CASE("another GPU takes the nearest architecture's choice") {
  const fake_gpus gpus{"t4", "rtx-3090", "rtx-5090"};
  int device = 0;
  for (const int expected : {96, 64, 64}) {
    cudaSetDevice(device++);
    CHECK(baked_kernel().plan(elements(1000)).block_size() == expected);
  }
}

TEST_CASE_FIXTURE(fake_gpus,
                  "a baked choice must fit, and outranks only the preference and the model") {
  const scale_kernel kernel = baked_kernel();
  const auto larger_than = [](int size) {
    return elements(1000).where([=](auto each) { return each.block_size() > size; }, "larger");
  };
  CHECK(kernel.plan(larger_than(64)).block_size() == 512);
  CHECK(kernel.plan(larger_than(512)).block_size() == 1024);
  CHECK(kernel.plan(elements(1000).prefer(96)).block_size() == 64);
  CHECK(kernel.plan(elements(1000), pinned(96)).block_size() == 96);
  CHECK(kernel.plan(grid_stride(1000).prefer(96)).block_size() == 96);
  CHECK(kernel.plan(grid_stride(1000).prefer(256)) == kernel.plan(grid_stride(1000)));

  expect_refusal(
      [&] { kernel.plan(larger_than(1024)); }, cudaErrorInvalidConfiguration,
      {"nothing fits", "pruned 14 candidates", "IGNORE_BAKED, explain() shows", "--keep for"});
  expect_refusal([&] { kernel.plan(elements(9), pinned(256, 2)); }, cudaErrorInvalidConfiguration,
                 {"pruned", "--keep 256:2"});
  expect_refusal([&] { kernel.plan(elements(9).prefer(100)); }, cudaErrorInvalidConfiguration,
                 {"not in the table"});
}

TEST_CASE_FIXTURE(
    tuning,
    "a tuner starts from the baked choice, and its results serve other ranks and the whole table") {
  const scale_tuner pruned = tuner(baked_kernel());
  CHECK(pruned.best(elements(4000)).block_size() == 512);
  CHECK(pruned.tune(elements(4000), some_stream(), run).block_size() == 96);
  const scale_kernel whole =
      fake_kernel(block_sizes<64, 96, 256>, values<2, 4>,
                  [](auto block, auto items) { return scale<block, items>; });
  for (const scale_kernel& kernel : {baked_kernel(), whole}) {
    const scale_tuner other = tuner(kernel);
    other.import_results(pruned.export_results());
    other.freeze();
    CHECK(other.best(elements(4000)).candidate().label() == "96:2");
  }
}

TEST_CASE_FIXTURE(fake_gpus,
                  "tables of several types, and a family's members, each take their own choices") {
  CHECK(typed_kernel<char>().plan(large()).block_size() == 32);
  CHECK(typed_kernel<std::pair<int, int>>().plan(elements(1)).block_size() == 64);
  CHECK(typed_kernel<short>().explain(large()).policy == "best_fit");

  static constexpr auto declared =
      make_family(cases<0, 1, 2>, block_sizes<32, 128, 256>, baked_table<family_results>{},
                  [](auto which, auto block) { return scale<block, which>; });
  const auto members = fake_family(declared);
  CHECK(members.select(0).plans(large()).size() == 1);
  CHECK(members.select(1).plans(large()).size() == 3);
  CHECK(members.select(2).plans(large()).size() == 2);
  CHECK(members.select(1).plan(large()).block_size() == 256);
  CHECK(members.select(2).plan(large()).block_size() == 128);
}

TEST_CASE_FIXTURE(fake_gpus, "the first region that holds the size and fits is the choice") {
  const scale_kernel kernel = plain_kernel<region_results>();
  const auto choice = [&](const work& problem) { return kernel.plan(problem).block_size(); };
  CHECK(choice(elements(1000, 10)) == 64);
  CHECK(choice(elements(1001, 11)) == 64);
  CHECK(choice(elements(1000).prefer(256)) == 64);
  CHECK(calls["load"] == 1);
  CHECK(choice(elements(1000, 11)) == 128);
  CHECK(calls["load"] == 2);
  CHECK(choice(elements(9).where([](auto each) { return each.block_size() > 64; }, "wide")) == 128);
  CHECK(choice(elements(1 << 21).prefer(128)) == 128);
  CHECK(kernel.explain(elements(1 << 21)).policy == "best_fit");

  // Only a GPU with a quarter of the SMs has this kind of work.
  CHECK(choice(grid_stride(4000)) == 64);
  CHECK(choice(grid_stride(4001)) == 128);
}

TEST_CASE_FIXTURE(fake_gpus, "a region can be bounded by the first candidate's dynamic bytes") {
  const scale_kernel kernel = plain_kernel<shared_results>();
  const auto choice = [&](const work& problem) { return kernel.plan(problem).block_size(); };
  const auto per_thread = [](int bytes) {
    return large().dynamic_shared([=](auto each) { return bytes * each.block_size(); });
  };
  CHECK(choice(per_thread(16)) == 256);
  CHECK(calls["load"] == 1);
  CHECK(choice(per_thread(17)) == 128);
  CHECK(choice(large()) == 256);
  CHECK(choice(large().dynamic_shared(1024)) == 256);
  CHECK(choice(large().dynamic_shared(1025)) == 128);
}

TEST_CASE("a GPU takes its own model's regions, and else the first of the nearest") {
  const fake_gpus gpus{"h100-sxm", "h200"};
  CHECK(plain_kernel<twin_results>().plan(large()).block_size() == 64);
  cudaSetDevice(1);
  CHECK(plain_kernel<twin_results>().plan(large()).block_size() == 128);
}

TEST_CASE_FIXTURE(fake_gpus,
                  "another architecture's regions yield to prefer, and to a fall in occupancy") {
  const scale_kernel kernel = plain_kernel<region_results>();
  const work some = rows(100, 100);
  CHECK(kernel.plan(some).block_size() == 64);
  CHECK(calls["load"] == 1);
  CHECK(kernel.plan(some.prefer(256)).block_size() == 256);
  CHECK(kernel.explain(some.prefer(256)).policy == "prefer");
  const work narrow = some.where([](auto each) { return each.block_size() < 256; }, "narrow");
  CHECK(kernel.plan(narrow.prefer(256)).block_size() == 64);
  expect_words(to_string(kernel.explain(some)), {"from another architecture"});

  // Eight blocks fit an SM: a quarter of its threads at 64, and half at 128.
  const scale_kernel cold = kernel.named("cold");
  CHECK(cold.plan(some.dynamic_shared(26 << 10)).block_size() == 128);
  CHECK(cold.plan(elements(9).dynamic_shared(26 << 10)).block_size() == 64);
}

TEST_CASE_FIXTURE(fake_gpus, "a table that is not tuned, or skips all that is kept, is whole") {
  const scale_kernel untuned = plain_kernel<not_tuned>();
  CHECK(untuned.plans(large()).size() == 3);
  CHECK(state_of(untuned)->table->facts().baked == nullptr);

  const auto without = [](auto skipped) {
    return fake_kernel(block_sizes<32, 64, 128, 256, 512>, baked_table<plain_results>{},
                       [](auto block) {
                         if constexpr (block >= 64 && block <= decltype(skipped)::value) {
                           return skip;
                         } else {
                           return scale<block>;
                         }
                       });
  };
  CHECK(without(std::integral_constant<int, 128>{}).plans(large()).size() == 1);
  CHECK(without(std::integral_constant<int, 256>{}).plans(large()).size() == 2);
}

TEST_CASE_FIXTURE(fake_gpus, "axes follow their names, or are refused") {
  const auto tiles = values<1, 2, -4>;
  const auto depths = values<1, 2>;
  const auto choice = [](const scale_kernel& kernel) {
    const auto plan = kernel.plan(large());
    return 10 * plan.value(0) + plan.value(1);
  };
  CHECK(choice(kernel_on(tiles.named("tile"), depths.named("depth"))) == 21);
  CHECK(choice(kernel_on(depths.named("depth"), tiles.named("tile"))) == 12);
  CHECK(choice(kernel_on(values<1, 2, 8>.named("depth"), values<-4, 2, 1>.named("tile"))) == 12);
  CHECK(choice(kernel_on(tiles, depths.named("depth"))) == 21);
  expect_refusal([&] { choice(kernel_on(tiles.named("depth"), depths.named("tile"))); },
                 cudaErrorInvalidValue, {"axis \"depth\" was renamed or moved", "bake again"});

  const char* const stored[] = {"block", "", "depth"};
  CHECK_FALSE(detail::is_misnamed({stored, 3}, 1, "new"));
  CHECK(detail::is_misnamed({stored, 3}, 1, "depth"));
}

TEST_CASE_FIXTURE(fake_gpus, "members follow their cases") {
  CHECK(kept_by<member_results>(types<long, tile<8>>, cases<1, 2>) == "64 ; 128 ; all; 64 256 ; ");
  CHECK(kept_by<member_results>(types<tile<16>, tile<8>, long>, cases<2>) ==
        "all; 64 256 ; 128 ; ");
  CHECK(kept_by<member_results>(cases<4, 2, 1>, types<long>) == "all; 128 ; 64 ; ");
  CHECK(kept_by<member_results>(types<unsigned long, long long>, cases<1>) == "all; all; ");
  CHECK(kept_by<member_results>(types<long>) == "all; ");
  CHECK(kept_by<member_results>(types<long>, cases<1>, cases<1>) == "all; ");
  CHECK(plain_kernel<member_results>().plans(large()).size() == 3);
}

TEST_CASE_FIXTURE(fake_gpus, "a shortened case goes by its place, and is verified on first use") {
  CHECK(kept_by<long_results>(types<long_name<1>, long_name<2>>) == "128 ; all; ");
  CHECK(kept_by<long_results>(types<float, long_name<1>>) == "all; 128 ; ");
  expect_refusal([] { kept_by<long_results>(types<long_name<2>, long_name<1>>); },
                 cudaErrorInvalidValue, {"~7bab", "another member", "bake again"});
}

TEST_CASE("each compiler's spelling of a type matches the stored one") {
  const auto read = [](const char* text) { return detail::read_case(text); };
  const auto equal = [&](const char* stored, const char* own) {
    return read(stored).whole == read(own).whole;
  };
  CHECK(equal("long", "signed long]"));
  CHECK(equal("unsigned long long", "long long unsigned int]"));
  CHECK(equal("const float* const*", "const float *const *]"));
  CHECK(equal("std::array<int, 4>", "std::array<signed int, 4UL>]"));
  CHECK(equal("a<b<-2>>", "{anonymous}::a<<unnamed>::b<-2> >]"));
  CHECK(equal("n::a", "n::_GLOBAL__N__9a7c9aba_4_q_cu_main::a]"));
  CHECK(detail::short_arguments("n::_GLOBAL__N__9a7c9aba_4_q_cu_main::a") == "n::a");
  CHECK(equal("float [4]", "float[4]]"));

  const auto resembles = [&](const char* stored, const char* own) {
    return detail::resembles(read(stored), read(own));
  };
  CHECK(resembles("a<1, a<2>>", "a<1, a<2, b<int, int>>, float>]"));
  CHECK(resembles("a<>", "a<1, float>]"));
  CHECK(resembles("n::a", "n::v1::a]"));
  CHECK(resembles("n::wide~3fa1", "n::v1::wide<int>]"));
  CHECK_FALSE(resembles("char", "signed char]"));
  CHECK_FALSE(resembles("long", "long long]"));
  CHECK_FALSE(resembles("a<1>", "a<2, float>]"));
  CHECK_FALSE(resembles("a<float>", "a<float*>]"));
  CHECK_FALSE(resembles("small::config", "large::config]"));
  CHECK_FALSE(resembles("n::wide~3fa1", "n::narrow<int>]"));
}

TEST_CASE_FIXTURE(fake_gpus, "a member's tables go by given name, whole name, then signature") {
  CHECK(baked_size_for<char>("halo") == 64);
  CHECK(baked_size_for<int>("halo") == 64);
  CHECK(baked_size_for<char>() == 128);
  CHECK(baked_size_for<char>("named since") == 128);
  CHECK(baked_size_for<long>() == 128);
  CHECK(baked_size_for<short>() == 64);
  CHECK(baked_size_for<std::pair<int, char>>() == 128);
  CHECK(baked_size_for<std::pair<int, int>>() == 0);
  CHECK(baked_size_for<std::tuple<char, int, std::pair<int, int>>>() == 64);
  CHECK(baked_size_for<std::tuple<char, char, std::pair<int, int>>>() == 0);
  CHECK(baked_size_for<int>() == 0);
}
