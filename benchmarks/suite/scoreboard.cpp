#include "scoreboard.hpp"

#include <cstdio>

#include "timing.hpp"

namespace bench {
namespace {

struct rule {
  const char* name;
  int (*choice)(const recorded_case&);
};

constexpr rule rules[] = {
    {"best_fit", [](const recorded_case& c) { return c.chose.best_fit; }},
    {"max_occupancy", [](const recorded_case& c) { return c.chose.max_occupancy; }},
    {"always 256", [](const recorded_case&) { return 256; }},
    {"toolkit", [](const recorded_case& c) { return c.chose.toolkit; }},
    {"tune", [](const recorded_case& c) { return c.chose.tuned; }},
    {"learning", [](const recorded_case& c) { return c.chose.learnt; }},
    {"timed again", [](const recorded_case& c) { return c.repeat_winner(); }},
};

void print_scores(const recording& cases, const char* title, bool fitted, bool held_out) {
  std::printf("%-39s", title);
  for (const rule& each : rules) {
    score_summary scores;
    for (const recorded_case& record : cases) {
      const bool counts = record.held_out ? held_out : fitted;
      if (counts && each.choice(record) != 0) scores.add(record.score(each.choice(record)));
    }
    if (scores.count() == 0) {
      std::printf(" %13s", "-");
    } else {
      std::printf("  %.3f (%.2f)", scores.geometric_mean(), scores.worst());
    }
  }
  std::printf("\n");
}

void print_tuner_costs(const recording& cases) {
  std::vector<double> tune_costs;
  std::vector<double> learning_ratios;
  score_summary learning_speeds;
  for (const recorded_case& record : cases) {
    if (record.tune_ns > 0) tune_costs.push_back(record.tune_ns / (100 * record.best_ns() + 1e7));
    if (record.learning_ratio > 0) {
      learning_ratios.push_back(record.learning_ratio);
      learning_speeds.add(1 / record.learning_ratio);
    }
  }
  if (!tune_costs.empty()) {
    std::printf("tune's time over (100 launches of the winner + 10 ms): median %.2f\n",
                median(tune_costs));
  }
  if (!learning_ratios.empty()) {
    std::printf(
        "1,000 learning launches over the best's, %zu cases over 20 us: geometric mean %.3f, "
        "median %.3f, worst %.3f\n",
        learning_ratios.size(), 1 / learning_speeds.geometric_mean(), median(learning_ratios),
        1 / learning_speeds.worst());
  }
}

}  // namespace

void print_heading() {
  std::printf("%-39s", "kernel, size: best block, us");
  for (const rule& each : rules) std::printf(" %13s", each.name);
  std::printf("\n");
}

void print_case(const recorded_case& record) {
  int best = 0;
  for (const recorded_candidate& each : record.candidates) {
    if (each.ns == record.best_ns()) best = each.block_size;
  }
  std::printf("%-27.27s%4d %7.1f", (record.kernel + " " + record.size).c_str(), best,
              record.best_ns() / 1000);
  for (const rule& each : rules) {
    const int choice = each.choice(record);
    if (choice == 0) {
      std::printf(" %13s", "-");
    } else {
      std::printf(" %8d %.2f", choice, record.score(choice));
    }
  }
  std::printf("\n");
  std::fflush(stdout);
}

void print_summary(const recording& cases) {
  std::printf("\nGeometric mean (worst) over %zu cases:\n", cases.size());
  print_heading();
  print_scores(cases, "kernels in the model's fit", true, false);
  print_scores(cases, "kernels held out", false, true);
  print_scores(cases, "all kernels", true, true);
  print_tuner_costs(cases);
}

}  // namespace bench
