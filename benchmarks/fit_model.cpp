// Fits the cost model's constants to recorded sweeps, never to their held-out kernels.
#include <blockfit/devices.hpp>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

#include "../examples/support.hpp"
#include "suite/model_fit.hpp"

namespace {

constexpr char usage[] =
    "usage: fit_model fit|check|score|validate GPU_ID SWEEP.csv...\n"
    "  fit       print the fitted constants beside the shipped ones\n"
    "  check     fail if changing a shipped constant by a tenth would improve the fit\n"
    "  score     score the shipped constants\n"
    "  validate  score each seventh of the open kernels on a fit to the others\n"
    "Recordings of GPUs with the same limits, such as h100-sxm and h200, can be given together.\n";

using bench::cost_constants;
using bench::model_sample;
using samples = std::vector<model_sample*>;

class scoreboard {
 public:
  void add(model_sample& each, const cost_constants& constants) {
    const bench::recorded_case& recorded = each.recorded();
    const std::string group = std::string{recorded.is_wide() ? "wide" : "block sizes"} +
                              (recorded.held_out ? ", held out" : ", open") +
                              (each.is_hinted() ? ", with per_item" : "");
    groups_[group].add(each.score(constants));
  }

  void print() const {
    for (const auto& [group, scores] : groups_) {
      std::printf("%-38s %4zu cases  %.3f (%.2f)\n", group.c_str(), scores.count(),
                  scores.geometric_mean(), scores.worst());
    }
  }

 private:
  std::map<std::string, bench::score_summary> groups_;
};

/// Returns whether they are the same.
bool compare_with_shipped(const cost_constants& fitted) {
  bool agree = true;
  for (const bench::named_constant& each : bench::fitted_constants) {
    const double shipped = cost_constants{}.*each.value;
    std::printf("%-20s %8.3g  (shipped %.3g)\n", each.name, fitted.*each.value, shipped);
    agree = agree && shipped == fitted.*each.value;
  }
  return agree;
}

void validate(const samples& open) {
  constexpr std::size_t fold_count = 7;
  std::map<std::string, std::size_t> folds;
  for (const model_sample* each : open)
    folds.try_emplace(each->recorded().kernel, folds.size() % fold_count);
  if (folds.size() < 2) throw std::runtime_error{"validate needs two or more open kernels"};
  scoreboard unseen;
  for (std::size_t fold = 0; fold < fold_count; ++fold) {
    samples inside;
    samples others;
    for (model_sample* each : open)
      (folds[each->recorded().kernel] == fold ? inside : others).push_back(each);
    const cost_constants constants = bench::fit_constants(others);
    for (model_sample* each : inside) unseen.add(*each, constants);
  }
  unseen.print();
}

void run(const std::string& task, const blockfit::device_limits& device,
         const bench::recording& cases) {
  std::vector<model_sample> all;
  for (const bench::recorded_case& recorded : cases) {
    all.emplace_back(recorded, device, false);
    if (recorded.per_item.flops + recorded.per_item.bytes > 0)
      all.emplace_back(recorded, device, true);
  }
  if (task == "score") {
    scoreboard scores;
    for (model_sample& each : all) scores.add(each, {});
    return scores.print();
  }
  samples open;
  for (model_sample& each : all) {
    if (!each.recorded().held_out) open.push_back(&each);
  }
  if (open.empty()) throw std::runtime_error{"every kernel of the recordings is held out"};
  if (task == "validate") return validate(open);
  const cost_constants fitted =
      task == "fit" ? bench::fit_constants(open) : bench::descend(bench::objective{open}, {}, 1.1);
  if (!compare_with_shipped(fitted) && task == "check")
    throw std::runtime_error{"cost_constants.hpp is not the fit to these recordings"};
}

}  // namespace

int main(int count, char** words) {
  const std::string task = count > 3 ? words[1] : "";
  if (task != "fit" && task != "check" && task != "score" && task != "validate") {
    std::fputs(usage, stderr);
    return 2;
  }
  return example::run([&] {
    bench::recording cases;
    for (int file = 3; file < count; ++file) {
      const bench::recording part = bench::read_csv(words[file]);
      cases.insert(cases.end(), part.begin(), part.end());
    }
    run(task, blockfit::known_device(words[2]), cases);
  });
}
