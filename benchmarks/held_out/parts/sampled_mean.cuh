#pragma once

#include "../../suite/problem.cuh"

namespace bench {

/// Estimates the mean of `value_at(i)` over `count` items, for a cost that depends on the data.
template <class Value>
double sampled_mean(problem& p, index_t count, Value value_at) {
  constexpr index_t samples = 65'536;
  auto* total = p.input<double>(1, [] __device__(index_t) { return 0.0; });
  for_each(samples, [=] __device__(index_t i) {
    atomicAdd(total, static_cast<double>(value_at(hash(i + 977) % count)));
  });
  double sum = 0;
  check(cudaMemcpy(&sum, total, sizeof sum, cudaMemcpyDeviceToHost));
  return sum / samples;
}

}  // namespace bench
