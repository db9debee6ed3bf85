// Built with -fno-exceptions and -fno-rtti.
#include "files.hpp"
#include "table.cuh"

static const auto lean = blockfit::make_kernel(blockfit::block_sizes<64, 256>,
                                               [](auto block) { return add_mark<block, 100>; });

cudaError_t launch_without_exceptions(int* total, int block_size) {
  blockfit::launch_plan<int*> plan;
  const cudaError_t status = lean.try_plan(large_work(), blockfit::pinned(block_size), plan);
  if (status != cudaSuccess) return status;
  // These emit the forms that abort, which the linker must not hand to the other files.
  lean.plan(large_work()).launch(nullptr, total);
  lean.launch(large_work(), nullptr, total);
  return plan.try_launch(nullptr, total);
}

std::string name_without_rtti() { return lean.name(); }
