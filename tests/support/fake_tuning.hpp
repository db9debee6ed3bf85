#pragma once

#include <blockfit/tune.hpp>
#include <set>

#include "fake_gpu.hpp"

namespace test {

using scale_tuner = blockfit::tuner<float*, int>;

inline const blockfit::work& large() {
  static const blockfit::work problem = blockfit::elements(1 << 24);
  return problem;
}

/// 96 threads are fastest here, where `best_fit` says 256.
struct tuning : fake_gpus {
  tuning(std::initializer_list<const char*> ids = {"h100-sxm"}) : fake_gpus{ids} {
    duration_ns = [this](const launch_record& run) {
      const double items = 1.0 * run.grid.x * run.threads;
      return items * (run.threads == fastest ? 1 : run.threads == 32 ? 5 : 1.2);
    };
  }

  static scale_tuner fresh() { return blockfit::tuner(usual_kernel()); }

  static void launch(const scale_tuner& learner, const blockfit::work& problem, int times) {
    for (int i = 0; i < times; ++i) learner.launch(problem, some_stream(), nullptr, 0);
  }

  static void run(const blockfit::launch_plan<float*, int>& plan) {
    plan.launch(some_stream(), nullptr, 0);
  }

  std::set<int> sizes_launched() const {
    std::set<int> sizes;
    for (const launch_record& each : launches) sizes.insert(each.threads);
    return sizes;
  }

  int fastest = 96;
  scale_tuner learner = fresh();
};

}  // namespace test
