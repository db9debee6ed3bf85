// Scores the tuner's searches, and batch invariance, on a recorded sweep, with no GPU. With
// --tuner-scoring, only on the kernels that the searches were made without: see held_out.hpp.
// usage: replay_search SWEEP.csv GPU_ID [--tuner-scoring]

#include <blockfit/devices.hpp>
#include <cstdio>
#include <functional>

#include "../examples/support.hpp"
#include "suite/held_out.hpp"
#include "suite/simulation.hpp"

namespace {

using search = std::function<bench::simulation::outcome(bench::simulation&)>;

void score(const char* title, const bench::recording& cases, const blockfit::device_limits& device,
           double shortest_costed_ns, const search& run) {
  constexpr unsigned seeds = 3;
  bench::score_summary scores;
  double worst_cost = 0;
  double timings = 0;
  for (const bench::recorded_case& recorded : cases) {
    for (unsigned seed = 1; seed <= seeds; ++seed) {
      bench::simulation gpu{recorded, device, {}, seed};
      const bench::simulation::outcome found = run(gpu);
      scores.add(recorded.score(found.pick));
      if (recorded.best_ns() > shortest_costed_ns) worst_cost = std::max(worst_cost, found.cost);
      timings += found.timings;
    }
  }
  std::printf("%-44s %.3f (%.2f), worst cost %.3f, %3.0f timings\n", title, scores.geometric_mean(),
              scores.worst(), worst_cost, timings / static_cast<double>(scores.count()));
}

void score_invariance(const bench::recording& cases, const blockfit::device_limits& device) {
  bench::score_summary free_choice;
  bench::score_summary invariant;
  for (bench::recorded_case recorded : cases) {
    if (recorded.shape.kind != blockfit::detail::work_kind::rows) continue;
    free_choice.add(recorded.score(bench::replay{recorded, device}.best_fit()));
    recorded.shape.modifiers |= blockfit::detail::is_batch_invariant;
    invariant.add(recorded.score(bench::replay{recorded, device}.best_fit()));
  }
  if (invariant.count() == 0) return;
  std::printf(
      "best_fit on %zu cases of rows: %.3f (%.2f), and with batch_invariant() %.3f (%.2f)\n",
      invariant.count(), free_choice.geometric_mean(), free_choice.worst(),
      invariant.geometric_mean(), invariant.worst());
}

}  // namespace

int main(int count, char** words) {
  const bool only_scoring = count == 4 && std::string_view{words[3]} == "--tuner-scoring";
  if (count != 3 && !only_scoring) {
    std::fputs("usage: replay_search SWEEP.csv GPU_ID [--tuner-scoring]\n", stderr);
    return 2;
  }
  return example::run([&] {
    bench::recording cases;
    for (const bench::recorded_case& recorded : bench::read_csv(words[1])) {
      if (!only_scoring || bench::scores_tuner(recorded.kernel)) cases.push_back(recorded);
    }
    if (cases.empty()) throw std::runtime_error{"the recording has no such kernel"};
    const blockfit::device_limits device = blockfit::known_device(words[2]);
    score("tune", cases, device, 0, [](auto& gpu) { return gpu.tune(); });
    score("tune, with time for 24 candidates", cases, device, 0,
          [](auto& gpu) { return gpu.tune(24); });
    score("learning, waiting after each launch", cases, device, 20'000,
          [](auto& gpu) { return gpu.learn(1); });
    score("learning, waiting after each 100", cases, device, 20'000,
          [](auto& gpu) { return gpu.learn(100); });
    score("learning, waiting after each 500", cases, device, 20'000,
          [](auto& gpu) { return gpu.learn(500); });
    score("the same, starting from the best", cases, device, 20'000,
          [](auto& gpu) { return gpu.start_from_best().learn(500); });
    score_invariance(cases, device);
  });
}
