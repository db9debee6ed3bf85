#pragma once

#include <blockfit/cost_terms.hpp>
#include <blockfit/detail/support/text.hpp>
#include <string>

namespace blockfit::detail {

struct named_cost_term {
  using member = double cost_terms::*;  // nvcc misprints the declarator without an alias
  const char* name;
  member ns;
};

constexpr named_cost_term cost_term_names[] = {{"starting", &cost_terms::starting_ns},
                                               {"latency", &cost_terms::latency_ns},
                                               {"throughput", &cost_terms::throughput_ns},
                                               {"merging", &cost_terms::merging_ns}};

inline std::string microseconds(double ns) { return decimal(ns / 1000, 2); }

}  // namespace blockfit::detail
