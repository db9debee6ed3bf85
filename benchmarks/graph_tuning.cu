// A decoding step of 32 layers that is only ever replayed: what tuned_graph finds, and at what
// cost.

#include <blockfit/tune.hpp>
#include <blockfit/tuned_graph.hpp>
#include <cstdio>

#include "suite/gpu.hpp"
#include "suite/timing.hpp"

namespace bench {

template <int WIDTH>
struct alignas(4 * WIDTH) pack {
  float at[WIDTH];
};

/// `ROWS` rows share a block. The sides are multiples of every tile.
template <int BLOCK_SIZE, int ROWS, int WIDTH, int UNROLL>
__global__ void __launch_bounds__(BLOCK_SIZE)
    matvec(const float* matrix, const float* in, float* out, int length) {
  constexpr int lanes = BLOCK_SIZE / ROWS;
  __shared__ float sums[BLOCK_SIZE / 32];
  const int row = static_cast<int>(blockIdx.x * ROWS + threadIdx.x / lanes);
  const auto* weights = reinterpret_cast<const pack<WIDTH>*>(matrix + std::int64_t{row} * length);
  float sum = 0;
#pragma unroll UNROLL
  for (int k = static_cast<int>(threadIdx.x % lanes); k < length / WIDTH; k += lanes) {
    const pack<WIDTH> a = weights[k];
    const pack<WIDTH> b = reinterpret_cast<const pack<WIDTH>*>(in)[k];
    for (int j = 0; j < WIDTH; ++j) sum += a.at[j] * b.at[j];
  }
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x % lanes != 0) return;
  for (unsigned warp = 1; warp < lanes / 32; ++warp) sum += sums[threadIdx.x / 32 + warp];
  out[row] = sum;
}

namespace {

using blockfit::values;

const auto kernel = blockfit::make_kernel(
    blockfit::block_sizes<64, 128, 256, 512, 1024>, values<1, 2, 4, 8>.named("rows"),
    values<1, 2, 4>.named("width"), values<1, 4, 8>.named("unroll"),
    [](auto block, auto rows, auto width, auto unroll) {
      if constexpr (block / rows < 32) {
        return blockfit::skip;
      } else {
        return blockfit::candidate(matvec<block, rows, width, unroll>, blockfit::per_thread(width),
                                   blockfit::rows_per_block(rows));
      }
    });

using plan = decltype(kernel)::plan_type;

constexpr int layer_count = 32;
constexpr int tuner_count = 9;
constexpr int most_replays = 1000;

/// Each layer has four products, and its own weights.
class model {
 public:
  explicit model(int width)
      : shapes{{3 * width, width}, {width, width}, {6 * width, width}, {width, 3 * width}},
        weights_{std::size_t{13} * layer_count * static_cast<std::size_t>(width * width)},
        state_{12 * static_cast<std::size_t>(width)} {}

  struct shape {
    int count;
    int length;

    blockfit::work work() const { return blockfit::rows(count, length); }
  };

  const std::vector<shape> shapes;
  const timed_stream stream;

  /// Calls `launch(place of the shape, arguments...)` for each product.
  template <class Launch>
  blockfit::tuned_graph capture(Launch launch) const {
    return {stream.get(), [&] {
              const float* matrix = weights_.data();
              float* const halves[]{state_.data(), state_.data() + shapes[2].count};
              for (std::size_t turn = 0; turn < layer_count * shapes.size(); ++turn) {
                const shape& each = shapes[turn % shapes.size()];
                launch(turn % shapes.size(), matrix, halves[turn % 2], halves[1 - turn % 2],
                       each.length);
                matrix += std::int64_t{each.count} * each.length;
              }
            }};
  }

  /// A plain graph, with a plan for each shape.
  blockfit::tuned_graph capture_plans(const std::vector<plan>& plans) const {
    return capture(
        [&](std::size_t place, auto... all) { plans[place].launch(stream.get(), all...); });
  }

  /// From the call until the GPU has finished.
  double replay_ns(blockfit::tuned_graph& graph) const {
    return wall_ns([&] {
      graph.launch(stream.get());
      stream.wait();
    });
  }

  /// The median of the ratios of interleaved replays.
  double time_over(blockfit::tuned_graph& above, blockfit::tuned_graph& below) const {
    std::vector<double> ratios(51);
    for (double& each : ratios) each = replay_ns(above) / replay_ns(below);
    return median(ratios);
  }

  double typical_ns(blockfit::tuned_graph graph, std::size_t replays) const {
    std::vector<double> times(replays);
    for (double& each : times) each = replay_ns(graph);
    return median(times);
  }

 private:
  example::device_array<float> weights_;
  example::device_array<float> state_;
};

/// For each shape in turn, times the whole step with every candidate, and then the best few again.
std::vector<plan> search_all(const model& step, std::vector<plan> plans) {
  constexpr std::size_t finalists = 10;
  for (std::size_t place = 0; place < plans.size(); ++place) {
    std::vector<std::pair<double, plan>> timed;
    for (const plan& each : kernel.plans(step.shapes[place].work())) timed.emplace_back(0, each);
    for (const auto& [replays, kept] :
         {std::pair<std::size_t, std::size_t>{5, finalists}, {41, 1}}) {
      for (auto& [ns, each] : timed) {
        plans[place] = each;
        ns = step.typical_ns(step.capture_plans(plans), replays);
      }
      std::sort(timed.begin(), timed.end(), [](auto& a, auto& b) { return a.first < b.first; });
      timed.resize(kept);
    }
    plans[place] = timed.front().second;
  }
  return plans;
}

void print(const char* name, std::vector<double> values) {
  std::sort(values.begin(), values.end());
  std::printf("  %-52s %7.3f (%.3f to %.3f)\n", name, median(values), values.front(),
              values.back());
}

void measure(int width) {
  const model step{width};
  std::vector<plan> plans;
  plans.reserve(step.shapes.size());
  for (const model::shape& each : step.shapes) plans.push_back(kernel.plan(each.work()));
  blockfit::tuned_graph untuned = step.capture_plans(plans);
  blockfit::tuned_graph best = step.capture_plans(search_all(step, plans));
  const double untuned_ns = step.typical_ns(step.capture_plans(plans), 41);
  std::printf("width %d, %zu candidates: untuned %.0f us, which is %.3f of the best speed\n", width,
              kernel.plans(step.shapes[0].work()).size(), untuned_ns / 1000,
              step.time_over(best, untuned));

  std::vector<double> speeds;
  std::vector<double> replays;
  std::vector<double> slowest;
  std::vector<double> usual;
  std::vector<double> over_plain;
  for (int turn = 0; turn < tuner_count; ++turn) {
    const blockfit::tuner tuner{kernel};
    blockfit::tuned_graph graph = step.capture([&](std::size_t place, auto... all) {
      tuner.launch(step.shapes[place].work(), step.stream.get(), all...);
    });
    std::vector<double> times;
    while (!graph.is_settled() && times.size() < most_replays)
      times.push_back(step.replay_ns(graph) / untuned_ns);
    for (std::size_t place = 0; place < plans.size(); ++place)
      plans[place] = tuner.best(step.shapes[place].work());
    blockfit::tuned_graph plain = step.capture_plans(plans);
    speeds.push_back(step.time_over(best, graph));
    replays.push_back(static_cast<double>(times.size()));
    slowest.push_back(*std::max_element(times.begin(), times.end()));
    usual.push_back(median(times));
    over_plain.push_back(step.time_over(graph, plain));
  }
  print("speed once settled, over the exhaustive best", speeds);
  print("replays to settle", replays);
  print("the slowest replay while learning, over untuned", slowest);
  print("the median one", usual);
  print("a settled replay, over a plain graph", over_plain);
  std::fflush(stdout);
}

}  // namespace
}  // namespace bench

int main() {
  return bench::run_on_gpu([] {
    for (const int width : {512, 1024, 2048}) bench::measure(width);
  });
}
