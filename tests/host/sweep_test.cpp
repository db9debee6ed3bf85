// Guards the model and the search on recorded timings. Nothing here measures time.
#include <doctest/doctest.h>

#include <blockfit/devices.hpp>
#include <random>

#include "../../benchmarks/suite/held_out.hpp"
#include "../../benchmarks/suite/simulation.hpp"

using namespace blockfit::detail;

namespace {

bench::recording sweep_of(const std::string& gpu) {
  return bench::read_csv(BLOCKFIT_RECORDED "/" + gpu + ".csv");
}

/// Leaves out the kernels that score the searches, so that no test shapes a search to them.
bench::recording search_cases_of(const std::string& gpu) {
  bench::recording cases;
  for (const bench::recorded_case& recorded : sweep_of(gpu)) {
    if (!bench::scores_tuner(recorded.kernel)) cases.push_back(recorded);
  }
  return cases;
}

/// Returns the winner's index.
template <class Time>
std::size_t run(race contest, Time time_and_size_of) {
  while (!contest.is_over()) {
    const std::size_t index = contest.waiting().front().index;
    const auto [ns, items] = time_and_size_of(index);
    contest.finish(index, ns, items);
    contest.judge();
  }
  return contest.leader();
}

/// Each is slower than the one before.
std::vector<entrant> ever_slower(std::size_t count) {
  std::vector<entrant> entrants;
  entrants.reserve(count);
  for (std::size_t index = 0; index < count; ++index)
    entrants.push_back({index, false, 1e5 * static_cast<double>(1 + index * index)});
  return entrants;
}

/// Starts up to 16 timings before it tells any. Returns how many there were.
std::size_t run_in_batches(search& finder) {
  std::size_t count = 0;
  while (!finder.is_over()) {
    std::vector<std::size_t> batch;
    for (auto wanted = finder.ask(); wanted && batch.size() < 16; wanted = finder.ask()) {
      REQUIRE(finder.start(wanted->index));
      batch.push_back(wanted->index);
    }
    REQUIRE_FALSE(batch.empty());
    for (const std::size_t index : batch)
      finder.tell(index, 1e5 * static_cast<double>(1 + index * index));
    count += batch.size();
  }
  return count;
}

}  // namespace

TEST_CASE("best_fit holds its scores on the kernels that score the tuner") {
  for (const std::string gpu : {"h100-sxm", "h200"}) {
    for (const auto& [part, least_mean, least] :
         {std::tuple{"", 0.95, 0.65}, {"-wide", 0.9, 0.7}}) {
      const std::string recording = gpu + part;
      bench::score_summary plain;
      bench::score_summary hinted;
      for (const bench::recorded_case& recorded : sweep_of(recording)) {
        if (!bench::scores_tuner(recorded.kernel)) continue;
        bench::replay model{recorded, blockfit::known_device(gpu)};
        plain.add(recorded.score(model.best_fit()));
        hinted.add(recorded.score(model.hint(recorded.per_item).best_fit()));
      }
      INFO(recording);
      CHECK(plain.count() >= 28);
      CHECK(plain.geometric_mean() >= least_mean);
      CHECK(plain.worst() >= least);
      CHECK(hinted.geometric_mean() >= plain.geometric_mean() - 0.005);
    }
  }
}

TEST_CASE("best_fit holds its scores on all open kernels, and a true per_item does no harm") {
  for (const auto& [recording, least_mean, least] :
       {std::tuple{"h200", 0.955, 0.65}, {"h200-wide", 0.895, 0.5}}) {
    bench::score_summary plain;
    bench::score_summary hinted;
    for (const bench::recorded_case& recorded : sweep_of(recording)) {
      bench::replay model{recorded, blockfit::known_device("h200")};
      plain.add(recorded.score(model.best_fit()));
      hinted.add(recorded.score(model.hint(recorded.per_item).best_fit()));
    }
    CHECK(plain.geometric_mean() >= least_mean);
    CHECK(hinted.geometric_mean() >= plain.geometric_mean());
    CHECK(std::min(plain.worst(), hinted.worst()) >= least);
  }
}

TEST_CASE("with no driver, the model gives the blocks per SM and the grids that the GPU had") {
  bench::recording cases = sweep_of("h100-sxm");
  for (const bench::recorded_case& wide : sweep_of("h100-sxm-wide")) cases.push_back(wide);
  for (const bench::recorded_case& recorded : cases) {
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

TEST_CASE("learning finds the fastest through noise, drift, outliers and changing sizes") {
  const bench::recording cases = search_cases_of("h100-sxm");
  const blockfit::device_limits device = blockfit::known_device("h100-sxm");
  unsigned seed = 0;
  for (const bench::disturbances& world :
       {bench::disturbances{0.005, 0, 0, 1}, {0.02, 0.001, 0.05, 1}, {0.01, -0.002, 0.02, 1.9}}) {
    bench::score_summary scores;
    int slowest_to_settle = 0;
    INFO("noise ", world.noise);
    // The mean of a single pass varies by 0.001 from seed to seed.
    for (int pass = 0; pass < 3; ++pass) {
      int worse_than_untuned = 0;
      for (const bench::recorded_case& recorded : cases) {
        const auto found = bench::simulation{recorded, device, world, ++seed}.learn(1);
        const double untuned = recorded.score(bench::replay{recorded, device}.best_fit());
        scores.add(recorded.score(found.pick));
        worse_than_untuned += recorded.score(found.pick) < 0.97 * untuned ? 1 : 0;
        REQUIRE(found.settled_after != 0);
        slowest_to_settle = std::max(slowest_to_settle, found.settled_after);
      }
      // About one in 500 is: a kernel of a few microseconds, whose timings scatter by as much.
      CHECK(worse_than_untuned <= 2);
    }
    CHECK(scores.geometric_mean() >= 0.985);
    CHECK(slowest_to_settle <= 180);
  }
}

TEST_CASE("both searches find the best of wide tables, within what they may cost") {
  const blockfit::device_limits device = blockfit::known_device("h100-sxm");
  bench::score_summary tuned;
  bench::score_summary hurried;
  bench::score_summary learnt;
  for (const bench::recorded_case& recorded : search_cases_of("h100-sxm-wide")) {
    INFO(recorded.kernel, " ", recorded.size);
    const auto whole = bench::simulation{recorded, device}.tune();
    CHECK(whole.cost < 1);
    tuned.add(recorded.score(whole.pick));
    hurried.add(recorded.score(bench::simulation{recorded, device}.tune(24).pick));
    learnt.add(recorded.score(bench::simulation{recorded, device}.learn(100).pick));
    if (recorded.best_ns() > 100'000)
      CHECK(bench::simulation{recorded, device}.start_from_best().learn(500).cost < 1.1);
  }
  CHECK((tuned.geometric_mean() >= 0.99 && tuned.worst() >= 0.95));
  CHECK(hurried.geometric_mean() >= 0.97);
  CHECK((learnt.geometric_mean() >= 0.98 && learnt.worst() >= 0.8));
}

TEST_CASE("an invited candidate is timed, in a survey or a race, and whether or not it entered") {
  for (const std::size_t count : {6U, 300U}) {
    for (const bool invites : {false, true}) {
      search finder{ever_slower(count), {{400}}, {}};
      CHECK(finder.is_racing() == (count == 6));
      for (const std::size_t index : {290U, 399U}) {
        if (invites) finder.invite(index);
      }
      run_in_batches(finder);
      CHECK(finder.leader() == 0);
      CHECK((finder.typical_ns(290) > 0) == invites);
      CHECK((finder.typical_ns(399) > 0) == invites);
    }
  }
}

TEST_CASE("a search that tries all times the largest table about once, also in batches") {
  search finder{ever_slower(4096), {{64, 64}}, search_options::for_tune(default_margin)};
  CHECK(run_in_batches(finder) < 4096 + 30);
  CHECK((finder.leader() == 0 && finder.times().size() == 4096));
}

TEST_CASE("a search that tries all finds the best, whenever in its survey the GPU slows") {
  std::vector<entrant> entrants(36);
  for (std::size_t index = 0; index < 36; ++index) entrants[index].index = (index + 18) % 36;
  for (int slows_after = 1; slows_after <= 40; ++slows_after) {
    for (int best = 0; best < 36; ++best) {
      search finder{entrants, {{6, 6}}, search_options::for_tune(default_margin)};
      for (int trials = 0; const auto wanted = finder.ask(); ++trials) {
        const auto index = static_cast<int>(wanted->index);
        const int steps = std::abs(index / 6 - best / 6) + std::abs(index % 6 - best % 6);
        finder.start(wanted->index);
        finder.tell(wanted->index, 1e5 * (1 + 0.04 * steps) * (trials < slows_after ? 1 : 1.25));
      }
      INFO("slows after ", slows_after);
      REQUIRE(finder.leader() == static_cast<std::size_t>(best));
    }
  }
}

TEST_CASE("the incumbent keeps its place unless another wins by the margin") {
  for (const timing_noise noise : {timing_noise::low, timing_noise::high}) {
    const auto winner = [&](double rival_ns) {
      return run({{{5}, {9}}, default_margin, noise},
                 [&](std::size_t index) { return std::pair{index == 5 ? 1e5 : rival_ns, 1.0}; });
    };
    CHECK(winner(99'500) == 5);
    CHECK(winner(98'000) == 9);
  }
}

TEST_CASE("sizes that alternate within a problem mislead nothing, however time grows with them") {
  for (const double exponent : {0.0, 0.5, 1.0}) {
    for (std::size_t fastest = 0; fastest < 6; ++fastest) {
      int launch = 0;
      CHECK(fastest == run({{{0}, {1}, {2}, {3, true}, {4, true}, {5, true}},
                            default_margin,
                            timing_noise::high},
                           [&](std::size_t index) {
                             const double size = launch++ % 2 == 0 ? 12'500 : 24'000;
                             return std::pair{
                                 (index == fastest ? 5e3 : 7e3) * std::pow(size, exponent), size};
                           }));
    }
  }
}

TEST_CASE("beside a busy stream, quiet moments do not make a loser the winner") {
  std::mt19937 random{5};
  std::uniform_real_distribution<double> uniform;
  int left_for_a_loser = 0;
  for (const double quiet_share : {0.05, 0.2, 0.5, 0.8}) {
    for (int round = 0; round < 100; ++round) {
      const std::size_t winner =
          run({{{0}, {1}, {2}, {3}, {4, true}, {5, true}}, default_margin, timing_noise::high},
              [&](std::size_t index) {
                const double crowding = uniform(random) < quiet_share ? 1 : 1.5 + uniform(random);
                return std::pair{(index == 0 ? 1e5 : 1.15e5) * crowding, 1.0};
              });
      left_for_a_loser += winner != 0 ? 1 : 0;
    }
  }
  CHECK(left_for_a_loser <= 4);
}

TEST_CASE("where half the timings include a wait, the clean ones find the winner") {
  std::mt19937 random{5};
  std::uniform_real_distribution<double> uniform;
  int missed = 0;
  for (int round = 0; round < 100; ++round) {
    const std::size_t winner =
        run({{{0}, {1}, {2}, {3}, {4, true}, {5, true}}, default_margin, timing_noise::high},
            [&](std::size_t index) {
              const double own_ns = index == 2 ? 273e3 : index > 3 ? 607e3 : 303e3;
              const double wait_ns = uniform(random) < 0.5 ? 250e3 : 0;
              return std::pair{own_ns + 7e3 * uniform(random) + wait_ns, 1.0};
            });
    missed += winner != 2 ? 1 : 0;
  }
  CHECK(missed <= 6);
}
