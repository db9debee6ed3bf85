#include "scoreboard.hpp"

#include <cstdio>

#include "timing.hpp"

namespace bench {
namespace {

struct rule {
  const char* name;
  pick (*choice)(const recorded_case&);
};

constexpr rule rules[] = {
    {"median", [](const recorded_case& c) { return pick{c.median_candidate()}; }},
    {"best_fit", [](const recorded_case& c) { return c.chose.best_fit; }},
    {"max_occupancy", [](const recorded_case& c) { return c.chose.max_occupancy; }},
    {"always 256", [](const recorded_case& c) { return c.with_block_size(256); }},
    {"toolkit", [](const recorded_case& c) { return c.chose.toolkit; }},
    {"tune", [](const recorded_case& c) { return c.chose.tuned; }},
    {"learning", [](const recorded_case& c) { return c.chose.learnt; }},
    {"nearest", [](const recorded_case& c) { return c.chose.nearest; }},
    {"timed again", [](const recorded_case& c) { return pick{c.repeat_winner()}; }},
};

struct group {
  const char* name;
  bool (*holds)(const recorded_case&);
};

constexpr group groups[] = {
    {"block sizes, open", [](const recorded_case& c) { return !c.is_wide() && !c.held_out; }},
    {"block sizes, held out", [](const recorded_case& c) { return !c.is_wide() && c.held_out; }},
    {"wide, open", [](const recorded_case& c) { return c.is_wide() && !c.held_out; }},
    {"wide, held out", [](const recorded_case& c) { return c.is_wide() && c.held_out; }},
};

constexpr int title_width = 54;

void print_rule_names(const char* title) {
  std::printf("%-*s", title_width, title);
  for (const rule& each : rules) std::printf(" %13s", each.name);
  std::printf("\n");
}

void print_scores(const recording& cases, const group& part) {
  const auto count = std::count_if(cases.begin(), cases.end(), part.holds);
  if (count == 0) return;
  std::printf("%-*s%4td cases", title_width - 10, part.name, count);
  for (const rule& each : rules) {
    score_summary scores;
    for (const recorded_case& record : cases) {
      const pick choice = each.choice(record);
      if (part.holds(record) && choice) scores.add(record.score(choice));
    }
    if (scores.count() == 0) {
      std::printf(" %13s", "-");
    } else {
      std::printf("  %.3f (%.2f)", scores.geometric_mean(), scores.worst());
    }
  }
  std::printf("\n");
}

void print_tuner_costs(const recording& cases, const group& part) {
  std::vector<double> tune_costs;
  score_summary learning_speeds;
  double worst_learning_ratio = 0;
  for (const recorded_case& record : cases) {
    if (!part.holds(record)) continue;
    if (record.tune_ns > 0) tune_costs.push_back(record.tune_ns / record.tune_allowance_ns());
    if (record.learning_ratio > 0) learning_speeds.add(1 / record.learning_ratio);
    worst_learning_ratio = std::max(worst_learning_ratio, record.learning_ratio);
  }
  if (tune_costs.empty()) return;
  std::printf("%s:\n  tune's time over 3 x (a launch of each + 10 ms): median %.2f, worst %.2f\n",
              part.name, median(tune_costs),
              *std::max_element(tune_costs.begin(), tune_costs.end()));
  if (learning_speeds.count() == 0) return;
  std::printf(
      "  2,000 learning launches over best_fit's, %zu cases over 20 us: geometric mean %.3f, "
      "worst %.3f\n",
      learning_speeds.count(), 1 / learning_speeds.geometric_mean(), worst_learning_ratio);
}

}  // namespace

void print_heading() { print_rule_names("kernel, size: best candidate, us"); }

void print_case(const recorded_case& record) {
  if (record.held_out) return;
  std::printf("%-32.32s%14s %7.1f", (record.kernel + " " + record.size).c_str(),
              record.label(record.winner()).c_str(), record.best_ns() / 1000);
  for (const rule& each : rules) {
    if (const pick choice = each.choice(record)) {
      std::printf(" %8s %.2f", record.is_wide() ? "" : record.label(*choice).c_str(),
                  record.score(choice));
    } else {
      std::printf(" %13s", "-");
    }
  }
  std::printf("\n");
  std::fflush(stdout);
}

void print_summary(const recording& cases) {
  std::printf("\n");
  print_rule_names("geometric mean (worst)");
  for (const group& part : groups) print_scores(cases, part);
  for (const group& part : groups) print_tuner_costs(cases, part);
}

}  // namespace bench
