#pragma once

#include <blockfit/model/fit.hpp>
#include <blockfit/model/profile.hpp>

namespace blockfit {

struct cost_terms {
  double starting_ns = 0;
  double latency_ns = 0;
  double throughput_ns = 0;
  double total_ns = 0;
};

namespace detail {

struct named_cost_term {
  using member = double cost_terms::*;  // nvcc misprints the declarator without an alias
  const char* name;
  member ns;
};

constexpr named_cost_term cost_term_names[] = {{"starting", &cost_terms::starting_ns},
                                               {"latency", &cost_terms::latency_ns},
                                               {"throughput", &cost_terms::throughput_ns}};

inline cost_terms estimate_cost(const table_profile& profile, const candidate_profile& candidate,
                                const work_shape& shape, const fit& found, double items) {
  const auto blocks = static_cast<double>(found.grid.volume());
  if (blocks == 0) return {};
  const double threads = candidate.threads;
  const double steps = shape.kind == work_kind::elements
                           ? static_cast<double>(candidate.spec->tile.volume()) / threads
                           : larger(items / (blocks * threads), 1.0);
  const auto busiest = static_cast<double>(ceil_div(found.grid.volume(), profile.device.sm_count));
  const double waves = larger(busiest / found.blocks_per_sm, 1.0);
  const double spill = 1 + static_cast<double>(candidate.traits.spilled_bytes) / 64;
  const auto setup = static_cast<double>(candidate.traits.fixed_shared_bytes + shape.fixed_bytes);
  cost_terms cost;
  cost.starting_ns = busiest * 80;
  cost.latency_ns = waves * (400 + steps * 300 * spill + threads / 4);
  cost.throughput_ns = busiest * (threads * steps * 0.35 * spill + setup / 32);
  cost.total_ns = cost.starting_ns / 4 + cost.latency_ns + cost.throughput_ns;
  return cost;
}

}  // namespace detail
}  // namespace blockfit
