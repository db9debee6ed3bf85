#pragma once

#include <blockfit/detail/support/hide_macros.inc>

namespace blockfit {

/// What `best_fit` estimates of one candidate, as `report_row::cost` gives it. The figures rank
/// candidates, and do not predict their times: docs/choosing.md.
///
/// The first three terms overlap in time, so they combine as the root of the sum of their squares:
/// the largest dominates, and the others break ties. The merging time is then added, and so is
/// about a third of one block's duration, in which the GPU fills and drains.
struct cost_terms {
  double starting_ns = 0;    ///< limited by the rate of starting blocks, or of an atomic from each
  double latency_ns = 0;     ///< waves × the duration of one block
  double throughput_ns = 0;  ///< the work of the busiest SM
  double merging_ns = 0;     ///< combining the blocks' results, in grid-stride work
  double total_ns = 0;
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
