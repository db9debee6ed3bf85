// Uses each name that release 1.0 documented, and checks what needs no particular GPU.
#include <blockfit/blockfit.hpp>
#include <blockfit/formats.hpp>
#include <blockfit/graph.hpp>
#include <blockfit/kernel.hpp>
#include <blockfit/make_kernel.hpp>
#include <blockfit/offline.hpp>
#include <blockfit/plan.hpp>
#include <blockfit/testing.hpp>
#include <blockfit/tune.hpp>
#include <blockfit/tuned_plan.hpp>
#include <blockfit/version.hpp>
#include <sstream>

#include "examples/support.hpp"

static_assert(BLOCKFIT_VERSION >= 10000 && BLOCKFIT_VERSION_MAJOR == 1);
static_assert(BLOCKFIT_VERSION == 10000 + 100 * BLOCKFIT_VERSION_MINOR + BLOCKFIT_VERSION_PATCH);

#define EXPECT(...) expect((__VA_ARGS__), #__VA_ARGS__)

namespace bf = blockfit;

struct scratch {
  int words[64];
};

template <>
inline constexpr bool bf::is_dynamic_storage<scratch> = true;

template <int BLOCK_SIZE>
__global__ void count(int* counts, std::int64_t n) {
  if (threadIdx.x == 0) bf::shared<scratch>().words[0] = *bf::dynamic_shared<int>() = 1;
  __syncthreads();
  if (bf::global_index() != bf::tile_start(BLOCK_SIZE) + threadIdx.x) return;
  for (auto i = bf::global_index(); i < n; i += bf::grid_threads())
    counts[i] += bf::shared<scratch>().words[0];
}

namespace {

using handle = bf::kernel_handle<int*, std::int64_t>;
using plan = bf::launch_plan<int*, std::int64_t>;
constexpr int n = 1000;

constexpr auto constant =
    bf::make_kernel(bf::block_sizes<64, 128>, bf::values<1, 2>, [](auto block, auto items) {
      if constexpr (block == 128 && items == 2) {
        return bf::skip;
      } else {
        return bf::candidate(count<block>, bf::threads(block, 1, 1), bf::per_thread(9),
                             bf::per_block(block * items), bf::dynamic_bytes(16),
                             bf::storage<scratch>);
      }
    });

void expect(bool holds, const char* text) {
  if (!holds) throw std::runtime_error{text};
}

template <class Printable>
std::string printed(const Printable& value) {
  std::ostringstream out;
  out << value;
  return out.str();
}

void use_work_and_plans(const handle& kernel, int* counts) {
  const bf::stream_view stream{nullptr};
  cudaLaunchAttribute setting{};
  setting.id = cudaLaunchAttributePriority;
  const bf::work work =
      bf::elements(n, 1, 1)
          .where([](const bf::candidate_view& c) { return c.value(0) == 2; }, "literal")
          .where([](auto c) { return c.label() == "64:2" && c.index() == 1; }, std::string{"text"})
          .dynamic_shared(16, 1)
          .dynamic_shared([](auto c) { return c.threads().x + c.tile().x + c.block_size(); })
          .max_shared_bytes(1)
          .max_shared_bytes(9999)
          .carveout(50)
          .priority(0)
          .attribute(setting);
  kernel.prepare();
  kernel.launch(work, stream, counts, n);
  EXPECT(kernel.try_launch(bf::grid_stride(n).cooperative(), stream.get(), counts, n) ==
         cudaSuccess);
  handle::plan_type chosen;
  EXPECT(kernel.try_plan(work, chosen) == cudaSuccess && chosen == kernel.plan(work, bf::best_fit));
  EXPECT(chosen.block_size() == 64 && chosen.value(0) == 2 && chosen.threads().x == 64);
  EXPECT(chosen.tile() == bf::extent{128} && chosen.grid().x == 8 && chosen.block_count() == 8);
  EXPECT(chosen.dynamic_shared_bytes() == 608 && chosen.candidate().value_count() == 1);
  EXPECT(chosen.blocks_per_sm() > 0 && chosen.occupancy() > 0 && chosen.device() == 0);
  const bf::kernel_resources& used = chosen.resources();
  EXPECT(used.registers > 0 && used.static_shared_bytes == 0 && used.local_bytes == 0);
  EXPECT(used.max_threads == 1024 && chosen.function() == reinterpret_cast<const void*>(count<64>));
  chosen.launch(stream, counts, n);
  EXPECT(chosen.try_launch(stream, counts, n) == cudaSuccess);

  const bf::policy smallest = [](const bf::plan_summary& each) { return -each.block_size(); };
  EXPECT(kernel.plan(bf::rows(3, n), smallest).block_size() == 64);
  EXPECT(kernel.plan(bf::rows({3, 2, 1}, n), bf::max_occupancy).grid().y == 2);
  EXPECT(kernel.plan([](auto) { return dim3{5}; }, bf::pinned(128, 1)).grid().x == 5);
  EXPECT(kernel.try_plan(bf::work{[](auto) { return 2; }}.programmatic_dependency(),
                         bf::pinned(chosen), chosen) == cudaSuccess);
  EXPECT(kernel.plans(bf::elements(n)).size() == 3 && kernel.name() == "count");
  try {
    kernel.plan(bf::elements(n).cluster(99, 1, 1));
    EXPECT(false);
  } catch (const bf::error& failure) {
    EXPECT(failure.status() == cudaErrorInvalidConfiguration);
  }
}

void use_reports_and_devices(const handle& kernel) {
  const bf::offline_kernel twin = bf::offline(kernel, "h100-sxm");
  const bf::report report = twin.explain(bf::elements(n), bf::pinned(128));
  const bf::report_row& row = *report.chosen();
  const bf::cliff& edge = row.cliffs.more_shared_bytes;
  EXPECT(row.outcome == bf::verdict::chosen && report.rows[3].outcome == bf::verdict::skipped);
  EXPECT(edge.distance > 0 && edge.blocks_per_sm < row.blocks_per_sm && row.cost.total_ns > 0);
  EXPECT(printed(report) == to_string(report) && kernel.explain(bf::elements(n)).kernel == "count");
  EXPECT(bf::to_json(report).front() == '{' && bf::to_svg(report).front() == '<');
  EXPECT(twin.plans(bf::elements(n)).front() == twin.plan(bf::elements(n), bf::pinned(64, 1)));

  bf::device_limits device = bf::known_device(bf::known_gpus()[5].id);
  device.sm_count = 7;
  bf::save_device("names.device", bf::parse_device(bf::to_string(device)));
  EXPECT(bf::offline(kernel, bf::load_device("names.device")).device().sm_count == 7);
  EXPECT(bf::current_device().architecture >= 50);
}

void use_graphs_and_checks(const handle& kernel, int* counts) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  const plan chosen = kernel.plan(bf::elements(n));
  example::check(cudaGraphCreate(&graph, 0));
  cudaGraphNode_t node = bf::add_kernel_node(graph, {}, chosen, counts, 1);
  bf::update_kernel_node(node, chosen, counts, 2);
  example::check(cudaGraphInstantiate(&ready, graph));
  bf::update_kernel_node(ready, node, chosen, counts, n);
  example::check(cudaGraphLaunch(ready, nullptr));

  const auto size_of = [](const plan& each) { return each.block_size(); };
  const auto found = bf::compare_candidates(kernel, bf::elements(n), size_of);
  EXPECT(!found.all_agree() && found.differing.at(0).block_size() == 128 &&
         !printed(found).empty());
  EXPECT(bf::compare_candidates(kernel, bf::elements(n), size_of, [](int, int) {
           return true;
         }).all_agree());
}

void use_the_tuner(const handle& kernel, int* counts) {
  const bf::work work = bf::elements(n);
  const bf::tuner tuner{kernel};
  tuner.with_key("text").launch(work, nullptr, counts, n);
  EXPECT(tuner.with_key(7).try_launch(work, nullptr, counts, n) == cudaSuccess);
  bf::tuned_plan<int*, std::int64_t> trial = tuner.plan(work, nullptr);
  EXPECT(tuner.try_plan(work, trial) == cudaSuccess && !tuner.is_settled(work));
  trial.launch(nullptr, counts, n);
  tuner.plan(work).launch(nullptr, counts, n);
  EXPECT(tuner.plan(work, bf::best_fit) == tuner.kernel().plan(work) &&
         tuner.plans(work).size() == 3);

  int steps = 0;
  bf::tune_options options;
  options.budget = std::chrono::seconds{30};
  options.cold_l2 = true;
  options.max_candidates = 3;
  options.margin = 0.02;
  options.check = [](const bf::plan_summary& each) { return each.block_size() == 64; };
  options.progress = [&](const bf::tune_progress& step) { steps += step.ns > 0 && !step.is_wrong; };
  const auto run = [&](const auto& each) { each.launch(nullptr, counts, 0); };
  tuner.tune(work, nullptr, run);
  tuner.tune(work, nullptr, run, options);
  const plan winner = tuner.tune(work, nullptr, run, [] {}, options);
  EXPECT(winner == tuner.best(work) && steps > 0);
  EXPECT(tuner.wrong_candidates().size() == 1 && tuner.explain(work).chosen()->measured_ns > 0);

  std::remove("names.tuning");
  tuner.save("names.tuning");
  bf::load_report read = tuner.load("names.tuning");
  EXPECT(read.found && read.results > 0 && read.damaged.empty());
  EXPECT(tuner.try_save("names.tuning") == cudaSuccess &&
         tuner.try_load("names.tuning", read) == cudaSuccess);
  EXPECT(tuner.import_results(tuner.export_results()).results > 0);
  tuner.freeze();
  EXPECT(tuner.is_frozen());
}

}  // namespace

int main() {
  return example::run_on_gpu([] {
    const example::device_array<int> counts{n};
    use_work_and_plans(constant, counts.data());
    use_reports_and_devices(constant);
    use_graphs_and_checks(constant, counts.data());
    use_the_tuner(constant, counts.data());
    EXPECT(counts.read() == std::vector<int>(n, 9));
  });
}
