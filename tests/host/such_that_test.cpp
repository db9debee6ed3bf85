// Tables that list only some points of their axes.
#include <doctest/doctest.h>

#include <blockfit/baked.hpp>
#include <blockfit/detail/dispatch/kernel_state.hpp>
#include <blockfit/family.hpp>
#include <string>

#include "../support/expect.hpp"
#include "../support/fake_gpu.hpp"

using namespace blockfit;
using namespace test;

namespace {

enum class order { rows, columns };

/// Each has a body of its own, so that no linker merges them.
template <auto... Values>
void tiled(long* out) {
  ((*out = 31 * *out + static_cast<long>(Values)), ...);
}

constexpr auto ten = values<1, 2, 3, 4, 5, 6, 7, 8, 9, 10>;
constexpr auto ten_sizes = block_sizes<32, 64, 96, 128, 160, 192, 224, 256, 288, 320>;
constexpr auto any_tile = [](auto... point) { return tiled<point.value...>; };

template <class Kernel>
std::string labels_in(const Kernel& kernel) {
  std::string text;
  for (const auto& each : state_of(kernel)->table->candidates())
    text += detail::label(each) + (each.is_compiled() ? " " : "? ");
  return text;
}

struct million_results {
  static constexpr int version = 2;
  static constexpr baked_axis axes[] = {{"block", ""}, {"", ""}, {"", ""},
                                        {"", ""},      {"", ""}, {"", ""}};
  static constexpr baked_member members[] = {{0, ""}};
  static constexpr long long kept[][7] = {
      {0, 320, 9, 9, 1, 2, 3}, {0, 64, 2, 2, 10, 10, 10}, {0, 64, 3, 2, 1, 1, 1}};
  static constexpr baked_gpu gpus[] = {{"", 90, 132}};
  static constexpr baked_name tables[] = {{0, "", "", ""}};
  static constexpr baked_region regions[] = {
      {0, 0, "elements", 10, any_size, any_size, 2, 0},
      {0, 0, "elements", 1000, any_size, any_size, 1, 0},
      {0, 0, "elements", any_size, any_size, any_size, 0, 0}};
};

template <class Results>
auto million() {
  return fake_kernel(ten_sizes, ten, ten, ten, ten, ten,
                     such_that([](int, int a, int b, int, int, int) { return a == b && a > 1; }),
                     baked_table<Results>{}, any_tile);
}

}  // namespace

TEST_CASE("such_that gets plain values, and only the points that it allows are described") {
  const fake_gpus gpus;
  const auto kernel =
      fake_kernel(block_sizes<128, 64>, values<order::rows, order::columns>, values<false, true>,
                  such_that([](int block, order way, bool is_padded) {
                    return (way == order::rows) != is_padded || block == 1;
                  }),
                  [](auto block, auto way, auto is_padded) {
                    static_assert((way == order::rows) != is_padded);
                    return tiled<block.value, way.value, is_padded.value>;
                  });
  CHECK(labels_in(kernel) == "128:0:0 128:1:1 64:0:0 64:1:1 ");
  CHECK(kernel.plan(elements(1 << 20), pinned(64, 1)).candidate().label() == "64:1:1");
  CHECK(kernel.plan(elements(1 << 20).prefer(128, 1)).candidate().index() == 1);
  expect_refusal([&] { kernel.plan(elements(9), pinned(64, 0, 1)); }, cudaErrorInvalidConfiguration,
                 {"is not in the table"});
}

TEST_CASE("such_that and skip give the model the same table") {
  const fake_gpus gpus;
  constexpr auto described = [](auto block, auto items, auto unroll) {
    return candidate(tiled<block.value, items.value, unroll.value>, per_thread(items));
  };
  const auto sparse = fake_kernel(
      block_sizes<64, 256, 1024>, values<1, 2, 4>, values<1, 2>,
      such_that([](int block, int items, int unroll) { return block * items * unroll <= 1024; }),
      described);
  const auto dense = fake_kernel(block_sizes<64, 256, 1024>, values<1, 2, 4>, values<1, 2>,
                                 [=](auto block, auto items, auto unroll) {
                                   if constexpr (block * items * unroll <= 1024) {
                                     return described(block, items, unroll);
                                   } else {
                                     return skip;
                                   }
                                 });
  for (const int count : {100, 100'000, 100'000'000}) {
    const report listed = sparse.explain(elements(count));
    const report whole = dense.explain(elements(count));
    auto next = listed.rows.begin();
    for (const report_row& row : whole.rows) {
      if (row.outcome == verdict::skipped) continue;
      CHECK(row.candidate.label() == next->candidate.label());
      CHECK(row.cost.total_ns == next++->cost.total_ns);
    }
    CHECK(next == listed.rows.end());
  }
}

TEST_CASE("a family's such_that gets the cases first, and may rule a member out") {
  const auto members = make_family(
      types<float, double>, cases<false, true>, block_sizes<64, 128>, values<1, 2>,
      such_that([](auto type, bool is_fused, int block, int width) {
        constexpr bool is_wide = sizeof(typename decltype(type)::type) == 8;
        return is_wide ? !is_fused && width == 1 : block * width == 128;
      }),
      [](auto, auto, auto block, auto width) { return tiled<block.value, width.value>; });
  CHECK(labels_in(members.select(type<float>, true)) == "64:2 128:1 ");
  CHECK(labels_in(members.select(type<double>, false)) == "64:1 128:1 ");
  expect_refusal([&] { members.select(type<double>, true); }, cudaErrorInvalidValue,
                 {"skips the member"});
}

TEST_CASE("a baked million points are a table of those that are kept and still allowed") {
  const fake_gpus gpus;
  const auto kernel = million<million_results>();
  CHECK(labels_in(kernel) == "64:2:2:10:10:10 320:9:9:1:2:3 ");
  CHECK(kernel.plan(elements(5)).candidate().label() == "64:2:2:10:10:10");
  CHECK(kernel.plan(elements(5000)).candidate().label() == "320:9:9:1:2:3");
  CHECK(kernel.plan(elements(5000).prefer(32)).candidate().block_size() == 320);
  expect_refusal([&] { kernel.plan(elements(5).prefer(33)); }, cudaErrorInvalidConfiguration,
                 {"is not in the table"});
  const auto refused = elements(5).where([](const auto&) { return false; }, "never");
  expect_refusal([&] { kernel.plan(refused); }, cudaErrorInvalidConfiguration,
                 {"Run blockfit-tune on this work"});
}

TEST_CASE(
    "with no results, a large space starts from one allowed point, and each attempt from another") {
  const auto start_of = [](const auto& kernel) {
    const auto& all = state_of(kernel)->table->candidates();
    REQUIRE(all.size() == 1);
    CHECK(all[0].values[0] == all[0].values[1]);
    return all[0].point;
  };
  CHECK(start_of(million<not_tuned>()) == start_of(million<starting_set<0>>()));
  CHECK(start_of(million<starting_set<0>>()) != start_of(million<starting_set<1>>()));
  CHECK(start_of(million<starting_set<1>>()) != start_of(million<starting_set<2>>()));
}
