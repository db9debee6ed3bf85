// Built by the host compiler alone.
#include "files.hpp"

blockfit::launch_plan<int*> plan_from_cpp(const blockfit::kernel_handle<int*>& kernel) {
  return kernel.plan(blockfit::elements(1), blockfit::max_occupancy);
}

void launch_from_cpp(const blockfit::launch_plan<int*>& plan, int* total) {
  plan.launch(nullptr, total);
}
