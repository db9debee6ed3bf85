// Tables that a baked header has pruned.
#include <blockfit/baked.hpp>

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
      {2, 80, "elements", 1000, 1, 1},      {1, 90, "elements", 1000, 1, 1},
      {0, 90, "elements", 4000, 1, 1},      {2, 90, "elements", 1 << 20, 1, 1},
      {1, 90, "rows", 8, 100, 1},           {0, 90, "rows", 80'000, 100, 1},
      {2, 90, "invariant_rows", 1, 100, 1}, {1, 100, "custom", 64, 4096, 1},
      {0, 100, "custom", 4096, 64, 1}};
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

}  // namespace

TEST_CASE_FIXTURE(fake_gpus,
                  "a baked table takes the nearest size's choice, and the smaller on a tie") {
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

  expect_refusal([&] { kernel.plan(larger_than(1024)); }, cudaErrorInvalidConfiguration,
                 {"nothing fits", "pruned", "--keep"});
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
