#pragma once

#include "../suite/problem.cuh"

namespace bench {

/// The one output must be the sum of `term(i)` over `count` items.
template <class Term>
void expect_total(problem& p, index_t count, Term term) {
  constexpr index_t shares = 65'536;
  p.expect_from(shares, [=] __device__(index_t share, double* want) {
    double total = 0;
    for (index_t i = share; i < count; i += shares) total += term(i);
    atomicAdd(want, total);
  });
}

}  // namespace bench
