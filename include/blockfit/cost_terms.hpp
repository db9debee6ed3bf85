#pragma once

#include <blockfit/detail/support/hide_macros.inc>

namespace blockfit {

/// What `best_fit` estimates of one candidate, as `report_row::cost` gives it. The figures rank
/// candidates, and do not predict their times: docs/choosing.md.
///
/// Three limits run side by side, so they combine as the root of their squares: the largest
/// dominates, and the others still break its ties. Merging comes after them, and so does a
/// share of one block's life, in which the GPU fills and drains.
struct cost_terms {
  double starting_ns = 0;    ///< the GPU's rate of starting blocks, and of an atomic from each
  double latency_ns = 0;     ///< waves × the life of a block
  double throughput_ns = 0;  ///< the work of the busiest SM
  double merging_ns = 0;     ///< the blocks' results, in grid-stride work
  double total_ns = 0;
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
