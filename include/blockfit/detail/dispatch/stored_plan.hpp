#pragma once

#include <blockfit/detail/planner/choice.hpp>
#include <blockfit/detail/space/work_data.hpp>

namespace blockfit::detail {

struct kernel_state;
struct snapshot;

/// A choice kept for later, with what launching it needs. The pointers are null in an empty plan.
struct stored_plan {
  const kernel_state* kernel = nullptr;
  const snapshot* made_on = nullptr;
  int device = -1;
  bool is_cooperative = false;
  bool is_clustered = false;
  summary_data summary;
  attribute_list attributes;
};

}  // namespace blockfit::detail
