// Families, batch invariance, and the shapes of work, on real kernels.
#include <blockfit/family.hpp>
#include <blockfit/graph.hpp>
#include <blockfit/offline.hpp>
#include <blockfit/tune.hpp>
#include <set>

#include "../support/gpu.cuh"

using namespace blockfit;
using namespace test;

namespace {

/// Every row holds the same values. Their sum's rounding depends on the threads that share it.
template <class T, int BLOCK_SIZE, int ROWS>
__global__ void __launch_bounds__(BLOCK_SIZE)
    sum_rows(const float* row, float* sums, int count, int length) {
  constexpr int lanes = BLOCK_SIZE / ROWS;
  __shared__ T parts[BLOCK_SIZE];
  T part = 0;
  for (auto k = static_cast<int>(threadIdx.x % lanes); k < length; k += lanes) part += row[k];
  parts[threadIdx.x] = part;
  __syncthreads();
  const std::int64_t index = tile_start(ROWS) + threadIdx.x / lanes;
  if (threadIdx.x % lanes != 0 || index >= count) return;
  for (int k = 1; k < lanes; ++k) part += parts[threadIdx.x + k];
  sums[index] = static_cast<float>(part);
}

constexpr auto summers =
    make_family(types<float, double>, block_sizes<32, 128, 1024>, values<1, 4>.named("rows"),
                [](auto type, auto block, auto group) {
                  return candidate(sum_rows<typename decltype(type)::type, block, group>,
                                   rows_per_block(group));
                });

__global__ void visit_batches(int* counts, int n) {
  for (auto i = global_index(); i < n; i += grid_threads())
    ++counts[std::int64_t{blockIdx.y} * n + i];
}

}  // namespace

TEST_CASE("a batch-invariant row has the same bits in batches from 1 to a million" *
          doctest::test_suite("long")) {
  constexpr int length = 3000;
  constexpr int most = 1'000'000;
  std::vector<float> values(length, 1);
  values[0] = 0x1p24F;  // it swallows its thread's ones, so each number of lanes has its own sum
  const device_array<float> row{values};
  const device_array<float> sums{most};
  const auto distinct_sums = [&](const auto& launcher, bool is_invariant) {
    std::set<float> distinct;
    for (const int count : {1, 2, 7, 131, 133, 1000, 4224, 4225, 65'537, most}) {
      const work batch = rows(count, length);
      sums.fill_bytes(0);
      launcher.launch(is_invariant ? batch.batch_invariant() : batch, nullptr, row.data(),
                      sums.data(), count, length);
      const std::vector<float> read = sums.read();
      distinct.insert(read.begin(), read.begin() + count);
    }
    return distinct.size();
  };
  const auto kernel = summers.select(type<float>);
  CHECK(distinct_sums(kernel, false) > 1);
  CHECK(distinct_sums(kernel, true) == 1);

  const tuner learner{kernel};
  CHECK(distinct_sums(learner, true) == 1);
  for (const int count : {1, 20'000}) {
    learner.tune(rows(count, length).batch_invariant(), nullptr, [&](const auto& plan) {
      plan.launch(nullptr, row.data(), sums.data(), count, length);
    });
    CHECK(distinct_sums(learner, true) == 1);
  }
}

TEST_CASE("every member's grouped rows are covered once, in a graph too, and plan offline alike") {
  constexpr int count = 1001;
  const device_array<float> row{std::vector<float>(77, 1)};
  const work problem = rows(count, 77).prefer(128, 4);
  std::vector<float> expected(count + 4, 0);
  std::fill_n(expected.begin(), count, 77);
  summers.for_each([&](auto, const auto& kernel) {
    for (const auto& plan : kernel.plans(problem)) {
      const device_array<float> sums{expected.size()};
      const owned_graph graph = empty_graph();
      add_kernel_node(graph.get(), {}, plan, row.data(), sums.data(), count, 77);
      run_graph(graph);
      CHECK(sums.read() == expected);
    }
    CHECK(kernel.plan(problem).value("rows") == 4);
    CHECK(to_string(offline(kernel, current_device()).explain(problem)) ==
          to_string(kernel.explain(problem)));
  });
}

TEST_CASE("batches and a persistent grid visit each item once") {
  const auto kernel = make_kernel(block_sizes<64, 512>, [](auto) { return visit_batches; });
  for (const int batches : {1, 7, 5000}) {
    const int n = 700'001 / batches;
    const device_array<int> counts{static_cast<std::size_t>(n) * static_cast<std::size_t>(batches)};
    kernel.launch(grid_stride(n).batches(batches), nullptr, counts.data(), n);
    CHECK(all_equal(counts, 1));
  }
  const device_array<int> counts{700'001};
  const work persistent{[](auto each) { return each.blocks_per_sm() * each.sm_count(); }};
  const auto plan = kernel.plan(persistent.size(700'001).cooperative());
  CHECK(plan.block_count() == driver_blocks_per_sm(plan) * current_device().sm_count);
  plan.launch(nullptr, counts.data(), 700'001);
  CHECK(all_equal(counts, 1));
}
