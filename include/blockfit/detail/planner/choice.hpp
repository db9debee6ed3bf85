#pragma once

#include <vector_types.h>

#include <blockfit/detail/space/candidate_spec.hpp>
#include <blockfit/resources.hpp>
#include <cstddef>

namespace blockfit::detail {

/// A candidate that fits, and the numbers to launch it with.
struct choice {
  std::size_t index = 0;
  dim3 grid{0, 0, 0};
  unsigned dynamic_bytes = 0;
  int blocks_per_sm = 0;

  bool is_empty() const { return grid.x == 0 || grid.y == 0 || grid.z == 0; }
};

/// What a `plan_summary` holds.
struct summary_data {
  choice chosen;
  const candidate_spec* spec = nullptr;  ///< null in an empty plan
  kernel_resources resources;
  double occupancy = 0;

  BLOCKFIT_PER_LIBRARY const candidate_spec* spec_or_blank() const {
    static constexpr candidate_spec blank{};
    return spec != nullptr ? spec : &blank;
  }
};

}  // namespace blockfit::detail
