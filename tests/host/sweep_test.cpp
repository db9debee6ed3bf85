// Guards the model and the search on recorded timings. Nothing here measures time.
#include <doctest/doctest.h>

#include <blockfit/detail/tuning/knowledge.hpp>
#include <blockfit/detail/tuning/ranking.hpp>
#include <blockfit/devices.hpp>
#include <random>

#include "../../benchmarks/suite/replay.hpp"

using namespace blockfit::detail;

namespace {

bench::recording sweep_of(const std::string& gpu) {
  return bench::read_csv(BLOCKFIT_RECORDED "/" + gpu + ".csv");
}

struct disturbances {
  double noise;
  double drift_per_timing;
  double outlier_chance;
  double size_spread;  ///< sizes vary by this factor, and time with them
};

/// Returns the winner's index.
std::size_t run_race(const bench::recorded_case& recorded, const disturbances& world,
                     std::mt19937& random, int& timings) {
  const bench::replay model{recorded, blockfit::known_device("h100-sxm")};
  std::vector<entrant> ranked;
  std::string why;
  REQUIRE(rank_by_model(model.input(), ranked, why) == cudaSuccess);
  race contest{ranked, default_margin};
  std::normal_distribution<double> normal;
  std::uniform_real_distribution<double> uniform;
  timings = 0;
  while (const std::optional<std::size_t> index = contest.next()) {
    const double size = std::pow(world.size_spread, uniform(random));
    const double outlier = uniform(random) < world.outlier_chance ? 1 + 5 * uniform(random) : 1;
    const double slowdown =
        std::exp(world.noise * normal(random) + world.drift_per_timing * ++timings) * outlier;
    contest.finish(*index, recorded.candidates[*index].ns * slowdown * std::pow(size, 0.6),
                   1e6 * size);
  }
  REQUIRE(contest.is_over());
  return contest.leader();
}

}  // namespace

TEST_CASE("best_fit holds its score on the kernels that were left out of its fit") {
  for (const char* gpu : {"h100-sxm", "h200"}) {
    bench::score_summary ours;
    bench::score_summary always_256;
    for (const bench::recorded_case& recorded : sweep_of(gpu)) {
      if (!recorded.held_out) continue;
      ours.add(recorded.score(bench::replay{recorded, blockfit::known_device(gpu)}.best_fit()));
      always_256.add(recorded.score(recorded.with_block_size(256)));
    }
    INFO(std::string{gpu});
    CHECK(ours.count() > 70);
    CHECK(ours.geometric_mean() >= 0.94);
    CHECK(ours.geometric_mean() > always_256.geometric_mean() + 0.05);
    CHECK(ours.worst() >= 0.6);
  }
}

TEST_CASE("with no driver, the model gives the blocks per SM and the grids that the GPU had") {
  for (const bench::recorded_case& recorded : sweep_of("h100-sxm")) {
    const bench::replay model{recorded, blockfit::known_device("h100-sxm")};
    for (const candidate_profile& candidate : model.profile().candidates) {
      const fit found = assess(model.input(), candidate);
      const bench::recorded_candidate& seen = recorded.candidates[candidate.spec->index];
      REQUIRE((found.blocked_by == obstacle::none) == (seen.ns > 0));
      if (seen.ns > 0)
        REQUIRE((found.resident.blocks_per_sm == seen.blocks_per_sm && found.grid == seen.grid));
    }
  }
}

TEST_CASE("the search finds the fastest through noise, drift, outliers and changing sizes") {
  const bench::recording cases = sweep_of("h100-sxm");
  std::mt19937 random{7};
  for (const disturbances& world :
       {disturbances{0.005, 0, 0, 1}, {0.02, 0.001, 0.05, 1}, {0.01, -0.002, 0.02, 1.9}}) {
    bench::score_summary scores;
    int most_timings = 0;
    int poor_choices = 0;
    for (const bench::recorded_case& recorded : cases) {
      int timings = 0;
      const double score = recorded.score(run_race(recorded, world, random, timings));
      scores.add(score);
      poor_choices += score < 0.93 ? 1 : 0;
      most_timings = std::max(most_timings, timings);
    }
    INFO("noise ", world.noise);
    CHECK(scores.geometric_mean() >= 0.99);
    // An outlier can be the one timing that a doubtful candidate gets.
    CHECK(poor_choices <= (world.outlier_chance > 0 ? 2 : 0));
    CHECK(most_timings <= 150);
  }
}

TEST_CASE("the incumbent keeps its place unless another wins by the margin") {
  const auto winner = [](double rival_ns) {
    race contest{{{5}, {9}}, default_margin};
    while (const auto index = contest.next())
      contest.finish(*index, *index == 5 ? 1000 : rival_ns, 1);
    return contest.leader();
  };
  CHECK(winner(995) == 5);
  CHECK(winner(980) == 9);
}

TEST_CASE("sizes that alternate within a bucket mislead nothing, however time grows with them") {
  for (const double exponent : {0.0, 0.5, 1.0}) {
    for (std::size_t fastest = 0; fastest < 6; ++fastest) {
      race contest{{{0}, {1}, {2}, {3, true}, {4, true}, {5, true}}, default_margin};
      for (int launch = 0; const auto index = contest.next(); ++launch) {
        const double size = launch % 2 == 0 ? 12'500 : 24'000;
        contest.finish(*index, (*index == fastest ? 5 : 7) * std::pow(size, exponent), size);
      }
      CHECK(contest.leader() == fastest);
    }
  }
}

TEST_CASE("real launches do not change the choice over less than the host's jitter") {
  const auto winner = [](double incumbent_ns) {
    race contest{{{5}, {9}}, default_margin, launch_jitter_ns};
    while (const auto index = contest.next())
      contest.finish(*index, incumbent_ns * (*index == 5 ? 1 : 0.95), 1);
    return contest.leader();
  };
  CHECK(winner(5'000) == 5);
  CHECK(winner(50'000) == 9);
}
